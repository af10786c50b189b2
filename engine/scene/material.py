"""Materials: a graph, and the settings that Cycles keeps beside it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from .graph import Graph


class EmissionSampling(IntEnum):
    """The sides of a mesh light that light samples are taken on."""

    NONE = 0
    FRONT = 1
    BACK = 2
    FRONT_BACK = 3
    AUTO = 4


@dataclass(frozen=True, eq=False)
class Material:
    """The shader of a surface, a lamp or the world."""

    name: str
    graph: Graph
    emission_sampling: EmissionSampling = EmissionSampling.AUTO
    transparent_shadows: bool = True
    bump_correction: bool = True
    pass_index: int = 0
    displacement_method: Literal["BUMP", "DISPLACEMENT", "BOTH"] = "BUMP"
