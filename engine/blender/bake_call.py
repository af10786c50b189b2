"""What one call of the Bake operator keeps from each of its images and objects for the next.

Blender makes a new engine for each object, and tells a script's bake neither that it begins nor that it ends. But it
bakes the selected objects in their order, so the first and the last can be told.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

from ..render.film.bake_types import BakeType
from .export.bake import BakeLibraries
from .export.cache import uid_of
from .persistent_data import PersistentData

KeptScene = tuple[BakeLibraries, PersistentData]


@dataclass
class _Call:
    """A call that has objects left."""

    request: tuple[BakeType, list[int]]
    left: list[int]  # the objects, with the one in hand first
    libraries: BakeLibraries
    data: PersistentData


_call: _Call | None = None


@contextmanager
def kept_scene(depsgraph: Any, baked: Any, kind: BakeType) -> Iterator[KeptScene]:
    """For one image. Unless that is the next of the call in hand, nothing is kept for it."""
    global _call
    objects, own = _selected(depsgraph), [uid_of(baked)]
    if not (_call and _call.request == (kind, objects) and _call.left[:1] == own):
        end_call()
        _call = _Call((kind, objects), objects[:] if objects[:1] == own else own, BakeLibraries(), PersistentData())
        _call.data.libraries = _call.libraries
    try:
        with _call.data.layer(depsgraph, persistent=True, views=1):
            yield _call.libraries, _call.data
    except BaseException:
        end_call()
        raise


def end_object() -> None:
    if _call:
        del _call.left[0]
        if not _call.left:
            end_call()


def end_call() -> None:
    global _call
    call, _call = _call, None
    if call:
        call.data.close()


def _selected(depsgraph: Any) -> list[int]:
    """Selected to Active hides the active one. A script may override the selection, and a job has no context."""
    in_script = threading.current_thread() is threading.main_thread()
    selected = getattr(bpy.context, "selected_objects", ()) if in_script else depsgraph.view_layer.objects.selected
    rendered = set(map(uid_of, depsgraph.objects))
    return [uid for uid in map(uid_of, selected) if uid in rendered]
