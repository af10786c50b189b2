"""The Voronoi texture."""

from ...context import NodeContext, Outputs, lowers
from ...value import ONE, ZERO, Value, literal_mode
from ..coordinates import texture_vector
from ..expression import ALPHA, SATURATE, XYZ, mode
from .noise import DIMENSIONS, lattice_place, octaves, on_lattices

FEATURES = {
    name: on_lattices(
        f"VoronoiSample<#> voronoi<{feature}>(Mode, Mode, Coords<#>, float, Octaves, float, float, float)"
    )
    for name, feature in {"F1": "VORONOI_NEAREST", "F2": "VORONOI_SECOND", "SMOOTH_F1": "VORONOI_SMOOTH"}.items()
}
METRICS = {
    "EUCLIDEAN": literal_mode("METRIC_EUCLIDEAN"),
    "MANHATTAN": literal_mode("METRIC_MANHATTAN"),
    "CHEBYCHEV": literal_mode("METRIC_CHEBYSHEV"),
    "MINKOWSKI": literal_mode("METRIC_MINKOWSKI"),
}
DISTANCE_ONLY = literal_mode("0"), literal_mode("1")
RADIUS = on_lattices("float voronoi_radius(Coords<#>, float)")
EDGES = on_lattices("float voronoi_edges(Coords<#>, float, Octaves, float)")
DISTANCE = on_lattices("float(VoronoiSample<#>)", "{0}.distance")
COLOR = on_lattices("float3(VoronoiSample<#>)", "{0}.color")
POSITION = on_lattices("float4(VoronoiSample<#>, float)", "unpack_coords({0}.position) * safe_divide(1, {1})")


@lowers("TexVoronoi")
def voronoi(node: NodeContext) -> Outputs:
    dimensions, scale = mode(node, "voronoi_dimensions", DIMENSIONS), node.scalar("Scale")
    place = lattice_place(dimensions, texture_vector(node), node.scalar("W"), scale)
    randomness, normalize = SATURATE(node.scalar("Randomness")), ONE if node["normalize"] else ZERO
    if node["feature"] == "N_SPHERE_RADIUS":
        return {"Radius": RADIUS(place, randomness)}
    if node["feature"] == "DISTANCE_TO_EDGE":
        return {"Distance": EDGES(place, randomness, octaves(node), normalize)}
    sample = _sample(node, dimensions, place, randomness, octaves(node), normalize)
    position = POSITION(sample, scale)
    return {"Distance": DISTANCE(sample), "Color": COLOR(sample), "Position": XYZ(position), "W": ALPHA(position)}


def _sample(node: NodeContext, dimensions: int, *arguments: Value) -> Value:
    feature = mode(node, "feature", FEATURES)
    metric = mode(node, "distance", METRICS) if dimensions > 1 else METRICS["MANHATTAN"]
    smoothness = node.scalar("Smoothness") if feature is FEATURES["SMOOTH_F1"] else ZERO
    exponent = node.scalar("Exponent") if metric is METRICS["MINKOWSKI"] else ZERO
    return feature(metric, DISTANCE_ONLY[node.get("linked_outputs") == {"Distance"}], *arguments, smoothness, exponent)
