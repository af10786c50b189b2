"""Nodes that trace rays. Where a shader may not trace, they give what they would in an empty scene."""

from ...scene.geometry import AttributeKey, AttributeKind
from ...scene.graph import Graph, Node
from ..context import NodeContext, Outputs, lowers
from ..value import Value, parameter, rgba, scalar, vector
from .attribute import slot
from .geometry import CENTRE

ORIGIN = Value("TraceOrigin", "trace_origin({0})", (CENTRE,))
OWN_POSITION, OWN_NORMAL = vector("{0}.position", CENTRE), vector("{0}.normal", CENTRE)


@lowers("AmbientOcclusion")
def ambient_occlusion(node: NodeContext) -> Outputs:
    normal, reach = node.vector("Normal", OWN_NORMAL), node.scalar("Distance")
    if node["inside"]:
        normal = vector("-{0}", normal)
    if reach.constant == 0:
        reach = parameter(node["world_distance"])
    code = f"TRACES ? ambient_occlusion({{0}}, {{1}}, {{2}}, uint({{3}}), {int(node['only_local'])}) : 1.0f"
    share = scalar(code, ORIGIN, normal, reach, parameter(node["samples"]))
    return {"AO": share, "Color": vector("{0} * {1}", node.vector("Color"), share)}


@lowers("Bevel")
def bevel(node: NodeContext) -> Outputs:
    code = "TRACES ? bevelled_normal({0}, {1}, uint({2})) : {0}.normal"
    normal = vector(code, CENTRE, node.scalar("Radius"), parameter(node["samples"]))
    if node.linked("Normal"):
        normal = vector("TRACES ? safe_normalize({0} + {1} - {2}) : {2}", normal, node.vector("Normal"), OWN_NORMAL)
    return {"Normal": normal}


@lowers("Raycast")
def raycast(node: NodeContext) -> Outputs:
    ray = (node.vector("Position", OWN_POSITION), node.vector("Direction", OWN_NORMAL), node.scalar("Length"))
    code = f"TRACES ? cast_ray({{0}}, {{1}}, {{2}}, {{3}}, {int(node['only_local'])}, {{4}}) : missed_point({{3}})"
    met = Value("ShadingPoint", code, (ORIGIN, *ray, slot(AttributeKind.OBJECT_PROPERTY, "visible_raycast")))
    is_hit = scalar("float({0}.instance != NONE)", met)
    outputs = {
        "Is Hit": is_hit,
        "Self Hit": scalar("{0} * ({1}.instance == {2}.instance)", is_hit, met, ORIGIN),
        "Hit Distance": scalar("{0}.ray_length", met),
        "Hit Position": vector("{0}.position", met),
        "Hit Normal": vector("{0}.normal", met),
    }
    return outputs | {output: _attribute_at(node, met, output) for output in node["linked_outputs"] - outputs.keys()}


def attributes_of_all_meshes(graph: Graph) -> set[AttributeKey]:
    """Those that the graph's rays read from whatever they meet."""
    return {
        AttributeKey(AttributeKind.NAMED, _attribute_name(node, output))
        for node in graph.nodes
        if node.kind == "Raycast" and not node.properties["only_local"]
        for output in node.properties["linked_outputs"]
        if output.startswith("Attribute_")
    }


def _attribute_name(node: Node, output: str) -> str:
    """The outputs Attribute_N and Attribute_N_Alpha read the attribute that the input Value_N names."""
    return str(node.properties[f"Value_{output.split('_')[1]}"])


def _attribute_at(node: NodeContext, met: Value, output: str) -> Value:
    name = _attribute_name(node.node, output)
    found = rgba("attribute_read({0}, {1}, {{}})", met, slot(AttributeKind.NAMED, name))
    if output.endswith("Alpha"):
        return scalar("{0}.w", found)
    color = vector("xyz({0})", found)
    if node["output_types"][output] in ("VECTOR", "RGBA"):
        return color
    return scalar("attribute_factor({0}, {1}, {2})", met, slot(AttributeKind.NAMED, name), color)
