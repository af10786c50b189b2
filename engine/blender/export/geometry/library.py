"""Numbers the distinct pairs of data and materials, and exports each once."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ....render.geometry.instancing import check_primitives
from ....render.monitor import Monitor
from ....render.timeline import Phase
from ....scene.geometry import AttributeKey, Mesh
from ....shading.program import compile_material
from ..shaders.library import MaterialLibrary
from ..util.cycles_settings import cycles_settings
from .cage import AdaptiveCage, Cage
from .curves import HairStyle, export_curves, export_point_cloud
from .mesh import export_mesh, has_faces, holder_of, readable
from .particle_hair import export_particle_hair, hair_systems
from .stand_ins import InstancedMesh
from .subdivision import keeps_cage
from .volumes import VolumeShader, export_smoke, export_volume, smoke_domain

VOLUME_DEFAULTS = {"volume_interpolation": "LINEAR"}


class GeometryLibrary:
    """The meshes of one export.

    The `add` methods return an index into the meshes that `export` gives, or None if there is nothing to render.

    `shown` may be the depsgraph's temporary for an instance; `source` is the object that lasts.
    """

    baked: Any = None  # the object that must keep Blender's own triangles, if any

    def __init__(
        self, depsgraph: Any, materials: MaterialLibrary, always: list[AttributeKey], monitor: Monitor
    ) -> None:
        """`always` are the attributes to export whether or not a material reads them."""
        self._depsgraph, self._materials, self._always, self._monitor = depsgraph, materials, always, monitor
        self._scene, self._view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
        self._hair_style = HairStyle.of(self._scene)
        self._indices: dict[tuple[Any, ...], int] = {}
        # None refers to this library: a cycle would keep the scene's images until the garbage collector runs.
        self._exporters: list[tuple[Any, Hashable, Callable[[], Mesh]]] = []
        self._triangles = 0
        self._keys_of_slots: dict[tuple[int, ...], list[AttributeKey]] = {}

    def add(self, shown: Any, source: Any, data: Any) -> int | None:
        # Curve objects, text, surfaces and metaballs come a second time, as an instance of their mesh.
        kind, name, layer = shown.type, source.name, self._view_layer
        if isinstance(data, Cage):
            return self._add_cage(shown, source, data) if layer.use_solid else None
        own_mesh = kind == "MESH" and (shown is source or data == source.data)
        if kind == "VOLUME" or (own_mesh and smoke_domain(source)):
            return self._add_volume(shown, source) if layer.use_volumes else None
        if kind == "MESH" and layer.use_solid and has_faces(data):
            if own_mesh and source != self.baked and (cage := AdaptiveCage.of(source, self._depsgraph)):
                if self._depsgraph.mode == "RENDER" or keeps_cage(source):  # a view's depsgraph is not ours to change
                    return self._add_cage(shown, source, cage)
                self._monitor.warn(f'Object "{name}": the viewport subdivides by its levels, not adaptively.')
            slots = self._slots(shown)
            keys, groups = self._keys(slots), shown.vertex_groups.keys()
            export = partial(_export_mesh, data, source, self._depsgraph, slots, keys, groups, self._monitor)
            triangles = len(data.loops) - 2 * len(data.polygons)
            label = ("instanced", shown.number) if isinstance(shown, InstancedMesh) else None
            return self._number(source, data, slots, export, triangles=triangles, label=label)
        if kind == "CURVES" and layer.use_strand and len(data.points):
            slots = self._slots(shown, 1)
            export = partial(export_curves, name, data, slots[0], self._hair_style, self._keys(slots))
            return self._number(source, data, slots, export, self._hair_style)
        if kind == "POINTCLOUD" and len(data.points):
            if getattr(data, "type", "POINTS") != "POINTS":
                self._monitor.warn(f'Object "{name}": Gaussian splats are rendered as plain points.')
            slots = self._slots(shown, 1)
            return self._number(
                source, data, slots, partial(export_point_cloud, name, data, slots[0], self._keys(slots))
            )
        return None

    def add_particle_hair(self, shown: Any, source: Any) -> int | None:
        if not (self._view_layer.use_strand and hair_systems(source) and shown.data == source.data):
            return None
        slots = self._slots(shown)
        export = partial(export_particle_hair, source, slots, self._hair_style, self._keys(slots), self._monitor)
        return self._number(source, source, slots, export, self._hair_style)

    def export(self) -> tuple[Mesh, ...]:
        meshes = []
        for exporter in self._exporters:
            self._monitor.raise_if_cancelled()
            meshes.append(self._read(*exporter))
        return tuple(meshes)

    def _add_cage(self, shown: Any, source: Any, cage: Cage) -> int | None:
        if not (triangles := cage.triangle_count()):
            return None
        slots = self._slots(shown)
        keys, groups = self._keys(slots), shown.vertex_groups.keys()
        export = partial(_export_cage, source.name, cage, slots, keys, groups, self._monitor)
        return self._number(source, cage.source, slots, export, ("cage", cage.levels), triangles=triangles)

    def _add_volume(self, shown: Any, source: Any) -> int | None:
        """The first material that has a volume fills it."""
        library = self._materials
        for material in self._assigned(shown):
            default = material is None and shown.type == "VOLUME"
            index = library.add_default_volume() if default else library.add_surface(material)
            if compile_material(library.exported[index]).volume is None:
                continue
            cubic = material is not None and "CUBIC" in cycles_settings(material, VOLUME_DEFAULTS).values()
            shader = VolumeShader(index, self._keys((index,)), cubic)
            if shown.type == "VOLUME":
                export = partial(export_volume, source.name, shown.data, shader, self._monitor)
            else:
                domain, frame = smoke_domain(source), self._scene.frame_current
                export = partial(export_smoke, source.name, domain, shown.data, frame, shader, self._monitor)
            return self._number(source, shown.data, (index,), export, ("volume", cubic))
        return None

    def _assigned(self, shown: Any) -> list[Any | None]:
        """An evaluated object fills an empty slot of its own from its data. Cycles leaves it empty."""
        materials = [slot.material for slot in shown.material_slots[:]] or [None]
        for slot in shown.original.material_slots[:]:
            if slot.link == "OBJECT" and slot.material is None and slot.slot_index < len(materials):
                materials[slot.slot_index] = None
        override = self._view_layer.material_override
        return [override] * len(materials) if override else materials

    def _slots(self, shown: Any, most: int | None = None) -> tuple[int, ...]:
        return tuple(map(self._materials.add_surface, self._assigned(shown)[:most]))

    def _keys(self, slots: tuple[int, ...]) -> list[AttributeKey]:
        if slots not in self._keys_of_slots:
            self._keys_of_slots[slots] = list(dict.fromkeys(self._materials.required_attributes(slots) + self._always))
        return self._keys_of_slots[slots]

    def _number(
        self,
        source: Any,
        data: Any,
        slots: tuple[int, ...],
        export: Callable[[], Mesh],
        settings: Hashable = None,
        triangles: int = 0,
        label: Hashable = None,
    ) -> int:
        """`settings` are all else that `export` depends on, beside the data and its object.

        `label` is for a copy of the data, whose address says nothing in the next export.
        """
        key = (data, slots, settings)
        if key not in self._indices:
            self._triangles += triangles
            check_primitives(self._triangles, source.name)  # before any mesh is read
            self._indices[key] = len(self._exporters)
            inputs = (label or data.as_pointer(), slots, tuple(self._keys(slots)), settings)
            self._exporters.append((source, inputs, export))
        return self._indices[key]

    def _read(self, source: Any, inputs: Hashable, export: Callable[[], Mesh]) -> Mesh:
        """Equal `inputs` give an equal mesh, unless Blender has flagged the object."""
        return export()


def _export_mesh(
    data: Any,
    source: Any,
    depsgraph: Any,
    slots: tuple[int, ...],
    keys: list[AttributeKey],
    groups: list[str],
    monitor: Monitor,
) -> Mesh:
    with holder_of(data, source, depsgraph) as holder, readable(data, holder) as arrays:
        return export_mesh(source.name, arrays, slots, keys, groups, monitor)


def _export_cage(
    name: str, cage: Cage, slots: tuple[int, ...], keys: list[AttributeKey], groups: list[str], monitor: Monitor
) -> Mesh:
    if mesh := cage.export(name, slots, keys, groups, monitor):
        return mesh
    with monitor.phase(Phase.EVALUATION):
        data = cage.source.data
    return _export_mesh(data, cage.source, cage.depsgraph, slots, keys, groups, monitor)
