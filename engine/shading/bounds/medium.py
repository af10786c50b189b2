"""Bounds the extinction and the emission of a volume closure."""

from ..closure import Closure, Role
from ..value import Operation
from .expressions import Boxes, ExpressionBounds, converges
from .functions import non_negative
from .interval import Interval, stacked

_ADD_SCATTERING = Operation("float3", ("float3", "Scatterer", "float"), "{0} + non_negative(non_negative({1}) * {2})")


class MediumBounds:
    """The interval extension of a volume closure."""

    def __init__(self, closure: Closure) -> None:
        extinction = closure.total(Role.ABSORPTION)
        for term in closure.terms(Role.SCATTERER):
            extinction = _ADD_SCATTERING(extinction, term.value, closure.weights[term])
        self._bounds = ExpressionBounds([extinction, closure.total(Role.EMISSION)])
        self.converges = converges(extinction)

    def over(self, boxes: Boxes) -> Interval:
        """Two channels: the largest of the extinction's colours, and the largest size of the emission's."""
        extinction, emission = self._bounds.over(boxes)
        return stacked(*(each.rising(lambda ends: ends.max(0)) for each in (non_negative(extinction), abs(emission))))
