"""The volume shaders, and the node that reads a smoke simulation's grids."""

from ....scene.geometry import AttributeKind
from ...closure import Closure, Output, absorption, emission, scatterer
from ...context import NodeContext, Outputs, lowers
from ...value import GRID_POINT, ONE, Value, scalar, vector
from ..attribute import slot
from ..color import in_working_space
from ..expression import call, mode

# By Blender's name: the code of the phase function, and the sockets that it reads.
PHASES = {
    "HENYEY_GREENSTEIN": ("henyey_greenstein_phase({0})", ["Anisotropy"]),
    "FOURNIER_FORAND": ("fournier_forand_phase({0}, {1})", ["IOR", "Backscatter"]),
    "DRAINE": ("draine_phase({0}, {1})", ["Anisotropy", "Alpha"]),
    "RAYLEIGH": ("draine_phase(0, 1)", []),
    "MIE": ("mie_droplets({0})", ["Diameter"]),
}


def _grid_color(name: str, missing: int) -> Value:
    code = f"xyz(attribute_read({{0}}, {{1}}, with_w(splat({missing}), 1)))"
    return vector(code, GRID_POINT, slot(AttributeKind.NAMED, name))


def _grid_number(name: str, missing: int) -> Value:
    return scalar("average({0})", _grid_color(name, missing))


def _scaled_by_grid(number: Value, name: str) -> Value:
    factor = _grid_number(name, 1) if name else ONE
    return scalar("max({0}, 0.0f) * max({1}, 0.0f)", number, factor)


def _scattering(node: NodeContext, coefficient: Value) -> Closure:
    code, sockets = mode(node, "phase", PHASES)
    arguments = tuple(map(node.scalar, sockets))
    if node.get("phase") != "MIE":
        return scatterer(call("Scatterer", "make_scatterer", coefficient, Value("Phase", code, arguments)))
    both = (coefficient, Value("Droplets", code, arguments))
    peak = Value("Scatterer", "make_scatterer({0} * (1 - {1}.bulk_share), {1}.peak)", both)
    return scatterer(peak) + scatterer(Value("Scatterer", "make_scatterer({0} * {1}.bulk_share, {1}.bulk)", both))


@lowers("VolumeAbsorption")
def absorber(node: NodeContext) -> Outputs:
    return {"Volume": absorption(vector("(1 - {0}) * max({1}, 0.0f)", node.vector("Color"), node.scalar("Density")))}


@lowers("VolumeScatter")
def scatter(node: NodeContext) -> Outputs:
    return {"Volume": _scattering(node, vector("{0} * max({1}, 0.0f)", node.vector("Color"), node.scalar("Density")))}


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
        color = vector("{0} * {1}", color, _grid_color(name, 1))
    closure = _scattering(node, vector("{0} * {1}", color, density))
    closure += absorption(
        vector("unscattered_absorption({0}, {1}) * {2}", color, node.vector("Absorption Color"), density)
    )
    if not (strength := node.scalar("Emission Strength")).equals(0):
        closure += emission(vector("{0} * max({1}, 0.0f)", node.vector("Emission Color"), strength), Output.VOLUME)
    if not (intensity := node.scalar("Blackbody Intensity")).equals(0):
        kelvin = _scaled_by_grid(node.scalar("Temperature"), node.get("Temperature Attribute", "temperature"))
        hue = in_working_space(node, vector("blackbody_color({0})", kelvin))
        glow = "{0} * {1} * blackbody_radiance({2}, {3})"
        closure += emission(vector(glow, node.vector("Blackbody Tint"), hue, kelvin, intensity), Output.VOLUME)
    return {"Volume": closure}


@lowers("VolumeInfo")
def volume_info(node: NodeContext) -> Outputs:
    numbers = {name: _grid_number(name.lower(), 0) for name in ("Density", "Flame", "Temperature")}
    return {"Color": _grid_color("color", 0), **numbers}
