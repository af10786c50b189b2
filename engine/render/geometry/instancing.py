"""Decides what geometry is rendered, and which instances share a tree."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Bools, Floats
from ...scene.geometry import Instances, Mesh, Shape
from ..chunks import counted, first_places, in_chunks
from ..monitor import Monitor, RenderError
from .affine import Doubles, adjugate, components, determinants
from .curves import MAX_SUBSEGMENTS, curve_margin, subsegment_count, warn_of_coarse_hair
from .far_vertices import MAX_INSTANCES, MIN_EXTENT, longest_triangles, needs_double_precision
from .flat_motion import thickened
from .poses import swept_bounds

LARGEST_COORDINATE = 1e12  # the triangle test multiplies three of them
MAX_PRIMITIVES = 1 << 29  # three corners each must fit in 31 bits
SINGULAR = 1e-6  # of the volume that a transform's axes would span if they were square
UNEVEN = 1e-4  # the relative difference from which a transform does not scale all directions alike
SHAPE_FEATURES = {
    Shape.RIBBON: ("CURVES",),
    Shape.ROUND: ("CURVES", "ROUND_CURVES"),
    Shape.LINEAR: ("CURVES", "ROUND_CURVES"),
    Shape.SPHERE: ("POINTS",),
}

# Among a box's lowest and highest coordinates.
_CORNER_PLACES = np.array(list(itertools.product((0, 3), (1, 4), (2, 5))))

Value = TypeVar("Value")


def once_per_mesh(function: Callable[[Mesh], Value]) -> Callable[[Mesh], Value]:
    """Spares an edited scene the work on meshes that it shares with the last. A result must not refer to its mesh."""
    results = WeakKeyDictionary[Mesh, Value]()

    def remembering(mesh: Mesh) -> Value:
        if (result := results.get(mesh)) is None:
            result = results[mesh] = function(mesh)
        return result

    return remembering


@dataclass(frozen=True, eq=False)
class SceneInstances:
    """The meshes and instances that can be hit. Every mesh has primitives and an instance."""

    meshes: tuple[Mesh, ...]
    mesh_corners: Floats  # (meshes, 8, 3): of each mesh's bounds
    instances: Instances
    bounds: Floats  # (instances, 2, 3), in world space
    instanced: Bools  # whether an instance points to its mesh's tree; else its primitives are copied to world space
    blurs: bool = False  # else any motion is only for the Vector pass
    packed: bool = False  # see palettes.py

    @cached_property
    def triangle_counts(self) -> NDArray[np.int64]:
        return np.array([mesh.triangle_count for mesh in self.meshes], np.int64)

    @cached_property
    def primitive_counts(self) -> NDArray[np.int64]:
        return np.array([_primitive_count(mesh) for mesh in self.meshes], np.int64)

    @cached_property
    def user_counts(self) -> NDArray[np.int64]:
        return counted(self.instances.meshes, len(self.meshes))

    @cached_property
    def flattened_counts(self) -> NDArray[np.int64]:
        """How many of each mesh's instances are copied to world space."""
        return counted(self.instances.meshes[~self.instanced], len(self.meshes))

    @cached_property
    def trees(self) -> NDArray[np.int64]:
        """The number of each mesh's tree, from one; 0 if it has none."""
        has_tree = self.user_counts > self.flattened_counts
        return np.cumsum(has_tree) * has_tree

    @cached_property
    def deforming(self) -> Bools:
        of_meshes = np.array([mesh.deformation is not None for mesh in self.meshes], bool)
        if not (self.blurs and of_meshes.any()):
            return np.zeros(len(self.instanced), bool)
        return np.asarray(of_meshes[self.instances.meshes] & self.instanced)

    @cached_property
    def moving(self) -> Bools:
        """The instances whose transform or shape changes while the shutter is open."""
        return self.deforming | (self.instances.pose_counts > 0) if self.blurs else self.deforming

    @cached_property
    def first_rows(self) -> NDArray[np.intp]:
        """Of each mesh's instances."""
        return first_places(self.instances.meshes, len(self.meshes))

    def users(self, mesh: int) -> NDArray[np.intp]:
        """The rows of a mesh's instances."""
        order, ends = self._by_mesh
        return order[ends[mesh] : ends[mesh + 1]]

    @cached_property
    def _by_mesh(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.argsort(self.instances.meshes, kind="stable"), np.r_[0, np.cumsum(self.user_counts)]

    def with_meshes(self, meshes: Sequence[Mesh]) -> "SceneInstances":
        """The same instances, of meshes whose points have moved."""
        for mesh in meshes:
            if not _reach(mesh).in_range:
                raise RenderError(f'"{mesh.name}" is displaced too far')
        corners = _mesh_corners(meshes)
        bounds, _, _ = _measured(corners, self.instances)
        return replace(self, meshes=tuple(meshes), mesh_corners=corners, bounds=bounds)

    def describe(self, rows: NDArray[np.intp]) -> tuple[Instances, list[Mesh]]:
        """All that a graph can learn of these instances."""
        used, meshes = np.unique(self.instances.meshes[rows], return_inverse=True)
        return _instance_rows(self.instances, rows, meshes), [self.meshes[index] for index in used]

    def first_instances(self, chosen: Sequence[int], meshes: Sequence[Mesh]) -> "SceneInstances":
        """Only the first instance of each chosen mesh, which the one in `meshes` stands in for."""
        rows = self.first_rows[list(chosen)]
        instances = _instance_rows(self.instances, rows, np.arange(len(rows)))
        return SceneInstances(
            tuple(meshes), self.mesh_corners[list(chosen)], instances, self.bounds[rows], self.instanced[rows]
        )


def geometry_features(placed: SceneInstances) -> dict[str, list[str]]:
    """The names of the feature flags that the geometry needs, each with the meshes that need it."""
    instances = placed.instances
    users = {"INSTANCING": placed.instanced, "SHADING_OFFSET": instances.terminator_offsets[:, 1] > 0}
    users |= {"MOTION": placed.moving, "DEFORMATION": placed.deforming, "FAR_VERTICES": _with_far_vertices(placed)}
    flags = {
        flag: [
            placed.meshes[index].name for index in np.flatnonzero(counted(instances.meshes[uses], len(placed.meshes)))
        ]
        for flag, uses in users.items()
        if uses.any()
    }
    for mesh in placed.meshes:
        for flag in (*(SHAPE_FEATURES[mesh.curves.shape] if mesh.curves else ()), *["GRIDS"] * bool(mesh.grids)):
            flags.setdefault(flag, []).append(mesh.name)
    return flags


_longest_triangles = once_per_mesh(longest_triangles)


def _with_far_vertices(placed: SceneInstances) -> Bools:
    """Marks the instances of the first mesh, if any, that needs its planes in double precision."""
    instances, is_large = placed.instances, np.empty(len(placed.bounds), bool)

    def fill(chunk: slice) -> None:
        is_large[chunk] = _extents(placed.bounds[chunk]) > MIN_EXTENT

    in_chunks(fill, len(is_large))
    large = np.flatnonzero(is_large)
    large = large[np.lexsort((-_extents(placed.bounds[large]), instances.meshes[large]))]
    meshes, firsts, counts = np.unique(instances.meshes[large], return_index=True, return_counts=True)
    for mesh, first, count in zip(meshes, firsts, counts, strict=True):
        rows = large[first : first + min(count, MAX_INSTANCES)]
        triangles = _longest_triangles(placed.meshes[mesh])
        if needs_double_precision(triangles, instances.transforms[rows], placed.instanced[rows]):
            return np.asarray(instances.meshes == mesh)
    return np.zeros(len(is_large), bool)


def _extents(bounds: Floats) -> Floats:
    """Along the longest side."""
    return reduce(np.maximum, (bounds[:, 1, axis] - bounds[:, 0, axis] for axis in range(3)))


def place(
    given: Sequence[Mesh],
    instances: Instances,
    blurs: bool,
    flatten_triangles: int,
    flatten_in_all: int | None,
    monitor: Monitor,
) -> SceneInstances:
    meshes = [_without_points_out_of_range(mesh, monitor) for mesh in given]
    corners = _mesh_corners(meshes)
    triangles = np.array([_primitive_count(mesh) for mesh in meshes], np.int64)
    moving = np.zeros(len(instances.meshes), bool)
    if blurs:
        moving = np.array([mesh.deformation is not None for mesh in meshes], bool)[instances.meshes]
        moving |= instances.pose_counts > 0
    with np.errstate(all="ignore"):
        bounds, has_area, invertible = _measured(corners, instances)
        if (flat := moving & ~invertible).any():
            instances = thickened(instances, flat & np.isfinite(instances.transforms).all((1, 2)))
            bounds, has_area, invertible = _measured(corners, instances)
        in_range = _within_range(bounds)
    for index in np.unique(instances.meshes[~in_range]):
        monitor.warn(f'An instance of "{meshes[index].name}" is left out: its transform is not finite, or too large')
    keeps = in_range & has_area & (triangles > 0)[instances.meshes] & (instances.visibility != 0)
    kept: Any = slice(None) if keeps.all() else np.flatnonzero(keeps)
    mesh_indices = instances.meshes[kept]
    users = counted(mesh_indices, len(meshes))
    if len(used := np.flatnonzero(users)) < len(meshes):
        mesh_indices = (np.cumsum(users > 0, dtype=np.int32) - 1)[mesh_indices]
    copies = users[used] - (flatten_in_all is None)
    budget = flatten_triangles if flatten_in_all is None else flatten_in_all
    instanced = _instanced_meshes(triangles[used] * copies, budget)[mesh_indices]
    # Stretched hair and spheres are round only in their own space.
    has_curves = np.array([meshes[index].curves is not None for index in used], bool)
    if has_curves.any():
        rounded = has_curves[mesh_indices]
        instanced[rounded] |= stretched(instances.transforms[np.flatnonzero(keeps)[rounded]])
    instances = instances.held_still(~invertible)
    instanced = (instanced | moving[kept]) & invertible[kept]
    if triangles[used][has_curves].sum() > MAX_SUBSEGMENTS:
        raise RenderError(f"The scene's hair and point clouds have more than {MAX_SUBSEGMENTS:,} pieces")
    for index in used:
        warn_of_coarse_hair(meshes[index], monitor)
    stored = triangles[used] * np.bincount(mesh_indices[~instanced], minlength=len(used)).clip(1)
    if len(used):
        check_primitives(int(stored.sum()), meshes[used[stored.argmax()]].name)
    if len(mesh_indices) < len(bounds):
        instances, bounds = _instance_rows(instances, kept, mesh_indices), bounds[kept]
    return SceneInstances(
        meshes=tuple(meshes[index] for index in used),
        mesh_corners=corners[used],
        instances=replace(instances, meshes=mesh_indices.astype(np.int32, copy=False)),
        bounds=bounds,
        instanced=instanced,
        blurs=blurs,
    )


def _within_range(bounds: Floats) -> Bools:
    if max(bounds.max(initial=0), -bounds.min(initial=0)) <= LARGEST_COORDINATE:  # as is usual, and quick to see
        return np.ones(len(bounds), bool)
    return np.asarray((np.abs(bounds) <= LARGEST_COORDINATE).all((1, 2)))


def check_primitives(count: int, name: str) -> None:
    if count > MAX_PRIMITIVES:
        raise RenderError(
            f'"{name}" takes the scene past {MAX_PRIMITIVES:,} triangles and pieces of hair, not counting instances'
        )


def stretched(transforms: Floats) -> Bools:
    """Which of the transforms make an ellipsoid of a sphere."""
    axes = transforms[:, :, :3].astype(np.float64)
    products = axes.transpose(0, 2, 1) @ axes
    scales = products[:, :1, :1]
    return np.asarray((np.abs(products - scales * np.eye(3)) > UNEVEN * scales).any((1, 2)))


def _instance_rows(instances: Instances, rows: NDArray[np.intp], meshes: NDArray[np.intp]) -> Instances:
    return replace(
        instances,
        meshes=meshes.astype(np.int32),
        transforms=instances.transforms[rows],
        visibility=instances.visibility[rows],
        terminator_offsets=instances.terminator_offsets[rows],
        tracks=None if instances.tracks is None else instances.tracks[rows],
        attributes={key: values[rows] for key, values in instances.attributes.items()},
    )


def _mesh_corners(meshes: Sequence[Mesh]) -> Floats:
    return np.array([_reach(mesh).box for mesh in meshes], np.float32).reshape(-1, 6).take(_CORNER_PLACES, 1)


def _measured(corners: Floats, instances: Instances) -> tuple[Floats, Bools, Bools]:
    """Each instance's bounds while the shutter is open, whether it has any area, and whether it can be inverted."""
    bounds = np.empty((len(instances.meshes), 2, 3), np.float32)
    has_area, invertible = np.empty((2, len(bounds)), bool)
    low, high = corners[:, 0].T.astype(np.float64), corners[:, 7].T.astype(np.float64)
    centres, halves = np.ascontiguousarray([(low + high) / 2, (high - low) / 2])

    def fill(chunk: slice) -> None:
        matrix, meshes = components(instances.transforms[chunk]), instances.meshes[chunk].astype(np.intp)
        axes = matrix[:, :3]
        has_area[chunk], invertible[chunk] = _regularity(axes)
        centre = np.einsum("ijn,jn->in", axes, centres.take(meshes, 1))
        centre += matrix[:, 3]
        reach = np.einsum("ijn,jn->in", np.abs(axes, out=axes), halves.take(meshes, 1))
        bounds[chunk, 0], bounds[chunk, 1] = (centre - reach).T, (centre + reach).T

    in_chunks(fill, len(bounds))
    for rows, poses in instances.by_pose_count():
        bounds[rows] = swept_bounds(poses, corners[instances.meshes[rows]])
    return bounds, has_area, invertible


def _regularity(axes: Doubles) -> tuple[Bools, Bools]:
    """Whether each leaves any area, and whether it can be inverted."""
    least = SINGULAR * np.sqrt(np.einsum("ijn,ijn->jn", axes, axes).prod(0))
    invertible = np.abs(determinants(axes)) > np.maximum(least, 1e-30)
    return (invertible if invertible.all() else np.asarray(adjugate(axes)[0].any((0, 1)))), invertible


def _primitive_count(mesh: Mesh) -> int:
    return subsegment_count(mesh.curves) if mesh.curves else mesh.triangle_count


def _instanced_meshes(added: NDArray[np.int64], budget: int) -> Bools:
    """Copies are quicker to trace, so the budget goes to the meshes that are cheapest to copy."""
    order = np.argsort(added, kind="stable")
    instanced = np.empty(len(order), bool)
    instanced[order] = np.cumsum(added[order]) > budget
    return instanced


class _Reach(NamedTuple):
    """How far a mesh goes."""

    in_range: bool
    box: Floats  # (2, 3), over the shutter. It is zero if the mesh is out of range


@once_per_mesh
def _reach(mesh: Mesh) -> _Reach:
    box = _ends(mesh.positions) if len(mesh.positions) else np.zeros((2, 3), np.float32)
    sizes = [*box.ravel().tolist(), np.abs(mesh.curves.radii).max(initial=0) if mesh.curves else 0]
    if not all(abs(size) <= LARGEST_COORDINATE for size in sizes):
        return _Reach(False, np.zeros_like(box))
    if mesh.deformation and len(mesh.positions):
        box = _ends((mesh.positions[:, None] + mesh.point_sweeps()).reshape(-1, 3))
    if mesh.curves and len(mesh.positions):
        box = box + np.outer((-1, 1), [curve_margin(mesh.curves, high - low) for low, high in box.T])
    return _Reach(True, box)


def _ends(points: Floats) -> Floats:
    """The lowest and the highest coordinates. NumPy reduces along the long axis of an (n, 3) array ten times slower."""
    columns = np.ascontiguousarray(points.T)
    return np.array([np.minimum.reduce(columns, 1), np.maximum.reduce(columns, 1)])


def _without_points_out_of_range(mesh: Mesh, monitor: Monitor) -> Mesh:
    if _reach(mesh).in_range:
        return mesh
    monitor.warn(f'"{mesh.name}" has vertices that are not finite, or too far away: their faces are left out')
    return _points_in_range(mesh)


@once_per_mesh
def _points_in_range(mesh: Mesh) -> Mesh:
    curves = mesh.curves
    in_range = (np.abs(mesh.positions) <= LARGEST_COORDINATE).all(1)
    if curves:
        in_range &= np.abs(curves.radii) <= LARGEST_COORDINATE
        whole = in_range[curves.segment_points] & in_range[curves.segment_points + int(curves.shape != Shape.SPHERE)]
        intact = ~np.isin(curves.segment_faces, curves.segment_faces[~whole])
        curves = replace(
            curves,
            radii=np.where(in_range, curves.radii, np.float32(0)),
            segment_points=curves.segment_points[intact],
            segment_faces=curves.segment_faces[intact],
        )
    kept = in_range[mesh.corner_points[mesh.triangle_corners]].all(1)
    return replace(
        mesh,
        positions=np.where(
            in_range[:, None], mesh.positions, mesh.positions[in_range.argmax()] if in_range.any() else np.float32(0)
        ),
        triangle_corners=mesh.triangle_corners[kept],
        triangle_faces=mesh.triangle_faces[kept],
        curves=curves,
    )
