"""Path guiding."""

from ...device.layout import FLOAT, FLOAT3, UINT, USHORT, Struct, Type, pointer
from .pilot import CELL_NODE

GUIDE_SIDE = 16  # bins along a side of the square of directions
GUIDE_ONE = 1 << 15  # in a distribution's table
GUIDED_LIGHTS = 128  # with more lamps, only the light tree chooses among them
GUIDE_ROW = GUIDE_SIDE**2 + GUIDED_LIGHTS + 6  # sums of training for a cell: its bins, its lights and its shares
SPOTS = 16  # in a cell

GUIDE_CELL = Struct(
    "GuideCell",
    4,
    share=FLOAT,  # of the bounces, that are guided
    spot_share=FLOAT,  # of those, where there are spots
    light_share=FLOAT,  # of the choices of a light, that are guided
    light_ends=USHORT[GUIDED_LIGHTS],
    ends=USHORT[GUIDE_SIDE * (GUIDE_SIDE + 1)],  # of the rows of bins, and then within each
)
# A narrow lobe. Half of it lies where one minus the cosine to its axis is under `width`.
SPOT = Struct("GuideSpot", 8, axis=UINT, width=FLOAT)
SPOTS_OF_CELL = Struct("Spots", 16, center=FLOAT3, reach_squared=FLOAT, each=SPOT.type[SPOTS])
GUIDING = Struct(
    "Guiding",
    nodes=pointer(CELL_NODE),  # null unless there is a guide
    cells=pointer(GUIDE_CELL),
    spot_nodes=pointer(CELL_NODE),  # null unless it has spots, which have a finer tree
    spots=pointer(SPOTS_OF_CELL),
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"guiding": GUIDING}
CONSTANTS = {
    "GUIDE_SIDE": GUIDE_SIDE,
    "GUIDE_ONE": GUIDE_ONE,
    "GUIDE_ROW": GUIDE_ROW,
    "GUIDED_LIGHTS": GUIDED_LIGHTS,
    "SPOTS": SPOTS,
}
