"""What the branching settings mean for the kernels and their queues."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..scene.branching import MAX_BRANCHES, Branching
from ..scene.linking import has_shadow_linking
from ..scene.scene import Scene
from .mis import samples_follow_bounces
from .monitor import RenderError
from .structs.paths import BRANCHES

MIN_SAMPLES_FOR_AUTO = 128  # with fewer, the pilot's samples would add too much noise to a branched frame
MAX_SHADOWS = 1 << 20  # from one hit
COUNTS = ("diffuse", "glossy", "transmission", "subsurface", "volume", "mesh_light", "chosen_lights")


def evenly(bounces: int, lights: int) -> Branching:
    """The kind of branching that AUTO chooses among."""
    integrator = Branching("PATH" if bounces == lights == 1 else "BRANCHED_PATH")
    counts = dict.fromkeys(("diffuse", "glossy", "transmission", "subsurface", "volume"), bounces)
    return replace(integrator, **counts, chosen_lights=lights, all_direct_lights=False, by_importance=True)  # type: ignore[arg-type]


PILOT = evenly(2, 2)
WIDEST_CHOICE = evenly(4, 4)  # with more, edges and depth of field would go short of camera rays


def samples_per_camera_ray(choice: Branching) -> int:
    """What AUTO pays for its branches. No kind of ray, whatever it costs, is traced more often than by Path."""
    return max(choice.diffuse, choice.chosen_lights)


def branching_of(scene: Scene) -> Branching:
    """The scene's settings, checked, and with AUTO left only where a pilot is worth running."""
    branching = scene.branching
    counts = [getattr(branching, name) for name in COUNTS] + [lamp.samples for lamp in scene.lamps.models]
    if not all(1 <= count <= MAX_BRANCHES for count in [*counts, scene.world.samples if scene.world else 1]):
        raise RenderError(f"Each count of branched samples must be from 1 to {MAX_BRANCHES}")
    if branching.integrator == "AUTO":
        return (
            replace(WIDEST_CHOICE, integrator="AUTO")
            if scene.sampling.samples >= MIN_SAMPLES_FOR_AUTO
            else evenly(1, 1)
        )
    return branching if branching.integrator == "BRANCHED_PATH" else evenly(1, 1)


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
            first = branching.chosen_lights
        first += has_volumes * branching.volume * (light_slots if branching.all_direct_lights else 1)
        later = (light_slots if branching.all_indirect_lights else 1) * (1 + has_volumes)
        classes = (branching.diffuse, branching.glossy, branching.transmission, branching.subsurface)
        paths = max(branching.diffuse if branching.by_importance else sum(classes), has_volumes * branching.volume)
        if has_shadow_linking(scene):  # each bounce may cast a shadow ray too
            first, later = first + paths, later + 1
        if max(first, paths * later) > MAX_SHADOWS:
            raise RenderError(f"Sampling all lights takes over {MAX_SHADOWS:,} shadow rays a sample: switch it off")
        return BranchLimits(paths, max(first, paths * later), later)


def branches_record(scene: Scene, branching: Branching, has_volumes: bool) -> NDArray[np.void]:
    limits = BranchLimits.of(scene, branching, has_volumes)
    # Counting the samples in the MIS weights lowers the noise, but would move a picture that depends on those weights.
    balanced = branching.by_importance and not scene.light_paths.clamp_direct and samples_follow_bounces(scene)
    return BRANCHES(
        on=branching.integrator == "BRANCHED_PATH",
        counts=(branching.diffuse, branching.glossy, branching.transmission, branching.subsurface),
        volume=branching.volume,
        mesh_light=branching.mesh_light,
        chosen_lights=branching.chosen_lights,
        all_direct=branching.all_direct_lights,
        all_indirect=branching.all_indirect_lights,
        by_importance=branching.by_importance,
        balance=branching.diffuse / branching.chosen_lights if balanced else 1,
        max_paths=limits.paths,
        first_shadows=limits.first_shadows,
        later_shadows=limits.later_shadows,
    )
