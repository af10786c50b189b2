"""The settings of a Subdivision Surface modifier that is adaptive, and the mesh that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ....scene.subdivision import Adaptive
from ..util.cycles_settings import cycles_settings


def adaptive_modifier(source: Any, depsgraph: Any) -> Any | None:
    last = source.modifiers[-1] if source.type == "MESH" and source.modifiers else None
    if last is None or last.type != "SUBSURF" or not is_shown(last, depsgraph):
        return None
    if hasattr(last, "use_adaptive_subdivision"):  # from Blender 5.0
        return last if last.use_adaptive_subdivision else None
    experimental = cycles_settings(depsgraph.scene_eval, {"feature_set": "SUPPORTED"})["feature_set"] == "EXPERIMENTAL"
    wanted = cycles_settings(source, {"use_adaptive_subdivision": False})["use_adaptive_subdivision"]
    return last if experimental and wanted else None


def is_shown(modifier: Any, depsgraph: Any) -> bool:
    return bool(modifier.show_render if depsgraph.mode == "RENDER" else modifier.show_viewport)


def export_adaptive(source: Any, modifier: Any) -> Adaptive:
    if getattr(modifier, "adaptive_space", "PIXEL") == "OBJECT":
        return Adaptive(modifier.adaptive_object_edge_length, in_pixels=False)
    pixels = getattr(modifier, "adaptive_pixel_size", None)
    return Adaptive(pixels or cycles_settings(source, {"dicing_rate": 1.0})["dicing_rate"], in_pixels=True)


@contextmanager
def before_subdivision(source: Any, depsgraph: Any) -> Iterator[Any]:
    """The mesh that the object's last modifier subdivides."""
    if keeps_cage(source):
        geometry = source.evaluated_geometry()  # which owns the mesh
        yield geometry.mesh_base
        return
    modifier, field = source.modifiers[-1], "render_levels" if depsgraph.mode == "RENDER" else "levels"
    stored = getattr(modifier, field)
    try:
        setattr(modifier, field, 0)  # only in the depsgraph's copy
        yield source.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    finally:
        setattr(modifier, field, stored)
        source.to_mesh_clear()


def keeps_cage(source: Any) -> bool:
    """Whether Blender leaves the subdivision until the data is read, and gives out the mesh before it (from 4.5)."""
    in_use = source.original.mode != "OBJECT" or source.original.data.is_editmode or source.particle_systems
    return hasattr(source, "evaluated_geometry") and not in_use
