"""The table of volumes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...scene.geometry import FLOW
from ..geometry.instancing import SceneInstances
from ..geometry.overlap import max_overlap
from ..materials.materials import MaterialSet
from ..structs.geometry import NONE

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class VolumeSet:
    """The volumes of a scene.

    One row for each material with a volume in each instance, in that order; then the world's, with NONE.
    """

    instances: Indices
    materials: Indices
    varying: NDArray[np.bool_]
    overlap: int  # the most that can be around one point
    flow_slot: int

    @staticmethod
    def of(placed: SceneInstances, materials: MaterialSet) -> "VolumeSet":
        with_volume, programs = set(materials.with_volume), materials.programs
        parts = [np.zeros((0, 3), np.int64)]
        for index, used in enumerate(materials.of_meshes if with_volume else ()):
            for material in with_volume.intersection(used.tolist()):
                users = placed.users(index)
                varies = programs[material].volume_varies or bool(placed.meshes[index].grids)
                parts.append(np.column_stack(np.broadcast_arrays(users, material, varies)))
        overlap = max_overlap(placed.bounds[np.concatenate(parts)[:, 0]])
        world = [index for index in materials.on_world if index in with_volume]
        rows = np.concatenate([*parts, *([[NONE, index, programs[index].volume_varies]] for index in world)])
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        flow_slot = materials.attributes.get(FLOW, NONE)
        return VolumeSet(rows[:, 0], rows[:, 1], rows[:, 2] > 0, overlap + len(world), flow_slot)
