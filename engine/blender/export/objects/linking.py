"""Light and shadow linking: which objects are lit by a light, and which cast its shadows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.light import LINK_MASK_BITS

MAX_COLLECTIONS = 63  # as in Cycles
_ROLES = {"receiver_collection": "light linking", "blocker_collection": "shadow linking"}


def prototype_links(prototypes: Sequence[Any], monitor: Monitor) -> Floats | None:
    """A row for each prototype, as scene.light.LINKS describes it. None if nothing is linked."""
    masks, rules = np.zeros((2, len(prototypes), 2), np.uint64)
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
            rules[[each == collection for each in chosen], column] = 2 * number + only_included
            states = [_state(prototype, included) for prototype in prototypes]
            masks[[state == only_included for state in states], column] |= np.uint64(1 << number)
            if role == "blocker_collection":
                masks[[state == (not only_included) for state in states], column] |= np.uint64(1)
    if not rules.any():
        return None
    shifts = np.arange(0, max(int(masks.max()).bit_length(), 1), LINK_MASK_BITS, dtype=np.uint64)
    first, *further = (masks >> shift & np.uint64((1 << LINK_MASK_BITS) - 1) for shift in shifts)
    return np.hstack([first, rules, *further]).astype(np.float32)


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
