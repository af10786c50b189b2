"""Flattens a node tree: groups, zones, reroutes and muted nodes dissolve into links and constants."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from ....render.monitor import Monitor, RenderError
from ....scene.graph import Graph, Input, Link, Node, animated, is_animated
from ....shading.constants import known_number
from ....shading.context import LOWERINGS
from ..images.colorspace import luminance_weights
from ..images.library import ImageLibrary
from .node_properties import node_properties
from .object_properties import find_property
from .outputs import OutputFinder, Route
from .routing import CHOSEN_ROUTES, FIXED_ROUTES, Reader
from .scopes import Scope, Step, Wiring, find_socket, run
from .sockets import SOCKET_TYPES, Signal, convert_constant, converts_in_passing, folds, own_value, socket_type, zero
from .text_nodes import TEXT_NODES, text_route

MAX_NODES = 100_000  # visits to a node's output, in all the uses of groups and turns of zones
MAX_GROUP_DEPTH = 1000
_CONSTANT_NODES = {
    "FunctionNodeInputVector": "vector",
    "FunctionNodeInputInt": "integer",
    "FunctionNodeInputBool": "boolean",
    "FunctionNodeInputMenu": "value",
    "FunctionNodeInputString": "string",
}
# Cycles drops the links from these, and so what they feed keeps its own value. It runs a script only with OSL on.
IGNORED_KINDS = frozenset(
    {"Script", "ShaderToRGB", "EeveeSpecular", "Squeeze", "UVAlongStroke"}
    | {"LightAccumulation", "LightEvaluation", "LightInfo", "LightIterInternalInput", "ShadowRaycast"}
)


class Flattener:
    """Turns a node tree into a flat graph.

    `layer_owners` are the view layer, the scene and the world, in which the Attribute node finds properties.
    """

    def __init__(self, images: ImageLibrary, layer_owners: Sequence[Any], monitor: Monitor) -> None:
        self._images = images
        self._layer_owners = layer_owners
        self._aov_names = {aov.name for aov in layer_owners[0].aovs}
        self._monitor = monitor
        self._luminance = luminance_weights()
        self._owner_name = ""
        self.read_scene = False  # whether the last graph may hold constants from outside its trees
        self._wiring_of = cache(Wiring)  # by tree
        self._outputs = OutputFinder(self._wiring_of)
        self._properties: dict[Any, dict[str, Any]] = {}  # by node
        self._inlined: list[Any] = []  # a freed tree's address could return as another's key
        self._nodes: list[Node] = []
        self._visits = 0
        self._uniform: list[bool] = []  # for each node, whether Blender folds it to a constant

    def flatten(self, owner: Any) -> Graph:
        """The graph of a material, a light or a world."""
        route = self._outputs.find(owner.node_tree, owner.id_type)
        self._owner_name, self.read_scene = owner.name, False
        graph = self._graph(route)
        # Blender's own inliner also folds textures and rarer formats of text, but only under an output for all engines.
        needs_inlining = route and route[-1].target == "ALL" and any(map(_is_foreign, graph.nodes))
        if needs_inlining and hasattr(owner, "inline_shader_nodes"):
            self.read_scene = True
            self._inlined.append(owner.inline_shader_nodes())
            return self._graph(self._outputs.find(self._inlined[-1].node_tree, owner.id_type))
        return graph

    def _graph(self, route: Route | None) -> Graph:
        if route is None:
            return Graph()
        self._nodes, self._uniform, self._visits = [], [], 0
        top = self._enter(route[0].id_data)
        if top.wiring.has_loop:
            self._monitor.warn(f'"{self._owner_name}" has a loop of links: as in Cycles, none of its nodes counts.')
            return Graph()
        roots, scope = {}, reduce(self._inside, route[:-1], top)
        for socket in route[-1].inputs:
            if socket.identifier in ("Surface", "Volume", "Displacement"):
                signal = run(self._input(scope, socket))
                roots[socket.identifier.lower()] = signal.value if signal and isinstance(signal.value, Link) else None
        aovs = tuple(self._aovs(top, route[0].id_data)) if self._aov_names else ()
        ends = [*roots.values(), *(value for _, *values in aovs for value in values)]
        return Graph(_with_linked_outputs(self._nodes, ends), **roots, aovs=aovs)

    def _aovs(self, top: Scope, tree: Any) -> Iterator[tuple[str, Input, Input]]:
        pending = [(top, tree)]
        for scope, searched in pending:
            for node in searched.nodes:
                if node.mute:
                    continue
                if node.type == "OUTPUT_AOV" and node.aov_name in self._aov_names:
                    color, number = (
                        run(self._input(scope, socket)) or own_value(socket, scope.wiring.animated)
                        for socket in node.inputs
                    )
                    yield node.aov_name, color.value, number.value
                elif getattr(node, "node_tree", None):
                    pending.append((self._inside(scope, node), node.node_tree))

    def _inside(self, scope: Scope, group_node: Any) -> Scope:
        if group_node not in scope.inner:
            scope.inner[group_node] = self._enter(group_node.node_tree, group_node, scope)
        return scope.inner[group_node]

    def _input(self, scope: Scope, socket: Any) -> Step:
        """What a link brings, in the socket's own type, or None."""
        signal = self._convert((yield from self._incoming(scope, socket)), socket_type(socket))
        return signal if signal and signal.value is not None else None

    def _number(self, scope: Scope, socket: Any) -> Step:
        """An input's value, if that is known before rendering."""
        value = ((yield from self._input(scope, socket)) or own_value(socket, scope.wiring.animated)).value
        if isinstance(value, Link):
            return known_number(self._nodes, value) if self._is_uniform(value) else None
        return value

    def _enter(self, tree: Any, group_node: Any = None, outer: Scope | None = None) -> Scope:
        self._visit()
        depth = outer.depth + 1 if outer else 0
        if depth > MAX_GROUP_DEPTH:
            raise RenderError(f'"{self._owner_name}" has node groups nested more than {MAX_GROUP_DEPTH:,} deep')
        return Scope(self._wiring_of(tree), group_node, outer, depth=depth)

    def _visit(self) -> None:
        self._monitor.raise_if_cancelled()
        self._visits += 1
        if self._visits > MAX_NODES:
            raise RenderError(
                f'"{self._owner_name}" has more than {MAX_NODES:,} nodes once its groups and repeat zones are unrolled'
            )

    def _boundary(self, scope: Scope, socket: Any) -> Step:
        """What passes into or out of a group."""
        return self._pass((yield from self._incoming(scope, socket)), socket) or own_value(
            socket, scope.wiring.animated
        )

    def _incoming(self, scope: Scope, socket: Any) -> Step:
        """What a link brings, or None."""
        if socket not in scope.wiring.sources:
            return None
        return (yield from self._linked(scope, *scope.wiring.sources[socket]))

    def _linked(self, scope: Scope, node: Any, output: Any) -> Step:
        scope = scope.home_of(node)
        if output not in scope.signals:
            scope.signals[output] = None  # ends a loop of links
            scope.signals[output] = yield self._output(scope, node, output)
        return scope.signals[output]

    def _output(self, scope: Scope, node: Any, output: Any) -> Step:
        self._visit()
        if node.type == "REROUTE":
            return self._pass((yield self._incoming(scope, node.inputs[0])), output)
        if node.mute:
            socket = next((link.from_socket for link in node.internal_links if link.to_socket == output), None)
            return socket and self._pass(self._pass((yield self._incoming(scope, socket)), socket), output)
        if node.type == "GROUP_INPUT" and scope.wiring.has_loop:
            self._monitor.warn(f'"{self._owner_name}": as in Cycles, a group with a loop of links gets no inputs.')
            return zero(output)
        if node.type == "GROUP_INPUT":
            socket = scope.outer and find_socket(scope.caller.inputs, output.identifier)
            return (yield self._boundary(scope.outer, socket)) if scope.outer and socket else zero(output)
        if hasattr(node, "node_tree"):
            return (yield self._group_output(scope, node, output))
        if node.bl_idname in FIXED_ROUTES:
            route = FIXED_ROUTES[node.bl_idname](scope, node, output)
        elif choose := text_route if node.bl_idname in TEXT_NODES else CHOSEN_ROUTES.get(node.bl_idname):
            route = yield choose(Reader(self._boundary, self._number, self._linked), scope, node, output)
        else:
            route = self._constant(node, output)
        if route is not None:
            return self._pass((yield self._boundary(*route)), output) if isinstance(route, tuple) else route
        if node not in scope.indices:
            scope.indices[node] = yield self._node(scope, node)
        return Signal(socket_type(output), Link(scope.indices[node], output.identifier))

    def _constant(self, node: Any, output: Any) -> Signal | None:
        """The output of a node that needs no code."""
        if node.bl_idname in _CONSTANT_NODES:
            return Signal.of(socket_type(output), getattr(node, _CONSTANT_NODES[node.bl_idname]))
        if node.type == "ATTRIBUTE" and node.attribute_type == "VIEW_LAYER":
            self.read_scene = True
            *color, alpha = find_property(node.attribute_name, *self._layer_owners)
            number = alpha if output.identifier == "Alpha" else sum(color) / 3
            return Signal.of(socket_type(output), number if output.type == "VALUE" else color)
        if node.type == "INPUT_SCENE_TIME":
            scene, self.read_scene = self._layer_owners[1], True
            frames_in_unit = scene.render.fps / scene.render.fps_base if output.identifier == "Seconds" else 1
            return Signal.of("FLOAT", scene.frame_current_final / frames_in_unit).as_animated()
        of_addon = type(node).__module__ != "bpy.types"
        if (kind := node.bl_idname.removeprefix("ShaderNode")) in IGNORED_KINDS or of_addon:
            self._monitor.warn(f'"{self._owner_name}", node "{node.name}": the {kind} node is not supported')
            return Signal(socket_type(output), None)
        return None

    def _group_output(self, scope: Scope, node: Any, output: Any) -> Step:
        tree = node.node_tree
        exits = [inner for inner in tree.nodes if inner.type == "GROUP_OUTPUT"] if tree else []
        active = next((inner for inner in exits if inner.is_active_output), exits[0] if exits else None)
        socket = active and find_socket(active.inputs, output.identifier)
        if socket is None:
            return zero(output)
        return (yield self._boundary(self._inside(scope, node), socket))

    def _node(self, scope: Scope, node: Any) -> Step:
        kind = node.bl_idname.removeprefix("ShaderNode")
        inputs: dict[str, Input] = {}
        left_to_cycles: dict[str, Input] = {}  # vectors from a group's socket that shows no value either
        texts = {}
        for socket in node.inputs:
            if socket.type == "STRING":
                texts[socket.identifier] = (yield from self._boundary(scope, socket)).payload or ""
            elif socket.enabled and socket.type in SOCKET_TYPES:
                signal = yield from self._input(scope, socket)
                implicit = socket.hide_value and socket.type == "VECTOR"
                inputs[socket.identifier] = (
                    None if implicit and not signal else (signal or own_value(socket, scope.wiring.animated)).value
                )
                if implicit and signal and signal.hidden:
                    left_to_cycles[socket.identifier] = None
        if not self._is_folded(kind, inputs):  # folding takes even a hidden value as it stands
            inputs |= left_to_cycles
        if node not in self._properties:
            self._properties[node] = properties = node_properties(node, self._images, self._layer_owners[2])
            if kind in ("Value", "RGB") and node.outputs[0] in scope.wiring.animated:
                properties["value"] = animated(properties["value"])
        return self._add(Node(kind, node.name, inputs, self._properties[node] | texts))

    def _pass(self, signal: Signal | None, socket: Any) -> Signal | None:
        """Takes a signal through a socket that dissolves."""
        target = socket_type(socket)
        if signal is None or converts_in_passing(target, self._is_uniform(signal.value)):
            return self._convert(signal, target)
        return signal

    def _convert(self, signal: Signal | None, target: str) -> Signal | None:
        if signal is None or signal.type == target:
            return signal
        if signal.value is None or signal.type == "SHADER":
            return None
        if not isinstance(signal.value, Link) and target != "SHADER":
            converted = convert_constant(signal.value, signal.type, target)
            return converted.as_animated() if is_animated(signal.value) else converted
        properties = {"source": signal.type, "target": target, "luminance": self._luminance}
        node = Node("Convert", "Convert", {"Value": signal.value}, properties)
        return Signal(target, Link(self._add(node), "Value"))

    def _is_uniform(self, value: Input) -> bool:
        return self._uniform[value.node] if isinstance(value, Link) else value is not None

    def _is_folded(self, kind: str, inputs: Mapping[str, Input]) -> bool:
        return folds(kind) and all(map(self._is_uniform, inputs.values()))

    def _add(self, node: Node) -> int:
        self._uniform.append(self._is_folded(node.kind, node.inputs))
        self._nodes.append(node)
        return len(self._nodes) - 1


def _is_foreign(node: Node) -> bool:
    """Whether it is no shader node, and has no code of its own."""
    return "Node" in node.kind and node.kind not in LOWERINGS


def _with_linked_outputs(nodes: list[Node], roots: Sequence[Input]) -> tuple[Node, ...]:
    used: list[set[str]] = [set() for _ in nodes]
    for value in (*roots, *(value for node in nodes for value in node.inputs.values())):
        if isinstance(value, Link):
            used[value.node].add(value.socket)
    return tuple(
        replace(node, properties={**node.properties, "linked_outputs": frozenset(outputs)})
        for node, outputs in zip(nodes, used, strict=True)
    )
