"""Nodes that only say where a value comes from: zones, closures, bundles and switches.

A route gives the scope and the input socket that an output stands for, a signal of its own, or None if the choice
is not known before rendering.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .scopes import Scope, Step, find_socket
from .sockets import Signal, zero

Route = tuple[Scope, Any] | Signal | None


@dataclass(frozen=True)
class Reader:
    """Follows a socket through zones, closures, bundles and switches to its source."""

    signal: Callable[[Scope, Any], Step]  # of an input socket
    number: Callable[[Scope, Any], Step]  # the same as a number, or None
    linked: Callable[[Scope, Any, Any], Step]  # of a node's output


def _named(sockets: Any, name: str) -> Any:
    return next((socket for socket in sockets if socket.name == name and socket.type != "CUSTOM"), None)


def _or_zero(scope: Scope | None, socket: Any, output: Any) -> Route:
    return (scope, socket) if scope and socket else zero(output)


def _after_turns(scope: Scope, end: Any, turns: int, output: Any) -> Route:
    if turns <= 0:
        return _or_zero(scope, find_socket(scope.wiring.zones[end][0].inputs, output.identifier), output)
    return _or_zero(scope.zone(end, end, scope, turns - 1), find_socket(end.inputs, output.identifier), output)


def _repeat_end(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    if node not in scope.wiring.zones:
        return zero(output)
    turns = yield read.number(scope, scope.wiring.zones[node][0].inputs[0])
    return None if turns is None else _after_turns(scope, node, int(turns), output)


def _repeat_start(scope: Scope, node: Any, output: Any) -> Route:
    if scope.around is None:
        return zero(output)
    if output == node.outputs[0]:
        return Signal("INT", float(scope.turn))
    return _after_turns(scope.around, scope.caller, scope.turn, output)


def _closure_start(scope: Scope, node: Any, output: Any) -> Route:
    return _or_zero(scope.outer, scope.around and _named(scope.caller.inputs[1:], output.name), output)


def _closure_end(scope: Scope, node: Any, output: Any) -> Route:
    return Signal("SHADER", None, payload=(scope, node) if node in scope.wiring.zones else None)


def _evaluate_closure(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    closure = (yield read.signal(scope, node.inputs[0])).payload
    if not isinstance(closure, tuple):
        return _or_zero(scope, _named(node.inputs[1:], output.name), output)
    home, end = closure
    inside = home.zone(end, node, scope)
    calling: Scope | None = scope
    while calling and calling.members is not inside.members:
        calling = calling.outer
    return zero(output) if calling else _or_zero(inside, _named(end.inputs, output.name), output)


def _combine_bundle(scope: Scope, node: Any, output: Any) -> Route:
    return Signal("SHADER", None, payload={socket.name: (scope, socket) for socket in node.inputs})


def _separate_bundle(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    bundle = (yield read.signal(scope, node.inputs[0])).payload
    return bundle[output.name] if isinstance(bundle, dict) and output.name in bundle else zero(output)


def _join_bundles(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    """Of two items with one name, the upper link's is kept."""
    links = [link for link in scope.wiring.links if link.to_node == node]
    joined: dict[str, Any] = {}
    for link in sorted(links, key=lambda link: link.multi_input_sort_id):
        signal = yield read.linked(scope, link.from_node, link.from_socket)
        if signal and isinstance(signal.payload, dict):
            joined |= signal.payload
    return Signal("SHADER", None, payload=joined)


def _numbered_switch(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    index = yield read.number(scope, node.inputs[0])
    if index is None:
        return None
    choices = [socket for socket in node.inputs[1:] if socket.type != "CUSTOM"]
    return (scope, choices[int(index)]) if 0 <= index < len(choices) else zero(output)


def _menu_switch(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    choice = (yield read.signal(scope, node.inputs[0])).payload
    if output != node.outputs[0]:
        return Signal("BOOLEAN", float(output.name == choice))
    return _or_zero(scope, _named(node.inputs[1:], choice), output)


def _enable_output(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    enabled = yield read.number(scope, node.inputs["Enable"])
    return None if enabled is None else _or_zero(scope, enabled and node.inputs["Value"], output)


def _warning(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    """Cycles drops the link unless the value is known."""
    return Signal("BOOLEAN", (yield read.number(scope, node.inputs[0])))


def _first_input(scope: Scope, node: Any, output: Any) -> Route:
    return scope, node.inputs[0]


FIXED_ROUTES: dict[str, Callable[[Scope, Any, Any], Route]] = {
    "GeometryNodeRepeatInput": _repeat_start,
    "NodeClosureInput": _closure_start,
    "NodeClosureOutput": _closure_end,
    "NodeCombineBundle": _combine_bundle,
    "NodeImplicitConversion": _first_input,
}
# These must read one of their inputs first.
CHOSEN_ROUTES: dict[str, Callable[[Reader, Scope, Any, Any], Step]] = {
    "GeometryNodeRepeatOutput": _repeat_end,
    "NodeEvaluateClosure": _evaluate_closure,
    "NodeSeparateBundle": _separate_bundle,
    "NodeJoinBundle": _join_bundles,
    "GeometryNodeSwitch": _numbered_switch,
    "GeometryNodeIndexSwitch": _numbered_switch,
    "GeometryNodeMenuSwitch": _menu_switch,
    "NodeEnableOutput": _enable_output,
    "GeometryNodeWarning": _warning,
}
