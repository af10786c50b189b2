"""Samples the camera, the instances and the meshes across the shutter."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.monitor import Monitor, RenderError
from ....scene.arrays import Floats, Ints
from ....scene.geometry import Instances, Mesh
from ....scene.scene import Scene
from ....scene.shutter import Shutter
from ..objects.geometry_sets import PATH_LEVELS
from ..objects.items import Items
from ..objects.reading import read_items
from ..objects.walk import Placements
from ..util.arrays import read_array
from .deformation import ShapeWatcher
from .time_cursor import TimeCursor

_MISSING = -1


@dataclass(frozen=True, eq=False)
class MovingObjects:
    """The meshes and instances of a scene, with their motion."""

    meshes: tuple[Mesh, ...]
    instances: Instances

    @cached_property
    def any_moves(self) -> bool:
        return self.instances.tracks is not None or any(mesh.deformation for mesh in self.meshes)


def with_motion(scene: Scene, objects: MovingObjects, cursor: TimeCursor) -> Scene:
    """If nothing moves, the scene stays without a shutter."""
    shutter, middle = _shutter(cursor), cursor.camera_at(0.5)
    camera_changes = shutter.camera_moves or any(map(np.any, map(np.not_equal, middle, cursor.framing_camera)))
    scene = replace(scene, meshes=objects.meshes, instances=objects.instances)
    return replace(scene, shutter=shutter) if camera_changes or objects.any_moves else scene


def sample_objects(scene: Scene, placed: Placements, cursor: TimeCursor, monitor: Monitor) -> MovingObjects:
    """`scene` and the depsgraph are at mid-shutter."""
    monitor.stage("Exporting motion")
    depsgraph, instances, steps = cursor.depsgraph, scene.instances, _steps(placed, cursor, "use_motion_blur")
    shape_steps = _steps(placed, cursor, "use_deform_motion")
    watchers: dict[int, ShapeWatcher] = {}  # by the row of the mesh's last instance, whose switch counts in Cycles
    for row in (len(placed) - 1 - np.unique(instances.meshes[::-1], return_index=True)[1]).tolist():
        if count := int(shape_steps[row]):
            prototype, mesh = placed.walked.prototypes[placed.prototypes[row]], scene.meshes[instances.meshes[row]]
            watchers[row] = ShapeWatcher(mesh, prototype, count, cursor, monitor)

    # Each count is a power of two and one, so the largest has the times of all.
    most = int(steps.max(initial=3))
    moves: dict[int, tuple[NDArray[np.intp], Floats]] = {}
    fleeting = np.zeros(len(placed), bool)
    if cursor.is_animated:
        identities = _identities(depsgraph, placed.walked.items)
        for step in (step for step in range(most) if step != most // 2):
            monitor.raise_if_cancelled()
            cursor.go_to(step / (most - 1))
            now = read_items(depsgraph, lambda item: None, monitor)
            found = _find(identities, _identities(depsgraph, now))[placed.items]
            sampled = (steps > 0) & (step * (steps - 1) % (most - 1) == 0)
            fleeting |= sampled & (found == _MISSING)
            due = np.flatnonzero(sampled & (found != _MISSING))
            transforms = now.transforms(found[due])
            moved = (transforms != instances.transforms[due]).any((1, 2)) & np.isfinite(transforms).all((1, 2))
            moves[step] = due[moved], transforms[moved]
            _sample_shapes(depsgraph, watchers, found, step, most, monitor)

    # Cycles hides a particle that is born or dies while the shutter is open.
    fleeting &= placed.of_prototypes(lambda prototype: prototype.particles is not None, bool)
    if fleeting.any():
        instances = replace(instances, visibility=instances.visibility * ~fleeting)
    meshes = list(scene.meshes)
    for row, watcher in watchers.items():
        meshes[instances.meshes[row]] = watcher.deformed()
    return MovingObjects(tuple(meshes), _with_tracks(instances, steps, moves, most))


def _steps(placed: Placements, cursor: TimeCursor, switch: str) -> Ints:
    """An instance and its instancer must both have the switch on, and the larger count holds."""
    count = partial(cursor.steps, switch=switch)
    own, outer = placed.of_sources(count, np.int32), placed.of_owners(count, np.int32)
    return np.asarray(np.maximum(own, outer) * (np.minimum(own, outer) > 0))


def _identities(depsgraph: Any, items: Items) -> NDArray[np.uint32]:
    """A row that tells each item from the others, at any time."""
    owners = np.array([owner.original.session_uid for owner in items.owners], np.uint32)[items.owner_of_item]
    paths = read_array(depsgraph.object_instances, "persistent_id", np.int32, PATH_LEVELS, len(items))
    return np.column_stack([owners, items.random_ids(np.arange(len(items))), paths.view(np.uint32)])


def _find(wanted: NDArray[np.uint32], among: NDArray[np.uint32]) -> NDArray[np.intp]:
    if np.array_equal(wanted, among):
        return np.arange(len(wanted))
    rows = np.concatenate([among, wanted]).view((np.void, 4 * wanted.shape[1]))[:, 0]
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    found = firsts[groups[len(among) :]]
    return np.where(found < len(among), found, _MISSING)


def _sample_shapes(
    depsgraph: Any, watchers: dict[int, ShapeWatcher], found: NDArray[np.intp], step: int, most: int, monitor: Monitor
) -> None:
    due: dict[int, list[ShapeWatcher]] = {}
    for row, watcher in watchers.items():
        if watcher.needs_samples and step * (watcher.steps - 1) % (most - 1) == 0:
            due.setdefault(int(found[row]), []).append(watcher)
    items, passed = iter(depsgraph.object_instances if due else ()), 0
    for number in sorted(due.keys() - {_MISSING}):
        item, passed = next(itertools.islice(items, number - passed, None)), number + 1
        for watcher in due[number]:
            monitor.raise_if_cancelled()
            watcher.sample(step * (watcher.steps - 1) // (most - 1), item)


def _with_tracks(
    instances: Instances, steps: Ints, moves: dict[int, tuple[NDArray[np.intp], Floats]], most: int
) -> Instances:
    """At a step where an instance does not exist, it is where it is at mid-shutter."""
    counts = np.zeros_like(steps)
    for rows, _ in moves.values():
        counts[rows] = steps[rows]
    if not counts.any():
        return instances
    firsts, poses = np.cumsum(counts) - counts, instances.transforms.repeat(counts, axis=0)
    for step, (rows, transforms) in moves.items():
        poses[firsts[rows] + step * (counts[rows] - 1) // (most - 1)] = transforms
    return replace(instances, tracks=np.column_stack([firsts, counts]).astype(np.int32), poses=poses)


def _shutter(cursor: TimeCursor) -> Shutter:
    count, middle = cursor.camera_steps, cursor.camera_at(0.5)
    cameras = [cursor.camera_at(step / (count - 1)) for step in range(count)]
    matrices, widths = zip(*(cameras or [middle] * 3), strict=True)
    if not (np.isfinite(matrices).all() and np.linalg.det(matrices).all()):
        raise RenderError("The camera's transform is degenerate while the shutter is open.")
    matrix, width = cursor.framing_camera
    return Shutter(
        openness=cursor.openness,
        row_exposure=cursor.row_exposure,
        camera_track=(np.array(matrices) @ np.linalg.pinv(matrix))[:, :3].astype(np.float32),
        blurs=cursor.blurs,
        flow_time=cursor.flow_time,
        camera_zooms=(widths[0] / width, middle[1] / width, widths[-1] / width),
    )
