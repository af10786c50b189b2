"""The Radial Tiling node."""

from ...context import NodeContext, Outputs, lowers
from ...value import Value, scalar, vector


@lowers("RadialTiling")
def radial_tiling(node: NodeContext) -> Outputs:
    arguments = (node.vector("Vector"), node.scalar("Sides"), node.scalar("Roundness"))
    tile = Value("RadialTile", f"radial_tile({{0}}, {{1}}, {{2}}, {int(node['normalize'])})", arguments)
    return {
        "Segment Coordinates": vector("{0}.coordinates", tile),
        "Segment ID": scalar("{0}.number", tile),
        "Segment Width": scalar("{0}.width", tile),
        "Segment Rotation": scalar("{0}.rotation", tile),
    }
