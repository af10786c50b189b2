"""The frame and the camera that Blender asks for, which are not always the scene's own.

A scene that the compositor calls for takes the size of the calling scene. A sequencer strip and a 3D view can each
bring a camera of their own.
"""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..scene.scene import Scene
from ..scene.settings import Region
from .export.settings.camera import View, export_camera

_EYE_SIDES = {"left": -1, "right": 1}


def with_requested_framing(scene: Scene, engine: Any, name: str) -> Scene:
    width, height, settings = engine.resolution_x, engine.resolution_y, engine.render
    result = engine.get_result()
    border = None
    if (result.resolution_x, result.resolution_y) != (width, height):
        # Blender multiplies in single precision and truncates.
        left, bottom = np.array([settings.border_min_x, settings.border_min_y], "f4") * np.array([width, height], "f4")
        border = Region(int(left), int(bottom), result.resolution_x, result.resolution_y)
    film = replace(scene.film, width=width, height=height, border=border)
    camera = engine.camera_override
    stage = SimpleNamespace(name=name, camera=camera, render=settings)
    # Blender crashes if asked for the views of an object that is no camera.
    view = _active_view(engine, camera) if settings.use_multiview and camera.type == "CAMERA" else None
    return replace(scene, film=film, camera=export_camera(stage, film, view))


def rendered_views(scene: Any) -> list[Any]:
    """There are none without multi-view."""
    render = scene.render
    views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
    return [view for view in views if view.use and render.use_multiview]


def _active_view(engine: Any, camera: Any) -> View:
    spherical = engine.use_spherical_stereo(camera)
    return View(
        matrix=engine.camera_model_matrix(camera, use_spherical_stereo=spherical),
        shift_x=engine.camera_shift_x(camera, use_spherical_stereo=spherical),
        side=_EYE_SIDES.get(engine.active_view_get(), 0) if spherical else 0,
    )
