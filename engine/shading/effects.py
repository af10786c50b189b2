"""The statements by which a shader hands its results over. All other operations are pure."""

from .value import declare

RETURN = declare("void(float3)", "return {0}")
BEGIN_SURFACE = declare(
    "void(ShadingPoint, float3, float3)",
    "surface.normal = {0}.normal; surface.emission = {1}; surface.transparency = {2}",
)
ADD_LOBE = declare("void surface.add(Lobe, float)")
DISPERSE = declare("void surface.disperse(float3, float)")
BEGIN_MEDIUM = declare("void(float3, float3)", "medium.emission = {0}; medium.extinction = {1}")
ADD_SCATTERER = declare("void medium.add(Scatterer, float)")
WRITE_AOV = declare("void(float, float3, float)", "write_aov(pixel, {0}, {1}, {2})")

# By the kind of shader. The other kinds return a colour.
EFFECTS = {
    "surface": (BEGIN_SURFACE, ADD_LOBE, DISPERSE),
    "volume": (BEGIN_MEDIUM, ADD_SCATTERER),
    "aov": (WRITE_AOV,),
}
