"""The Attribute node's look-up of custom and built-in properties."""

from typing import Any

import bpy

_MISSING = (0.0, 0.0, 0.0, 0.0)


def find_property(name: str, *owners: Any, missing: tuple[float, ...] = _MISSING) -> tuple[float, ...]:
    """The numeric property of the first owner that has it, as RGBA. Owners may be None."""
    for owner in owners:
        if owner is None:
            continue
        for path in (f'["{bpy.utils.escape_identifier(name)}"]', name):
            try:
                color = _as_rgba(owner.path_resolve(path))
            except ValueError:
                continue
            if color is not None:
                return color
    return missing


def _as_rgba(value: Any) -> tuple[float, ...] | None:
    if isinstance(value, int | float):
        return (value, value, value, 1.0)
    try:
        components = tuple(value)
    except TypeError:
        return None
    if not 0 < len(components) <= 4 or not all(isinstance(component, int | float) for component in components):
        return None
    return components + (0.0, 0.0, 0.0, 1.0)[len(components) :]
