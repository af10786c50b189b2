"""What an export leaves for the next.

This must not import bpy: `typing` caches generic classes, which would keep that module alive, and bpy 4.5 then hangs at
exit.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ...render.monitor import WarningRecorder
from ...scene.equality import same
from ...scene.graph import Graph
from ...scene.image import AnyImage

Item = TypeVar("Item")


@dataclass(frozen=True)
class _Made(Generic[Item]):
    """One entry of an export cache."""

    item: Item
    warnings: list[str]


@dataclass
class ExportCache(Generic[Item]):
    """What the last export made of each data-block, and what the current one has made so far."""

    last: dict[int, dict[Hashable, _Made[Item]]] = field(default_factory=dict)
    current: dict[int, dict[Hashable, _Made[Item]]] = field(default_factory=dict)
    flagged: set[int] = field(default_factory=set)

    def get(
        self, owner: Any, key: Hashable, export: Callable[[], Item], monitor: WarningRecorder, trusted: bool = True
    ) -> Item:
        uid = uid_of(owner)
        made = self.last.get(uid, {}).get(key) if trusted and uid not in self.flagged else None
        if made:
            monitor.repeat(made.warnings)
        made = self.current.setdefault(uid, {})[key] = made or _Made(*monitor.during(export))
        return made.item

    def previous(self, owner: Any) -> Item | None:
        """What the last export made in the place of the owner's next item."""
        made, place = list(self.last.get(uid_of(owner), {}).values()), len(self.current.get(uid_of(owner), ()))
        return made[place].item if place < len(made) else None

    def unless_equal(self, owner: Any, export: Callable[[], Item]) -> Item:
        """The device knows what it holds by identity, and Blender flags much that has not changed."""
        old, new = self.previous(owner), export()
        return old if old is not None and same(old, new) else new

    def finish(self) -> None:
        self.last, self.flagged = self.current, set()


def uid_of(block: Any) -> int:
    return int(block.original.session_uid)


@dataclass(frozen=True)
class ImageUse:
    """A graph's use of an image: the whole of it, or its tiles."""

    uid: int
    exported: (
        AnyImage | dict[int, AnyImage] | None
    )  # None if it depends on the frame, or on the node's choice of a pass


@dataclass(frozen=True)
class FlatGraph:
    """A flattened graph, with what it was made from."""

    graph: Graph
    uses: list[ImageUse]
    reads_scene: bool


@dataclass(frozen=True)
class Stage(Generic[Item]):
    """A stage of the objects' export, with what doing it again would bring about."""

    result: Item
    warnings: list[str]
    inputs: Any
    materials: list[Any] = field(default_factory=list)  # the owners of those that it added
