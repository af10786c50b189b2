"""Times the artist's whole wait, from the start of a render until its image is written. It runs in a process apart."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..blender import import_bpy
from ..errors import CommandError
from .engines import enable_engine
from .job import Job, configure, read_picture, render

MAX_FRAMES = 12


@dataclass(frozen=True)
class Wait:
    """What one engine took for one file."""

    seconds: list[float]  # of the first picture, and then of an animation's later frames or a still's second render
    pair: np.ndarray  # the first frame, with two seeds
    denoised: bool
    host_mib: float | None  # the peak of the process, without its children

    @property
    def first(self) -> float:
        return self.seconds[0]

    @property
    def again(self) -> float:
        return float(np.mean(self.seconds[1:]))


def time_wait(job: Job, samples: int | None, texture_cache: Path | None = None) -> Wait:
    """With the file's noise threshold and denoising, and for None its samples. New .tx files go to `texture_cache`."""
    bpy = _start(job, texture_cache)
    seconds, picture = _time_frames(bpy, job, samples, 1, MAX_FRAMES)
    again, other_picture = _time_frames(bpy, job, samples, 2, 1)  # of an animation, only for the noise
    pair, denoised = np.stack([picture, other_picture]), bpy.context.scene.cycles.use_denoising
    return Wait(seconds if len(seconds) > 1 else seconds + again, pair, denoised, _host_mib())


def warm_up(job: Job, texture_cache: Path) -> None:
    """Has the driver compile the kernels that Cycles needs for this file. That can take minutes, but only once."""
    _time_frames(_start(job, texture_cache), job, 1, 0, 1)


def _start(job: Job, texture_cache: Path | None) -> Any:
    bpy = import_bpy()
    enable_engine(job.engine, job.addon)
    if texture_cache and hasattr(bpy.context.preferences.filepaths, "texture_cache_directory"):  # since Blender 5.2
        bpy.context.preferences.filepaths.texture_cache_directory = str(texture_cache)
    return bpy


def _time_frames(bpy: Any, job: Job, samples: int | None, seed: int, most: int) -> tuple[list[float], np.ndarray]:
    """Opens the file and renders from its current frame on. Returns each frame's seconds, and the first picture."""
    scene = job.open(bpy)
    settings, cycles = scene.render, scene.cycles
    saved = cycles.use_adaptive_sampling, cycles.use_denoising, settings.use_persistent_data
    configure(scene, job.size, samples or cycles.samples, seed)
    cycles.use_adaptive_sampling, cycles.use_denoising, settings.use_persistent_data = saved
    cycles.denoiser, cycles.denoising_use_gpu = "OPENIMAGEDENOISE", True
    first = max(scene.frame_current, 0)
    last = min(max(scene.frame_end, first), first + most - 1) if settings.use_persistent_data else first
    scene.frame_start, scene.frame_end, scene.frame_step = first, last, 1
    settings.filepath, settings.use_file_extension = str(Path(tempfile.gettempdir(), f"{seed}-")), True
    written = [time.perf_counter()]
    bpy.app.handlers.render_write.append(lambda *_: written.append(time.perf_counter()))
    render(bpy, animation=True)
    if len(written) - 1 < last - first + 1:
        raise CommandError("the render stopped without a picture")
    return np.diff(written).tolist(), read_picture(settings.frame_path(frame=first))


def _host_mib() -> float | None:
    if sys.platform != "linux":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
