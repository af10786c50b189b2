"""A material as it would be with some of its nodes muted, to learn what those cost."""

from dataclasses import replace

from ..scene.graph import Input, Link, Node
from ..scene.material import Material
from .program import node_outputs
from .value import Value

GREY = 0.5  # which switches no part of a shader off


def without_nodes(material: Material, kind: str) -> Material:
    """An output gives way to the input of its name if that is linked, and else to a constant."""
    graph, outputs = material.graph, node_outputs(material)
    nodes: list[Node] = []

    def bypassed(source: Input) -> Input:
        if not isinstance(source, Link) or nodes[source.node].kind != kind:
            return source
        if isinstance(passed := nodes[source.node].inputs.get(source.socket), Link):
            return passed
        value = outputs[source.node].get(source.socket)
        if source.socket == "Normal" or not isinstance(value, Value):
            return None
        return (GREY, GREY, GREY) if value.type == "float3" else GREY

    for node in graph.nodes:
        inputs = {name: bypassed(source) for name, source in node.inputs.items()}
        nodes.append(replace(node, inputs=inputs))
    moved = bypassed(graph.displacement)
    aovs = tuple((name, bypassed(color), bypassed(value)) for name, color, value in graph.aovs)
    graph = replace(graph, nodes=tuple(nodes), displacement=moved if isinstance(moved, Link) else None, aovs=aovs)
    return replace(material, graph=graph)
