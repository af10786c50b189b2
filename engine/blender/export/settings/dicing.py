"""The settings of adaptive subdivision."""

from collections.abc import Sequence
from typing import Any

from ....scene.dicing import Dicing
from ....scene.geometry import Mesh
from ..util.arrays import affine
from ..util.cycles_settings import cycles_settings
from .camera import export_camera
from .render import export_film

DICING_DEFAULTS = {
    "dicing_rate": 1.0,
    "preview_dicing_rate": 8.0,
    "max_subdivisions": 12,
    "dicing_camera": None,
    "offscreen_dicing_scale": 4.0,
}


def export_dicing(depsgraph: Any, meshes: Sequence[Mesh], prototypes: Sequence[Any], preview: bool) -> Dicing | None:
    """None if no mesh needs it."""
    sources = {each.mesh: each.source for each in prototypes if each.mesh is not None and meshes[each.mesh].adaptive}
    if not sources:
        return None
    scene = depsgraph.scene_eval
    settings, film = cycles_settings(scene, DICING_DEFAULTS), export_film(scene, depsgraph.view_layer_eval)
    holder = settings["dicing_camera"]
    return Dicing(
        rate=settings["preview_dicing_rate" if preview else "dicing_rate"],
        max_level=settings["max_subdivisions"],
        offscreen_scale=settings["offscreen_dicing_scale"],
        camera=holder and export_camera(scene, film, holder=holder.evaluated_get(depsgraph)),
        size=(film.width, film.height),
        transforms={index: affine(source.matrix_world) for index, source in sources.items()},
    )
