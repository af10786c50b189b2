"""Nodes that trace rays. Where a shader may not trace, they give what they would in an empty scene."""

import functools

from ...scene.geometry import AttributeKey, AttributeKind
from ...scene.graph import Graph, Node
from ..context import NodeContext, Outputs, lowers
from ..value import Constant, Value, declare, literal, parameter
from .attribute import FACTOR, NORMAL_OF, POSITION_OF, READ, slot
from .expression import ALPHA, XYZ, member
from .geometry import CENTRE

ORIGIN = declare("TraceOrigin trace_origin(ShadingPoint)")(CENTRE)
OWN_POSITION, OWN_NORMAL = POSITION_OF(CENTRE), NORMAL_OF(CENTRE)
BOOLEANS = literal("uint", "0"), literal("uint", "1")
OCCLUSION = declare(
    "float(TraceOrigin, float3, float, float, uint)", "TRACES ? ambient_occlusion({0}, {1}, {2}, uint({3}), {4}) : 1.0f"
)
BEVEL = declare("float3(ShadingPoint, float, float)", "TRACES ? bevelled_normal({0}, {1}, uint({2})) : {0}.normal")
TILT = declare("float3(float3, float3, float3)", "TRACES ? safe_normalize({0} + {1} - {2}) : {2}")
CAST = declare(
    "ShadingPoint(TraceOrigin, float3, float3, float, uint, uint)",
    "TRACES ? cast_ray({0}, {1}, {2}, {3}, {4}, {5}) : missed_point({3})",
)
IS_HIT = declare("float(ShadingPoint)", "float({0}.instance != NONE)")
IS_SELF = declare("float(ShadingPoint, TraceOrigin)", "float({0}.instance == {1}.instance)")
DISTANCE = member("float", "ShadingPoint", "ray_length")


@lowers("AmbientOcclusion")
def ambient_occlusion(node: NodeContext) -> Outputs:
    normal, reach = node.vector("Normal", OWN_NORMAL), node.scalar("Distance")
    if node["inside"]:
        normal = -normal
    if reach.constant == 0:
        reach = parameter(node["world_distance"])
    share = OCCLUSION(ORIGIN, normal, _shared("reach", reach), _rays(node), BOOLEANS[node["only_local"]])
    return {"AO": share, "Color": node.vector("Color") * share}


@lowers("Bevel")
def bevel(node: NodeContext) -> Outputs:
    normal = BEVEL(CENTRE, _shared("radius", node.scalar("Radius")), _rays(node))
    return {"Normal": TILT(normal, node.vector("Normal"), OWN_NORMAL) if node.linked("Normal") else normal}


@lowers("Raycast")
def raycast(node: NodeContext) -> Outputs:
    ray = (node.vector("Position", OWN_POSITION), node.vector("Direction", OWN_NORMAL), node.scalar("Length"))
    met = CAST(ORIGIN, *ray, BOOLEANS[node["only_local"]], slot(AttributeKind.OBJECT_PROPERTY, "visible_raycast"))
    outputs = {
        "Is Hit": IS_HIT(met),
        "Self Hit": IS_HIT(met) * IS_SELF(met, ORIGIN),
        "Hit Distance": DISTANCE(met),
        "Hit Position": POSITION_OF(met),
        "Hit Normal": NORMAL_OF(met),
    }
    return outputs | {output: _attribute_at(node, met, output) for output in node["linked_outputs"] - outputs.keys()}


def _rays(node: NodeContext) -> Value:
    return _shared("rays", parameter(node["samples"]))


def _shared(role: str, value: Value) -> Value:
    """One value for all equal numbers in that role, so that copies of a node trace their rays once."""
    return value if value.constant is None or value.animated else _one_parameter(role, value.constant)


@functools.lru_cache(maxsize=1024)
def _one_parameter(_role: str, constant: Constant) -> Value:
    return parameter(constant)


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
    found = READ[0](met, slot(AttributeKind.NAMED, name))
    if output.endswith("Alpha"):
        return ALPHA(found)
    color = XYZ(found)
    if node["output_types"][output] in ("VECTOR", "RGBA"):
        return color
    return FACTOR(met, slot(AttributeKind.NAMED, name), color)
