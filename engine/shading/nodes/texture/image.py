"""Image and environment textures."""

import itertools
from collections.abc import Mapping

from ....scene.image import AnyImage, Extension, Texture, TiledImage
from ...context import NodeContext, Outputs, lowers
from ...value import ONE, POINT, Operation, Value, declare, literal, literal_mode, parameter, slot_of, texture
from ..coordinates import NORMAL_IN_OBJECT, UV, texture_vector
from ..expression import color_and_alpha, mode
from ..geometry import POSITION
from ..neighbours import footprint_in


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
# The same for a paged texture, which also takes the widths of the ray's footprint.
PAGED = {
    IMAGE_COLOR: declare("float4 image_color(Mode, Texture, float2, float3)"),
    BOX_COLOR: declare("float4 box_color(Mode, Texture, float3, float3, float, float3)"),
    UDIM_COLOR: declare("float4 udim_color(Mode, uint, float2, float3)"),
}
NO_TILE, PICK_TILE = literal("uint", "NONE"), declare("uint(float, float, uint, uint)", "{0} == {1} ? {2} : {3}")


def exactly_filtered(value: Value) -> Value:
    """If it reads an image, the same without the rounding of a GPU's texture units."""
    if value.operation not in (IMAGE_COLOR, BOX_COLOR, UDIM_COLOR):
        return value
    return Value(value.operation, (EXACT_OPTIONS[value.arguments[0]], *value.arguments[1:]))


class _Lookup:
    """How a node reads its image, or all the tiles of a UDIM image."""

    def __init__(self, node: NodeContext, *images: AnyImage) -> None:
        self._node, self._images = node, images
        tiled = [each for each in images if isinstance(each, TiledImage) and each not in node.whole_images]
        self._paged, self._blur = len(tiled) == len(images), max((each.blur for each in tiled), default=1.0)

    def texture(self, image: AnyImage) -> Texture:
        extension = mode(self._node, "extension", Extension.__members__)
        return Texture(image, extension, self._node.get("interpolation") != "Closest", self._paged)

    def outputs(self, operation: Operation, source: Value, place: Value, *rest: Value) -> Outputs:
        node, images = self._node, self._images
        unpremultiply = "Alpha" in node.get("linked_outputs", ()) and any(image.premultiplied for image in images)
        options = OPTIONS[mode(node, "interpolation", CUBIC), unpremultiply, any(it.srgb for it in images), False]
        if not self._paged:
            return color_and_alpha(operation(options, source, place, *rest))
        widths = footprint_in(place) if self._blur == 1 else footprint_in(place) * parameter(self._blur)
        return color_and_alpha(PAGED[operation](options, source, place, *rest, widths))


def _looked_up(node: NodeContext, operation: Operation, image: AnyImage, place: Value, *rest: Value) -> Outputs:
    lookup = _Lookup(node, image)
    return lookup.outputs(operation, texture(lookup.texture(image)), place, *rest)


def _udim(node: NodeContext, tiles: Mapping[int, AnyImage], place: Value) -> Outputs:
    lookup, number, chosen = _Lookup(node, *tiles.values()), UDIM_NUMBER(place), NO_TILE
    for tile, image in tiles.items():
        chosen = PICK_TILE(number, parameter(tile), slot_of(lookup.texture(image)), chosen)
    return lookup.outputs(UDIM_COLOR, chosen, place)


@lowers("TexImage")
def image_texture(node: NodeContext) -> Outputs:
    tiles, place = node.get("tiles"), texture_vector(node, UV)
    if tiles and node["projection"] != "BOX":
        return _udim(node, tiles, mode(node, "projection", PROJECTIONS)(place))
    image = tiles.get(FIRST_TILE) if tiles else node.get("image")
    if image is None:
        return NO_IMAGE
    if node["projection"] != "BOX":
        return _looked_up(node, IMAGE_COLOR, image, mode(node, "projection", PROJECTIONS)(place))
    return _looked_up(node, BOX_COLOR, image, place, NORMAL_IN_OBJECT(POINT), parameter(node["projection_blend"]))


@lowers("TexEnvironment")
def environment_texture(node: NodeContext) -> Outputs:
    if node["image"] is None:
        return NO_IMAGE
    place = mode(node, "projection", PANORAMAS)(texture_vector(node, POSITION))
    return _looked_up(node, IMAGE_COLOR, node["image"], place)
