"""The bounds of lights, and the nodes of the light tree that enclose them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..structs.lights import LIGHT_NODE, LightLink

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

ROUNDING_MARGIN = 0.012  # covers the cone's 8-bit mantissas
MIN_DEPTH = 0.1  # of a node's radius; close to a flat light, the direction to its middle says little
NARROWEST_CONE = 0.15  # radians from the axis: the margin widens any cone to this


@dataclass(frozen=True)
class LightBounds:
    """The bounds of lights, one row each. A distant light's sphere is around its direction."""

    center: Array
    radius: Array
    axis: Array
    reach: Array  # the angle from the axis at which emission ends; pi / 2 for a flat emitter
    flat: Flags  # whether it lies in the plane across its axis
    intensity: Array  # W/sr along the axis; for a distant light, irradiance
    link: Indices  # its index, with the LightLink bits of its kind and TWO_SIDED

    @staticmethod
    def join(parts: Sequence["LightBounds"]) -> "LightBounds":
        return LightBounds(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(LightBounds))
        )

    def __getitem__(self, rows: Indices) -> "LightBounds":
        return LightBounds(*(getattr(self, each.name)[rows] for each in fields(self)))


def enclosing_nodes(lights: LightBounds, firsts: Indices, sizes: Indices, children: Indices) -> NDArray[np.void]:
    """One for each run of lights. `children` is the link of one that has several."""

    def spread(values: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(values, sizes, axis=0)

    intensity = np.add.reduceat(lights.intensity, firsts)
    share = (lights.intensity / spread(intensity))[:, None]
    center = np.add.reduceat(lights.center * share, firsts).astype(np.float32)
    radius = np.maximum.reduceat(np.linalg.norm(lights.center - spread(center), axis=1) + lights.radius, firsts)

    flags = np.bitwise_or.reduceat(lights.link, firsts) & int(LightLink.FLAGS)
    turned = spread(flags & int(LightLink.TWO_SIDED) > 0) & ((lights.axis * spread(lights.axis[firsts])).sum(1) < 0)
    axes = np.where(turned[:, None], -lights.axis, lights.axis)
    axis = np.add.reduceat(axes * share, firsts)
    axis /= np.maximum(np.linalg.norm(axis, axis=1, keepdims=True), 1e-30)
    tilt = np.arccos((axes * spread(axis)).sum(1).clip(-1, 1))
    reach = np.maximum.reduceat(tilt + lights.reach, firsts)
    # The sine of the angle by which emission reaches past the axis' hemisphere.
    overreach = np.minimum(ROUNDING_MARGIN - np.cos(np.minimum(reach, np.pi)), 1)
    heights = np.abs(((lights.center - spread(center)) * spread(axis)).sum(1))
    thickness = np.maximum.reduceat(heights + lights.radius * np.where(lights.flat, np.sin(tilt), 1), firsts)
    depth = np.maximum(thickness / np.maximum(radius, 1e-30) + np.abs(overreach), MIN_DEPTH)
    # The share is one along the axis, and for a narrow cone well towards its edge, which may be sharp.
    gain = np.where(overreach < 1, (1 - 2 * np.minimum(overreach, 0)) / (1 + overreach), 1)
    axis *= np.where(overreach < 1, gain, 0)[:, None]
    # A narrow beam's power is spread over its node's cone, or its peak would draw the samples of the whole scene.
    own_cone, node_cone = (1 - np.cos(angle.clip(NARROWEST_CONE, np.pi / 2)) for angle in (lights.reach, reach))
    intensity = np.add.reduceat(lights.intensity * own_cone, firsts) / node_cone
    return LIGHT_NODE.columns(
        len(firsts),
        center=center,
        radius=radius * 1.001,
        axis_xy=_bfloat_pair(axis[:, 0], axis[:, 1]),
        axis_z_spread=_bfloat_pair(axis[:, 2], overreach * gain),
        intensity_depth=_bfloat_pair(intensity.clip(1e-30, 1e30), depth * gain),
        link=np.where(sizes > 1, children | flags, lights.link[firsts] | int(LightLink.LEAF)),
    )


def intensities(nodes: NDArray[np.void]) -> NDArray[np.float32]:
    return np.asarray(nodes["intensity_depth"] & np.uint32(0xFFFF0000)).view(np.float32)


def scale_intensities(nodes: NDArray[np.void], factor: float) -> None:
    depths = (nodes["intensity_depth"] << np.uint32(16)).view(np.float32)
    nodes["intensity_depth"] = _bfloat_pair(intensities(nodes).astype(np.float64) * factor, depths)


def _bfloat_pair(high: Array, low: Array) -> NDArray[np.uint32]:
    upper, lower = (
        (values.astype(np.float32).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16) for values in (high, low)
    )
    pair: NDArray[np.uint32] = upper << np.uint32(16) | lower
    return pair
