"""Perlin noise and white noise, in one to four dimensions."""

from ...context import NodeContext, Outputs, lowers
from ...value import ONE, ZERO, Value
from ..convert import combined
from ..coordinates import texture_vector
from ..expression import call, mode

DIMENSIONS = {"3D": 3, "1D": 1, "2D": 2, "4D": 4}
FRACTALS = {
    "FBM": "noise_fbm",
    "MULTIFRACTAL": "noise_multifractal",
    "RIDGED_MULTIFRACTAL": "noise_ridged",
    "HYBRID_MULTIFRACTAL": "noise_hybrid",
    "HETERO_TERRAIN": "noise_terrain",
}


def lattice_place(dimensions: int, place: Value, w: Value, scale: Value) -> Value:
    """Scaled coordinates in that many dimensions: W alone, XY, XYZ or XYZW."""
    parts = {1: (w,), 4: (place, w)}.get(dimensions, (place,))
    unscaled = call(f"Coords<{dimensions}>", f"make_coords<{dimensions}>", *parts)
    return unscaled if scale is ONE else Value(unscaled.type, "{0} * {1}", (unscaled, scale))


def octaves(node: NodeContext) -> Value:
    return call("Octaves", "noise_octaves", *map(node.scalar, ("Detail", "Roughness", "Lacunarity")))


@lowers("TexNoise")
def noise(node: NodeContext) -> Outputs:
    dimensions, fractal = mode(node, "noise_dimensions", DIMENSIONS), mode(node, "noise_type", FRACTALS)
    place = lattice_place(dimensions, texture_vector(node), node.scalar("W"), node.scalar("Scale"))
    if not (distortion := node.scalar("Distortion")).equals(0):
        place = call(place.type, "noise_distorted", place, distortion)
    settings = [octaves(node)]
    if fractal == "noise_fbm":
        settings.append(ONE if node.get("normalize", True) else ZERO)
    elif fractal != "noise_multifractal":
        settings += map(node.scalar, ("Offset",) if fractal == "noise_terrain" else ("Offset", "Gain"))
    # The seeds below `dimensions` go to the distortion.
    places = [place, *(Value(place.type, f"noise_shifted({{0}}, {dimensions + i})", (place,)) for i in (0, 1))]
    channels = [call("float", fractal, each, *settings) for each in places]
    return {"Fac": channels[0], "Color": combined(*channels)}


@lowers("TexWhiteNoise")
def white_noise(node: NodeContext) -> Outputs:
    place = lattice_place(mode(node, "noise_dimensions", DIMENSIONS), node.vector("Vector"), node.scalar("W"), ONE)
    return {"Value": call("float", "white_noise", place), "Color": call("float3", "white_noise_color", place)}
