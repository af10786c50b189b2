"""Samples the camera, the instances and the meshes across the shutter."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.monitor import Monitor, RenderError
from ....scene.arrays import Floats, Ints
from ....scene.geometry import Instances
from ....scene.scene import Scene
from ....scene.shutter import Shutter
from ..objects.walk import DepsgraphInstances
from ..util.arrays import read_array
from .deformation import ShapeWatcher
from .timeline import Timeline

_PERSISTENT_ID_LEVELS = 8
_MISSING = -1


def with_motion(scene: Scene, walked: DepsgraphInstances, timeline: Timeline, monitor: Monitor) -> Scene:
    """`scene` and the depsgraph are at mid-shutter. If nothing moves, the scene stays without a shutter."""
    monitor.stage("Exporting motion")
    depsgraph, rows = timeline.depsgraph, walked.rows(lamps=False)
    items, prototypes = walked.item_of_row[rows], walked.prototype_of_row[rows]
    steps = np.array([timeline.steps(each.source, each.instancer) for each in walked.prototypes], np.int32)[prototypes]
    watchers: dict[int, ShapeWatcher] = {}  # by the row of the mesh's last instance, whose switch counts in Cycles
    for row in (len(rows) - 1 - np.unique(scene.instances.meshes[::-1], return_index=True)[1]).tolist():
        prototype, mesh = walked.prototypes[prototypes[row]], scene.meshes[scene.instances.meshes[row]]
        if count := timeline.steps(prototype.source, prototype.instancer, switch="use_deform_motion"):
            watchers[row] = ShapeWatcher(mesh, prototype, count, timeline, monitor)

    # Each count is a power of two and one, so the largest has the times of all.
    most = max(int(steps.max(initial=3)), timeline.camera_steps)
    cameras = [timeline.camera()] * most
    moves: dict[int, tuple[NDArray[np.intp], Floats]] = {}
    fleeting = np.zeros(len(rows), bool)
    if timeline.is_animated:
        identities = _identities(depsgraph)[items]
        for step in (step for step in range(most) if step != most // 2):
            monitor.raise_if_cancelled()
            timeline.go_to(step / (most - 1))
            cameras[step] = timeline.camera()
            now = _identities(depsgraph)
            found = _find(identities, now)
            sampled = (steps > 0) & (step * (steps - 1) % (most - 1) == 0)
            fleeting |= sampled & (found == _MISSING)
            due = np.flatnonzero(sampled & (found != _MISSING))
            matrices = read_array(depsgraph.object_instances, "matrix_world", np.float32, 16, len(now))
            transforms = matrices[found[due]].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            moved = (transforms != scene.instances.transforms[due]).any((1, 2)) & np.isfinite(transforms).all((1, 2))
            moves[step] = due[moved], transforms[moved]
            _sample_shapes(depsgraph, watchers, found, step, most, monitor)

    # Cycles hides a particle that is born or dies while the shutter is open.
    fleeting &= np.array([each.particles is not None for each in walked.prototypes], bool)[prototypes]
    if fleeting.any():
        scene = replace(scene, instances=replace(scene.instances, visibility=scene.instances.visibility * ~fleeting))
    meshes = list(scene.meshes)
    for row, watcher in watchers.items():
        meshes[scene.instances.meshes[row]] = watcher.deformed()
    instances, shutter = _with_tracks(scene.instances, steps, moves, most), _shutter(timeline, cameras)
    camera_changes = shutter.camera_moves or any(
        map(np.any, map(np.not_equal, cameras[most // 2], timeline.framing_camera))
    )
    if camera_changes or instances.tracks is not None or any(mesh.deformation for mesh in meshes):
        return replace(scene, meshes=tuple(meshes), instances=instances, shutter=shutter)
    return scene


def _identities(depsgraph: Any) -> NDArray[np.void]:
    """What tells each item of `object_instances` from the others, at any time."""
    items = depsgraph.object_instances
    owners = np.array([(item.parent or item.object).original.session_uid for item in items], np.int64)
    ids = read_array(items, "persistent_id", np.int32, _PERSISTENT_ID_LEVELS, len(owners))
    table = np.column_stack([owners, read_array(items, "random_id", np.uint32, 1, len(owners)), ids]).astype(np.uint32)
    return np.ascontiguousarray(table).view((np.void, 4 * table.shape[1]))[:, 0]


def _find(wanted: NDArray[np.void], among: NDArray[np.void]) -> NDArray[np.intp]:
    _, firsts, groups = np.unique(np.concatenate([among, wanted]), return_index=True, return_inverse=True)
    found = firsts[groups[len(among) :]]
    return np.where(found < len(among), found, _MISSING)


def _sample_shapes(
    depsgraph: Any, watchers: dict[int, ShapeWatcher], found: NDArray[np.intp], step: int, most: int, monitor: Monitor
) -> None:
    due: dict[int, list[ShapeWatcher]] = {}
    for row, watcher in watchers.items():
        if watcher.needs_samples and step * (watcher.steps - 1) % (most - 1) == 0:
            due.setdefault(int(found[row]), []).append(watcher)
    for number, item in enumerate(depsgraph.object_instances if due else ()):
        for watcher in due.get(number, ()):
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


def _shutter(timeline: Timeline, cameras: list[tuple[Any, float]]) -> Shutter:
    count, middle = timeline.camera_steps, cameras[len(cameras) // 2]
    matrices, widths = zip(*(cameras[:: (len(cameras) - 1) // (count - 1)] if count else [middle] * 3), strict=True)
    if not (np.isfinite(matrices).all() and np.linalg.det(matrices).all()):
        raise RenderError("The camera's transform is degenerate while the shutter is open.")
    matrix, width = timeline.framing_camera
    return Shutter(
        openness=timeline.openness,
        row_exposure=timeline.row_exposure,
        camera_track=(np.array(matrices) @ np.linalg.pinv(matrix))[:, :3].astype(np.float32),
        blurs=timeline.blurs,
        flow_time=timeline.flow_time,
        camera_zooms=(widths[0] / width, middle[1] / width, widths[-1] / width),
    )
