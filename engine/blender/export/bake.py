"""Exports a scene for baking one of its objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...render.film.film import check_film
from ...render.film.requirements import ROLES, UV
from ...render.monitor import Monitor, RenderError
from ...scene.bake import BAKED, Bake, BakeOutput
from ...scene.branching import Branching
from ...scene.geometry import AttributeKey
from ...scene.passes import PassKind, Role
from ...scene.scene import Scene
from ...scene.settings import Film
from .geometry.library import GeometryLibrary
from .libraries import Libraries
from .motion.time_cursor import TimeCursor
from .objects.stages import Arrangement, Shapes
from .scene import export_contents
from .settings.camera import export_camera
from .settings.render import export_film
from .shaders.library import MaterialLibrary
from .viewport import NO_CAMERA


class _BakeLibraries(Libraries):
    """Libraries that leave one object as Blender triangulates it, and mark its instance."""

    def __init__(self, baked: Any, extra: list[AttributeKey], catches_shadows: bool) -> None:
        self._baked, self._extra, self._catches_shadows = baked, extra, catches_shadows
        self._row = self.triangle_count = 0

    def geometries(
        self, depsgraph: Any, materials: MaterialLibrary, always: list[AttributeKey], monitor: Monitor
    ) -> GeometryLibrary:
        library = super().geometries(depsgraph, materials, always + self._extra, monitor)
        library.baked = self._baked
        return library

    def shapes(self, export: Callable[[], Shapes], materials: MaterialLibrary, cursor: TimeCursor | None) -> Shapes:
        """Its mesh is its own data or, for a curve or a text, the first that it places."""
        shapes = export()
        placed = shapes.walked.meshes
        meshes = placed.of_prototypes(lambda prototype: prototype.mesh, int)
        solid = np.array([bool(mesh.triangle_count) and not mesh.grids for mesh in shapes.meshes], bool)[meshes]
        its = solid & placed.of_sources(self._baked.__eq__, bool) & placed.of_owners(self._baked.__eq__, bool)
        if self._baked.type == "MESH":
            its &= placed.of_prototypes(lambda prototype: prototype.is_own_data, bool)
        if not its.any():
            raise RenderError(f'Object "{self._baked.name}" has no faces that are rendered, so it cannot be baked')
        self._row = int(its.argmax())
        self.triangle_count = shapes.meshes[meshes[self._row]].triangle_count
        return shapes

    def arrangement(self, export: Callable[[], Arrangement], materials: MaterialLibrary) -> Arrangement:
        arranged = export()
        count, attributes = len(arranged.instances.meshes), dict(arranged.instances.attributes)
        attributes[BAKED] = (np.arange(count) == self._row).astype(np.float32)[:, None]
        if self._catches_shadows:
            attributes.setdefault(ROLES, np.zeros((count, 4), np.float32))[self._row, 0] = Role.SHADOW_CATCHER
        return replace(arranged, instances=replace(arranged.instances, attributes=attributes))


def export_bake(depsgraph: Any, baked: Any, bake: Bake, adapted: Callable[[Film], Film], monitor: Monitor) -> Scene:
    """`adapted` makes the bake's film of the scene's. The triangles of `bake` are counted here."""
    settings = depsgraph.scene_eval
    film = export_film(settings, depsgraph.view_layer_eval)
    camera = export_camera(settings, film) if settings.camera else NO_CAMERA
    check_film(film := adapted(film))
    catches_shadows = film.has_pass(PassKind.SHADOW_CATCHER)
    libraries = _BakeLibraries(baked.evaluated_get(depsgraph), [UV] * (bake.output is BakeOutput.UV), catches_shadows)
    scene = export_contents(depsgraph, film, camera, monitor, libraries)
    bake = replace(
        bake, triangle_count=libraries.triangle_count, from_camera=bake.from_camera and bool(settings.camera)
    )
    return replace(scene, bake=bake, branching=Branching("PATH"))
