"""Turns lamps into their records and their bounds. The units are Cycles'."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.geometry import AttributeKey
from ...scene.light import LINKS, Lamp, LampKind
from ..geometry.buffers import invert
from ..structs.geometry import NONE
from ..structs.lights import LAMP, LAMP_SPACE, LampFlag, LightLink
from .linking import light_rules
from .tree import NARROWEST_CONE, LightBounds

FLAT_KINDS = (LampKind.AREA, LampKind.PORTAL)
NARROWEST_SPREAD = 2e-4  # radians; a parallel beam is rendered as this


def usable_lamps(lamps: Sequence[Lamp]) -> list[Lamp]:
    """Those that have a place, and a direction and an area if they need one; suns first."""

    def usable(lamp: Lamp) -> bool:
        lengths = np.linalg.norm(lamp.transform[:, :3], axis=0)
        has_area = lamp.kind not in FLAT_KINDS or _area_vector(lamp).any()
        return bool(np.isfinite(lamp.transform).all() and has_area and (lamp.kind == LampKind.POINT or lengths[2] > 0))

    return sorted(filter(usable, lamps), key=lambda lamp: lamp.kind != LampKind.SUN)


def _area_vector(lamp: Lamp) -> NDArray[np.float64]:
    (a, b), (c, d), (e, f) = lamp.transform[:, :2].tolist()
    return np.array([c * f - e * d, e * b - a * f, a * d - c * b], np.float64) * float(math.prod(lamp.size))


def lamp_records(lamps: Sequence[Lamp]) -> NDArray[np.void]:
    records = LAMP.columns(len(lamps), index=np.arange(len(lamps)))
    for record, lamp in zip(records, lamps, strict=True):
        backwards = lamp.transform[:, 2]
        record["position"], record["kind"] = lamp.transform[:, 3], lamp.kind
        record["direction"] = -backwards / np.linalg.norm(backwards) if backwards.any() else (0, 0, -1)
        record["material"] = NONE if lamp.material is None else lamp.material
        record["visibility"], record["max_bounces"] = lamp.visibility, lamp.max_bounces
        record["samples"], record["group"] = lamp.samples, lamp.light_group
        if LINKS in lamp.attributes:
            record["rules"] = light_rules(lamp.attributes[LINKS])
        shape = _shape_area if lamp.kind in FLAT_KINDS else _shape_sun if lamp.kind == LampKind.SUN else _shape_round
        scale, has_size = shape(lamp, record)
        record["radiance"] = np.multiply(lamp.strength, scale)
        record["flags"] |= LampFlag.SYNTHETIC * (not lamp.shadow_catcher)
        record["flags"] |= LampFlag.CASTS_SHADOW * lamp.casts_shadow | LampFlag.MIS * (
            lamp.multiple_importance and has_size
        )
    return records


def lamp_spaces(lamps: Sequence[Lamp]) -> NDArray[np.void]:
    to_world = np.array([lamp.transform for lamp in lamps], np.float32)
    return np.stack([to_world, invert(to_world)], 1).astype(np.float32).ravel().view(LAMP_SPACE.dtype)


def lamp_attributes(lamps: Sequence[Lamp], keys: Sequence[AttributeKey]) -> NDArray[np.float32]:
    """(lamps, keys, RGBA). One channel stands for grey, and what a lamp lacks is black."""
    colors = np.zeros((len(lamps), len(keys), 4), np.float32)
    colors[..., 3] = 1
    for row, lamp in zip(colors, lamps, strict=True):
        for color, key in zip(row, keys, strict=True):
            if (value := lamp.attributes.get(key)) is not None:
                color[: 3 if len(value) == 1 else len(value)] = value
    return colors


def _one_minus_cos(angle: float) -> float:
    return 2 * math.sin(angle / 2) ** 2


def _shape_round(lamp: Lamp, record: Any) -> tuple[float, bool]:
    record["radius"] = radius = lamp.radius if lamp.radius > 1e-9 else 0
    record["flags"] = LampFlag.SPHERE * (radius > 0 and not lamp.soft_falloff)
    if lamp.kind == LampKind.SPOT:
        record["axis_u"], record["axis_v"], record["axis_w"] = invert(lamp.transform[None])[0, :, :3]
        record["one_minus_cos"] = opening = _one_minus_cos(lamp.angle / 2)
        record["edge_scale"] = 1 / max(opening * lamp.blend, 1e-12)
        lengths = np.linalg.norm(lamp.transform[:, :3], axis=0)
        record["tan_spread"] = min(abs(math.tan(lamp.angle / 2)) * lengths[:2].max() / lengths[2], 1e6)
    area = 4 * math.pi * radius**2 or 4
    return 1 / (math.pi * (area if lamp.normalize else 1)), radius > 0


def _shape_area(lamp: Lamp, record: Any) -> tuple[float, bool]:
    record["axis_u"], record["axis_v"] = edges = (lamp.transform[:, :2] * lamp.size).T
    record["flags"] = LampFlag.ELLIPSE * lamp.ellipse | LampFlag.SKEWED * lamp.is_skewed
    area = np.linalg.norm(edges, axis=1).prod()
    if any(lamp.is_sheared(*axes) for axes in ((0, 1), (0, 2), (1, 2))):
        # It shines from the plane of its edges. Its third axis says only to which side.
        across = _area_vector(lamp)
        area = np.linalg.norm(across)
        record["direction"] = across / math.copysign(area, across @ record["direction"])
    if lamp.spread < math.pi - 1e-4:
        half = max(lamp.spread, NARROWEST_SPREAD) / 2
        record["one_minus_cos"], record["tan_spread"] = _one_minus_cos(half), math.tan(half)
        record["edge_scale"] = 1 / (math.tan(half) - half)
    area *= math.pi / 4 if lamp.ellipse else 1
    return 1 / (math.pi * (area if lamp.normalize else 1)), lamp.spread > 0


def _shape_sun(lamp: Lamp, record: Any) -> tuple[float, bool]:
    half = lamp.angle / 2 if lamp.angle > 1e-6 else 0
    record["one_minus_cos"], record["radius"] = _one_minus_cos(half), math.sin(half)
    return 1 / (math.pi * math.sin(half) ** 2) if half and lamp.normalize else 1, half > 0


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
