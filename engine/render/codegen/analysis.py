"""What is known of a scene before a device is involved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...scene.scene import Scene
from ..branching import affords_pilot, is_always_guided
from ..coincidence import with_thin_emitters
from ..film.requirements import film_attributes
from ..geometry.instancing import SceneInstances, place
from ..materials.materials import MaterialSet
from ..memo import Memo
from ..monitor import Monitor
from ..report import Cause
from ..volumes.table import VolumeSet
from .features import Feature, scene_features


@dataclass(frozen=True)
class Analysis:
    """A scene's instances, compiled materials and feature flags, which are enough to write its kernels."""

    scene: Scene
    placed: SceneInstances
    materials: MaterialSet
    volumes: VolumeSet
    causes: Mapping[Feature, tuple[Cause, ...]]  # what switched each feature on

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset(self.causes)

    @property
    def gathers_hits(self) -> bool:
        """Whether a kernel may go through all the opaque surfaces along a ray, and so must meet each only once."""
        gathering = {Feature.SUBSURFACE, Feature.SHADOW_LINKING, Feature.SHADOW_CAUSTICS}
        return bool(self.features & gathering) or any(each.traces for each in self.materials.surfaces)

    @property
    def is_piloted(self) -> bool:
        """Whether a pilot runs: to train the guide that was asked for, or to choose for the AUTO integrator."""
        return is_always_guided(self.scene) or (Feature.PILOT in self.causes and affords_pilot(self.scene))

    @staticmethod
    def of(
        scene: Scene,
        flatten_triangles: int,
        monitor: Monitor,
        flatten_in_all: int | None = None,
        memo: Memo | None = None,
        packed: bool = False,
    ) -> "Analysis":
        """With the `memo` of the last scene, a step whose inputs are the same is not done again."""
        memo, blurs = memo or Memo(), scene.shutter is not None and scene.shutter.blurs
        placed = memo.call(
            place, scene.meshes, scene.instances, blurs, flatten_triangles, flatten_in_all, monitor=monitor
        )
        users = scene.lamps, scene.world, film_attributes(scene)
        materials = memo.call(MaterialSet, scene.materials, placed, *users, monitor=monitor)
        placed = memo.call(with_thin_emitters, placed, materials.of_meshes, materials.emitting)
        volumes = memo.call(VolumeSet.of, placed, materials)
        placed = replace(placed, packed=True) if packed else placed
        anywhere = replace(scene.camera, transform=np.eye(3, 4, dtype=np.float32))
        unplaced = replace(scene, camera=anywhere, sampling=replace(scene.sampling, seed=0))
        return Analysis(
            scene, placed, materials, volumes, memo.call(scene_features, unplaced, placed, materials, volumes)
        )
