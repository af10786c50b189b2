"""Exports a 3D view's scene again after each edit. What did not change is not read again."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...render.film.denoise import feature_passes
from ...render.monitor import Monitor, WarningRecorder
from ...render.upload.sampler_tables import MAX_SAMPLES
from ...render.viewport.display import DISPLAYED
from ...scene.camera import Camera
from ...scene.equality import same
from ...scene.image import AnyImage
from ...scene.light import Lamps
from ...scene.passes import Pass, PassKind
from ...scene.scene import Scene
from ...scene.settings import Adaptive, Denoising, Film, Sampling
from .cache import Stage
from .incremental import IncrementalLibraries
from .scene import export_contents
from .settings.render import export_film
from .settings.shading import ViewShading
from .shaders.studio_world import studio_image, with_studio_world
from .util.cycles_settings import PREVIEW_DEFAULTS, cycles_settings

# Each view brings its own camera and size. Leaving them out lets the scene stay the same while they change.
NO_CAMERA = Camera(np.eye(3, 4, dtype=np.float32), (-1, -1, 1, 1))
AS_RENDERED = ViewShading()
_OF_MOTION = (PassKind.VECTOR, PassKind.DENOISING_BACKWARD_MOTION, PassKind.DENOISING_SPECULAR_MOTION)


class ViewportExport:
    """The scene of one 3D view, exported again after each edit."""

    def __init__(self) -> None:
        self._libraries = IncrementalLibraries(preview=True)
        self._scene: Scene | None = None
        self._wants_uv = False
        self._studio: Stage[AnyImage] | None = None

    def update(self, depsgraph: Any, monitor: Monitor, shading: ViewShading = AS_RENDERED) -> Scene:
        """Must see every update of the depsgraph. Returns the last scene itself if nothing in it changed."""
        self._libraries.note_updates(depsgraph)  # before anything can fail
        settings = cycles_settings(depsgraph.scene_eval, PREVIEW_DEFAULTS)
        film = export_film(depsgraph.scene_eval, depsgraph.view_layer_eval)
        film = _preview_film(film, settings, _displayed_kind(shading, monitor))
        if film.wants_uv != self._wants_uv:  # Blender flags nothing for that
            self._wants_uv = film.wants_uv
            self._libraries.forget_objects()
        scene = export_contents(depsgraph, film, NO_CAMERA, monitor, self._libraries)
        samples = min(settings["preview_samples"] or MAX_SAMPLES, MAX_SAMPLES)
        lamps = scene.lamps if shading.scene_lights else Lamps()
        scene = replace(scene, sampling=Sampling(samples, scene.sampling.seed), lamps=lamps)
        if light := shading.studio_light:
            scene = with_studio_world(scene, light, self._studio_image(light.path, depsgraph, monitor), depsgraph)
        if self._scene is None or not same(scene, self._scene):
            self._scene = scene
        return self._scene

    def _studio_image(self, path: str, depsgraph: Any, monitor: Monitor) -> AnyImage:
        recorder = WarningRecorder(monitor)
        if self._studio and self._studio.inputs == path:
            recorder.repeat(self._studio.warnings)
        else:
            self._studio = Stage(*recorder.during(partial(studio_image, path, depsgraph, recorder)), path)
        return self._studio.result


def _displayed_kind(shading: ViewShading, monitor: Monitor) -> PassKind | None:
    """None stands for Combined."""
    kind = None if shading.pass_kind in _OF_MOTION else shading.pass_kind
    if kind is None and shading.render_pass != "COMBINED":
        name = shading.render_pass.replace("_", " ").title()
        monitor.warn(f"The viewport has no {name} pass, and shows Combined.")
    return kind


def _preview_film(film: Film, settings: dict[str, Any], shown: PassKind | None) -> Film:
    passes, denoising, adaptive = [] if shown is None else [Pass(shown, DISPLAYED)], None, None
    if settings["use_preview_denoising"] and shown in (None, PassKind.SHADOW_CATCHER):
        names = ("input_passes", "prefilter", "quality", "use_gpu")
        denoising = Denoising(*(settings[f"preview_denoising_{name}"] for name in names))
        passes += [Pass(kind, name) for name, kind in feature_passes(denoising).items()]
    if settings["use_preview_adaptive_sampling"]:
        adaptive = Adaptive(settings["preview_adaptive_threshold"], settings["preview_adaptive_min_samples"])
    occlusion = replace(film.occlusion, bounces=settings["ao_bounces"] if film.occlusion.bounces else 0)
    film = replace(film, width=1, height=1, border=None, occlusion=occlusion)
    return replace(film, adaptive=adaptive, denoising=denoising, passes=tuple(passes))
