"""Light and shadow linking: which objects are lit by a light, and which cast its shadows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats

MAX_COLLECTIONS = 23  # a float holds their mask exactly
_ROLES = {"receiver_collection": "light linking", "blocker_collection": "shadow linking"}


def prototype_links(prototypes: Sequence[Any], monitor: Monitor) -> Floats | None:
    """A row for each prototype, as AttributeKind.LINKS describes it. None if nothing is linked."""
    links = np.zeros((len(prototypes), 4), np.float32)
    for column, (role, label) in enumerate(_ROLES.items()):
        chosen = [getattr(prototype.source.original.light_linking, role) for prototype in prototypes]
        for number, collection in enumerate(filter(None, dict.fromkeys(chosen)), 1):
            if number > MAX_COLLECTIONS:
                monitor.warn(
                    f'Collection "{collection.name}": {label} is ignored beyond {MAX_COLLECTIONS} collections.'
                )
                continue
            included = _members(collection)
            only_included = any(included.values())
            links[[each == collection for each in chosen], 2 + column] = 2 * number + only_included
            exceptions = [_state(prototype, included) == only_included for prototype in prototypes]
            links[exceptions, column] += 1 << number
    return links if links.any() else None


def _members(collection: Any) -> dict[Any, bool]:
    """Whether each listed object is included or excluded. One that is listed itself overrides its collection."""
    states = {
        member: entry.light_linking.link_state
        for child, entry in zip(collection.children, collection.collection_children, strict=True)
        for member in child.all_objects
    }
    for member, entry in zip(collection.objects, collection.collection_objects, strict=True):
        states[member] = entry.light_linking.link_state
    return {member: state == "INCLUDE" for member, state in states.items()}


def _state(prototype: Any, included: dict[Any, bool]) -> bool | None:
    """An instancer speaks for its instances."""
    own = included.get(prototype.source.original)
    return included.get(prototype.instancer.original, own) if prototype.instancer else own
