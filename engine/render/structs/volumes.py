"""The table of volumes, and their majorants."""

from ...device.layout import FLOAT, UINT, Struct, Type, pointer
from .geometry import TRANSFORM

OVERSAMPLING = 4  # evaluations of a varying volume for each unit of optical depth
WORLD_EXTENT = 1_000_000_000  # how far a ray goes through the world's volume
CELLS_PER_MARGIN = 1024
CELL_MARGIN = 1 / CELLS_PER_MARGIN  # how far traversal looks ahead

# `majorants` is where its `side` cubed top-level cells begin, or NONE if it is uniform. `to_grid` gives cell
# coordinates: from the world, or from object space if the instance moves.
VOLUME = Struct(
    "Volume", to_grid=TRANSFORM, instance=UINT, material=UINT, majorants=UINT, side=UINT, density=FLOAT, visibility=UINT
)
# A leaf has the rate of evaluations, and no link. Any other has its plane, and links to lower child << 2 | axis.
MAJORANT_NODE = Struct("MajorantNode", 8, value=FLOAT, link=UINT)
PROBE_BOX = Struct("ProbeBox", to_world=TRANSFORM, volume=UINT)  # from the unit cube

GLOBAL_FIELDS: dict[str, Type | Struct] = {
    "volumes": pointer(VOLUME),
    "volume_count": UINT,
    "world_volume": UINT,
    "majorants": pointer(MAJORANT_NODE),
    "flow_slot": UINT,
    "flow_time": FLOAT,
}
CONSTANTS = {"OVERSAMPLING": OVERSAMPLING, "WORLD_EXTENT": WORLD_EXTENT, "CELLS_PER_MARGIN": CELLS_PER_MARGIN}
