"""How many rays a camera ray's first hit sends out."""

from dataclasses import dataclass
from typing import Literal

MAX_BRANCHES = 64  # for each count


@dataclass(frozen=True)
class Branching:
    """The integrator and its branch counts. The counts apply to BRANCHED_PATH. Lamps and the world carry their own."""

    integrator: Literal["AUTO", "PATH", "BRANCHED_PATH"] = "PATH"
    diffuse: int = 1
    glossy: int = 1
    transmission: int = 1
    subsurface: int = 1
    volume: int = 1
    mesh_light: int = 1
    all_direct_lights: bool = True
    all_indirect_lights: bool = False
