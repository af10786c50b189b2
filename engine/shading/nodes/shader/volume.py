"""The volume shaders, and the node that reads a smoke simulation's grids."""

from ....scene.geometry import AttributeKind
from ...closure import Closure, Output, absorption, emission, scatterer
from ...context import NodeContext, Outputs, lowers
from ...value import GRID_POINT, ONE, Value, declare
from ..attribute import slot
from ..color import BLACKBODY_COLOR, in_working_space
from ..expression import AT_LEAST_ZERO, AVERAGE, COMPLEMENT, mode

# By Blender's name: the phase function, and the sockets that it reads.
PHASES = {
    "HENYEY_GREENSTEIN": (declare("Phase henyey_greenstein_phase(float)"), ["Anisotropy"]),
    "FOURNIER_FORAND": (declare("Phase fournier_forand_phase(float, float)"), ["IOR", "Backscatter"]),
    "DRAINE": (declare("Phase draine_phase(float, float)"), ["Anisotropy", "Alpha"]),
    "RAYLEIGH": (declare("Phase()", "draine_phase(0, 1)"), []),
    "MIE": (declare("Droplets mie_droplets(float)"), ["Diameter"]),
}
SCATTERER = declare("Scatterer make_scatterer(float3, Phase)")
PEAK = declare("Scatterer(float3, Droplets)", "make_scatterer({0} * (1 - {1}.bulk_share), {1}.peak)")
BULK = declare("Scatterer(float3, Droplets)", "make_scatterer({0} * {1}.bulk_share, {1}.bulk)")
# By the value of a missing grid.
READ_GRID = [
    declare("float3(ShadingPoint, uint)", f"xyz(attribute_read({{0}}, {{1}}, with_w(splat({missing}), 1)))")
    for missing in (0, 1)
]
UNSCATTERED = declare("float3 unscattered_absorption(float3, float3)")
RADIANCE = declare("float blackbody_radiance(float, float)")


def _grid_color(name: str, missing: int) -> Value:
    return READ_GRID[missing](GRID_POINT, slot(AttributeKind.NAMED, name))


def _grid_number(name: str, missing: int) -> Value:
    return AVERAGE(_grid_color(name, missing))


def _scaled_by_grid(number: Value, name: str) -> Value:
    return AT_LEAST_ZERO(number) * AT_LEAST_ZERO(_grid_number(name, 1) if name else ONE)


def _scattering(node: NodeContext, coefficient: Value) -> Closure:
    function, sockets = mode(node, "phase", PHASES)
    phase = function(*map(node.scalar, sockets))
    if phase.type == "Phase":
        return scatterer(SCATTERER(coefficient, phase))
    return scatterer(PEAK(coefficient, phase)) + scatterer(BULK(coefficient, phase))


@lowers("VolumeAbsorption")
def absorber(node: NodeContext) -> Outputs:
    return {"Volume": absorption(COMPLEMENT(node.vector("Color")) * AT_LEAST_ZERO(node.scalar("Density")))}


@lowers("VolumeScatter")
def scatter(node: NodeContext) -> Outputs:
    return {"Volume": _scattering(node, node.vector("Color") * AT_LEAST_ZERO(node.scalar("Density")))}


@lowers("VolumeCoefficients")
def coefficients(node: NodeContext) -> Outputs:
    closure = absorption(node.vector("Absorption Coefficients"))
    if not (scattered := node.vector("Scatter Coefficients")).equals(0):
        closure += _scattering(node, scattered)
    if not (emitted := node.vector("Emission Coefficients")).equals(0):
        closure += emission(emitted, Output.VOLUME)
    return {"Volume": closure}


@lowers("VolumePrincipled")
def principled_volume(node: NodeContext) -> Outputs:
    density = _scaled_by_grid(node.scalar("Density"), node.get("Density Attribute", "density"))
    color = node.vector("Color")
    if name := node.get("Color Attribute"):
        color *= _grid_color(name, 1)
    closure = _scattering(node, color * density)
    closure += absorption(UNSCATTERED(color, node.vector("Absorption Color")) * density)
    if not (strength := node.scalar("Emission Strength")).equals(0):
        closure += emission(node.vector("Emission Color") * AT_LEAST_ZERO(strength), Output.VOLUME)
    if not (intensity := node.scalar("Blackbody Intensity")).equals(0):
        kelvin = _scaled_by_grid(node.scalar("Temperature"), node.get("Temperature Attribute", "temperature"))
        hue = in_working_space(node, BLACKBODY_COLOR(kelvin))
        closure += emission(node.vector("Blackbody Tint") * hue * RADIANCE(kelvin, intensity), Output.VOLUME)
    return {"Volume": closure}


@lowers("VolumeInfo")
def volume_info(node: NodeContext) -> Outputs:
    numbers = {name: _grid_number(name.lower(), 0) for name in ("Density", "Flame", "Temperature")}
    return {"Color": _grid_color("color", 0), **numbers}
