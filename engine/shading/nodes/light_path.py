"""Nodes that depend on the ray that found the point."""

from ..context import NodeContext, Outputs, lowers
from ..value import POINT, ZERO, Value, declare
from .geometry import NORMAL, flag


def _of_point(code: str) -> Value:
    return declare("float(ShadingPoint)", code)(POINT)


RAY_KINDS = ("Camera", "Shadow", "Diffuse", "Glossy", "Singular", "Reflection", "Transmission")
BOUNCE_KINDS = ("Diffuse", "Glossy", "Transmission")
LIGHT_PATH = {
    **{f"Is {kind} Ray": flag(f"RAY_{kind.upper()}") for kind in RAY_KINDS},
    **{
        f"{kind} Depth": _of_point(f"float(bounce_count({{0}}.bounces, BOUNCE_{kind.upper()}))")
        for kind in BOUNCE_KINDS
    },
    "Ray Length": _of_point("{0}.ray_length"),
    "Ray Depth": _of_point("ray_depth({0})"),
    "Transparent Depth": _of_point("float(transparent_depth({0}.flags))"),
    "Is Volume Scatter Ray": flag("RAY_VOLUME_SCATTER"),
    "Portal Depth": ZERO,
}
FALLOFFS = {
    output: declare(f"float light_falloff<{power}>(ShadingPoint, float, float)")
    for power, output in enumerate(("Quadratic", "Linear", "Constant"))
}
FRESNEL = declare("float view_fresnel(ShadingPoint, float3, float)")
FACING = declare("float view_facing(ShadingPoint, float3, float)")
IOR_OF_BLEND = declare("float(float)", "1 / max(1 - {0}, 1e-5f)")


@lowers("LightPath")
def light_path(node: NodeContext) -> Outputs:
    return LIGHT_PATH


@lowers("LightFalloff")
def light_falloff(node: NodeContext) -> Outputs:
    arguments = (POINT, node.scalar("Strength"), node.scalar("Smooth"))
    return {output: falloff(*arguments) for output, falloff in FALLOFFS.items()}


@lowers("Fresnel")
def fresnel(node: NodeContext) -> Outputs:
    return {"Fac": FRESNEL(POINT, node.vector("Normal", NORMAL), node.scalar("IOR"))}


@lowers("LayerWeight")
def layer_weight(node: NodeContext) -> Outputs:
    normal, blend = node.vector("Normal", NORMAL), node.scalar("Blend")
    return {"Fresnel": FRESNEL(POINT, normal, IOR_OF_BLEND(blend)), "Facing": FACING(POINT, normal, blend)}
