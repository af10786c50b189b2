"""Materials, and what their functions read."""

from enum import IntFlag

from ...device.base import CHANNEL_TYPES, TEXTURE
from ...device.layout import FLOAT, UINT, UINT64, Struct, Type, members, pointer
from ...scene.image import TILE_SIDE, Extension

PAGE_BYTES = 1 << 14  # of a paged texture: TILE_SIDE texels across, and as many rows as fit


class MaterialFlag(IntFlag):
    """What the kernels know of a material without running it."""

    HAS_EMITTERS = 1  # its triangles are candidates for the light tree
    BUMP_CORRECTION = 2
    ONLY_SCATTERS = 4  # neither emits nor is transparent
    HAS_VOLUME = 8


# Specialised kernels run `function`, and general ones `code`. That and `values` are places in the buffer of values.
SHADER = Struct("Shader", function=UINT, values=UINT, code=UINT)
MATERIAL = Struct(
    "Material",
    surface=SHADER,
    transparency=SHADER,
    emission=SHADER,
    volume=SHADER,
    aovs=SHADER,
    displacement=SHADER,
    flags=UINT,
    module=UINT,
    sort_key=UINT,
)


GLOBAL_FIELDS: dict[str, Type | Struct] = {
    "materials": pointer(MATERIAL),
    "material_count": UINT,
    "values": pointer(FLOAT),
    "textures": pointer(TEXTURE),
    "page_addresses": pointer(UINT64),  # 0 for a page that is not on the device
    "page_claims": pointer(UINT),  # the highest priority of the paths that have asked for each
}
CONSTANTS = {
    "TILE_SIDE": TILE_SIDE,
    "PAGE_BYTES": PAGE_BYTES,
    **{f"CHANNEL_{name}": number for number, name in enumerate(CHANNEL_TYPES)},
    **members("MATERIAL", MaterialFlag),
    **members("EXTENSION", Extension),
}
