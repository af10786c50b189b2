"""How a mesh's points move while the shutter is open."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.geometry import FLOW, Deformation, Domain, Mesh
from ..geometry.attributes import point_values
from ..geometry.cage import Cage
from ..geometry.mesh import holder_of, readable
from ..geometry.particle_hair import hair_positions
from ..geometry.subdivision import before_subdivision
from ..geometry.volumes import export_flow, widened
from ..objects.walk import Prototype
from ..util.arrays import read_array
from .time_cursor import TimeCursor

_FARTHEST_SHIFT = 1e9


class ShapeWatcher:
    """The record of how one object deforms.

    It compares the data at each step with that at mid-shutter, when it is made.
    """

    def __init__(self, mesh: Mesh, prototype: Prototype, steps: int, cursor: TimeCursor, monitor: Monitor) -> None:
        source, data = prototype.source, prototype.data
        self._mesh, self.steps, self._monitor, self._depsgraph = mesh, steps, monitor, cursor.depsgraph
        self._is_particle_hair = mesh.curves is not None and isinstance(data, bpy.types.Mesh)
        self._shifts: dict[int, tuple[Floats, Floats | None]] = {}
        self._middle = None
        # Velocities come with meshes whose points differ from frame to frame.
        if mesh.grids:
            self._mesh = _flowing(mesh, prototype, cursor, monitor)
        elif self._is_particle_hair:
            self._middle = mesh.positions
        elif mesh.subdivision:  # as in Cycles, velocities do not move an adaptive cage
            if source.is_deform_modified(cursor.depsgraph.scene_eval, "RENDER"):
                self._middle = mesh.positions
        else:
            data = data.source.data if isinstance(data, Cage) else data
            with holder_of(data, source, cursor.depsgraph) as holder, readable(data, holder) as arrays:
                if (velocities := _velocities(arrays)) is not None:
                    self.steps, half = 3, velocities * np.float32(cursor.seconds_open / 2)
                    self._shifts = {0: (-half, None), 2: (half, None)} if half.any() else {}
                elif not prototype.is_own_data or source.is_deform_modified(cursor.depsgraph.scene_eval, "RENDER"):
                    self._middle = _positions(arrays)

    @property
    def needs_samples(self) -> bool:
        return self._middle is not None

    def sample(self, step: int, item: Any) -> None:
        """As in Cycles, a step with another number of points stays at the middle."""
        if self._is_particle_hair:
            self._compare(step, hair_positions(item.instance_object or item.object, self._monitor), None)
        elif self._mesh.subdivision:
            with before_subdivision(item.instance_object or item.object, self._depsgraph) as data:
                self._compare(step, _positions(data), data)
        else:
            with readable(item.object.data, item.object) as data:
                self._compare(step, _positions(data), data)

    def _compare(self, step: int, positions: Floats | None, data: Any) -> None:
        normals = self._mesh.normals
        if positions is None or self._middle is None or positions.shape != self._middle.shape:
            return
        if np.array_equal(positions, self._middle, equal_nan=True):
            return
        turn = None
        if normals and hasattr(data, "corner_normals"):
            layer = data.corner_normals if normals.domain == Domain.CORNER else data.vertex_normals
            if len(layer) == len(normals.values):
                turn = read_array(layer, "vector", np.float32, 3) - normals.values
        self._shifts[step] = positions - self._middle, turn

    def deformed(self) -> Mesh:
        mesh = self._mesh
        if not self._shifts:
            return mesh
        positions = self._stacked({step: shift for step, (shift, _) in self._shifts.items()})
        turns = {step: turn for step, (_, turn) in self._shifts.items() if turn is not None}
        return replace(mesh, deformation=Deformation(positions, self._stacked(turns) if turns else None))

    def _stacked(self, of_steps: dict[int, Floats]) -> Floats:
        stacked = np.zeros((len(next(iter(of_steps.values()))), self.steps, 3), np.float32)
        for step, values in of_steps.items():
            stacked[:, step] = np.where(np.abs(values) <= _FARTHEST_SHIFT, values, 0)
        return stacked


def _flowing(mesh: Mesh, prototype: Prototype, cursor: TimeCursor, monitor: Monitor) -> Mesh:
    """Its box stays where it is, but counts as deforming, which gives rays a time."""
    if not cursor.blurs:
        return mesh
    frame = cursor.depsgraph.scene_eval.frame_current
    flow = export_flow(mesh.name, prototype.source, prototype.data, frame, cursor.seconds_open, monitor)
    if flow is None:
        return mesh
    box = widened(mesh.positions, flow.longest * (0.5 + abs(0.5 - cursor.flow_time)))
    still = Deformation(np.zeros((len(box), 3, 3), np.float32))
    return replace(mesh, positions=box, grids={**mesh.grids, FLOW: flow}, deformation=still)


def _positions(data: Any) -> Floats | None:
    layer = data.attributes.get("position") if hasattr(data, "attributes") else None
    return None if layer is None else read_array(layer.data, "vector", np.float32, 3)


def _velocities(data: Any) -> Floats | None:
    """From an attribute of any type and domain, as Blender would convert it."""
    values = point_values(data, "velocity") if hasattr(data, "attributes") else None
    if values is None:
        return None
    return values.repeat(3, 1) if values.shape[1] == 1 else np.pad(values, ((0, 0), (0, 1)))[:, :3]
