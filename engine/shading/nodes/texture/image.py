"""Image and environment textures."""

from collections.abc import Mapping

from ....scene.image import Extension, Image, Texture
from ...context import NodeContext, Outputs, lowers
from ...value import ONE, POINT, Value, parameter, scalar, texture, vector
from ..coordinates import UV, texture_vector
from ..expression import call, mode
from ..geometry import POSITION

NO_IMAGE: Outputs = {"Color": vector("make_float3(1, 0, 1)"), "Alpha": ONE}
FIRST_TILE = 1001
CUBIC = {"Linear": False, "Closest": False, "Cubic": True, "Smart": True}
PROJECTIONS = {"FLAT": "project_flat", "SPHERE": "project_sphere", "TUBE": "project_tube"}
PANORAMAS = {"EQUIRECTANGULAR": "project_equirectangular", "MIRROR_BALL": "project_mirror_ball"}


def _texture(node: NodeContext, image: Image) -> Texture:
    extension = mode(node, "extension", Extension.__members__)
    return Texture(image, extension, bilinear=node.get("interpolation") != "Closest")


def _options(node: NodeContext, *images: Image) -> str:
    """The template argument that says how to read the texels."""
    uses_alpha = "Alpha" in node.get("linked_outputs", ())
    options = {
        "IMAGE_CUBIC": mode(node, "interpolation", CUBIC),
        "IMAGE_UNPREMULTIPLY": uses_alpha and any(image.premultiplied for image in images),
        "IMAGE_SRGB": any(image.srgb for image in images),
    }
    return " | ".join(name for name, wanted in options.items() if wanted) or "0"


def _projected(node: NodeContext, image: Image, projection: str, place: Value) -> Value:
    sampled = texture(_texture(node, image))
    return call("float4", f"image_color<{_options(node, image)}>", sampled, call("float2", projection, place))


def _tiled(node: NodeContext, tiles: Mapping[int, Image], place: Value) -> Value:
    number, chosen = call("float", "udim_number", place), Value("float*", "nullptr")
    for tile, image in tiles.items():
        address = Value("float*", "values + {0}", resource=_texture(node, image))
        chosen = Value("float*", "{0} == {1} ? {2} : {3}", (number, parameter(tile), address, chosen))
    return call("float4", f"udim_color<{_options(node, *tiles.values())}>", chosen, place)


def _outputs(color: Value) -> Outputs:
    return {"Color": vector("xyz({0})", color), "Alpha": scalar("{0}.w", color)}


@lowers("TexImage")
def image_texture(node: NodeContext) -> Outputs:
    tiles, place = node.get("tiles"), texture_vector(node, UV)
    if tiles and node["projection"] != "BOX":
        return _outputs(_tiled(node, tiles, call("float2", mode(node, "projection", PROJECTIONS), place)))
    image = tiles.get(FIRST_TILE) if tiles else node.get("image")
    if image is None:
        return NO_IMAGE
    if node["projection"] != "BOX":
        return _outputs(_projected(node, image, mode(node, "projection", PROJECTIONS), place))
    sampled, options = texture(_texture(node, image)), _options(node, image)
    normal = vector("normal_to_object({0}, {0}.normal)", POINT)
    return _outputs(
        call("float4", f"box_color<{options}>", sampled, place, normal, parameter(node["projection_blend"]))
    )


@lowers("TexEnvironment")
def environment_texture(node: NodeContext) -> Outputs:
    if node["image"] is None:
        return NO_IMAGE
    return _outputs(
        _projected(node, node["image"], mode(node, "projection", PANORAMAS), texture_vector(node, POSITION))
    )
