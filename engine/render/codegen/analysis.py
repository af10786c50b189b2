"""What is known of a scene before a device is involved."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...scene.scene import Scene
from ..coincidence import with_thin_emitters
from ..geometry.instancing import SceneInstances, place
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..volumes.table import VolumeSet
from .features import Feature, scene_features


@dataclass(frozen=True)
class Analysis:
    """A scene's instances, compiled materials and feature flags, which are enough to write its kernels."""

    scene: Scene
    placed: SceneInstances
    materials: MaterialSet
    volumes: VolumeSet
    reasons: Mapping[Feature, str]  # what switched each feature on

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset(self.reasons)

    @staticmethod
    def of(scene: Scene, flatten_triangles: int, monitor: Monitor, flatten_in_all: int | None = None) -> "Analysis":
        placed = place(scene, flatten_triangles, monitor, flatten_in_all)
        materials = MaterialSet(scene, placed, monitor)
        placed = with_thin_emitters(placed, materials)
        volumes = VolumeSet.of(placed, materials)
        return Analysis(scene, placed, materials, volumes, scene_features(scene, placed, materials, volumes))
