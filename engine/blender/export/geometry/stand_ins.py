"""What the export reads of an item of `depsgraph.object_instances`, for items that do not come from there."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, eq=False)
class Item:
    """An object or an instance that shows itself, and has nothing to do with particles."""

    object: Any
    instance_object: Any = None
    particle_system = None
    show_self = True
    show_particles = False

    @property
    def is_instance(self) -> bool:
        return self.instance_object is not None


class _Slot(NamedTuple):
    """A material slot."""

    material: Any


class InstancedMesh:
    """The temporary object with which Blender shows a mesh that the nodes of `source` have instanced.

    Python gets only a copy of the mesh, which lasts as long as this. `number` tells it from the source's other meshes.
    """

    type = "MESH"
    vertex_groups: dict[str, Any] = {}

    def __init__(self, source: Any, geometry: Any, number: int) -> None:
        self.original, self.data, self.number, self._geometry = source.original, geometry.mesh, number, geometry
        own, materials = self.original.material_slots, list(self.data.materials)
        materials += [None] * (len(own) - len(materials))
        for index, slot in enumerate(own):
            if slot.link == "OBJECT" and slot.material:
                materials[index] = source.material_slots[index].material
        self.material_slots = [_Slot(each) for each in materials]
