"""Finds what a warning is about. Each names its subject first, in quotes, mostly after the word for its kind."""

import re
from typing import Any

import bpy

_OPENING = re.compile(r'(?:(\w+) )?"')
_SHADERS = ("materials", "lights")
# Where in bpy.data to look, by the word before the name.
_PLACES = {
    "Object": ("objects",),
    "Volume": ("objects",),
    "Light": ("objects", "lights"),
    "Material": ("materials",),
    "Image": ("images",),
    "Collection": ("collections",),
    "of": ("objects",),
    None: ("objects",),
}
_ABOUT_A_SHADER = re.compile(r'", node "|" has \d+ closures')


def subject_of(warning: str) -> Any | None:
    """The data-block, unless it is gone or is of a kind that no object uses."""
    if not (opening := _OPENING.search(warning)):
        return None
    rest = warning[opening.end() :]
    for closing in reversed(list(re.finditer('"', rest))):  # a name may have quotes of its own
        places = _SHADERS if _ABOUT_A_SHADER.match(rest, closing.start()) else _PLACES.get(opening[1], ())
        for place in places:
            if block := getattr(bpy.data, place).get(rest[: closing.start()]):
                return block
    return None


def objects_showing(block: Any, view_layer: Any) -> list[Any]:
    """The nearest users that are objects of the view layer. What is only instanced leads to its instancers."""
    in_layer, users = set(view_layer.objects), bpy.data.user_map()
    pending = list(block.all_objects) if isinstance(block, bpy.types.Collection) else [block]
    seen = set(pending)
    for each in pending:
        if each not in in_layer and not isinstance(each, bpy.types.Scene):
            new = users.get(each, set()) - seen
            pending += new
            seen |= new
    return sorted(seen & in_layer, key=lambda each: each.name)
