"""Light and shadow linking: which objects are lit by a light, and which cast its shadows."""

from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.light import LINK_MASK_BITS
from .walk import DepsgraphInstances

MAX_COLLECTIONS = 63  # as in Cycles
_UNLISTED = -1
_ROLES = {"receiver_collection": "light linking", "blocker_collection": "shadow linking"}


def link_rows(walked: DepsgraphInstances, monitor: Monitor) -> tuple[Floats, Floats] | tuple[None, None]:
    """For the placed meshes and for the placed lamps, as scene.light.LINKS describes it, if anything is linked."""
    sources = [prototype.source.original for prototype in walked.prototypes]
    chosen = [[getattr(each.light_linking, role) for each in sources] for role in _ROLES]
    if not any(map(any, chosen)):
        return None, None
    prototypes = np.concatenate([walked.meshes.prototypes, walked.lamps.prototypes])
    owners = np.concatenate([walked.meshes.owners, walked.lamps.owners])
    pairs, of_rows = np.unique(prototypes.astype(np.int64) << 32 | owners, return_inverse=True)
    prototypes, owners = pairs >> 32, pairs & 0xFFFFFFFF
    instancers = [each.original for each in walked.items.owners]
    masks, rules = np.zeros((2, len(pairs), 2), np.uint64)
    for column, (role, label) in enumerate(_ROLES.items()):
        for number, collection in enumerate(filter(None, dict.fromkeys(chosen[column])), 1):
            if number > MAX_COLLECTIONS:
                monitor.warn(
                    f'Collection "{collection.name}": {label} is ignored beyond {MAX_COLLECTIONS} collections.'
                )
                continue
            included = _members(collection)
            only_included = any(included.values())
            rules[np.array([each == collection for each in chosen[column]])[prototypes], column] = (
                2 * number + only_included
            )
            own, outer = (np.array([included.get(each, _UNLISTED) for each in it]) for it in (sources, instancers))
            # An instancer speaks for its instances.
            states = np.where(outer[owners] == _UNLISTED, own[prototypes], outer[owners])
            masks[states == only_included, column] |= np.uint64(1 << number)
            if role == "blocker_collection":
                masks[states == (not only_included), column] |= np.uint64(1)
    if not rules.any():
        return None, None
    shifts = np.arange(0, max(int(masks.max()).bit_length(), 1), LINK_MASK_BITS, dtype=np.uint64)
    first, *further = (masks >> shift & np.uint64((1 << LINK_MASK_BITS) - 1) for shift in shifts)
    rows = np.hstack([first, rules, *further]).astype(np.float32)[of_rows]
    return rows[: len(walked.meshes)], rows[len(walked.meshes) :]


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
