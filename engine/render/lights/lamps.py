"""Turns lamps into their records and their bounds. The units are Cycles'."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Bools
from ...scene.geometry import AttributeSlots
from ...scene.light import LINKS, LampKind, Lamps
from ..geometry.affine import invert
from ..structs.geometry import NONE
from ..structs.lights import LAMP, LAMP_SPACE, LampFlag, LightLink
from .bounds import NARROWEST_CONE, Array, LightBounds
from .linking import light_rules

FLAT_KINDS = (LampKind.AREA, LampKind.PORTAL)
ROUND_KINDS = (LampKind.POINT, LampKind.SPOT)
NARROWEST_SPREAD = 2e-4  # radians; a parallel beam is rendered as this


def usable_lamps(lamps: Lamps) -> Lamps:
    """Those that have a place, and a direction and an area if they need one; suns first."""
    lamps = lamps.only(np.isfinite(lamps.transforms).all((1, 2)))
    has_area = ~lamps.are(*FLAT_KINDS) | _area_vectors(lamps).any(1)
    has_direction = lamps.are(LampKind.POINT) | (np.linalg.norm(lamps.transforms[:, :, 2], axis=1) > 0)
    rows = np.flatnonzero(has_area & has_direction)
    return lamps.only(rows[np.argsort(~lamps.are(LampKind.SUN)[rows], kind="stable")])


def _area_vectors(lamps: Lamps) -> Array:
    axes = lamps.transforms.astype(np.float64)
    return np.asarray(np.cross(axes[:, :, 0], axes[:, :, 1]) * lamps.column("size", width=2).prod(1, keepdims=True))


def lamp_records(lamps: Lamps) -> NDArray[np.void]:
    backwards = lamps.transforms[:, :, 2]
    lengths = np.linalg.norm(backwards, axis=1, keepdims=True)
    records = LAMP.columns(
        len(lamps),
        index=np.arange(len(lamps)),
        position=lamps.transforms[:, :, 3],
        direction=np.where(lengths > 0, -backwards / np.where(lengths > 0, lengths, 1), (0, 0, -1)),
        material=np.nan_to_num(lamps.column("material"), nan=NONE),
        group=lamps.column("light_group"),
        rules=light_rules(lamps.attributes[LINKS]) if LINKS in lamps.attributes else 0,
        **{name: lamps.column(name) for name in ("kind", "visibility", "max_bounces", "samples")},
    )
    for kinds, shape in ((FLAT_KINDS, _shape_area), ((LampKind.SUN,), _shape_sun), (ROUND_KINDS, _shape_round)):
        if len(rows := np.flatnonzero(lamps.are(*kinds))):
            chosen, shaped = lamps.only(rows), records[rows]
            scales, has_size = shape(chosen, shaped)
            shaped["radiance"] = chosen.column("strength", width=3) * scales[:, None]
            shaped["flags"] |= _flag(LampFlag.MIS, chosen.column("multiple_importance", bool) & has_size)
            records[rows] = shaped
    records["flags"] |= _flag(LampFlag.SYNTHETIC, ~lamps.column("shadow_catcher", bool))
    records["flags"] |= _flag(LampFlag.CASTS_SHADOW, lamps.column("casts_shadow", bool))
    records["flags"] |= _flag(LampFlag.CAUSTIC, lamps.column("caustic", bool))
    records["flags"] |= _flag(LampFlag.UNNORMALIZED, ~lamps.column("normalize", bool))
    return records


def lamp_spaces(lamps: Lamps) -> NDArray[np.void]:
    return np.stack([lamps.transforms, invert(lamps.transforms)], 1).astype(np.float32).ravel().view(LAMP_SPACE.dtype)


def lamp_attributes(lamps: Lamps, slots: AttributeSlots) -> NDArray[np.float32]:
    """(lamps, slots, RGBA). One channel stands for grey, and what a lamp lacks is black."""
    colors = np.zeros((len(lamps), max(slots.values(), default=-1) + 1, 4), np.float32)
    colors[..., 3] = 1
    for key, values in lamps.attributes.items():
        if (slot := slots.get(key)) is not None:
            colors[:, slot, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return colors


def _flag(flag: LampFlag, where: Bools) -> NDArray[np.uint32]:
    return where.astype(np.uint32) * np.uint32(flag)


def _one_minus_cos(angles: Array) -> Array:
    return np.asarray(2 * np.sin(angles / 2) ** 2)


# Each of these fills in the records of its kinds. It returns the radiance for a strength of one, and which have a size.
def _shape_round(lamps: Lamps, records: NDArray[np.void]) -> tuple[Array, Bools]:
    records["radius"] = radii = np.where(lamps.column("radius") > 1e-9, lamps.column("radius"), 0)
    records["flags"] = _flag(LampFlag.SPHERE, (radii > 0) & ~lamps.column("soft_falloff", bool))
    spots = lamps.are(LampKind.SPOT)
    transforms, halves = lamps.transforms[spots], lamps.column("angle")[spots] / 2
    for field, rows in zip(("axis_u", "axis_v", "axis_w"), invert(transforms).transpose(1, 0, 2), strict=True):
        records[field][spots] = rows[:, :3]
    records["one_minus_cos"][spots] = openings = _one_minus_cos(halves)
    records["edge_scale"][spots] = 1 / np.maximum(openings * lamps.column("blend")[spots], 1e-12)
    lengths = np.linalg.norm(transforms[:, :, :3], axis=1)
    records["tan_spread"][spots] = np.minimum(np.abs(np.tan(halves)) * lengths[:, :2].max(1) / lengths[:, 2], 1e6)
    areas = np.where(radii > 0, 4 * math.pi * radii**2, 4)
    return 1 / (math.pi * np.where(lamps.column("normalize", bool), areas, 1)), radii > 0


def _shape_area(lamps: Lamps, records: NDArray[np.void]) -> tuple[Array, Bools]:
    edges = lamps.transforms[:, :, :2] * lamps.column("size", width=2)[:, None]
    records["axis_u"], records["axis_v"] = edges.transpose(2, 0, 1)
    ellipses, spreads = lamps.column("ellipse", bool), lamps.column("spread")
    records["flags"] = _flag(LampFlag.ELLIPSE, ellipses) | _flag(LampFlag.SKEWED, lamps.skewed())
    records["flags"] |= _flag(LampFlag.PARALLEL, spreads == 0)
    areas = np.linalg.norm(edges, axis=1).prod(1)
    # A sheared lamp shines from the plane of its edges. Its third axis says only to which side.
    sheared = lamps.sheared(0, 1) | lamps.sheared(0, 2) | lamps.sheared(1, 2)
    across = _area_vectors(lamps)[sheared]
    areas[sheared] = np.linalg.norm(across, axis=1)
    sides = (across * records["direction"][sheared]).sum(1)
    records["direction"][sheared] = across / np.copysign(areas[sheared], sides)[:, None]
    narrowed = spreads < math.pi - 1e-4
    halves = np.maximum(spreads[narrowed], NARROWEST_SPREAD) / 2
    records["one_minus_cos"][narrowed], records["tan_spread"][narrowed] = _one_minus_cos(halves), np.tan(halves)
    records["edge_scale"][narrowed] = 1 / (np.tan(halves) - halves)
    areas *= np.where(ellipses, math.pi / 4, 1)
    return 1 / (math.pi * np.where(lamps.column("normalize", bool), areas, 1)), spreads > 0


def _shape_sun(lamps: Lamps, records: NDArray[np.void]) -> tuple[Array, Bools]:
    halves = np.where(lamps.column("angle") > 1e-6, lamps.column("angle") / 2, 0)
    records["one_minus_cos"], records["radius"] = _one_minus_cos(halves), np.sin(halves)
    spread_out = (halves > 0) & lamps.column("normalize", bool)
    return 1 / np.where(spread_out, math.pi * np.sin(halves) ** 2, 1), halves > 0


def lamp_bounds(records: NDArray[np.void], radiances: NDArray[Any]) -> LightBounds:
    """`radiances` are the lamps' mean ones, graphs included."""
    kind, radius = records["kind"], records["radius"].astype(np.float64)
    sun, area = kind == LampKind.SUN, kind == LampKind.AREA
    size_u, size_v = (np.linalg.norm(records[edge].astype(np.float64), axis=1) for edge in ("axis_u", "axis_v"))
    # What a parallelogram gains in its longer diagonal, and loses in area.
    skew = np.abs((records["axis_u"].astype(np.float64) * records["axis_v"]).sum(1)) * (
        records["flags"] & LampFlag.SKEWED > 0
    )
    coned = records["edge_scale"] > 0
    reach = np.where(coned, np.arctan(records["tan_spread"]), np.where(area, np.pi / 2, np.pi))
    cross_section = np.where(
        area, np.sqrt(((size_u * size_v) ** 2 - skew**2).clip(1e-60)), np.where(radius > 0, np.pi * radius**2, 1)
    )
    cross_section *= np.where(records["flags"] & LampFlag.ELLIPSE, np.pi / 4, 1)
    peak = np.minimum(records["tan_spread"] * records["edge_scale"], 3 / NARROWEST_CONE**2)
    cross_section *= np.where(area & coned, peak, 1)
    return LightBounds(
        center=np.where(sun[:, None], -records["direction"], records["position"]).astype(np.float64),
        radius=np.where(area, np.sqrt(size_u**2 + size_v**2 + 2 * skew) / 2, radius),
        axis=records["direction"].astype(np.float64),
        reach=reach.astype(np.float64),
        flat=area,
        intensity=radiances * cross_section,
        link=np.arange(len(records)) | np.where(sun, int(LightLink.DISTANT), int(LightLink.LAMPS)),
    )
