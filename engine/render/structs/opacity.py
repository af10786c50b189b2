"""Opacity masks. See kernels/bvh/opacity.cuh."""

from enum import IntEnum

from ...device.base import TEXTURE
from ...device.layout import FLOAT2, UINT, Struct, Type, members, pointer

MASKED_BLOCK = 64  # triangles in a row, which all have a record if one has
CELLS_A_WORD = 16
MASK_MARGIN = 2.0**-11  # of an image's side: how far a hit may lie outside the cell that is found for it


class Opacity(IntEnum):
    """What is proven of a cell."""

    UNKNOWN = 0
    CLEAR = 1
    OPAQUE = 2


# Its first corner and its edges in a mask, in cells; and that mask's first word.
MASKED_TRIANGLE = Struct("MaskedTriangle", 16, corner=FLOAT2, along_u=FLOAT2, along_v=FLOAT2, mask=UINT)
MASKED_IMAGE = Struct("MaskedImage", textures=pointer(TEXTURE), slot=UINT, options=UINT, reads_color=UINT)
OPACITY_MASKS = Struct(
    "OpacityMasks",
    blocks=pointer(UINT),  # the first record of each. Those at 0 lead to a word of unknown cells
    triangles=pointer(MASKED_TRIANGLE),
    words=pointer(UINT),
    block_count=UINT,
    side=UINT,  # in cells, a power of two
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"masks": OPACITY_MASKS}
CONSTANTS = {"MASKED_BLOCK": MASKED_BLOCK, "CELLS_A_WORD": CELLS_A_WORD, **members("OPACITY", Opacity)}
