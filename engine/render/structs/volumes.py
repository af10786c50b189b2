"""The table of volumes."""

from ...device.layout import FLOAT, UINT, Struct, Type, pointer
from .geometry import TRANSFORM

STEPS_PER_DEPTH = 4  # evaluations of a varying volume for each unit of its majorant's optical depth

# `majorants` is where its cells begin, or NONE if it is uniform. `to_grid` gives cell coordinates: from the world, or
# from object space if the instance moves.
VOLUME = Struct(
    "Volume", to_grid=TRANSFORM, instance=UINT, material=UINT, majorants=UINT, density=FLOAT, visibility=UINT
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {
    "volumes": pointer(VOLUME),
    "volume_count": UINT,
    "world_volume": UINT,
    "majorants": pointer(FLOAT),
    "majorant_side": UINT,
    "flow_slot": UINT,
    "flow_time": FLOAT,
}
CONSTANTS = {"STEPS_PER_DEPTH": STEPS_PER_DEPTH}
