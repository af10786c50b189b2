"""Where a socket is being read: in which use of a group, which turn of a repeat zone, or which call of a closure."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from .animation import animated_sockets
from .sockets import Signal

# A step yields each step whose result it needs, and `run` sends that result back. This is
# recursion without Python's stack, which a chain of a few hundred nodes would overflow.
Step = Generator[Any, Any, Any]


def _is_used(link: Any) -> bool:
    """A node is undefined where its add-on is missing."""
    live = link.is_valid and not link.is_muted and link.from_socket.enabled
    return bool(live and link.from_node.bl_idname != "NodeUndefined")


class Wiring:
    """A tree's links, indexed once: `socket.links` would search the whole tree each time."""

    def __init__(self, tree: Any) -> None:
        self._tree = tree
        self.links = list(filter(_is_used, tree.links))
        self.sources = {link.to_socket: (link.from_node, link.from_socket) for link in self.links}
        self.animated = animated_sockets(tree)

    @cached_property
    def has_loop(self) -> bool:
        """Blender marks one link of a loop invalid. Muted links count."""
        if all(link.is_valid for link in self._tree.links):
            return False
        order: TopologicalSorter[Any] = TopologicalSorter()
        for link in self._tree.links:
            if link.from_socket.enabled and link.to_socket.enabled:
                order.add(link.to_node, link.from_node)
        try:
            order.prepare()
        except CycleError:
            return True
        return False

    @cached_property
    def zones(self) -> dict[Any, tuple[Any, set[Any]]]:
        """For the node that ends each zone: the node that begins it, and all that lie between the two."""
        followers = defaultdict(list)
        for link in self._tree.links:
            followers[link.from_node].append(link.to_node)
        ends = {node: node.paired_output for node in self._tree.nodes if getattr(node, "paired_output", None)}
        for start, end in ends.items():
            followers[start].append(end)
        zones = {}
        for start, end in ends.items():
            members, pending = {start}, [start]
            while pending:
                found = set(followers[pending.pop()]) - members - {end}
                members |= found
                pending.extend(found)
            zones[end] = (start, members)
        return zones


@dataclass(eq=False)
class Scope:
    """The place in which a socket is read: a use of a group, an iteration of a repeat zone, or a closure's call."""

    wiring: Wiring
    caller: Any = None  # the group node, the Evaluate Closure node, or the end of the repeat zone
    outer: "Scope | None" = None  # where the caller is
    around: "Scope | None" = None  # of a zone: where the tree's other nodes are
    members: set[Any] = field(default_factory=set)  # of a zone
    turn: int = 0  # of a repeat zone
    depth: int = 0  # in groups
    inner: dict[Any, "Scope"] = field(default_factory=dict)  # by caller, or by caller and turn
    signals: dict[Any, Signal | None] = field(default_factory=dict)  # by output socket
    indices: dict[Any, int] = field(default_factory=dict)  # by node

    def home_of(self, node: Any) -> "Scope":
        """A node that takes nothing from a zone is the same in all its turns, and so is read outside it."""
        scope = self
        while scope.around and node not in scope.members:
            scope = scope.around
        return scope

    def zone(self, end: Any, caller: Any, outer: "Scope", turn: int = 0) -> "Scope":
        """The inside of the zone that `end` closes in this scope."""
        if (caller, turn) not in outer.inner:
            outer.inner[caller, turn] = Scope(
                self.wiring, caller, outer, self, self.wiring.zones[end][1], turn, self.depth
            )
        return outer.inner[caller, turn]


def run(step: Step) -> Any:
    stack, result = [step], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return result


def find_socket(sockets: Any, identifier: str) -> Any:
    return next((socket for socket in sockets if socket.identifier == identifier), None)
