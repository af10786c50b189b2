"""Moves the depsgraph to times within the shutter, and back to the user's frame."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ....render.monitor import Monitor
from ....render.timeline import Phase
from ..settings.camera import lens_of
from ..settings.passes import denoising_motion_passes
from ..util.arrays import affine
from ..util.cycles_settings import MOTION_DEFAULTS, SCENE_DEFAULTS, cycles_settings

_OPEN_BEFORE_FRAME = {"START": 0.0, "CENTER": 0.5, "END": 1.0}
_CURVE_SAMPLES = 257
_MAX_MOTION_STEPS = 7


class TimeCursor:
    """The depsgraph's position in time.

    A time runs from 0 to 1 while the shutter is open; or without blur, from the frame before to the frame after.
    """

    def __init__(self, engine: Any, depsgraph: Any, monitor: Monitor, *, blurs: bool) -> None:
        scene = depsgraph.scene_eval
        render, cycles = scene.render, cycles_settings(scene, SCENE_DEFAULTS)
        self.depsgraph, self._engine, self._monitor, self.blurs = depsgraph, engine, monitor, blurs
        self._frame = scene.frame_current, scene.frame_subframe
        self._frames_open = render.motion_blur_shutter if blurs else 2
        self._home = self._now = _OPEN_BEFORE_FRAME[render.motion_blur_position] if blurs else 0.5
        self.seconds_open = self._frames_open * render.fps_base / render.fps
        # Cycles' rule for END takes the shutter's length in frames for a share of it.
        self.flow_time = self._frames_open - 1 if self._home == _OPEN_BEFORE_FRAME["END"] else self._home
        self.row_exposure = cycles["rolling_shutter_duration"] if cycles["rolling_shutter_type"] == "TOP" else 1.0
        curve = render.motion_blur_shutter_curve
        curve.initialize()
        places = np.linspace(0, 1, _CURVE_SAMPLES)
        self.openness = np.array([curve.evaluate(curve.curves[0], place) for place in places], np.float32)
        self.is_animated = _can_change(depsgraph)
        # A marker may cut to another camera while the shutter is open.
        self._camera = (engine.camera_override or scene.camera).original
        self.camera_steps = self.steps(self._camera)
        self.framing_camera = self._read_camera()
        self._cameras = {self._now: self.framing_camera}

    @property
    def is_off_centre(self) -> bool:
        return self.is_animated and self._home != 0.5

    def _read_camera(self) -> tuple[Any, float]:
        """Its 4x4 matrix without scale, and the width of its view up to a constant factor."""
        holder = self._camera.evaluated_get(self.depsgraph)
        matrix = np.vstack([affine(holder.matrix_world), (0, 0, 0, 1)])
        matrix[:3, :3] /= np.linalg.norm(matrix[:3, :3], axis=0).clip(1e-30)
        lens = lens_of(holder)
        if lens.type != "PERSP":
            return matrix, 1.0
        return matrix, (lens.sensor_height if lens.sensor_fit == "VERTICAL" else lens.sensor_width) / lens.lens

    def camera_at(self, time: float) -> tuple[Any, float]:
        """Goes there only if it has not been there."""
        time = time if self.is_animated else self._now
        if time not in self._cameras:
            self.go_to(time)
        return self._cameras[time]

    def steps(self, owner: Any, switch: str = "use_motion_blur") -> int:
        """How many times, ends included, an object is sampled at; or 0."""
        if not self.blurs:
            return 3
        settings = cycles_settings(owner, MOTION_DEFAULTS)
        if not (settings["use_motion_blur"] and settings[switch]):
            return 0
        return (1 << min(max(1, int(settings["motion_steps"])), _MAX_MOTION_STEPS)) + 1

    def go_to(self, time: float) -> None:
        if time != self._now:
            self._now, (frame, subframe) = time, self._frame
            subframe += (time - self._home) * self._frames_open
            with self._monitor.phase(Phase.EVALUATION):
                self._engine.frame_set(frame + math.floor(subframe), subframe % 1)
            self._cameras[time] = self._read_camera()

    def go_home(self) -> None:
        self.go_to(self._home)


@contextmanager
def open_cursor(engine: Any, depsgraph: Any, monitor: Monitor) -> Iterator[TimeCursor | None]:
    """None if neither motion blur nor a pass of motion needs it. Blender does not restore the frame by itself."""
    scene, layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    blurs = scene.render.use_motion_blur and layer.use_motion_blur
    needed = (
        scene.render.motion_blur_shutter if blurs else layer.use_pass_vector or denoising_motion_passes(scene, layer)
    )
    cursor = TimeCursor(engine, depsgraph, monitor, blurs=blurs) if needed and scene.camera else None
    try:
        yield cursor
    finally:
        if cursor:
            cursor.go_home()


def _can_change(depsgraph: Any) -> bool:
    """Errs towards yes: only sampling tells for certain."""
    handlers = bpy.app.handlers
    return bool(handlers.frame_change_pre or handlers.frame_change_post) or any(
        getattr(block, source, None)
        for block in depsgraph.ids
        for source in ("animation_data", "modifiers", "constraints", "rigid_body", "shape_keys")
    )
