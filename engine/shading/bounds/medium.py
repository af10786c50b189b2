"""Bounds the extinction and the emission of a volume closure."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...scene.geometry import AttributeKey
from ..closure import Closure, Role
from ..value import Operation, Value, dependencies
from .functions import CONVERGING, RANGES, non_negative
from .interval import UNBOUNDED, Affine, Interval, exactly, stacked
from .syntax import Call, Syntax, parse

UNKNOWN_TRANSFORM = Affine((UNBOUNDED,) * 3, UNBOUNDED)
_PHASE_TYPES = ("Phase", "Droplets")
_ADD_SCATTERING = Operation("float3", ("float3", "Scatterer", "float"), "{0} + non_negative(non_negative({1}) * {2})")


@dataclass(frozen=True, eq=False)
class Boxes:
    """The bounds of all that a graph can learn of the points in some boxes."""

    position: Interval
    object_position: Interval
    generated: Interval
    to_world: Affine
    to_object: Affine
    attribute: Callable[[AttributeKey, Interval], Interval]  # also takes its value where it is missing

    def transform_point(self, transform: Affine, point: Interval) -> Interval:
        """A box that went to the world and back would have grown."""
        return (
            self.object_position if transform is self.to_object and point is self.position else transform.point(point)
        )


_OF_BOXES: dict[str, Callable[..., Any]] = {
    ".position": lambda boxes, point: boxes.position if point is boxes else UNBOUNDED,
    "point": lambda boxes: boxes,
    "object_to_world": lambda boxes, _: boxes.to_world,
    "world_to_object": lambda boxes, _: boxes.to_object,
    "generated_coordinates": lambda boxes, *_: boxes.generated,
    "attribute_read": lambda boxes, _, key, missing: boxes.attribute(key, missing),
    "transform_point": Boxes.transform_point,
    **dict.fromkeys(("world_to_view", "view_to_world"), lambda _: UNKNOWN_TRANSFORM),
}


class MediumBounds:
    """The interval extension of a volume closure."""

    def __init__(self, closure: Closure) -> None:
        extinction = closure.total(Role.ABSORPTION)
        for term in closure.terms(Role.SCATTERER):
            extinction = _ADD_SCATTERING(extinction, term.value, closure.weights[term])
        self._roots = extinction, closure.total(Role.EMISSION)
        self._values = list(dependencies(self._roots, _opens))
        self._uses = Counter(each for value in self._values if _opens(value) for each in value.arguments)
        self._uses.update(self._roots)
        # Whether a small box's extinction is bounded closely. Noise, for one, has only its range.
        self.converges = all(
            each.resource is not None or each.type in _PHASE_TYPES or _converges(parse(each.operation.code))
            for each in dependencies([extinction], _opens)
        )

    def over(self, boxes: Boxes) -> Interval:
        """Two channels: the largest of the extinction's colours, and the largest size of the emission's."""
        results: dict[Value, Any] = {}
        uses = self._uses.copy()
        with np.errstate(all="ignore"):
            for value in self._values:
                arguments = value.arguments if _opens(value) else ()
                results[value] = _bound(value, [results[each] for each in arguments], boxes)
                for each in arguments:
                    uses[each] -= 1
                    if not uses[each]:
                        del results[each]
        colors = non_negative(results[self._roots[0]]), abs(results[self._roots[1]])
        return stacked(*(each.rising(lambda ends: ends.max(0)) for each in colors))


def _opens(value: Value) -> bool:
    return value.type not in _PHASE_TYPES


def _converges(tree: Syntax) -> bool:
    return not isinstance(tree, Call) or (
        (tree.name in CONVERGING or tree.name in _OF_BOXES) and all(map(_converges, tree.operands))
    )


def _bound(value: Value, arguments: list[Any], boxes: Boxes) -> Any:
    def evaluate(tree: Syntax) -> Any:
        if not isinstance(tree, Call):
            return arguments[tree] if isinstance(tree, int) else exactly(tree)
        if tree.name in _OF_BOXES:
            return _OF_BOXES[tree.name](boxes, *map(evaluate, tree.operands))
        function = CONVERGING.get(tree.name) or RANGES.get(tree.name)
        return function(*map(evaluate, tree.operands)) if function else UNBOUNDED

    if value.constant is not None:
        return Affine.of(value.constant) if value.type == "Transform" else exactly(value.constant)
    if value.resource is not None:
        return value.resource
    bound = evaluate(parse(value.operation.code)) if _opens(value) else UNBOUNDED
    return UNKNOWN_TRANSFORM if value.type == "Transform" and bound is UNBOUNDED else bound
