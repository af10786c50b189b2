"""Path guiding."""

import numpy as np

from ...device.layout import FLOAT, FLOAT3, UINT, UINT64, Struct, Type, pointer

GUIDE_SIDE = 16  # bins along a side of the square of directions
GUIDE_ONE = 1 << 15  # in a distribution's table
GUIDE_LEAF = 7  # in place of an axis
LOGGED_BOUNCES = 8
FIXED_ONE = 1 << 20  # in the sums of training, which are integers so that their order does not matter

# Of a k-d tree over a point's position and normal. `link` has the axis in three bits, and above them the first of two
# children. A leaf has its cell there.
GUIDE_NODE = Struct("GuideNode", 8, split=FLOAT, link=UINT)
# A bounce of a training path. Its `density` is 0 if there was none that could be guided.
LOGGED_BOUNCE = Struct("LoggedBounce", 8, position=FLOAT3, density=FLOAT, normal=FLOAT3, direction=UINT, light=UINT64)
GUIDING = Struct(
    "Guiding",
    nodes=pointer(GUIDE_NODE),  # null until there is a guide
    tables=pointer(Type("unsigned short", np.dtype(np.uint16), 2)),  # for each cell: of its rows, then within each
    log=pointer(LOGGED_BOUNCE),  # null unless it trains
    log_mask=UINT,  # the log has room for one path more than this
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"guiding": GUIDING}
CONSTANTS = {
    "GUIDE_SIDE": GUIDE_SIDE,
    "GUIDE_ONE": GUIDE_ONE,
    "GUIDE_LEAF": GUIDE_LEAF,
    "LOGGED_BOUNCES": LOGGED_BOUNCES,
    "FIXED_ONE": FIXED_ONE,
}
