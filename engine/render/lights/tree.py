"""Joins the branches of distant lights, lamps and triangles into the light tree.

The triangles' branch does not depend on the other lights. So a lamp that changes costs only the lamps' branch and the
top group, and still gives the very tree that a fresh render has.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..structs.geometry import NONE
from ..structs.lights import LIGHT_NODE, LIGHT_TREE_WIDTH, LightLink
from .bounds import Array, LightBounds, intensities, scale_intensities
from .branch import Branch

MAX_FAVOUR = 3


@dataclass(frozen=True)
class LightTree:
    """The nodes of a built light tree."""

    nodes: NDArray[np.void]
    parents: NDArray[np.uint32]  # of each group of siblings
    leaves: NDArray[np.uint32]  # the node of each light, or NONE for a dark one

    @property
    def powers(self) -> NDArray[np.float32]:
        return intensities(self.nodes)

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


class Triangles:
    """The emissive triangles, and their branch once it is built."""

    def __init__(self, lights: LightBounds) -> None:
        self.count, self.lit = len(lights.link), int((lights.intensity > 0).sum())
        self.log_radiance, self.weight = _mean_log_radiance(lights)
        self._lights, self._branches = lights, dict[bool, Branch]()

    def branch(self, favours: bool) -> Branch:
        if favours not in self._branches:
            self._branches = {favours: Branch(_favoured(self._lights, self.log_radiance) if favours else self._lights)}
        return self._branches[favours]


def build_light_tree(others: LightBounds, triangles: Triangles) -> LightTree:
    """Its leaves are those of the others, and then those of the triangles."""
    is_distant = others.link & int(LightLink.DISTANT) > 0
    distant, local = np.flatnonzero(is_distant), np.flatnonzero(~is_distant)
    lamps, gain = others[local], 1.0
    if favours := triangles.lit + int((lamps.intensity > 0).sum()) > LIGHT_TREE_WIDTH:
        of_lamps, weight = _mean_log_radiance(lamps)
        usual = triangles.log_radiance + (of_lamps - triangles.log_radiance) * weight / (weight + triangles.weight or 1)
        lamps, gain = _favoured(lamps, usual), float(_favour(np.array(triangles.log_radiance - usual)))
    kinds = [
        _Kind(triangles.branch(favours), slice(len(others.link), None), gain),
        _Kind(Branch(lamps), local),
        _Kind(Branch(others[distant]), distant, is_distant=True),
    ]
    lit = [kind for kind in kinds if kind.branch.size]
    _share_top_group(lit)
    return _joined(lit, len(others.link) + triangles.count)


@dataclass
class _Kind:
    """A branch, with its place in the tree."""

    branch: Branch
    rows: slice | NDArray[np.intp]  # of its lights, among all
    gain: float = 1.0  # of its roots' intensities
    is_distant: bool = False
    roots: int = 1


def _share_top_group(kinds: list[_Kind]) -> None:
    """Every choice weighs the top group, so it is filled with care: by halving whichever child is the vaguest."""
    for children in range(len(kinds), LIGHT_TREE_WIDTH):
        divisible = [kind for kind in kinds[::-1] if kind.roots < kind.branch.size]
        preferred = [kind for kind in divisible if kind.is_distant and children < LIGHT_TREE_WIDTH / 2] or divisible
        if preferred:
            max(preferred, key=lambda kind: kind.branch.vagueness(kind.roots) * kind.gain**0.25).roots += 1


def _joined(kinds: list[_Kind], lights: int) -> LightTree:
    top, leaves = LIGHT_NODE.zeros(LIGHT_TREE_WIDTH), np.full(lights, NONE, np.uint32)
    blocks, parents, first_root = [top], [np.array([NONE])], 0
    for kind in kinds:
        own, shift = kind.branch.subtrees(kind.roots), sum(map(len, blocks)) - LIGHT_TREE_WIDTH
        nodes = own.nodes.copy() if shift else own.nodes
        if shift:
            nodes["link"][(nodes["link"] > 0) & (nodes["link"] & np.uint32(LightLink.LEAF) == 0)] += np.uint32(shift)
        roots = top[first_root : first_root + kind.roots]
        roots[:] = nodes[: kind.roots]
        scale_intensities(roots, kind.gain)
        blocks.append(nodes[LIGHT_TREE_WIDTH:])
        parents.append(_renumbered(own.parents, first_root, shift))
        leaves[kind.rows] = np.where(own.leaves == NONE, NONE, _renumbered(own.leaves, first_root, shift))
        first_root += kind.roots
    return LightTree(np.concatenate(blocks), np.concatenate(parents).astype(np.uint32), leaves)


def _renumbered(nodes: NDArray[np.integer], first_root: int, shift: int) -> NDArray[np.int64]:
    return np.asarray(nodes + np.where(nodes < LIGHT_TREE_WIDTH, first_root, shift), np.int64)


def _log_radiances(lights: LightBounds) -> Array:
    """Infinite for a light of no size, and not a number or negatively infinite for a dark one."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log(lights.intensity) - 2 * np.log(lights.radius))


def _mean_log_radiance(lights: LightBounds) -> tuple[float, float]:
    """Of those that have a size, weighted by intensity; and the sum of the weights."""
    logs = _log_radiances(lights)
    weights = lights.intensity[sized := np.isfinite(logs)]
    return float(np.average(logs[sized], weights=weights)) if sized.any() else 0.0, float(weights.sum())


def _favour(log_ratios: Array) -> Array:
    return np.asarray(np.exp(np.clip(0.4 * log_ratios, -math.log(MAX_FAVOUR), math.log(MAX_FAVOUR))))


def _favoured(lights: LightBounds, usual_log_radiance: float) -> LightBounds:
    """Of two lights of one power, bounces find the larger without much noise, so the smaller needs more samples."""
    favour = _favour(_log_radiances(lights) - usual_log_radiance)
    return replace(lights, intensity=np.where(lights.intensity > 0, lights.intensity * favour, 0))
