"""The Voronoi texture."""

from ...context import NodeContext, Outputs, lowers
from ...value import ONE, ZERO, Value, scalar, vector
from ..coordinates import texture_vector
from ..expression import call, mode
from .noise import DIMENSIONS, lattice_place, octaves

FEATURES = {"F1": "VORONOI_NEAREST", "F2": "VORONOI_SECOND", "SMOOTH_F1": "VORONOI_SMOOTH"}
METRICS = {
    "EUCLIDEAN": "METRIC_EUCLIDEAN",
    "MANHATTAN": "METRIC_MANHATTAN",
    "CHEBYCHEV": "METRIC_CHEBYSHEV",
    "MINKOWSKI": "METRIC_MINKOWSKI",
}


@lowers("TexVoronoi")
def voronoi(node: NodeContext) -> Outputs:
    dimensions, scale = mode(node, "voronoi_dimensions", DIMENSIONS), node.scalar("Scale")
    place = lattice_place(dimensions, texture_vector(node), node.scalar("W"), scale)
    randomness, normalize = scalar("saturate({0})", node.scalar("Randomness")), ONE if node["normalize"] else ZERO
    if node["feature"] == "N_SPHERE_RADIUS":
        return {"Radius": call("float", "voronoi_radius", place, randomness)}
    if node["feature"] == "DISTANCE_TO_EDGE":
        return {"Distance": call("float", "voronoi_edges", place, randomness, octaves(node), normalize)}
    sample = _sample(node, dimensions, place, randomness, octaves(node), normalize)
    position = Value("float4", "unpack_coords({0}.position) * safe_divide(1, {1})", (sample, scale))
    return {
        "Distance": scalar("{0}.distance", sample),
        "Color": vector("{0}.color", sample),
        "Position": vector("xyz({0})", position),
        "W": scalar("{0}.w", position),
    }


def _sample(node: NodeContext, dimensions: int, *arguments: Value) -> Value:
    feature = mode(node, "feature", FEATURES)
    metric = mode(node, "distance", METRICS) if dimensions > 1 else METRICS["MANHATTAN"]
    smoothness = node.scalar("Smoothness") if feature == FEATURES["SMOOTH_F1"] else ZERO
    exponent = node.scalar("Exponent") if metric == METRICS["MINKOWSKI"] else ZERO
    distance_only = "true" if node.get("linked_outputs") == {"Distance"} else "false"
    function = f"voronoi<{feature}, {metric}, {distance_only}>"
    return call(f"VoronoiSample<{dimensions}>", function, *arguments, smoothness, exponent)
