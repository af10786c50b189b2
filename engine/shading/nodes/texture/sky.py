"""The Sky Texture."""

import math
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

import numpy as np

from ....scene.graph import Node
from ....scene.image import Extension, Image, Texture
from ....scene.material import Material
from ...context import NodeContext, Outputs, lowers
from ...sky import hosek_wilkie, multiple, preetham, single
from ...sky.atmosphere import Atmosphere
from ...value import Value, declare, parameter, table, texture
from ..color import in_working_space
from ..coordinates import texture_vector

PHYSICAL_MODELS = {"SINGLE_SCATTERING": single, "NISHITA": single, "MULTIPLE_SCATTERING": multiple}
SMALLEST_SUN = 0.0005  # radians across
MAPPED_SKY = declare("float3 mapped_sky(Texture, float3, float3)")
SUN_DISC = declare("float3 sun_disc(float3, float3, float, float, float3, float3)")
HOSEK_WILKIE, PEREZ = (declare(f"float3 {name}_sky(float*, float3, float3)") for name in ("hosek_wilkie", "perez"))
REC709_FROM_XYZ = declare("float3 rec709_from_xyz(float3)")


@dataclass(frozen=True)
class SunDisc:
    """The sun of a Sky Texture."""

    direction: tuple[float, float, float]
    half_angle: float


def sun_discs(world: Material) -> list[SunDisc]:
    """The discs that light samples must aim at. A node with one has no Vector socket, so only its mapping moves it."""
    return [_mapped_disc(node) for node in world.graph.nodes if node.kind == "TexSky" and _has_disc(node)]


def _mapped_disc(node: Node) -> SunDisc:
    disc, mapping = _disc(node), node.properties.get("texture_mapping")
    if mapping is None:
        return disc
    direction = np.linalg.pinv(mapping["matrix"][:, :3]) @ disc.direction
    if not direction.any():
        return disc
    x, y, z = (direction / np.linalg.norm(direction)).tolist()
    return SunDisc((x, y, z), disc.half_angle)


def _has_disc(node: Node) -> bool:
    return node.properties["sky_type"] in PHYSICAL_MODELS and bool(node.properties["sun_disc"])


def _disc(node: Node) -> SunDisc:
    elevation, rotation = node.properties["sun_elevation"], node.properties["sun_rotation"]
    direction = (
        math.cos(elevation) * math.sin(rotation),
        math.cos(elevation) * math.cos(rotation),
        math.sin(elevation),
    )
    return SunDisc(direction, max(node.properties["sun_size"], SMALLEST_SUN) / 2)


@lru_cache(maxsize=8)
def _sky_map(model: ModuleType, atmosphere: Atmosphere, sun_elevation: float) -> Texture:
    colors = model.sky_map(atmosphere, sun_elevation)
    return Texture(Image("Sky", np.dstack([colors, np.ones(colors.shape[:2])]).astype(np.float32)), Extension.EXTEND)


def _physical_sky(node: NodeContext, direction: Value) -> Value:
    model, disc = PHYSICAL_MODELS[node["sky_type"]], _disc(node.node)
    aerosols = node.get("aerosol_density", node.get("dust_density"))
    atmosphere = Atmosphere(node["altitude"] / 1000, node["air_density"], aerosols, node["ozone_density"])
    elevation, sun = math.asin(disc.direction[2]), parameter(disc.direction)
    sky = MAPPED_SKY(texture(_sky_map(model, atmosphere, elevation)), direction, sun)
    if not node["sun_disc"]:
        return sky
    solid_angle = 4 * math.pi * math.sin(disc.half_angle / 2) ** 2
    rims = model.sun_irradiance(atmosphere, elevation + np.array([-1, 1]) * disc.half_angle)
    bottom, top = (parameter(tuple(rim * node["sun_intensity"] / solid_angle)) for rim in rims)
    horizon = -math.acos(multiple.GROUND / (multiple.GROUND + max(atmosphere.altitude, 0)))
    arguments = (direction, sun, parameter(disc.half_angle), parameter(horizon), bottom, top)
    return sky + SUN_DISC(*arguments)


def _analytic_sky(node: NodeContext, direction: Value) -> Value:
    x, y, z = node["sun_direction"]
    angle, azimuth = math.acos(min(max(z, -1), 1)), math.atan2(y, x)
    if node["sky_type"] == "HOSEK_WILKIE":
        angle = min(angle, math.pi / 2)
        model, numbers = HOSEK_WILKIE, hosek_wilkie.coefficients(angle, node["turbidity"], node["ground_albedo"])
    else:
        model, numbers = PEREZ, preetham.perez_coefficients(angle, node["turbidity"])
    sun = parameter((math.sin(angle) * math.cos(azimuth), math.sin(angle) * math.sin(azimuth), math.cos(angle)))
    return model(table(numbers), direction, sun)


@lowers("TexSky")
def sky_texture(node: NodeContext) -> Outputs:
    if node["sky_type"] not in (*PHYSICAL_MODELS, "PREETHAM", "HOSEK_WILKIE"):
        node.unsupported(f"sky type {node['sky_type']}, for which PREETHAM stands in,")
    sky = _physical_sky if node["sky_type"] in PHYSICAL_MODELS else _analytic_sky
    return {"Color": in_working_space(node, REC709_FROM_XYZ(sky(node, texture_vector(node))))}
