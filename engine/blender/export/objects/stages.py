"""The two stages of exporting objects: what they show, and where they are."""

from dataclasses import dataclass

from ....render.monitor import Monitor
from ....scene.geometry import Instances, Mesh
from ....scene.light import Lamps
from ..geometry.attributes import with_world_normals
from ..shaders.library import MaterialLibrary
from .instances import export_instances
from .lamps import export_lamps
from .linking import link_rows
from .walk import DepsgraphInstances


@dataclass(frozen=True, eq=False)
class Shapes:
    """The depsgraph's prototypes, and their meshes."""

    walked: DepsgraphInstances
    meshes: tuple[Mesh, ...]


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The meshes and lamps, as they are placed."""

    meshes: tuple[Mesh, ...]
    instances: Instances
    lamps: Lamps


def arrange(shapes: Shapes, materials: MaterialLibrary, monitor: Monitor) -> Arrangement:
    walked = shapes.walked
    mesh_links, lamp_links = link_rows(walked, monitor)
    lamps = export_lamps(walked.lamps, materials, lamp_links, monitor)
    instances = export_instances(walked.meshes, materials.required_attributes(), mesh_links, monitor)
    return Arrangement(with_world_normals(shapes.meshes, instances), instances, lamps)
