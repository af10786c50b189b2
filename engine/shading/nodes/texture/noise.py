"""Perlin noise and white noise, in one to four dimensions."""

from ...context import NodeContext, Outputs, lowers
from ...value import ONE, ZERO, Overloads, Value, declare
from ..convert import combined
from ..coordinates import texture_vector
from ..expression import mode

DIMENSIONS = {"3D": 3, "1D": 1, "2D": 2, "4D": 4}


def on_lattices(signature: str, code: str | None = None) -> Overloads:
    """One operation for each number of dimensions, which stands in place of # in the signature."""
    return Overloads(*(declare(signature.replace("#", str(count)), code) for count in DIMENSIONS.values()))


COORDS = {
    count: declare(f"Coords<{count}> make_coords<{count}>({parts})")
    for count, parts in {1: "float", 2: "float3", 3: "float3", 4: "float3, float"}.items()
}
SCALED = on_lattices("Coords<#>(Coords<#>, float)", "{0} * {1}")
DISTORTED = on_lattices("Coords<#> noise_distorted(Coords<#>, float)")
# For green and blue. The seeds below the number of dimensions go to the distortion.
SHIFTS = {
    count: [declare(f"Coords<{count}>(Coords<{count}>)", f"noise_shifted({{0}}, {count + i})") for i in (0, 1)]
    for count in COORDS
}
OCTAVES = declare("Octaves noise_octaves(float, float, float)")
# With the sockets that each reads beside its octaves.
FRACTALS = {
    "FBM": (on_lattices("float noise_fbm(Coords<#>, Octaves, float)"), None),
    "MULTIFRACTAL": (on_lattices("float noise_multifractal(Coords<#>, Octaves)"), ()),
    "RIDGED_MULTIFRACTAL": (on_lattices("float noise_ridged(Coords<#>, Octaves, float, float)"), ("Offset", "Gain")),
    "HYBRID_MULTIFRACTAL": (on_lattices("float noise_hybrid(Coords<#>, Octaves, float, float)"), ("Offset", "Gain")),
    "HETERO_TERRAIN": (on_lattices("float noise_terrain(Coords<#>, Octaves, float)"), ("Offset",)),
}
WHITE_NOISE = on_lattices("float white_noise(Coords<#>)")
WHITE_NOISE_COLOR = on_lattices("float3 white_noise_color(Coords<#>)")


def lattice_place(dimensions: int, place: Value, w: Value, scale: Value) -> Value:
    """Scaled coordinates in that many dimensions: W alone, XY, XYZ or XYZW."""
    unscaled = COORDS[dimensions](*{1: (w,), 4: (place, w)}.get(dimensions, (place,)))
    return unscaled if scale is ONE else SCALED(unscaled, scale)


def octaves(node: NodeContext) -> Value:
    return OCTAVES(*map(node.scalar, ("Detail", "Roughness", "Lacunarity")))


@lowers("TexNoise")
def noise(node: NodeContext) -> Outputs:
    dimensions, (fractal, sockets) = mode(node, "noise_dimensions", DIMENSIONS), mode(node, "noise_type", FRACTALS)
    place = lattice_place(dimensions, texture_vector(node), node.scalar("W"), node.scalar("Scale"))
    if not (distortion := node.scalar("Distortion")).equals(0):
        place = DISTORTED(place, distortion)
    normalize = ONE if node.get("normalize", True) else ZERO
    settings = octaves(node), *([normalize] if sockets is None else map(node.scalar, sockets))
    channels = [fractal(each, *settings) for each in (place, *(shift(place) for shift in SHIFTS[dimensions]))]
    return {"Fac": channels[0], "Color": combined(*channels)}


@lowers("TexWhiteNoise")
def white_noise(node: NodeContext) -> Outputs:
    place = lattice_place(mode(node, "noise_dimensions", DIMENSIONS), node.vector("Vector"), node.scalar("W"), ONE)
    return {"Value": WHITE_NOISE(place), "Color": WHITE_NOISE_COLOR(place)}
