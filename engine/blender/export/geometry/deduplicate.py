"""Finds objects that subdivide to the same mesh.

In a render, Blender subdivides an object only when its data is first read, one object at a time. Duplicates, linked
or not, therefore cost nothing if the first one's result is read for them all.
"""

import hashlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..util.arrays import read_array
from .attributes import LAYOUTS, render_uv_name
from .cage import Cage
from .subdivision import adaptive_modifier

_SELF_CONTAINED = {"SUBSURF", "MIRROR", "EDGE_SPLIT", "SOLIDIFY"}  # unless they point to another object
_TOPOLOGY = {".edge_verts", ".corner_vert", ".corner_edge"}  # other hidden layers are of the editor, such as selection
_LAYOUTS = LAYOUTS | {"INT32_2D": ("value", np.int32, 2)}


class MeshDeduplicator:
    """Finds objects that subdivide to the same mesh, so that only one is subdivided."""

    def __init__(self, depsgraph: Any, baked: Any = None) -> None:
        self._depsgraph, self._baked = depsgraph, baked
        self._first: dict[Hashable, Any] = {}

    def data(self, source: Any) -> Any:
        """The evaluated object's data or its Cage, or one that equals it."""
        if source == self._baked:
            return source.data
        recipe = self._recipe(source)
        first = source if recipe is None else self._first.setdefault(recipe, source)
        return Cage.of(first, self._depsgraph) or first.data

    def _recipe(self, source: Any) -> Hashable | None:
        """All that the object's mesh is made from, or None where that is more than its own data and modifiers."""
        if source.type != "MESH" or not source.modifiers or self._depsgraph.mode != "RENDER":
            return None
        modifiers = [modifier for modifier in source.modifiers if modifier.show_render]
        if not modifiers or modifiers[-1].type != "SUBSURF" or adaptive_modifier(source, self._depsgraph):
            return None
        if source.vertex_groups or source.is_deform_modified(self._depsgraph.scene_eval, "RENDER"):
            return None
        settings = tuple(map(_settings, modifiers))
        base = None if None in settings else _contents(source.original.data.evaluated_get(self._depsgraph))
        return base and (base, settings, len(source.material_slots), source.add_rest_position_attribute)


def _settings(modifier: Any) -> Hashable | None:
    if modifier.type not in _SELF_CONTAINED:
        return None
    values = [modifier.type]
    for each in modifier.bl_rna.properties:
        if each.identifier in modifier.bl_rna.base.properties:
            continue  # its name, and how it is shown
        value = getattr(modifier, each.identifier)
        if each.type == "POINTER" and value is not None:
            return None
        values.append(value[:] if getattr(each, "is_array", False) else value)
    return tuple(values)


def _contents(mesh: Any) -> Hashable | None:
    layers = [layer for layer in mesh.attributes if layer.name in _TOPOLOGY or not layer.name.startswith(".")]
    hidden_state = mesh.shape_keys or mesh.is_editmode or mesh.has_custom_normals or mesh.texture_mesh
    if hidden_state or set(mesh.keys()) - {"cycles"} or any(layer.data_type not in _LAYOUTS for layer in layers):
        return None
    digest = hashlib.blake2b(read_array(mesh.polygons, "loop_start", np.int32).data)
    for layer in layers:
        digest.update(read_array(layer.data, *_LAYOUTS[layer.data_type]).tobytes())
    space = None if mesh.use_auto_texspace else (mesh.texspace_location[:], mesh.texspace_size[:])
    names = tuple((layer.name, layer.domain, layer.data_type, len(layer.data)) for layer in layers)
    return digest.digest(), names, render_uv_name(mesh), mesh.attributes.default_color_name, space
