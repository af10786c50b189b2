"""What a shader socket carries: a weighted sum of terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from .value import BLACK, ONE, Value, declare

_ADD_WEIGHTED = declare("float3(float3, float3, float)", "{0} + weighted({1}, {2})")


class Role(Enum):
    """What a term of a closure does."""

    LOBE = auto()
    EMISSION = auto()
    TRANSPARENCY = auto()
    ABSORPTION = auto()
    SCATTERER = auto()
    DISPERSION = auto()


class Output(Enum):
    """The sockets of a graph's output that take closures."""

    SURFACE = auto()
    VOLUME = auto()


class Scattering(Enum):
    """Parts of the lobe code that are compiled only where a material asks for them."""

    OREN_NAYAR = auto()
    TRANSLUCENT = auto()
    SHEEN = auto()
    VELVET = auto()
    MICROFACET = auto()
    BECKMANN = auto()
    ASHIKHMIN_SHIRLEY = auto()
    ANISOTROPY = auto()
    REFRACTION = auto()
    DISPERSION = auto()
    BSSRDF = auto()
    CONDUCTOR = auto()
    THIN_FILM = auto()
    THIN_WALL = auto()
    TOON = auto()
    SIMPLE_HAIR = auto()
    CHIANG_HAIR = auto()
    HUANG_HAIR = auto()
    HOLDOUT = auto()
    PORTAL = auto()


@dataclass(frozen=True, eq=False)
class Term:
    """One lobe, scatterer or colour of a closure."""

    role: Role
    value: Value  # a Lobe, a Scatterer, or a colour
    scattering: frozenset[Scattering] = frozenset()
    output: Output | None = Output.SURFACE  # the only one under which it counts; None for both


@dataclass(frozen=True)
class Closure:
    """A weighted sum of terms. A term that arrives by several routes is kept once, with the sum of its weights."""

    weights: Mapping[Term, Value] = field(default_factory=dict)

    def __add__(self, other: "Closure") -> "Closure":
        weights = dict(self.weights)
        for term, weight in other.weights.items():
            weights[term] = weights[term] + weight if term in weights else weight
        return Closure(weights)

    def scaled(self, factor: Value) -> "Closure":
        return Closure({term: factor if weight is ONE else weight * factor for term, weight in self.weights.items()})

    def under(self, output: Output) -> "Closure":
        return Closure({term: weight for term, weight in self.weights.items() if term.output in (output, None)})

    def terms(self, role: Role) -> list[Term]:
        return [term for term in self.weights if term.role is role]

    def total(self, role: Role) -> Value:
        """The weighted sum of the terms of a role that is a colour; BLACK itself if there is none."""
        total = BLACK
        for term in self.terms(role):
            weight = self.weights[term]
            total = term.value if total is BLACK and weight is ONE else _ADD_WEIGHTED(total, term.value, weight)
        return total


def lobe(value: Value, *scattering: Scattering) -> Closure:
    return Closure({Term(Role.LOBE, value, frozenset(scattering)): ONE})


def emission(radiance: Value, output: Output | None = None) -> Closure:
    return Closure({Term(Role.EMISSION, radiance, output=output): ONE})


def transparency(color: Value) -> Closure:
    return Closure({Term(Role.TRANSPARENCY, color): ONE})


def dispersion(wavelength_color: Value) -> Closure:
    """Wherever its weight is above zero, the path goes on with one wavelength alone."""
    return Closure({Term(Role.DISPERSION, wavelength_color, frozenset([Scattering.DISPERSION])): ONE})


def absorption(coefficient: Value) -> Closure:
    return Closure({Term(Role.ABSORPTION, coefficient, output=Output.VOLUME): ONE})


def scatterer(value: Value) -> Closure:
    return Closure({Term(Role.SCATTERER, value, output=Output.VOLUME): ONE})
