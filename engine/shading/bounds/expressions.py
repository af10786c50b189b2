"""Bounds a graph's expressions over some boxes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...scene.geometry import AttributeKey
from ..value import Value, dependencies
from .functions import CONVERGING, RANGES
from .interval import UNBOUNDED, Affine, Interval, exactly
from .syntax import Call, Syntax, parse

UNKNOWN_TRANSFORM = Affine((UNBOUNDED,) * 3, UNBOUNDED)
_PHASE_TYPES = ("Phase", "Droplets")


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


ANYWHERE = Boxes(UNBOUNDED, UNBOUNDED, UNBOUNDED, UNKNOWN_TRANSFORM, UNKNOWN_TRANSFORM, lambda *_: UNBOUNDED)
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


class ExpressionBounds:
    """The interval extension of some values."""

    def __init__(self, roots: Sequence[Value]) -> None:
        self._roots = roots
        self._values = list(dependencies(roots, _opens))
        self._uses = Counter(each for value in self._values if _opens(value) for each in value.arguments)
        self._uses.update(roots)

    def over(self, boxes: Boxes, given: Mapping[Value, Interval] | None = None) -> list[Interval]:
        """`given` are the bounds of values that are known otherwise."""
        results: dict[Value, Any] = {}
        uses, given = self._uses.copy(), given or {}
        with np.errstate(all="ignore"):
            for value in self._values:
                arguments = value.arguments if _opens(value) else ()
                results[value] = given.get(value) or _bound(value, [results[each] for each in arguments], boxes)
                for each in arguments:
                    uses[each] -= 1
                    if not uses[each]:
                        del results[each]
        return [results[root] for root in self._roots]


def converges(value: Value) -> bool:
    """Whether it is bounded closely in a small box. Noise, for one, has only its range."""
    return all(
        each.resource is not None or each.type in _PHASE_TYPES or _converges(parse(each.operation.code))
        for each in dependencies([value], _opens)
    )


def _opens(value: Value) -> bool:
    return value.type not in _PHASE_TYPES


def _converges(tree: Syntax) -> bool:
    return not isinstance(tree, Call) or (
        (tree.name in CONVERGING or tree.name in _OF_BOXES) and all(map(_converges, tree.operands))
    )


def _evaluate(tree: Syntax, arguments: list[Any], boxes: Boxes) -> Any:
    if not isinstance(tree, Call):
        return arguments[tree] if isinstance(tree, int) else exactly(tree)
    operands = (_evaluate(each, arguments, boxes) for each in tree.operands)
    if tree.name in _OF_BOXES:
        return _OF_BOXES[tree.name](boxes, *operands)
    function = CONVERGING.get(tree.name) or RANGES.get(tree.name)
    return function(*operands) if function else UNBOUNDED


def _bound(value: Value, arguments: list[Any], boxes: Boxes) -> Any:
    if value.constant is not None:
        return Affine.of(value.constant) if value.type == "Transform" else exactly(value.constant)
    if value.resource is not None:
        return value.resource
    bound = _evaluate(parse(value.operation.code), arguments, boxes) if _opens(value) else UNBOUNDED
    return UNKNOWN_TRANSFORM if value.type == "Transform" and bound is UNBOUNDED else bound
