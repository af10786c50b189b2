"""Materials, and what their functions read."""

from enum import IntFlag

from ...device.base import TEXTURE
from ...device.layout import FLOAT, UINT, Struct, Type, members, pointer
from ...scene.image import Extension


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
}
CONSTANTS = {**members("MATERIAL", MaterialFlag), **members("EXTENSION", Extension)}
