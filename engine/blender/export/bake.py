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
from .cache import uid_of
from .geometry.library import GeometryLibrary
from .incremental import IncrementalLibraries
from .motion.time_cursor import TimeCursor
from .objects.stages import Arrangement, Shapes
from .scene import export_contents
from .settings.camera import export_camera
from .settings.render import export_film
from .shaders.library import MaterialLibrary
from .viewport import NO_CAMERA


class BakeLibraries(IncrementalLibraries):
    """Libraries for the images and objects of one bake, which Blender flags nothing between.

    They leave one object as Blender triangulates it, and mark its instance.
    """

    def __init__(self) -> None:
        super().__init__()
        self._baked: Any = None
        self._uid: int | None = None  # which outlasts the object's depsgraph
        self._extra: list[AttributeKey] = []
        self._catches_shadows = False
        self._row = self.triangle_count = 0

    def choose(self, baked: Any, bake: Bake, film: Film) -> None:
        if (uid := uid_of(baked)) != self._uid:
            self.forget_objects()
            # The colour attribute that was just baked may be on any user of its mesh.
            self._meshes.flagged |= {uid, self._uid or uid} if bake.seeds is None else set(self._meshes.last)
        self._baked, self._uid = baked, uid
        self._extra = [UV] * (bake.output is BakeOutput.UV)
        self._catches_shadows = film.has_pass(PassKind.SHADOW_CATCHER)

    def geometries(
        self, depsgraph: Any, materials: MaterialLibrary, always: list[AttributeKey], monitor: Monitor
    ) -> GeometryLibrary:
        library = super().geometries(depsgraph, materials, always + self._extra, monitor)
        library.baked = self._baked
        return library

    def shapes(self, export: Callable[[], Shapes], materials: MaterialLibrary, cursor: TimeCursor | None) -> Shapes:
        """Its mesh is its own data or, for a curve or a text, the first that it places."""
        shapes = super().shapes(export, materials, cursor)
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
        return super().arrangement(lambda: self._marked(export()), materials)

    def _marked(self, arranged: Arrangement) -> Arrangement:
        count, attributes = len(arranged.instances.meshes), dict(arranged.instances.attributes)
        attributes[BAKED] = (np.arange(count) == self._row).astype(np.float32)[:, None]
        if self._catches_shadows:
            attributes.setdefault(ROLES, np.zeros((count, 4), np.float32))[self._row, 0] = Role.SHADOW_CATCHER
        return replace(arranged, instances=replace(arranged.instances, attributes=attributes))


def export_bake(
    depsgraph: Any, baked: Any, bake: Bake, adapted: Callable[[Film], Film], libraries: BakeLibraries, monitor: Monitor
) -> Scene:
    """`adapted` makes the bake's film of the scene's. The triangles of `bake` are counted here."""
    settings = depsgraph.scene_eval
    film = export_film(settings, depsgraph.view_layer_eval)
    camera = export_camera(settings, film) if settings.camera else NO_CAMERA
    check_film(film := adapted(film))
    libraries.choose(baked.evaluated_get(depsgraph), bake, film)
    scene = export_contents(depsgraph, film, camera, monitor, libraries)
    bake = replace(
        bake, triangle_count=libraries.triangle_count, from_camera=bake.from_camera and bool(settings.camera)
    )
    return replace(scene, bake=bake, branching=Branching("PATH"))
