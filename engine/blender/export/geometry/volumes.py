"""Volume objects and smoke domains: the grids that the material reads, in a box around them."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.geometry import AttributeKey, AttributeKind, Mesh
from ....scene.grid import Grid
from ..util.bundled import bundled_module
from ..util.text import read_text, utf8_name
from .attributes import texture_space
from .voxels import GridSource, Matrix, dense_source, has_voxels, read_bricks, vdb_source

MAX_VOXELS = 1 << 34  # in the box around a grid, whose index has an entry for each 512
_SMOKE_CHANNELS = {"density": 1, "flame": 1, "heat": 1, "temperature": 1, "color": 4, "velocity": 3}
_BOX_QUADS = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


@dataclass(frozen=True)
class VolumeShader:
    """What the export of a volume needs to know of its material."""

    material: int
    keys: list[AttributeKey]
    cubic: bool


def smoke_domain(source: Any) -> Any | None:
    fluids = (each for each in source.modifiers if each.type == "FLUID" and each.fluid_type == "DOMAIN")
    return next((each.domain_settings for each in fluids if each.domain_settings.domain_type == "GAS"), None)


def export_volume(name: str, data: Any, shader: VolumeShader, monitor: Monitor) -> Mesh:
    sources: dict[str, GridSource] = {}
    for grid in _read_grids(name, data, monitor):
        if source := vdb_source(grid):
            sources.setdefault(grid.name, source)
        elif AttributeKey(AttributeKind.NAMED, grid.name) in shader.keys:
            monitor.warn(f'Volume "{name}": the grid "{grid.name}" is not of a kind that can be rendered.')
    mesh = _boxed(name, sources, data.render.clipping, shader, monitor)
    corners = [
        _corners(each.to_object, _leaf_bounds(each.bounds)) for each in sources.values() if has_voxels(each.bounds)
    ]
    if not corners:
        return mesh
    low, size = np.concatenate(corners).min(0), np.ptp(np.concatenate(corners), axis=0)
    scale = np.divide(1, size, out=np.zeros(3), where=size > 0)
    to_unit_cube = np.column_stack([np.diag(scale), -low * scale]).astype(np.float32)
    return replace(mesh, texture_space=to_unit_cube, density_in_object_space=data.render.space == "OBJECT")


def export_smoke(name: str, domain: Any, data: Any, frame: int, shader: VolumeShader, monitor: Monitor) -> Mesh:
    to_unit_cube, sources = texture_space(data), {}
    simulated = domain.cache_frame_start <= frame <= domain.cache_frame_end and to_unit_cube.diagonal().all()
    for kind, channels in _SMOKE_CHANNELS.items() if simulated else ():
        if AttributeKey(AttributeKind.NAMED, kind) not in shader.keys:
            continue
        refined = domain.use_noise and kind not in ("velocity", "heat")
        size = np.array(domain.domain_resolution) * (domain.noise_scale if refined else 1)
        stored = getattr(domain, f"{kind}_grid")
        if len(stored) and len(stored) == size.prod() * channels:
            values = np.empty(len(stored), np.float32)
            stored.foreach_get(values)
            values = values.reshape(*size[::-1], channels).transpose(2, 1, 0, 3)
            values[(np.abs(values) <= domain.clipping).all(-1)] = 0
            to_voxels = np.vstack([to_unit_cube * size[:, None] - [0, 0, 0, 0.5], [0, 0, 0, 1]])
            sources[kind] = dense_source(values, np.linalg.inv(to_voxels))
    return replace(_boxed(name, sources, 0, shader, monitor), texture_space=to_unit_cube)


def export_flow(name: str, source: Any, data: Any, frame: int, seconds_open: float, monitor: Monitor) -> Grid | None:
    """How far the matter of a volume or a smoke domain moves while the shutter is open."""
    if domain := smoke_domain(source):
        key, scale = AttributeKey(AttributeKind.NAMED, "velocity"), domain.velocity_scale * seconds_open
        grid = export_smoke(name, domain, data, frame, VolumeShader(0, [key], False), monitor).grids.get(key)
    else:
        velocity = _velocity_source(name, data, monitor)
        grid = read_bricks(velocity, 0, False, monitor)[0] if velocity else None
        scale = data.velocity_scale * (seconds_open if data.velocity_unit == "SECOND" else 1)
    if grid is None or grid.ranges.shape[1] != 3 or not scale * grid.longest:
        return None
    return replace(grid, ranges=grid.ranges * np.float32(scale))


def widened(box: Floats, reach: float) -> Floats:
    """The corners of a volume's box, moved outwards along its edges."""
    edges = box[[4, 2, 1]] - box[0]
    lengths = np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-30)
    signs = np.array(list(itertools.product((-1, 1), repeat=3)))
    return np.asarray(box + signs @ (edges / lengths) * min(reach, lengths.max()), np.float32)


def _velocity_source(name: str, data: Any, monitor: Monitor) -> GridSource | None:
    """One grid of vectors, or one for each axis."""
    by_axes = [getattr(data, f"velocity_{axis}_grid") or f"velocity_{axis}" for axis in "xyz"]
    present = {grid.name for grid in data.grids}
    names = next((each for each in ([data.velocity_grid], ["velocity"], by_axes) if present.issuperset(each)), [])
    grids = {grid.name: grid for grid in _read_grids(name, data, monitor)} if names else {}
    parts = [part for each in names if each in grids and (part := vdb_source(grids[each]))]
    filled = np.array([part.bounds for part in parts if has_voxels(part.bounds)])
    if not len(filled):
        return None
    bounds = np.array([filled[:, 0].min(0), filled[:, 1].max(0)])
    if np.ptp(bounds, axis=0).astype(float).prod() > MAX_VOXELS:
        monitor.warn(f'Volume "{name}" gets no blur from its velocity, which spans over {MAX_VOXELS:,} voxels.')
        return None

    def read(first: NDArray[np.int64], shape: tuple[int, ...]) -> Floats:
        return np.concatenate([part.read(first, shape) for part in parts], -1)

    def occupied() -> Iterator[NDArray[np.int64]]:
        return itertools.chain.from_iterable(part.occupied() for part in parts)

    return GridSource(parts[0].to_object, bounds, np.concatenate([part.background for part in parts]), read, occupied)


def _read_grids(name: str, data: Any, monitor: Monitor) -> list[Any]:
    """Blender gives no access to voxels, but will write them to a file."""
    if not data.grids.load():
        monitor.missing(f'Volume "{name}" is left out: {read_text(data, "grids.error_message")}')
        return []
    if not len(data.grids):
        return []
    if (openvdb := bundled_module("openvdb") or bundled_module("pyopenvdb")) is None:
        monitor.warn(f'Volume "{name}" is left out: this build of Blender has no Python module for OpenVDB.')
        return []
    with tempfile.TemporaryDirectory(prefix="warpath-") as folder:
        path = str(Path(folder, "grids.vdb"))
        if not data.grids.save(path):
            monitor.warn(f'Volume "{name}" is left out: its grids could not be written to {folder}.')
            return []
        try:
            with utf8_name(path) as alias:
                return list(openvdb.readAll(alias)[0])
        except (OSError, TypeError, RuntimeError) as error:
            monitor.warn(f'Volume "{name}" is left out: {error}')
            return []


def _boxed(
    name: str, sources: Mapping[str, GridSource], clipping: float, shader: VolumeShader, monitor: Monitor
) -> Mesh:
    """Without voxels to show, the mesh has no faces."""
    grids, corners, to_object = {}, [], np.eye(4)
    for grid_name, source in sources.items():
        key = AttributeKey(AttributeKind.NAMED, grid_name)
        if key not in shader.keys:
            continue
        if not has_voxels(source.bounds):
            source = replace(source, bounds=np.zeros((2, 3), np.int64), background=source.background * 0)
        if np.ptp(source.bounds, axis=0).astype(float).prod() > MAX_VOXELS:
            monitor.warn(f'Volume "{name}" is left out: the grid "{grid_name}" spans over {MAX_VOXELS:,} voxels.')
            return _box(name, np.zeros((0, 3)), shader.material, {})
        grids[key], shown = read_bricks(source, clipping, shader.cubic, monitor)
        if has_voxels(shown):
            to_object = source.to_object
            corners.append(_corners(to_object, shown + np.array([[-1], [1]]) * (1 + shader.cubic)))
    if not corners:
        return _box(name, np.zeros((0, 3)), shader.material, {})
    from_object = np.linalg.inv(to_object)
    in_voxels = np.concatenate(corners) @ from_object[:3, :3].T + from_object[:3, 3]
    box = _corners(to_object, np.array([in_voxels.min(0), in_voxels.max(0)]))
    return _box(name, box if np.linalg.det(to_object) > 0 else box[::-1], shader.material, grids)


def _leaf_bounds(bounds: NDArray[np.int64]) -> Matrix:
    """The outer faces of OpenVDB's blocks of eight voxels, by which Blender bounds a volume."""
    return np.asarray((bounds // 8 + np.array([[0], [1]])) * 8 - 0.5)


def _corners(to_object: Matrix, bounds: NDArray[Any]) -> Matrix:
    return np.asarray(np.array(list(itertools.product(*bounds.T))) @ to_object[:3, :3].T + to_object[:3, 3])


def _box(name: str, corners: Matrix, material: int, grids: Mapping[AttributeKey, Grid]) -> Mesh:
    quads = np.array(_BOX_QUADS if len(corners) else (), np.int32).reshape(-1, 4)
    faces = np.arange(len(quads), dtype=np.int32)
    return Mesh(
        name=name,
        positions=corners.astype(np.float32),
        corner_points=quads.ravel(),
        triangle_corners=(4 * faces[:, None] + np.array([0, 1, 2, 0, 2, 3], np.int32)).reshape(-1, 3),
        triangle_faces=faces.repeat(2),
        face_materials=np.full(len(faces), material, np.int32),
        face_smooth=np.zeros(len(faces), np.bool_),
        grids=grids,
    )
