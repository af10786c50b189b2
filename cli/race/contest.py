"""Runs each engine on each scene, and tells its progress on standard error."""

import math
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...engine.device.toolchain.cache import KernelCache
from ..errors import warn
from ..staging import writing
from .apart import Failure, call_apart, scratch_folder
from .engines import CYCLES_CPU, CYCLES_CUDA, CYCLES_OPTIX, TITLES, WARPATH
from .entries import Entry
from .gpu_memory import MemoryPeak
from .job import Job
from .machine import Survey
from .pictures import compare, noise
from .privacy import shareable_reason
from .results import Results, Run, SceneResult, Settings
from .wait import Wait, time_wait, warm_up

WARM_UP_SIZE = 64
LOG_LINES = 5  # that are shown of a process that failed


def race(entries: Sequence[Entry], survey: Survey, settings: Settings) -> Results:
    machine = survey.machine
    if not machine.gpu:
        warn(f"both engines render on the CPU: {machine.why_no_gpu}")
    elif not machine.gpu.general_kernels:
        warn("Warpath's first pictures will wait for the compiler: run `warpath prepare` first, and they need not")
    rivals = [CYCLES_CUDA, CYCLES_OPTIX] if machine.gpu else [CYCLES_CPU]
    scenes = []
    for number, entry in enumerate(entries, 1):
        _say(f"{entry.name} ({number} of {len(entries)})")
        scenes.append(SceneResult(entry.name, not entry.file, _race_scene(entry, rivals, survey, settings)))
    return Results(machine, settings, rivals, scenes)


def _race_scene(entry: Entry, rivals: list[str], survey: Survey, settings: Settings) -> dict[str, Run]:
    runs, pairs, denoised = {}, {}, False
    with scratch_folder() as folder:
        try:
            file = entry.ready(folder)
        except Failure as failure:
            return dict.fromkeys([*rivals, WARPATH], _failed("The scene was not built", failure))
        for engine in (*rivals, WARPATH):
            try:
                wait, mib = _time(Job(file, engine, settings.size, run_scripts=settings.run_scripts), survey, settings)
            except Failure as failure:
                runs[engine] = _failed(TITLES[engine], failure)
                continue
            _say(f"  {TITLES[engine]}: first {wait.first:.2f} s, again {wait.again:.2f} s")
            # Cycles lets an odd NaN pixel through, which is not Warpath's fault.
            pairs[engine] = wait.pair if engine == WARPATH else np.nan_to_num(wait.pair, posinf=0, neginf=0)
            variance, denoised = noise(pairs[engine]), wait.denoised
            runs[engine] = Run(
                None, wait.first, wait.again, wait.seconds, mib, variance if math.isfinite(variance) else None
            )
    for engine in rivals:
        if engine in pairs and WARPATH in pairs:
            matches, difference, _ = compare(pairs[WARPATH], pairs[engine], denoised)
            runs[engine] = replace(runs[engine], matches=matches, difference=difference.strip())
    return runs


def _time(job: Job, survey: Survey, settings: Settings) -> tuple[Wait, float | None]:
    """Also returns the peak of the GPU's memory, in MiB."""
    with scratch_folder() as cache:
        environment = survey.environment() | {"WARPATH_CACHE_DIR": str(cache)}
        if job.engine == WARPATH:
            _copy_kernels(survey.cached_general_kernels, cache / KernelCache().folder.name)
        elif job.engine != CYCLES_CPU:
            _say(f"  {TITLES[job.engine]}: loading its kernels, which can take minutes the first time")
            call_apart(
                partial(warm_up, replace(job, size=WARM_UP_SIZE), cache / "warm-up"), settings.timeout, environment
            )
        _say(f"  {TITLES[job.engine]}: rendering")
        memory, work = MemoryPeak(survey.bus_id), partial(time_wait, job, settings.samples, cache / "textures")
        return call_apart(work, settings.timeout, environment, memory.watch), memory.mib


def _copy_kernels(files: list[Path], folder: Path) -> None:
    with writing(folder):
        folder.mkdir()
        for file in files:
            shutil.copyfile(file, folder / file.name)


def _failed(subject: str, failure: Failure) -> Run:
    _say(f"  {subject}: {failure}")
    for line in failure.log.strip().splitlines()[-LOG_LINES:]:
        _say(f"    {line}")
    return Run(shareable_reason(str(failure)))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
