"""The Gabor texture."""

from ...context import NodeContext, Outputs, lowers
from ...value import ZERO, Overloads, declare
from ..coordinates import texture_vector
from ..expression import alternatives, mode
from .noise import lattice_place

IN_PLANE, IN_SPACE = declare("float2(float)", "make_float2({0}, 0)"), declare("float2 azimuth_and_inclination(float3)")
PHASOR = Overloads(*(declare(f"float2 gabor_phasor(Coords<{count}>, float2, float, float)") for count in (2, 3)))
OUTPUTS = alternatives(
    "float(float2)",
    Value="0.5f + 0.5f * {0}.y",
    Phase="0.5f + polar_angle({0}.y, {0}.x) * (0.5f * INV_PI)",
    Intensity="sqrtf(dot({0}, {0}))",
)


@lowers("TexGabor")
def gabor(node: NodeContext) -> Outputs:
    dimensions = mode(node, "gabor_type", {"2D": 2, "3D": 3})
    place = lattice_place(dimensions, texture_vector(node), ZERO, node.scalar("Scale"))
    angles = IN_PLANE(node.scalar("Orientation 2D")) if dimensions == 2 else IN_SPACE(node.vector("Orientation 3D"))
    phasor = PHASOR(place, angles, node.scalar("Frequency"), node.scalar("Anisotropy"))
    return {name: output(phasor) for name, output in OUTPUTS.items()}
