"""Exports a 3D view's scene again after each edit. What did not change is not read again."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...render.film.denoise import feature_passes
from ...render.monitor import Monitor
from ...render.upload.sampler_tables import MAX_SAMPLES
from ...scene.camera import Camera
from ...scene.equality import same
from ...scene.passes import Pass
from ...scene.scene import Scene
from ...scene.settings import Denoising, Film, Sampling
from .incremental import IncrementalLibraries
from .scene import export_contents
from .settings.render import export_film
from .util.cycles_settings import cycles_settings

PREVIEW_DEFAULTS = {"preview_samples": 1024, "use_preview_denoising": False, "ao_bounces": 1}
PREVIEW_DENOISING = Denoising(prefilter="FAST", quality="BALANCED")
# Each view brings its own camera and size. Leaving them out lets the scene stay the same while they change.
NO_CAMERA = Camera(np.eye(3, 4, dtype=np.float32), (-1, -1, 1, 1))


class ViewportExport:
    """The scene of one 3D view, exported again after each edit."""

    def __init__(self) -> None:
        self._libraries = IncrementalLibraries(preview=True)
        self._scene: Scene | None = None

    def update(self, depsgraph: Any, monitor: Monitor) -> Scene:
        """Must see every update of the depsgraph. Returns the last scene itself if nothing in it changed."""
        self._libraries.note_updates(depsgraph)  # before anything can fail
        settings = cycles_settings(depsgraph.scene_eval, PREVIEW_DEFAULTS)
        film = _preview_film(export_film(depsgraph.scene_eval, depsgraph.view_layer_eval), settings)
        scene = export_contents(depsgraph, film, NO_CAMERA, monitor, self._libraries)
        samples = min(settings["preview_samples"] or MAX_SAMPLES, MAX_SAMPLES)
        scene = replace(scene, sampling=Sampling(samples, scene.sampling.seed))
        if self._scene is None or not same(scene, self._scene):
            self._scene = scene
        return self._scene


def _preview_film(film: Film, settings: dict[str, Any]) -> Film:
    denoising = PREVIEW_DENOISING if settings["use_preview_denoising"] else None
    passes = tuple(Pass(kind, name) for name, kind in feature_passes(denoising).items()) if denoising else ()
    occlusion = replace(film.occlusion, bounces=settings["ao_bounces"] if film.occlusion.bounces else 0)
    return replace(
        film, width=1, height=1, border=None, adaptive=None, denoising=denoising, passes=passes, occlusion=occlusion
    )
