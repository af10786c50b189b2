"""All that one view layer of one frame needs."""

from dataclasses import dataclass, field

from .bake import Bake, BakeOutput
from .branching import Branching
from .camera import Camera
from .dicing import Dicing
from .geometry import Instances, Mesh
from .light import Lamps, World
from .material import Material
from .settings import Film, LightPaths, Sampling
from .shutter import Shutter


@dataclass(frozen=True, eq=False)
class Scene:
    """All that one view layer of one frame needs."""

    camera: Camera
    film: Film
    sampling: Sampling
    light_paths: LightPaths
    materials: tuple[Material, ...]
    meshes: tuple[Mesh, ...]
    instances: Instances
    lamps: Lamps = field(default_factory=Lamps)
    world: World | None = None
    branching: Branching = field(default_factory=Branching)
    shutter: Shutter | None = None  # there is one if anything moves
    bake: Bake | None = None
    dicing: Dicing | None = None  # if any mesh is adaptive

    @property
    def wants_uv(self) -> bool:
        return self.film.wants_uv or bool(self.bake and self.bake.output is BakeOutput.UV)
