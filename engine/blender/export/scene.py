"""The steps of an export, in order."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...render.film.film import check_film
from ...render.monitor import Monitor
from ...scene.camera import Camera
from ...scene.geometry import AttributeKey, AttributeKind
from ...scene.scene import Scene
from ...scene.settings import Film
from ...shading.nodes.traced import attributes_of_all_meshes
from .geometry.library import GeometryLibrary
from .libraries import Libraries
from .motion.time_cursor import TimeCursor
from .motion.transforms import sample_objects, with_motion
from .objects.culling import culled
from .objects.roles import with_roles
from .objects.stages import Shapes, arrange
from .objects.walk import DepsgraphInstances, walk_depsgraph
from .settings.camera import export_camera
from .settings.dicing import export_dicing
from .settings.render import export_branching, export_film, export_light_paths, export_sampling
from .shaders.library import MaterialLibrary
from .shaders.world import export_world


def export_scene(
    depsgraph: Any,
    monitor: Monitor,
    cursor: TimeCursor | None = None,
    libraries: Libraries | None = None,
    meanwhile: Callable[[Scene], None] | None = None,
) -> Scene:
    """Describes the depsgraph's view layer. The result refers to no Blender data. Motion blur needs a `cursor`.

    If images are slow to load and nothing can move, `meanwhile` gets the scene before they have their pixels.
    """
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    film = export_film(scene, view_layer)
    check_film(film)
    camera = export_camera(scene, film)
    return export_contents(depsgraph, film, camera, monitor, libraries or Libraries(), cursor, meanwhile)


def export_contents(
    depsgraph: Any,
    film: Film,
    camera: Camera,
    monitor: Monitor,
    libraries: Libraries,
    cursor: TimeCursor | None = None,
    meanwhile: Callable[[Scene], None] | None = None,
) -> Scene:
    """The part that the viewport shares."""
    settings, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    sampling, light_paths = export_sampling(settings, view_layer), export_light_paths(settings)
    monitor = libraries.begin(depsgraph, monitor)
    with libraries.images(depsgraph, monitor) as images:
        monitor.stage("Exporting objects")
        materials = libraries.materials(images, (view_layer, settings, settings.world), monitor)
        world = export_world(settings, view_layer, materials)
        shapes = libraries.shapes(
            partial(_shapes, depsgraph, film, libraries, materials, cursor, monitor), materials, cursor
        )
        arranged = libraries.arrangement(partial(arrange, shapes, materials, monitor), materials)
        scene = Scene(
            camera=camera,
            film=with_roles(film, arranged.instances),
            sampling=sampling,
            light_paths=light_paths,
            materials=tuple(materials.exported),
            meshes=arranged.meshes,
            instances=arranged.instances,
            lamps=arranged.lamps,
            world=world,
            branching=export_branching(settings),
            dicing=export_dicing(depsgraph, shapes.meshes, shapes.walked.prototypes, libraries.preview),
        )
        monitor.stage("Loading images")
        if meanwhile and not cursor and images.are_slow():
            meanwhile(scene)
        images.wait()

    libraries.finish(materials.exported)
    scene = culled(scene, shapes.walked, depsgraph)
    if not cursor:
        return scene
    sample = partial(sample_objects, scene, shapes.walked.meshes, cursor, monitor)
    return with_motion(scene, libraries.motion(sample, scene.instances, monitor), cursor)


def _shapes(
    depsgraph: Any,
    film: Film,
    libraries: Libraries,
    materials: MaterialLibrary,
    cursor: TimeCursor | None,
    monitor: Monitor,
) -> Shapes:
    def walk(always: list[AttributeKey]) -> tuple[GeometryLibrary, DepsgraphInstances]:
        meshes = libraries.geometries(depsgraph, materials, always, monitor)
        return meshes, walk_depsgraph(depsgraph, meshes, monitor)

    for_passes = [AttributeKey(AttributeKind.UV)] if film.wants_uv else []
    if cursor and cursor.is_off_centre:
        # Materials are those of the frame itself, and objects those of the shutter's middle.
        walk(for_passes)
        cursor.go_to(0.5)
    meshes, walked = walk(for_passes)
    if sought := {key for each in materials.exported for key in attributes_of_all_meshes(each.graph)}:
        # Only a walk finds the materials, and so what their Raycast nodes want of every mesh.
        meshes, walked = walk(for_passes + sorted(sought, key=lambda key: key.name))
    monitor.stage("Exporting meshes")
    return Shapes(walked, meshes.export())
