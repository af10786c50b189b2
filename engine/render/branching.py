"""What the branching settings mean for the kernels and their queues."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..scene.branching import MAX_BRANCHES, Branching
from ..scene.linking import has_shadow_linking
from ..scene.scene import Scene
from .monitor import RenderError
from .structs.paths import BRANCHES

MAX_SHADOWS = 1 << 20  # from one hit
COUNTS = ("diffuse", "glossy", "transmission", "subsurface", "volume", "mesh_light")

LEAST_PILOTED_PATHS = 1 << 27  # of a frame. With fewer, even the pilot's first pass would show in its time
LEAST_PILOTED_SAMPLES = 64
ADAPTIVE_SAMPLES = 256  # that a pixel is taken to need, if it may stop early
PLAIN = Branching("PATH", all_direct_lights=False)


def evenly(count: int) -> Branching:
    """So many bounces of each kind, and one light sample."""
    return Branching("BRANCHED_PATH", count, count, count, count, count, all_direct_lights=False)


def expected_samples(scene: Scene) -> int:
    return min(scene.sampling.samples, ADAPTIVE_SAMPLES) if scene.film.adaptive else scene.sampling.samples


def expected_paths(scene: Scene) -> int:
    """Of the whole frame, whatever share of it this render is."""
    return scene.film.width * scene.film.height * expected_samples(scene)


def affords_pilot(scene: Scene) -> bool:
    """A time limit may end a frame before its pilot has paid. Each frame learns anew, which would stir held noise."""
    sampling = scene.sampling
    if sampling.time_limit or sampling.holds_noise:
        return False
    return sampling.samples >= LEAST_PILOTED_SAMPLES and expected_paths(scene) >= LEAST_PILOTED_PATHS


def is_always_guided(scene: Scene) -> bool:
    """By Cycles' switch."""
    return bool(scene.sampling.guiding_samples and not scene.bake)


def branching_of(scene: Scene) -> Branching:
    """The scene's settings, checked. AUTO has no counts of its own."""
    branching = scene.branching
    counts = [getattr(branching, name) for name in COUNTS] + [lamp.samples for lamp in scene.lamps.models]
    if not all(1 <= count <= MAX_BRANCHES for count in [*counts, scene.world.samples if scene.world else 1]):
        raise RenderError(f"Each count of branched samples must be from 1 to {MAX_BRANCHES}")
    return branching if branching.integrator == "BRANCHED_PATH" else PLAIN


@dataclass(frozen=True)
class BranchLimits:
    """The most paths and shadow rays that one round can make of a path."""

    paths: int  # of a branch root
    first_shadows: int  # of a branch root, or of all its branches in the next round
    later_shadows: int

    @staticmethod
    def of(scene: Scene, branching: Branching, has_volumes: bool) -> "BranchLimits":
        light_slots = len(scene.lamps) + 2
        if branching.all_direct_lights:
            lamps = int(scene.lamps.column("samples").sum())
            first = lamps + (scene.world.samples if scene.world else 0) + branching.mesh_light
        else:
            first = 1
        first += has_volumes * branching.volume * (light_slots if branching.all_direct_lights else 1)
        later = (light_slots if branching.all_indirect_lights else 1) * (1 + has_volumes)
        classes = (branching.diffuse, branching.glossy, branching.transmission, branching.subsurface)
        paths = max(sum(classes) if branching.integrator == "BRANCHED_PATH" else 1, has_volumes * branching.volume)
        if has_shadow_linking(scene):  # each bounce may cast a shadow ray too
            first, later = first + paths, later + 1
        if max(first, paths * later) > MAX_SHADOWS:
            raise RenderError(f"Sampling all lights takes over {MAX_SHADOWS:,} shadow rays a sample: switch it off")
        return BranchLimits(paths, max(first, paths * later), later)


def branches_record(scene: Scene, branching: Branching, has_volumes: bool) -> NDArray[np.void]:
    limits = BranchLimits.of(scene, branching, has_volumes)
    return BRANCHES(
        on=branching.integrator == "BRANCHED_PATH",
        counts=(branching.diffuse, branching.glossy, branching.transmission, branching.subsurface),
        volume=branching.volume,
        mesh_light=branching.mesh_light,
        all_direct=branching.all_direct_lights,
        all_indirect=branching.all_indirect_lights,
        max_paths=limits.paths,
        first_shadows=limits.first_shadows,
        later_shadows=limits.later_shadows,
    )
