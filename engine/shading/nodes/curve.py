"""Nodes that describe a hair, a point of a cloud, or a particle."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, scalar, vector
from .attribute import read, read_vector, slot
from .geometry import flag


def number(kind: AttributeKind, name: str = "") -> Value:
    return scalar("{0}.x", read(kind, name))


@lowers("HairInfo")
def curves_info(node: NodeContext) -> Outputs:
    return {
        "Is Strand": flag("POINT_CURVE"),
        "Intercept": number(AttributeKind.CURVE_INTERCEPT),
        "Length": number(AttributeKind.CURVE_LENGTH),
        "Thickness": scalar("curve_thickness({0}, {1})", POINT, slot(AttributeKind.RADIUS)),
        "Tangent Normal": vector("curve_tangent_normal({0})", POINT),
        "Random": number(AttributeKind.CURVE_RANDOM),
    }


@lowers("PointInfo")
def point_info(node: NodeContext) -> Outputs:
    return {
        "Position": vector("sphere_center({0}, {1})", POINT, slot(AttributeKind.SPHERE_CENTER)),
        "Radius": scalar("sphere_radius({0}, {1})", POINT, slot(AttributeKind.RADIUS)),
        "Random": number(AttributeKind.SPHERE_RANDOM),
    }


@lowers("ParticleInfo")
def particle_info(node: NodeContext) -> Outputs:
    return {
        **{name: number(AttributeKind.PARTICLE, name) for name in ("Index", "Random", "Age", "Lifetime", "Size")},
        **{name: read_vector(AttributeKind.PARTICLE, name) for name in ("Location", "Velocity", "Angular Velocity")},
    }
