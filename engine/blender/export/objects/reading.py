"""Chooses how the depsgraph's items are read."""

from collections.abc import Callable
from typing import Any

from ....render.monitor import Monitor
from .direct import read_directly
from .expansion import Expander, NoExpansionError
from .items import Items, Kinds
from .iterated import read_by_iterator


def read_items(depsgraph: Any, new_kind: Callable[[Any], None], monitor: Monitor) -> Items:
    """`new_kind` gets the first item of each kind, or a stand-in for it, in the order of their numbers."""
    kinds, expander = Kinds(new_kind), Expander(depsgraph)
    try:
        return read_directly(depsgraph, kinds, expander, monitor)
    except NoExpansionError:
        return read_by_iterator(depsgraph, kinds, expander, monitor)
