"""Image and environment textures."""

import itertools
from collections.abc import Mapping

from ....scene.image import Extension, Image, Texture
from ...context import NodeContext, Outputs, lowers
from ...value import ONE, POINT, Operation, Value, declare, literal, literal_mode, parameter, slot_of, texture
from ..coordinates import NORMAL_IN_OBJECT, UV, texture_vector
from ..expression import color_and_alpha, mode
from ..geometry import POSITION


def _projections(*names: str) -> dict[str, Operation]:
    return {name: declare(f"float2 project_{name.lower()}(float3)") for name in names}


NO_IMAGE: Outputs = {"Color": literal("float3", "make_float3(1, 0, 1)"), "Alpha": ONE}
FIRST_TILE = 1001
CUBIC = {"Linear": False, "Closest": False, "Cubic": True, "Smart": True}
PROJECTIONS, PANORAMAS = _projections("FLAT", "SPHERE", "TUBE"), _projections("EQUIRECTANGULAR", "MIRROR_BALL")
FLAGS = ("IMAGE_CUBIC", "IMAGE_UNPREMULTIPLY", "IMAGE_SRGB", "IMAGE_EXACT")
OPTIONS = {
    wanted: literal_mode(" | ".join(itertools.compress(FLAGS, wanted)) or "0")
    for wanted in itertools.product((False, True), repeat=len(FLAGS))
}
EXACT_OPTIONS = {options: OPTIONS[*wanted[:-1], True] for wanted, options in OPTIONS.items()}
IMAGE_COLOR = declare("float4 image_color(Mode, Texture, float2)")
BOX_COLOR = declare("float4 box_color(Mode, Texture, float3, float3, float)")
UDIM_COLOR, UDIM_NUMBER = declare("float4 udim_color(Mode, uint, float2)"), declare("float udim_number(float2)")
NO_TILE, PICK_TILE = literal("uint", "NONE"), declare("uint(float, float, uint, uint)", "{0} == {1} ? {2} : {3}")


def exactly_filtered(value: Value) -> Value:
    """If it reads an image, the same without the rounding of a GPU's texture units."""
    if value.operation not in (IMAGE_COLOR, BOX_COLOR, UDIM_COLOR):
        return value
    return Value(value.operation, (EXACT_OPTIONS[value.arguments[0]], *value.arguments[1:]))


def _texture(node: NodeContext, image: Image) -> Texture:
    extension = mode(node, "extension", Extension.__members__)
    return Texture(image, extension, bilinear=node.get("interpolation") != "Closest")


def _options(node: NodeContext, *images: Image) -> Value:
    """How to read the texels."""
    unpremultiply = "Alpha" in node.get("linked_outputs", ()) and any(image.premultiplied for image in images)
    return OPTIONS[mode(node, "interpolation", CUBIC), unpremultiply, any(image.srgb for image in images), False]


def _projected(node: NodeContext, image: Image, place: Value) -> Outputs:
    return color_and_alpha(IMAGE_COLOR(_options(node, image), texture(_texture(node, image)), place))


def _tiled(node: NodeContext, tiles: Mapping[int, Image], place: Value) -> Outputs:
    number, chosen = UDIM_NUMBER(place), NO_TILE
    for tile, image in tiles.items():
        chosen = PICK_TILE(number, parameter(tile), slot_of(_texture(node, image)), chosen)
    return color_and_alpha(UDIM_COLOR(_options(node, *tiles.values()), chosen, place))


@lowers("TexImage")
def image_texture(node: NodeContext) -> Outputs:
    tiles, place = node.get("tiles"), texture_vector(node, UV)
    if tiles and node["projection"] != "BOX":
        return _tiled(node, tiles, mode(node, "projection", PROJECTIONS)(place))
    image = tiles.get(FIRST_TILE) if tiles else node.get("image")
    if image is None:
        return NO_IMAGE
    if node["projection"] != "BOX":
        return _projected(node, image, mode(node, "projection", PROJECTIONS)(place))
    sampled, blend = texture(_texture(node, image)), parameter(node["projection_blend"])
    return color_and_alpha(BOX_COLOR(_options(node, image), sampled, place, NORMAL_IN_OBJECT(POINT), blend))


@lowers("TexEnvironment")
def environment_texture(node: NodeContext) -> Outputs:
    if node["image"] is None:
        return NO_IMAGE
    return _projected(node, node["image"], mode(node, "projection", PANORAMAS)(texture_vector(node, POSITION)))
