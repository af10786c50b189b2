"""The steps of an export, in order."""

from typing import Any

from ...render.film.film import check_film
from ...render.monitor import Monitor
from ...scene.camera import Camera
from ...scene.geometry import AttributeKey, AttributeKind
from ...scene.scene import Scene
from ...scene.settings import Film
from ...shading.nodes.traced import attributes_of_all_meshes
from .geometry.attributes import with_world_normals
from .libraries import Libraries
from .motion.timeline import Timeline
from .motion.transforms import with_motion
from .objects.culling import culled
from .objects.instances import export_instances
from .objects.lamps import export_lamps
from .objects.walk import walk_depsgraph
from .settings.camera import export_camera
from .settings.instance_ids import with_roles
from .settings.passes import warn_of_passes
from .settings.render import export_branching, export_film, export_light_paths, export_sampling
from .shaders.world import export_world


def export_scene(
    depsgraph: Any, monitor: Monitor, timeline: Timeline | None = None, libraries: Libraries | None = None
) -> Scene:
    """Describes the depsgraph's view layer. The result refers to no Blender data. Motion blur needs a `timeline`."""
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    film = export_film(scene, view_layer)
    check_film(film)
    camera = export_camera(scene, film)
    warn_of_passes(view_layer, monitor)
    return export_contents(depsgraph, film, camera, monitor, libraries or Libraries(), timeline)


def export_contents(
    depsgraph: Any, film: Film, camera: Camera, monitor: Monitor, libraries: Libraries, timeline: Timeline | None = None
) -> Scene:
    """The part that the viewport shares."""
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    sampling, light_paths = export_sampling(scene, view_layer), export_light_paths(scene)
    monitor = libraries.begin(depsgraph, monitor)
    with libraries.images(depsgraph, monitor) as images:
        monitor.stage("Exporting objects")
        materials = libraries.materials(images, (view_layer, scene, scene.world), monitor)
        world = export_world(scene, view_layer, materials)
        for_passes = [AttributeKey(AttributeKind.UV)] if film.wants_uv else []
        if timeline and timeline.is_off_centre:
            # Materials are those of the frame itself, and objects those of the shutter's middle.
            walk_depsgraph(depsgraph, libraries.geometries(depsgraph, materials, for_passes, monitor), monitor)
            timeline.go_to(0.5)
        meshes = libraries.geometries(depsgraph, materials, for_passes, monitor)
        walked = walk_depsgraph(depsgraph, meshes, monitor)
        if sought := {key for each in materials.exported for key in attributes_of_all_meshes(each.graph)}:
            # Only a walk finds the materials, and so what their Raycast nodes want of every mesh.
            always = for_passes + sorted(sought, key=lambda key: key.name)
            meshes = libraries.geometries(depsgraph, materials, always, monitor)
            walked = walk_depsgraph(depsgraph, meshes, monitor)
        lamps = export_lamps(depsgraph, walked, materials, monitor)

        monitor.stage("Exporting meshes")
        exported_meshes = meshes.export()
        instances = export_instances(depsgraph, walked, materials.required_attributes(), monitor)

        monitor.stage("Loading images")
        images.wait()
    libraries.finish(materials.exported)

    still = Scene(
        camera=camera,
        film=with_roles(film, instances),
        sampling=sampling,
        light_paths=light_paths,
        materials=tuple(materials.exported),
        meshes=with_world_normals(exported_meshes, instances),
        instances=instances,
        lamps=lamps,
        world=world,
        branching=export_branching(scene),
    )
    still = culled(still, walked, depsgraph)
    return with_motion(still, walked, timeline, monitor) if timeline else still
