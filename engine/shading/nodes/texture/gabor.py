"""The Gabor texture."""

from ...context import NodeContext, Outputs, lowers
from ...value import ZERO, Value, scalar
from ..coordinates import texture_vector
from ..expression import call, mode
from .noise import lattice_place


@lowers("TexGabor")
def gabor(node: NodeContext) -> Outputs:
    dimensions = mode(node, "gabor_type", {"2D": 2, "3D": 3})
    place = lattice_place(dimensions, texture_vector(node), ZERO, node.scalar("Scale"))
    if dimensions == 2:
        angles = Value("float2", "make_float2({0}, 0)", (node.scalar("Orientation 2D"),))
    else:
        angles = call("float2", "azimuth_and_inclination", node.vector("Orientation 3D"))
    phasor = call("float2", "gabor_phasor", place, angles, node.scalar("Frequency"), node.scalar("Anisotropy"))
    return {
        "Value": scalar("0.5f + 0.5f * {0}.y", phasor),
        "Phase": scalar("0.5f + polar_angle({0}.y, {0}.x) * (0.5f * INV_PI)", phasor),
        "Intensity": scalar("sqrtf(dot({0}, {0}))", phasor),
    }
