"""What the general kernels learn at run time, and specialised ones when they are compiled."""

from enum import IntEnum

from ...device.layout import UINT, Struct, Type, members, pointer

VOLUME_ROOM = 8  # entries of a path's stack of volumes
READS_POINT = 1  # a bit of Shader.code, which is otherwise a multiple of four


class Measurement(IntEnum):
    """What one launch of the measure kernel finds."""

    EMITTERS = 0
    LAMPS = 1
    SUN_DISC = 2
    WORLD = 3
    VOLUMES = 4
    DISPLACEMENT = 5


# Each resident thread of each pool has a row: its traversal stack, then its lobes, then the interpreter's slots.
GENERAL = Struct(
    "General",
    features=UINT[4],  # a bit for each Feature
    rows=pointer(UINT),
    row_words=UINT,
    pool_rows=UINT,
    lobes_at=UINT,  # in words
    slots_at=UINT,
    stack_depth=UINT,
    max_lobes=UINT,
    volume_depth=UINT,
    # The queues keep the layout of the scene's specialised kernels. In bytes.
    path_size=UINT,
    path_volumes_at=UINT,
    shadow_size=UINT,
    shadow_volumes_at=UINT,
    shadow_time_at=UINT,
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"general": GENERAL}
CONSTANTS = {"READS_POINT": READS_POINT, **members("MEASURE", Measurement)}
