"""The regions in which volumes vary, and the bounds of their media over boxes in them.

A box is given in its volume's grid coordinates, in which the top-level cells are unit cubes.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from ...scene.geometry import FLOW, AttributeKey, AttributeKind
from ...scene.grid import Grid
from ...scene.scene import Scene
from ...shading.bounds.expressions import Boxes
from ...shading.bounds.interval import (
    ONE,
    UNBOUNDED,
    ZERO,
    Affine,
    Array,
    Interval,
    between,
    exactly,
    hull,
    stacked,
    where,
)
from ...shading.bounds.medium import MediumBounds
from ...shading.program import compile_material
from ..geometry.affine import invert
from ..geometry.instancing import SceneInstances
from ..structs.geometry import NONE
from ..structs.volumes import CELL_MARGIN, WORLD_EXTENT
from .voxel_bounds import VoxelBounds

Indices = NDArray[np.int64]

BOXES_AT_A_TIME = 1 << 13  # whose intervals stay in the cache
ROUNDING = 1e-6  # of a coordinate in the kernels
GENERATED = AttributeKey(AttributeKind.GENERATED)


class Domains:
    """Volumes that have one material, and the same grids if any. The world's is alone."""

    def __init__(
        self, scene: Scene, placed: SceneInstances, material: int, instances: Indices, densities: Array, side: int
    ) -> None:
        self.side, self.count, self.is_world = side, len(instances), bool(instances[0] == NONE)
        self.medium = MediumBounds(compile_material(scene.materials[material]).medium)
        self._placed, self._instances, self._densities = placed, instances, densities
        self._voxels = functools.cache(VoxelBounds)
        self._grids: dict[AttributeKey, Grid] = {}
        self._drift = 0.0
        if self.is_world:
            everything = np.concatenate([placed.bounds.reshape(-1, 3), np.full((2, 3), [[-1], [1]])])
            bounds = np.array([[everything.min(0), everything.max(0)]])
            self.to_world = self._to_generated = np.eye(3, 4, dtype=np.float32)[None]
            self.moves = np.zeros(1, bool)
        else:
            indices = placed.instances.meshes[instances]
            used, numbers = np.unique(indices, return_inverse=True)
            self._meshes = [placed.meshes[index] for index in used]
            spaces = [np.eye(3, 4) if mesh.texture_space is None else mesh.texture_space for mesh in self._meshes]
            bounds = placed.mesh_corners[indices][:, [0, 7]]
            self.to_world, self._to_generated = placed.instances.transforms[instances], np.array(spaces)[numbers]
            self.moves = placed.moving[instances] & (placed.instances.pose_counts[instances] > 0)
            self._grids = dict(self._meshes[0].grids)
            if flow := self._grids.get(FLOW):
                self._drift = flow.longest * (0.5 + abs(0.5 - (scene.shutter.flow_time if scene.shutter else 0)))
        self._to_object = invert(self.to_world)
        size = (bounds[:, 1] - bounds[:, 0]).astype(np.float64)
        self.corner = bounds[:, 0].astype(np.float64)
        self.cell = np.maximum(size, 1e-3 * size.max(1, keepdims=True)).clip(1e-20) / side  # both in object space
        self.world_cell = self.cell * np.linalg.norm(self.to_world[:, :, :3], axis=1)

    def to_grid(self) -> Array:
        """(volumes, 3, 4): from the world, or from object space where the instance moves."""
        to_object = np.where(self.moves[:, None, None], np.eye(3, 4), self._to_object)
        to_object[:, :, 3] -= self.corner
        return np.asarray(to_object / self.cell[:, :, None])

    def top_cells(self) -> tuple[Indices, Array, Array]:
        """The volume, and the low and the high corner of each, with x running fastest. The world's go on to its end."""
        low = np.tile(np.indices((self.side,) * 3, np.float64).reshape(3, -1)[::-1].T, (self.count, 1))
        high = low + 1
        if self.is_world:
            far = 2 * WORLD_EXTENT / self.cell[0]
            low, high = np.where(low == 0, -far, low), np.where(high == self.side, far, high)
        return np.arange(self.count).repeat(self.side**3), low, high

    def bounds(self, volumes: Indices, low: Array, high: Array) -> tuple[Array, Array]:
        """The lowest and the highest of each box, as (boxes, 2): the extinction, and the emission."""
        found = np.empty((2, len(volumes), 2))
        for first in range(0, len(volumes), BOXES_AT_A_TIME):
            chunk = slice(first, first + BOXES_AT_A_TIME)
            bound = self.medium.over(self._boxes(volumes[chunk], low[chunk], high[chunk]))
            found[0, chunk], found[1, chunk] = bound.low.T, bound.high.T
        found *= self._densities[volumes, None]
        return found[0], found[1]

    def _boxes(self, volumes: Indices, low: Array, high: Array) -> Boxes:
        rows = volumes if self.count > 1 else volumes[:1]
        # Traversal may find a top-level cell a little early.
        low, high = (each + sign * CELL_MARGIN * (each % 1 == 0) for each, sign in ((low, -2), (high, 2)))
        low, high = (self.corner[rows] + self.cell[rows] * each for each in (low, high))
        inside = between(
            (low - ROUNDING * np.abs(low) - self._drift).T, (high + ROUNDING * np.abs(high) + self._drift).T
        )
        to_world, to_object = Affine.of(self.to_world[rows]), Affine.of(self._to_object[rows])
        position = to_world.point(inside)
        if (moves := self.moves[rows]).any():
            swept = self._placed.bounds[self._instances[rows]].transpose(1, 2, 0)
            position = where(moves, UNBOUNDED if self._drift else between(*swept), position)
            to_world, to_object = (
                Affine(tuple(where(moves, UNBOUNDED, row) for row in each.rows), where(moves, UNBOUNDED, each.shift))
                for each in (to_world, to_object)
            )
        generated = Affine.of(self._to_generated[rows]).point(inside)

        def attribute(key: AttributeKey, missing: Interval) -> Interval:
            if self.is_world:
                return missing
            if key in self._grids:
                found = self._voxels(self._grids[key]).over(inside)
            elif key in self._placed.instances.attributes:
                found = _as_four_channels(self._placed.instances.attributes[key][self._instances[rows]])
            else:
                return stacked(generated[0], generated[1], generated[2], ONE) if key == GENERATED else missing
            hidden = any(key in mesh.attributes for mesh in self._meshes)  # by one that only surfaces can read
            return hull(found, missing) if hidden else found

        return Boxes(position, inside, generated, to_world, to_object, attribute)


def _as_four_channels(values: NDArray[np.float32]) -> Interval:
    channels = [exactly(column[None]) for column in values.T]
    channels *= 3 if len(channels) == 1 else 1
    return stacked(*channels, *(ZERO, ONE)[len(channels) - 2 :])
