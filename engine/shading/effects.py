"""The statements by which a shader hands its results over. All other operations are pure."""

from .value import declare

RETURN = declare("void(float3)", "return {0}")
SET_NORMAL = declare("void(ShadingPoint)", "surface.normal = {0}.normal")
SET_EMISSION = declare("void(float3)", "surface.emission = {0}")
SET_TRANSPARENCY = declare("void(float3)", "surface.transparency = {0}")
ADD_LOBE = declare("void surface.add(Lobe, float)")
DISPERSE = declare("void surface.disperse(float3, float)")
ADD_GLOW = declare("void(float3)", "medium.emission += {0}")
ADD_EXTINCTION = declare("void(float3)", "medium.extinction += {0}")
ADD_SCATTERER = declare("void medium.add(Scatterer, float)")
WRITE_AOV = declare("void(float, float3, float)", "write_aov(pixel, {0}, {1}, {2})")

# By the kind of shader. The other kinds return a colour.
EFFECTS = {
    "surface": (SET_NORMAL, SET_EMISSION, SET_TRANSPARENCY, ADD_LOBE, DISPERSE),
    "volume": (ADD_GLOW, ADD_EXTINCTION, ADD_SCATTERER),
    "aov": (WRITE_AOV,),
}
