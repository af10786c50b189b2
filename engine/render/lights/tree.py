"""Builds the light tree from the top, a whole level at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..structs.geometry import NONE
from ..structs.lights import LIGHT_NODE, LIGHT_TREE_WIDTH, LightLink

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

KIND_BITS = int(LightLink.DISTANT | LightLink.LAMPS | LightLink.TRIANGLES)
KIND_GAP = 1e20
MAX_FAVOUR = 3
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


@dataclass(frozen=True)
class LightTree:
    """The nodes of a built light tree."""

    nodes: NDArray[np.void]
    parents: NDArray[np.uint32]  # of each group of siblings
    leaves: NDArray[np.uint32]  # the node of each light, or NONE for a dark one

    @property
    def powers(self) -> NDArray[np.float32]:
        powers: NDArray[np.float32] = (self.nodes["intensity_depth"] & np.uint32(0xFFFF0000)).view(np.float32)
        return powers

    @property
    def is_vague(self) -> bool:
        """Whether it weighs clusters, or distant lights against local ones, either of which may well be hidden."""
        return len(self.parents) > 1 or all(self._local_and_distant_power())

    @property
    def distant_weight(self) -> float:
        """In a vague tree, this makes distant and local lights compete by the square roots of their irradiance."""
        local, distant = self._local_and_distant_power()
        return math.sqrt(local / distant) if local and distant else 1.0

    def _local_and_distant_power(self) -> tuple[float, float]:
        top = self.nodes[:LIGHT_TREE_WIDTH]
        powers, distant = self.powers[:LIGHT_TREE_WIDTH], top["link"] & np.uint32(LightLink.DISTANT) > 0
        return float(powers[~distant].sum()), float(powers[distant].sum())


def build_light_tree(lights: LightBounds) -> LightTree:
    lights = _favour_the_small(lights)
    leaves = np.full(len(lights.link), NONE, np.uint32)
    levels: list[NDArray[np.void]] = []
    parents = [np.array([NONE])]
    # Kinds of light are far apart on a fourth axis, so that the top group separates them.
    places = np.vstack([lights.center.T, (lights.link & KIND_BITS) * 2 * KIND_GAP])
    rows = np.flatnonzero(lights.intensity > 0)
    begins_group = np.arange(len(rows)) == 0
    first_node = 0
    while len(rows):
        rows, begins_child = _divide(rows, begins_group, places) if levels else _divide_top(rows, places, lights)
        firsts = np.flatnonzero(begins_child)
        sizes = np.diff(firsts, append=len(rows))
        group = np.cumsum(begins_group[firsts]) - 1
        slots = group * LIGHT_TREE_WIDTH + _ranks(begins_group[firsts])
        level = LIGHT_NODE.zeros((group[-1] + 1) * LIGHT_TREE_WIDTH)
        inner = sizes > 1
        children = first_node + len(level) + (np.cumsum(inner) - 1) * LIGHT_TREE_WIDTH
        level[slots] = _nodes(lights[rows], firsts, sizes, children)
        levels.append(level)
        parents.append(first_node + slots[inner])
        leaves[rows[firsts[~inner]]] = first_node + slots[~inner]
        first_node += len(level)
        going_on = np.repeat(inner, sizes)
        rows, begins_group = rows[going_on], begins_child[going_on]
    nodes = np.concatenate(levels) if levels else LIGHT_NODE.zeros(LIGHT_TREE_WIDTH)
    return LightTree(nodes, np.concatenate(parents).astype(np.uint32), leaves)


def _favour_the_small(lights: LightBounds) -> LightBounds:
    """Of two lights of one power, bounces find the larger without much noise, so the smaller needs more samples."""
    local = (lights.intensity > 0) & (lights.link & int(LightLink.DISTANT) == 0)
    if local.sum() <= LIGHT_TREE_WIDTH:
        return lights
    intensity, radius = lights.intensity.copy(), lights.radius[local]
    sized = radius > 0
    favour = np.full(len(radius), float(MAX_FAVOUR))
    if sized.any():
        log_radiance = np.log(intensity[local][sized]) - 2 * np.log(radius[sized])
        favour[sized] = np.exp(0.4 * (log_radiance - np.average(log_radiance, weights=intensity[local][sized])))
    intensity[local] *= favour.clip(1 / MAX_FAVOUR, MAX_FAVOUR)
    return replace(lights, intensity=intensity)


def _ranks(begins: Flags) -> Indices:
    """Each element's place within its run."""
    ranks: Indices = np.arange(len(begins)) - np.flatnonzero(begins)[np.cumsum(begins) - 1]
    return ranks


def _sides(rows: Indices, firsts: Indices, places: Array) -> tuple[Array, Array]:
    """The middle and the length of each side of each run's bounds."""
    points = places[:, rows]
    low, high = np.minimum.reduceat(points, firsts, 1), np.maximum.reduceat(points, firsts, 1)
    return (low + high) / 2, high - low


def _halve(rows: Indices, begins: Flags, places: Array, only: int | None = None) -> tuple[Indices, Flags]:
    """Cut each run, or only one, across the longest side of its bounds."""
    firsts, run = np.flatnonzero(begins), np.cumsum(begins) - 1
    middles, lengths = _sides(rows, firsts, places)
    longest = lengths.argmax(0)
    upper = places[longest[run], rows] > middles[longest, np.arange(len(firsts))][run]
    coincident = ~np.logical_or.reduceat(upper, firsts)
    halves = 2 * run + np.where(coincident[run], _ranks(begins) % 2, upper) * (only is None or run == only)
    order = np.argsort(halves, kind="stable")
    return rows[order], np.diff(halves[order], prepend=-1) > 0


def _divide(rows: Indices, begins: Flags, places: Array) -> tuple[Indices, Flags]:
    """Cut each run into as many children as a group has room for."""
    sizes = np.diff(np.flatnonzero(begins), append=len(rows))
    fits = np.repeat(sizes <= LIGHT_TREE_WIDTH, sizes)
    for _ in range(LIGHT_TREE_WIDTH.bit_length() - 1):
        rows, begins = _halve(rows, begins, places)
    return rows, begins | fits


def _divide_top(rows: Indices, places: Array, lights: LightBounds) -> tuple[Indices, Flags]:
    """Every choice weighs the top group, so it is filled with care: by halving whichever child is the vaguest."""
    begins = np.arange(len(rows)) == 0
    for children in range(1, min(LIGHT_TREE_WIDTH, len(rows))):
        firsts = np.flatnonzero(begins)
        extents = _sides(rows, firsts, places)[1].max(0)
        vagueness = extents * np.add.reduceat(lights.intensity[rows], firsts) ** 0.25
        distant = (lights.link[rows[firsts]] & int(LightLink.DISTANT) > 0) & (children < LIGHT_TREE_WIDTH / 2)
        divisible = np.diff(firsts, append=len(rows)) > 1
        vaguest = np.lexsort((vagueness, distant, extents >= KIND_GAP, divisible))[-1]
        rows, begins = _halve(rows, begins, places, int(vaguest))
    return rows, begins


def _nodes(lights: LightBounds, firsts: Indices, sizes: Indices, children: Indices) -> NDArray[np.void]:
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


def _bfloat_pair(high: Array, low: Array) -> NDArray[np.uint32]:
    upper, lower = (
        (values.astype(np.float32).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16) for values in (high, low)
    )
    pair: NDArray[np.uint32] = upper << np.uint32(16) | lower
    return pair
