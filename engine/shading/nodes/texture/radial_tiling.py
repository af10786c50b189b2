"""The Radial Tiling node."""

from ...context import NodeContext, Outputs, lowers
from ...value import declare
from ..expression import member

# By whether the coordinates are normalized.
TILES = [declare("RadialTile(float3, float, float)", f"radial_tile({{0}}, {{1}}, {{2}}, {each})") for each in (0, 1)]
OUTPUTS = {
    "Segment Coordinates": member("float3", "RadialTile", "coordinates"),
    "Segment ID": member("float", "RadialTile", "number"),
    "Segment Width": member("float", "RadialTile", "width"),
    "Segment Rotation": member("float", "RadialTile", "rotation"),
}


@lowers("RadialTiling")
def radial_tiling(node: NodeContext) -> Outputs:
    tile = TILES[node["normalize"]](node.vector("Vector"), node.scalar("Sides"), node.scalar("Roundness"))
    return {name: output(tile) for name, output in OUTPUTS.items()}
