"""The IES Texture node."""

import numpy as np

from ...context import NodeContext, Outputs, lowers
from ...photometry import Photometry, read_photometry
from ...value import POINT, Value, declare, parameter, table
from ..coordinates import texture_vector

UNREADABLE_LEVEL = 100.0  # what Cycles gives without a profile
OUTGOING = declare("float3(ShadingPoint)", "normal_to_object({0}, {0}.incoming)")(POINT)
LEVEL = declare("float ies_level(float*, float3)")


@lowers("TexIES")
def ies_texture(node: NodeContext) -> Outputs:
    photometry = read_photometry(node["profile"])
    if photometry is None:
        node.warnings.append(f'"{node.material.name}", node "{node.node.name}": its IES profile cannot be read')
        level = parameter(UNREADABLE_LEVEL)
    else:
        level = LEVEL(_profile(photometry), texture_vector(node, OUTGOING))
    return {"Fac": node.scalar("Strength") * level}


def _profile(photometry: Photometry) -> Value:
    """The values get the border that cubic interpolation reads, filled as in Cycles."""
    rows, columns = photometry.values.shape
    before_first_column = min(int(photometry.polar_angles[0] <= 0), columns - 1)
    bordered = photometry.values[
        np.ix_([0, *range(rows), max(rows - 2, 0)], [before_first_column, *range(columns), -1])
    ]
    angles = np.radians(np.concatenate([photometry.azimuths, photometry.polar_angles]))
    return table(np.concatenate([[rows, columns], angles, bordered.ravel()]).astype(np.float32))
