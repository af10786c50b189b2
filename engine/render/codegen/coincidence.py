"""The module that looks for coincident surfaces."""

from ...device.toolchain.compiler import Unit
from ..options import Options
from ..source import assemble
from .features import Feature
from .modules import feature_headers, traversal_constants

# With these, one binary serves every scene. It sees what moves as it is at mid-shutter.
FEATURES = (
    Feature.INSTANCING,
    Feature.CURVES,
    Feature.ROUND_CURVES,
    Feature.POINTS,
    Feature.FAR_VERTICES,
    Feature.PACKED_GEOMETRY,
    Feature.PANORAMA,
)


def coincidence_unit(stack_depth: int) -> Unit:
    headers = feature_headers(FEATURES, {**traversal_constants(Options(), stack_depth), "VOLUME_DEPTH": 0})
    source = assemble('#include "generated/features.cuh"\n#include "geometry/coincidence.cu"', headers)
    return Unit("coincidence", source, general=True)
