"""Numbers the attributes that shaders read.

Each mesh has a row with a place for every slot, so attributes that no mesh brings together share one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_

from ...scene.geometry import AttributeKey


def assign_slots(
    keys: Sequence[AttributeKey], read_anywhere: Collection[AttributeKey], together: Iterable[Iterable[AttributeKey]]
) -> dict[AttributeKey, int]:
    """A greedy colouring. The keys in each of `together` differ in slot, and those read anywhere have their own."""
    slots = {key: slot for slot, key in enumerate(key for key in keys if key in read_anywhere)}
    reserved, groups_of = (1 << len(slots)) - 1, defaultdict[AttributeKey, list[int]](list)
    taken: list[int] = []  # a bit for each slot, in each group
    for members in together:
        for key in members:
            groups_of[key].append(len(taken))
        taken.append(0)
    for key in keys:
        if key not in slots:
            used = reduce(or_, (taken[group] for group in groups_of[key]), reserved)
            lowest_free = ~used & (used + 1)
            slots[key] = lowest_free.bit_length() - 1
            for group in groups_of[key]:
                taken[group] |= lowest_free
    return slots
