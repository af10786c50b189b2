"""Finds the output node that Cycles renders, which can be inside a node group."""

from collections.abc import Callable, Iterator
from typing import Any

from .scopes import Wiring

Route = tuple[Any, ...]  # the group nodes that lead to an output, from the outside in, and then the output
_OUTPUT_TYPES = {
    "MATERIAL": ("OUTPUT_MATERIAL", "OUTPUT_LIGHT"),
    "LIGHT": ("OUTPUT_LIGHT",),
    "WORLD": ("OUTPUT_WORLD",),
}


class OutputFinder:
    """The search for output nodes. It reads each tree once, however many materials use it."""

    def __init__(self, wiring_of: Callable[[Any], Wiring]) -> None:
        self._wiring_of = wiring_of
        self._contents: dict[Any, tuple[list[Any], list[Any]]] = {}  # by tree: its outputs and its group nodes

    def find(self, tree: Any, owner_type: str) -> Route | None:
        """One for Cycles comes before one for all engines, and then the active one before the first."""
        types = _OUTPUT_TYPES[owner_type]
        routes = [
            route for kind in types for route in self._routes(tree) if route[-1].type == kind and self._counts(route)
        ]
        best = [route for route in routes if route[-1].target == "CYCLES"] or routes
        active = next((route for route in routes if route[-1].is_active_output), None)
        return active if active in best else next(iter(best), None)

    def _routes(self, top: Any) -> Iterator[Route]:
        """Depth first. Only the first use of a group can hold the output that is chosen."""
        pending: list[tuple[Route, Any]] = [((), top)]
        visited = set()
        while pending:
            route, tree = pending.pop()
            if tree not in visited:
                visited.add(tree)
                outputs, groups = self._read(tree)
                yield from ((*route, output) for output in outputs)
                pending += [((*route, group), group.node_tree) for group in reversed(groups)]

    def _read(self, tree: Any) -> tuple[list[Any], list[Any]]:
        if tree not in self._contents:
            self._contents[tree] = (
                [node for node in tree.nodes if getattr(node, "target", None) in ("ALL", "CYCLES")],
                [node for node in tree.nodes if getattr(node, "node_tree", None) and not node.mute],
            )
        return self._contents[tree]

    def _counts(self, route: Route) -> bool:
        """Not if it is in a zone, or in a group with a loop of links."""
        wirings = [self._wiring_of(node.id_data) for node in route]
        return not any(wiring.has_loop for wiring in wirings[1:]) and not any(
            node in members for node, wiring in zip(route, wirings, strict=True) for _, members in wiring.zones.values()
        )
