"""What the command or a script asks of a render beyond the scene's settings. Blender's operator cannot pass it on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ..render.checkpoints import CheckpointFolder
from ..render.sums import Sums
from ..scene.arrays import Floats


@dataclass(frozen=True)
class Merged:
    """Sums that stand in for the sampling of one view of one view layer."""

    sums: Sums
    samples: int
    channels: Mapping[str, str]  # of each pass to show
    metadata: Mapping[str, str]


@dataclass(frozen=True)
class Order:
    subset: range | None = None  # in place of the scene's
    checkpoints: CheckpointFolder | None = None
    merged: Callable[[str, str], Merged] | None = None  # from the names of the view layer and the view
    only_view: str | None = None
    receiver: Callable[[dict[str, Floats]], None] | None = None  # takes the passes in place of Blender


_orders: dict[str, Order] = {}


@contextmanager
def ordering(scene_name: str, order: Order) -> Iterator[None]:
    """Other scenes, which the compositor may call for, render as they are."""
    _orders[scene_name] = order
    try:
        yield
    finally:
        del _orders[scene_name]


def order_for(scene_name: str) -> Order:
    return _orders.get(scene_name, Order())
