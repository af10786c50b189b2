"""The world as a light: its importance map, a sky's sun, portals, and its place in the light tree."""

import math

import numpy as np
from numpy.typing import NDArray

from ...device.ledger import Category
from ...scene.image import Texture
from ...scene.light import LampKind, World
from ...scene.scene import Scene
from ...shading.nodes.texture.sky import sun_discs
from ..materials.materials import MaterialSet
from ..mis import first_flat_bounce, shadows_follow_bounces
from ..structs.general import Measurement
from ..structs.geometry import NONE
from ..structs.lights import WORLD, LightLink
from .bounds import LightBounds
from .lamps import lamp_records, usable_lamps
from .meter import LightMeter

Moments = NDArray[np.float64]  # the mean over the sphere of brightness times direction, and then of brightness

WORLD_LIGHT = NONE & ~int(LightLink.FLAGS)
DEFAULT_MAP_WIDTH, LARGEST_MAP_WIDTH = 1024, 4096
MEANS_LEFT_TO_BOUNCES = 2
MAX_DISC_SHARE = 0.8


def world_record(world: World | None) -> NDArray[np.void]:
    if world is None:
        return WORLD(material=NONE)
    return WORLD(
        material=world.material,
        visibility=world.visibility,
        max_bounces=world.max_bounces,
        samples=world.samples,
        group=world.light_group,
    )


def prepare_world_sampling(
    meter: LightMeter, scene: Scene, world: World, materials: MaterialSet, *, has_rivals: bool
) -> Moments:
    """Returns the light that samples are to find. `has_rivals` says whether other lights could use them."""
    record = meter.globals["world"]
    portals = lamp_records(usable_lamps(scene.lamps.only(scene.lamps.are(LampKind.PORTAL))))
    if len(portals):
        record["portals"], record["portal_count"] = meter.upload(portals, "portals").address, len(portals)
        record["portal_share"] = 0.5 if materials.programs[world.material].emission_varies else 1

    of_disc = _measure_disc(meter, scene, world)
    shares_samples = has_rivals and not len(portals) and is_shared_freely(scene, world)
    # A brighter bounce would meet the clamp where Cycles, which shares that light between two rays, does not.
    most_left_out = (scene.light_paths.clamp_indirect / 2 or math.inf) if shares_samples else 0
    of_map = _map_world(meter, map_width(world, materials), most_left_out)
    if of_disc[3] > 0:
        record["disc_share"] = min(of_disc[3] / (of_disc[3] + of_map[3]), MAX_DISC_SHARE) if of_map[3] > 0 else 1
    return of_disc + of_map


def world_bounds(light: Moments) -> LightBounds:
    """The sphere holds every direction, and is placed to give the irradiance of the light's first two bands."""
    lean, mean = float(np.linalg.norm(light[:3])), light[3]
    leans = lean > mean / 1000
    towards, radius = (light[:3] / lean, max(mean / (2 * lean), 1.2)) if leans else (np.array([0.0, 0, 1]), 500)
    return LightBounds(
        center=towards[None],
        radius=np.array([radius], np.float64),
        axis=towards[None],
        reach=np.array([np.pi]),
        flat=np.array([False]),
        intensity=np.array([np.pi * mean * (1 + radius) / radius]),
        link=np.array([WORLD_LIGHT | int(LightLink.DISTANT)]),
    )


def is_shared_freely(scene: Scene, world: World) -> bool:
    """Whether the picture stays the same however light samples and bounces share the world."""
    is_plain = world.casts_shadow and world.max_bounces >= scene.light_paths.max_bounces
    return is_plain and shadows_follow_bounces(scene) and first_flat_bounce(scene) is None


def _measure_disc(meter: LightMeter, scene: Scene, world: World) -> Moments:
    discs, record = sun_discs(scene.materials[world.material]), meter.globals["world"]
    if not discs:
        return np.zeros(4)
    one_minus_cos = 2 * math.sin(discs[0].half_angle / 2) ** 2
    record["disc_direction"], record["disc_one_minus_cos"] = discs[0].direction, one_minus_cos
    mean = float(meter.measure(Measurement.SUN_DISC, 1)[0]) * one_minus_cos / 2
    return np.array([*discs[0].direction, 1], np.float64) * mean


def _map_world(meter: LightMeter, width: int, most_left_out: float) -> Moments:
    """Bounces find an even glow as well as light samples do, so the map holds only what rises above it (Karlik et al.
    2019, "MIS Compensation")."""
    height, record = width // 2, meter.globals["world"]
    columns = meter.device.empty(np.float32, height * (width + 1), Category.LIGHTS, "world map")
    record["width"], record["height"], record["column_cdfs"] = width, height, columns.address
    meter.fill(Measurement.WORLD, width * height, columns)
    shares = np.sin((np.arange(height) + 0.5) * np.pi / height)[:, None] * np.pi / (2 * height)

    def rows_above(floor: float) -> NDArray[np.float64]:
        with meter.device.scratch():
            means = meter.device.empty(np.float32, 4 * height, Category.SCRATCH, "world map")
            meter.launch("average_world", height, floor, means)
            rows: NDArray[np.float64] = meter.device.download(means).reshape(-1, 4) * shares
        return rows

    rows = rows_above(0.0)
    if floor := float(min(MEANS_LEFT_TO_BOUNCES * rows[:, 3].sum(), most_left_out)):
        rows = rows_above(floor)
    meter.launch("accumulate_world", height, floor)
    cdf = np.concatenate([[0], np.cumsum(rows[:, 3])]) / max(rows[:, 3].sum(), 1e-30)
    record["row_cdf"] = meter.upload(cdf.astype(np.float32), "world map").address
    light: Moments = rows.sum(0)
    return light


def map_width(world: World, materials: MaterialSet) -> int:
    shader = materials.programs[world.material].emission
    images = [each.image.shape[1] for each in (shader.resources if shader else ()) if isinstance(each, Texture)]
    return int(np.clip(world.map_resolution or max([DEFAULT_MAP_WIDTH, *images]), 4, LARGEST_MAP_WIDTH))
