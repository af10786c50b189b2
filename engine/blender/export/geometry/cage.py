"""Objects whose last modifier is Subdivision Surface. Blender evaluates that only when their data is read, and on one
core for the most part. Where the device gives the same surface, the mesh before the modifier is exported instead."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats, Ints
from ....scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Mesh
from ....scene.subdivision import INFINITELY_SHARP, Interpolation, Subdivision, next_corners
from ..images.colorspace import from_rec709
from ..util.arrays import read_array
from .attributes import byte_color_layers, layer_name
from .half_edges import find_twins, on_spines, without_gaps
from .mesh import custom_point_normals, export_faces, smooth_faces
from .subdivision import adaptive_modifier, before_subdivision, export_adaptive, is_shown, keeps_cage
from .volumes import smoke_domain

MAX_CORNERS = 1 << 23  # at the deepest level, where they take about 500 MiB of the device
MAX_VALENCE = 256  # of a point or a face, each of whose corners visits all the others
_UV_RULES = {
    "NONE": Interpolation.LINEAR,
    "PRESERVE_CORNERS": Interpolation.KEEP_CORNERS,
    "PRESERVE_BOUNDARIES": Interpolation.KEEP_BOUNDARIES,
}
_JUNCTIONS = Interpolation.KEEP_CORNERS | Interpolation.KEEP_JUNCTIONS
_ADAPTIVE_UV_RULES = _UV_RULES | {
    "PRESERVE_CORNERS_AND_JUNCTIONS": _JUNCTIONS,
    "PRESERVE_CORNERS_JUNCTIONS_AND_CONCAVE": _JUNCTIONS | Interpolation.KEEP_CONCAVE,
    "SMOOTH_ALL": Interpolation.SMOOTH,
}
_LINEAR_TYPES = ("FLOAT", "FLOAT2", "FLOAT_VECTOR", "FLOAT4", "FLOAT_COLOR")  # Blender rounds or turns the others


@dataclass(frozen=True)
class Cage:
    """What stands for such an object's data."""

    source: Any
    modifier: Any
    levels: int
    depsgraph: Any
    pins_loose_edges: ClassVar[bool] = True

    @staticmethod
    def of(source: Any, depsgraph: Any) -> "Cage | None":
        if source.type != "MESH" or not source.modifiers or not keeps_cage(source) or smoke_domain(source):
            return None
        if adaptive := AdaptiveCage.of(source, depsgraph):
            return adaptive
        final, scene = depsgraph.mode == "RENDER", depsgraph.scene_eval
        shown = [each for each in source.modifiers if is_shown(each, depsgraph)]
        if not shown or shown[-1].type != "SUBSURF" or shown[-1].subdivision_type != "CATMULL_CLARK":
            return None
        levels, render = shown[-1].render_levels if final else shown[-1].levels, scene.render
        if render.use_simplify:
            levels = min(levels, render.simplify_subdivision_render if final else render.simplify_subdivision)
        return Cage(source, shown[-1], levels, depsgraph) if levels else None

    def triangle_count(self) -> int:
        with before_subdivision(self.source, self.depsgraph) as data:
            return 0 if data is None else len(data.loops) << 2 * self.levels - 1

    def export(
        self, name: str, slots: tuple[int, ...], keys: list[AttributeKey], groups: list[str], monitor: Monitor
    ) -> Mesh | None:
        """None if Blender has to subdivide it."""
        modifier = self.modifier
        if modifier.use_limit_surface and modifier.quality < self.levels:
            return None  # past its quality, Blender's patches only come near the limit surface
        with before_subdivision(self.source, self.depsgraph) as data:
            if data.has_custom_normals or "velocity" in data.attributes:
                return None
            if not all(self._can_interpolate(data, key, groups) for key in keys):
                return None
            subdivision = self._subdivision(data)
            if subdivision is None or len(subdivision.twins) << 2 * subdivision.depth > MAX_CORNERS:
                return None
            if _soft_creases_meet_full_ones(subdivision):
                return None
            mesh = export_faces(name, data, slots, keys, [], smooth_faces(data), None, monitor)
        return replace(mesh, subdivision=subdivision)

    def _can_interpolate(self, data: Any, key: AttributeKey, groups: list[str]) -> bool:
        if (name := layer_name(data, key)) is None:
            return key.kind not in (AttributeKind.POINTINESS, AttributeKind.ISLAND_RANDOM)
        layer = data.attributes.get(name)
        if name in ("N", "P", "position", "crease_vert", *groups):
            return False
        if layer is None or layer.domain == "FACE":
            return True
        if layer.domain == "CORNER" and layer.data_type == "FLOAT2":
            return self.modifier.uv_smooth in _UV_RULES
        return layer.domain != "EDGE" and layer.data_type in _LINEAR_TYPES

    def _subdivision(self, data: Any) -> Subdivision | None:
        modifier = self.modifier
        starts, points, edges = _topology(data)
        if _valence(starts, points) > MAX_VALENCE:
            return None
        twins, tangled = find_twins(starts, points, edges)
        if tangled.any():
            return None
        shaded_sharp = None
        if data.normals_domain == "CORNER":
            flat = ~smooth_faces(data).repeat(np.diff(starts))
            shaded_sharp = flat | flat[twins]
            if "sharp_edge" in data.attributes:
                shaded_sharp |= _values(data, "sharp_edge", np.bool_)[edges]
        return Subdivision(
            levels=self.levels,
            limit_level=modifier.quality if modifier.use_limit_surface else None,
            face_starts=starts,
            twins=twins,
            numbers=np.column_stack([without_gaps(points), without_gaps(edges)]),
            sharpness=self._sharpness(data, points, edges),
            shaded_sharp=shaded_sharp,
            surface=self._surface_rule(),
            uvs=_UV_RULES.get(modifier.uv_smooth, Interpolation.LINEAR),
        )

    def _surface_rule(self) -> Interpolation:
        return Interpolation.SMOOTH if self.modifier.boundary_smooth == "ALL" else Interpolation.KEEP_CORNERS

    def _sharpness(self, data: Any, points: Ints, edges: Ints) -> Floats:
        of_points, of_edges = self._creases(data, "crease_vert", "POINT"), self._creases(data, "crease_edge", "EDGE")
        loose = np.bincount(edges, minlength=len(of_edges)) == 0
        if loose.any() or of_edges.any():
            # Blender pins the ends of a loose edge, and makes a point as sharp as the softer of its only two edges.
            ends = read_array(data.attributes[".edge_verts"].data, "value", np.int32, 2)
            softest = np.full(len(of_points), INFINITELY_SHARP, np.float32)
            np.minimum.at(softest, ends[~loose].ravel(), of_edges[~loose].repeat(2))
            of_points += softest * (np.bincount(ends[~loose].ravel(), minlength=len(of_points)) == 2)
            if self.pins_loose_edges:
                of_points[ends[loose]] = INFINITELY_SHARP
        return np.column_stack([of_points[points], of_edges[edges]])

    def _creases(self, data: Any, name: str, domain: str) -> Floats:
        """As sharpness."""
        layer = data.attributes.get(name)
        if not (self.modifier.use_creases and layer and (layer.domain, layer.data_type) == (domain, "FLOAT")):
            return np.zeros(len(data.edges if domain == "EDGE" else data.vertices), np.float32)
        return self._as_sharpness(np.nan_to_num(_values(data, name, np.float32)))

    def _as_sharpness(self, creases: Floats) -> Floats:
        return np.asarray(np.square(creases.clip(-1, 1)) * INFINITELY_SHARP)


class AdaptiveCage(Cage):
    """One that the device dices, by Cycles' rules rather than the modifier's."""

    pins_loose_edges = False

    @staticmethod
    def of(source: Any, depsgraph: Any) -> "Cage | None":
        modifier = adaptive_modifier(source, depsgraph)
        return modifier and AdaptiveCage(source, modifier, 1, depsgraph)

    def export(
        self, name: str, slots: tuple[int, ...], keys: list[AttributeKey], groups: list[str], monitor: Monitor
    ) -> Mesh | None:
        with before_subdivision(self.source, self.depsgraph) as data:
            if subdivision := self._subdivision(data):
                # Sharp edges count for nothing, and only a simple surface takes the normals of the points.
                normals = custom_point_normals(data)
                mesh = export_faces(name, data, slots, keys, groups, smooth_faces(data), normals, monitor)
                attributes = {**mesh.attributes, **_byte_colors(data, mesh.attributes)}
                return replace(mesh, attributes=attributes, subdivision=subdivision)
        monitor.warn(f'Object "{name}" is not subdivided adaptively: a vertex or a face has over {MAX_VALENCE} edges.')
        return None

    def _subdivision(self, data: Any) -> Subdivision | None:
        starts, points, edges = _topology(data)
        twins, sharpness = np.full(len(points), -1, np.int32), np.zeros((len(points), 2), np.float32)
        surface = uvs = Interpolation.LINEAR
        if self.modifier.subdivision_type == "CATMULL_CLARK":
            if _valence(starts, points) > MAX_VALENCE:
                return None
            twins, tangled = find_twins(starts, points, edges)
            sharpness = self._sharpness(data, points, edges)
            sharpness[(tangled & ~on_spines(starts, points, edges, twins))[points], 0] = INFINITELY_SHARP
            surface, uvs = self._surface_rule(), _ADAPTIVE_UV_RULES[self.modifier.uv_smooth]
        return Subdivision(
            levels=self.levels,
            limit_level=None,
            face_starts=starts,
            twins=twins,
            numbers=np.column_stack([without_gaps(points), without_gaps(edges)]),
            sharpness=sharpness,
            shaded_sharp=None,
            surface=surface,
            uvs=uvs,
            adaptive=export_adaptive(self.source, self.modifier),
        )

    def _as_sharpness(self, creases: Floats) -> Floats:
        return np.asarray(creases.clip(0, 1) * INFINITELY_SHARP)


def _byte_colors(data: Any, keys: Iterable[AttributeKey]) -> dict[AttributeKey, Attribute]:
    transform = from_rec709()
    primaries = np.eye(3, dtype=np.float32) if transform is None else transform[:, :3]
    return {
        key: Attribute(Domain.CORNER, read_array(layer.data, "color_srgb", np.float32, 4), primaries)
        for key, layer in byte_color_layers(data, keys).items()
        if layer.domain == "CORNER"
    }


def _topology(data: Any) -> tuple[Ints, Ints, Ints]:
    """Where the faces start, and each corner's point and edge."""
    points, edges = (_values(data, name, np.int32) for name in (".corner_vert", ".corner_edge"))
    return np.append(read_array(data.polygons, "loop_start", np.int32), np.int32(len(points))), points, edges


def _valence(face_starts: Ints, corner_points: Ints) -> int:
    return int(max(np.diff(face_starts).max(), np.bincount(corner_points).max()))


def _soft_creases_meet_full_ones(cage: Subdivision) -> bool:
    """Or boundaries, and outlast the modifier's quality. Blender's patches then follow no rule of the surface."""
    soft = (cage.sharpness > (cage.limit_level or np.inf)) & (cage.sharpness < INFINITELY_SHARP)
    if not soft.any():
        return False
    points = cage.numbers[:, 0]
    ends = np.column_stack([points, points[next_corners(cage.face_starts)]])
    full = (cage.sharpness[:, 1] >= INFINITELY_SHARP) | (cage.twins < 0)
    return bool(np.isin(np.append(points[soft[:, 0]], ends[soft[:, 1]]), ends[full]).any())


def _values(data: Any, name: str, dtype: type) -> Any:
    return read_array(data.attributes[name].data, "value", dtype)
