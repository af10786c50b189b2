"""Nodes that describe a hair, a point of a cloud, or a particle."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, declare
from .attribute import read_number, read_vector, slot
from .geometry import flag

IS_STRAND = flag("POINT_CURVE")
THICKNESS = declare("float curve_thickness(ShadingPoint, uint)")
TANGENT_NORMAL = declare("float3 curve_tangent_normal(ShadingPoint)")
SPHERE_CENTER = declare("float3 sphere_center(ShadingPoint, uint)")
SPHERE_RADIUS = declare("float sphere_radius(ShadingPoint, uint)")


@lowers("HairInfo")
def curves_info(node: NodeContext) -> Outputs:
    return {
        "Is Strand": IS_STRAND,
        "Intercept": read_number(AttributeKind.CURVE_INTERCEPT),
        "Length": read_number(AttributeKind.CURVE_LENGTH),
        "Thickness": THICKNESS(POINT, slot(AttributeKind.RADIUS)),
        "Tangent Normal": TANGENT_NORMAL(POINT),
        "Random": read_number(AttributeKind.CURVE_RANDOM),
    }


@lowers("PointInfo")
def point_info(node: NodeContext) -> Outputs:
    return {
        "Position": SPHERE_CENTER(POINT, slot(AttributeKind.SPHERE_CENTER)),
        "Radius": SPHERE_RADIUS(POINT, slot(AttributeKind.RADIUS)),
        "Random": read_number(AttributeKind.SPHERE_RANDOM),
    }


@lowers("ParticleInfo")
def particle_info(node: NodeContext) -> Outputs:
    return {
        **{name: read_number(AttributeKind.PARTICLE, name) for name in ("Index", "Random", "Age", "Lifetime", "Size")},
        **{name: read_vector(AttributeKind.PARTICLE, name) for name in ("Location", "Velocity", "Angular Velocity")},
    }
