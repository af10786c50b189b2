"""Proves where a surface that an image cuts out is wholly clear, and where it lets no light through."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Bools
from ...scene.geometry import AttributeKey
from ...scene.image import Texture
from ..closure import Closure, Role
from ..nodes.attribute import READ
from ..nodes.coordinates import UV
from ..nodes.expression import ALPHA, TRANSFORM_DIRECTION, TRANSFORM_POINT, XYZ
from ..nodes.texture.image import IMAGE_COLOR, OPTIONS, PROJECTIONS
from ..value import POINT, Value, dependencies
from .expressions import ANYWHERE, ExpressionBounds
from .interval import ONE, Interval

ROUNDING = 2e-6  # of a weight, such as the luminance of white. The kernels drop a lobe that is lighter
MOST_STEPS = 256  # of the weights' expressions, each of which is bounded for every cell of a mask
_FLAGS_OF_OPTIONS = {options: flags for flags, options in OPTIONS.items()}


@dataclass(frozen=True, eq=False)
class Cutout:
    """A surface whose transparency reads an image, at an affine function of an attribute."""

    lookup: Value
    texture: Texture
    options: int  # the kernels' ImageOption bits
    attribute: AttributeKey
    to_image: NDArray[np.float64]  # (2, 3), from the attribute's two channels
    reads_color: bool  # else only the alpha counts
    bounds: ExpressionBounds  # of the transparency, and of the weights of all else

    def clear_and_opaque(self, texels: Interval) -> tuple[Bools, Bools]:
        """For each box of what the lookup may give."""
        transparency, *weights = self.bounds.over(ANYWHERE, {self.lookup: texels})

        def vanishes(*bounds: Interval) -> Bools:
            found = np.ones(texels.low.shape[1], bool)
            for each in bounds:
                found &= (abs(each).high <= ROUNDING).all(0)
            return found

        return vanishes(transparency - ONE, *weights), vanishes(transparency)


def find_cutout(closure: Closure) -> Cutout | None:
    """By the first image that will do. All else that varies is taken to be anything."""
    transparency = closure.total(Role.TRANSPARENCY)
    for lookup in dependencies([transparency]):
        if lookup.operation is IMAGE_COLOR and (mapped := _mapped_attribute(lookup.arguments[2])):
            others = (weight for term, weight in closure.weights.items() if term.role is not Role.TRANSPARENCY)
            roots = [transparency, *dict.fromkeys(others)]
            steps = list(dependencies(roots))
            texture = lookup.arguments[1].arguments[0].resource
            if len(steps) > MOST_STEPS or not isinstance(texture, Texture):
                return None
            options = sum(on << bit for bit, on in enumerate(_FLAGS_OF_OPTIONS[lookup.arguments[0]]))
            reads_color = any(lookup in each.arguments and each.operation is not ALPHA for each in steps)
            return Cutout(lookup, texture, options, *mapped, reads_color, ExpressionBounds(roots))
    return None


def _mapped_attribute(place: Value) -> tuple[AttributeKey, NDArray[np.float64]] | None:
    if place.operation is not PROJECTIONS["FLAT"]:
        return None
    (value,), matrix = place.arguments, np.eye(4)
    while value.operation in (TRANSFORM_POINT, TRANSFORM_DIRECTION) and value.arguments[0].constant:
        step = np.vstack([np.reshape(value.arguments[0].constant, (3, 4)), (0, 0, 0, 1)])
        step[:3, 3] *= value.operation is TRANSFORM_POINT
        value, matrix = value.arguments[1], matrix @ step
    read = value.arguments[0] if value.operation is XYZ else value
    if read.operation not in (UV.operation, *READ) or read.arguments[0] is not POINT:
        return None
    key = read.arguments[1].resource
    return (key, matrix[:2, [0, 1, 3]]) if isinstance(key, AttributeKey) else None
