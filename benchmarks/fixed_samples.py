"""The renders of yardstick.py, which it calls in a process apart."""

import tempfile
import time
from pathlib import Path

import numpy as np

from warpath.cli.blender import import_bpy
from warpath.cli.race.engines import enable_engine
from warpath.cli.race.job import Job, configure, read_picture, render


def time_runs(job: Job, runs: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
    """Each run is samples and a seed, and opens the file afresh. Returns the last two pictures, and all seconds."""
    bpy = import_bpy()
    enable_engine(job.engine, job.addon)
    pictures, seconds, path = [], [], str(Path(tempfile.gettempdir(), "picture.exr"))
    for samples, seed in runs:
        configure(job.open(bpy), job.size, samples, seed)
        start = time.perf_counter()
        render(bpy)
        seconds.append(time.perf_counter() - start)
        next(i for i in bpy.data.images if i.type == "RENDER_RESULT").save_render(path)
        pictures.append(read_picture(path))
    return np.stack(pictures[-2:]), np.array(seconds)
