"""Lights that lie exactly in another light or in a surface, where rounding decides what Cycles renders."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..scene.geometry import Mesh, Visibility
from ..scene.light import LINKS, Lamp, LampKind, Lamps
from ..scene.linking import blocked_by
from .geometry.instancing import SINGULAR, SceneInstances
from .materials.materials import MaterialSet

Array = NDArray[np.float64]

ROUNDING = 4e-7  # of a coordinate, in single precision and after a few operations
THINNEST = 1e-3  # of its width, for an emissive solid
NEIGHBOURS = 8  # in the order of their places, with which a lamp is compared
MIN_OVERLAP = 0.02  # of the two widths
# Shadow rays stop short of a lamp, by about this much of the scene's size; Cycles' do not.
SHADOW_GAP = 1e-5
MIN_COVER = 0.1  # of a lamp
# These bound the search's time. Ceilings are simple, so it takes the simplest meshes first.
MAX_PAIRS, MAX_MESHES, MAX_TRIANGLES = 1 << 21, 256, 1 << 19
_STEPS = (np.arange(4) + 0.5) / 4 - 0.5
_PROBES = np.stack(np.meshgrid(_STEPS, _STEPS + 0.01), -1).reshape(-1, 2)  # on a lamp, and off its diagonals


def with_thin_emitters(
    placed: SceneInstances, of_meshes: Sequence[NDArray[np.intp]], emitting: list[int]
) -> SceneInstances:
    """Gives emissive solids that are scaled to zero along an axis a slight thickness. Their faces would coincide, and
    light samples would count those that the others hide. The other arguments are a MaterialSet's."""
    lights = set(emitting)
    emits = np.array([not lights.isdisjoint(used.tolist()) for used in of_meshes], bool)
    rows = np.flatnonzero(emits[placed.instances.meshes] & ~placed.instanced)
    axes = placed.instances.transforms[rows, :, :3].astype(np.float64)
    rows = rows[np.abs(np.linalg.det(axes)) <= SINGULAR * np.linalg.norm(axes, axis=(1, 2)) ** 3]
    to_world, scales, from_object = np.linalg.svd(placed.instances.transforms[rows, :, :3].astype(np.float64))
    extents = np.ptp(placed.mesh_corners[placed.instances.meshes[rows]] @ from_object.transpose(0, 2, 1), axis=1)
    thickness = THINNEST * (extents * scales)[:, :2].min(1)
    solid = (scales[:, 2] <= SINGULAR * scales[:, 1]) & (extents[:, 2] > THINNEST * extents[:, :2].min(1))
    if not solid.any():
        return placed
    # Of the two ways to undo the flattening, this one does not mirror.
    scales[:, 2] = np.linalg.det(to_world @ from_object) * thickness / extents[:, 2].clip(1e-30)
    transforms = placed.instances.transforms.copy()
    transforms[rows[solid], :, :3] = (to_world * scales[:, None] @ from_object)[solid]
    return replace(placed, instances=replace(placed.instances, transforms=transforms)).with_meshes(placed.meshes)


def overlapping_lamps(lamps: Lamps, most: int) -> list[tuple[Lamp, Lamp]]:
    """Pairs that a ray can meet at the very same distance."""
    sized = lamps.column("multiple_importance", bool) & lamps.column("strength", width=3).any(1)
    areas = np.flatnonzero(sized & lamps.are(LampKind.AREA))
    radii = lamps.column("radius")
    bulbs = np.flatnonzero(sized & lamps.are(LampKind.POINT, LampKind.SPOT) & (radii > 0))
    # A lamp with soft falloff is a disk through its middle, whatever its radius.
    places = np.column_stack([lamps.transforms[:, :, 3], radii * ~lamps.column("soft_falloff", bool)])[bulbs]
    order = np.lexsort(places.T)
    repeats = np.flatnonzero((places[order[1:]] == places[order[:-1]]).all(1))
    pairs = [areas[_overlapping_areas(lamps.only(areas))], bulbs[np.column_stack([order[repeats], order[repeats + 1]])]]
    return [(lamps.model(first), lamps.model(second)) for first, second in np.concatenate(pairs)[:most].tolist()]


def _frames(lamps: Lamps) -> tuple[Array, Array, Array]:
    """The middles, the (lamps, 2, 3) edges and the normals, which point to where area lamps shine."""
    axes = lamps.transforms.transpose(0, 2, 1).astype(np.float64)
    edges = axes[:, :2] * lamps.column("size", width=2)[..., None]
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals *= -np.sign((normals * axes[:, 2]).sum(1, keepdims=True))
    return axes[:, 3], edges, normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)


def _overlapping_areas(lamps: Lamps) -> NDArray[np.intp]:
    middles, edges, normals = _frames(lamps)
    planes = np.column_stack([normals, (normals * middles).sum(1)]).round(4)
    order = np.lexsort([*middles.T, *planes.T])
    steps = range(1, NEIGHBOURS + 1)
    a, b = np.concatenate([order[:-step] for step in steps]), np.concatenate([order[step:] for step in steps])
    apart = middles[b] - middles[a]
    coplanar = (normals[a] * normals[b]).sum(1) > 1 - ROUNDING**2 * 100
    coplanar &= np.abs((apart * normals[a]).sum(1)) <= ROUNDING * np.abs(middles[a]).max(1).clip(1)
    a, b, apart = a[coplanar], b[coplanar], apart[coplanar]
    # No edge of either separates them.
    axes = np.concatenate([edges[a], edges[b]], 1)
    reach = np.abs(axes @ axes.transpose(0, 2, 1)).sum(2) / 2
    overlap = (np.abs(axes @ apart[..., None])[..., 0] < (1 - MIN_OVERLAP) * reach).all(1)
    return np.asarray(np.column_stack([a, b])[overlap])


def flush_lamps(lamps: Lamps, placed: SceneInstances, materials: MaterialSet) -> list[tuple[Lamp, Mesh]]:
    """The area lamps, and the lamps without a radius, that lie in an opaque face; each with that face's mesh."""
    thin = lamps.are(LampKind.AREA, LampKind.POINT, LampKind.SPOT) & (lamps.column("radius") == 0)
    lamps = lamps.only(thin & lamps.column("casts_shadow", bool) & lamps.column("strength", width=3).any(1))
    instances = placed.instances
    if not (lamps and len(instances.meshes)):
        return []
    middles, edges, normals = _frames(lamps)
    scales = np.abs(middles).max(1).clip(1)
    flat = lamps.are(LampKind.AREA)
    reach = np.abs(edges).sum(1) / 2 * flat[:, None] + SHADOW_GAP * scales[:, None]
    triangles = placed.triangle_counts[instances.meshes]
    rows = np.flatnonzero((instances.visibility & int(Visibility.SHADOW) > 0) & (triangles > 0))
    rows = rows[triangles[rows] <= MAX_TRIANGLES]
    if len(rows) > (most := MAX_PAIRS // len(lamps)):  # then the largest
        rows = rows[np.argpartition(-np.ptp(placed.bounds[rows], axis=1).sum(1), most)[:most]]
    low, high = placed.bounds[rows].transpose(1, 0, 2)
    near = ((low <= (middles + reach)[:, None]) & (high >= (middles - reach)[:, None])).all(2)
    numbers, columns = np.nonzero(near & (normals.any(1) | ~flat)[:, None])
    order = np.argsort(triangles[rows[columns]], kind="stable")[:MAX_MESHES]
    order = order[np.cumsum(triangles[rows[columns[order]]]) <= MAX_TRIANGLES]

    opaque = np.ones(len(materials.materials), bool)
    opaque[materials.with_transparent_shadows] = False
    opaque[[index for index in materials.on_surfaces if materials.programs[index].only_volume]] = False
    found: dict[Lamp, Mesh] = {}
    for number, row in zip(numbers[order].tolist(), rows[columns[order]].tolist(), strict=True):
        lamp, mesh = lamps.model(number), placed.meshes[instances.meshes[row]]
        if lamp in found or (
            LINKS in lamps.attributes
            and not blocked_by(lamps.attributes[LINKS][number], instances.attributes[LINKS][row])
        ):
            continue
        around_lamp = instances.transforms[row] - np.outer(middles[number], (0, 0, 0, 1))
        if flat[number]:
            # In the lamp's space its edges have length one, and z is the height in front of it.
            to_lamp = np.linalg.inv(np.vstack([edges[number], normals[number]]).T) @ around_lamp
            is_flush = _cover(mesh, to_lamp, scales[number], opaque) >= MIN_COVER
        else:
            is_flush = _holds_origin(mesh, around_lamp, scales[number], opaque)
        if is_flush:
            found[lamp] = mesh
    return list(found.items())


def _holds_origin(mesh: Mesh, transform: Array, scale: float, opaque: NDArray[np.bool_]) -> bool:
    """Whether it lies in one of the transformed mesh's faces."""
    positions, tolerance = mesh.positions @ transform[:, :3].T + transform[:, 3], ROUNDING / 2 * scale
    # A triangle is out if all its corners are beyond the origin on one side.
    beyond = np.packbits(np.hstack([positions > tolerance, positions < -tolerance]), axis=1)[:, 0]
    points = mesh.corner_points[mesh.triangle_corners]
    near = np.bitwise_and.reduce(beyond[points], axis=1) == 0
    corners = positions[points[near & opaque[mesh.face_materials[mesh.triangle_faces]]]]
    parts = np.cross(corners, np.roll(corners, 1, 1))
    across = parts.sum(1)
    in_plane = np.abs((corners[:, 0] * across).sum(1)) < tolerance * np.linalg.norm(across, axis=1)
    return bool((in_plane & ((parts * across[:, None]).sum(2) >= 0).all(1)).any())


def _cover(mesh: Mesh, to_lamp: Array, scale: float, opaque: NDArray[np.bool_]) -> float:
    """The share of the lamp that lies in the mesh's faces."""
    heights = mesh.positions @ to_lamp[2, :3] + to_lamp[2, 3]
    in_plane = (heights >= -ROUNDING / 2 * scale) & (heights <= SHADOW_GAP * scale)
    if in_plane.sum() < 3:
        return 0
    points = mesh.corner_points[mesh.triangle_corners]
    points = points[in_plane[points].all(1) & opaque[mesh.face_materials[mesh.triangle_faces]]]
    corners = mesh.positions[points] @ to_lamp[:2, :3].T + to_lamp[:2, 3]
    corners = corners[((corners.min(1) < 0.5) & (corners.max(1) > -0.5)).all(1)]
    edges, to_probes = np.roll(corners, 1, 1) - corners, _PROBES[:, None, None] - corners
    sides = edges[..., 0] * to_probes[..., 1] - edges[..., 1] * to_probes[..., 0]
    return float(((sides > 0).all(2) | (sides < 0).all(2)).any(1).mean())
