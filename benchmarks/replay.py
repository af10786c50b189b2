"""Renders dumps from dump.py without Blender, and times them.

    python benchmarks/replay.py DUMP ... [--size 1920] [--samples 256] [--variant KEY=VALUE,... ...]

A variant sets `scheduler`, `tracer`, `integrator`, a field of SchedulerParameters, or a kernel's register limit, as in
`--variant scheduler=SPLIT,pools=1,shade=96`; `bounces` is each count of a branched path, and `guiding` the most
samples that train path guiding. The pilot counts as sampling. A kernel's seconds include
the time that it shares the GPU with the other pool's: use pools=1 to tell them apart.
With --noise, two seeds give each variant's speed at equal noise against the first, as the race does.
"""

import argparse
import lzma
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from warpath.benchmarks.yardstick import speed
from warpath.cli.race.pictures import noises
from warpath.engine.device.select import open_device
from warpath.engine.render.branching import evenly
from warpath.engine.render.final.session import sample_frame
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.pilot.survey import STAGE
from warpath.engine.render.report import AutoChoice, Report
from warpath.engine.scene.arrays import Floats
from warpath.engine.scene.scene import Scene


class Stopwatch(Monitor):
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.current, self.since = "", time.perf_counter()
        self.choice = ""
        self.report: Report | None = None

    def finished(self, report: Callable[[], Report]) -> None:
        self.stage("")
        self.report = report()

    def chose(self, choice: AutoChoice) -> None:
        trial = f"variance {choice.variance:.2f} and work {choice.work:.2f}"
        guided = f"guiding, with {choice.camera_rays} camera rays a sample (trial: {trial})"
        self.choice = f", chose {guided if choice != AutoChoice() else 'plain paths'}"

    def stage(self, description: str) -> None:
        now = time.perf_counter()
        self.seconds[self.current] += now - self.since
        self.current, self.since = description.partition(" (")[0], now


def load_dump(path: Path, size: int, samples: int) -> Scene:
    scene: Scene = pickle.loads(lzma.decompress(path.read_bytes()))
    scale = size / max(scene.film.width, scene.film.height)
    film = replace(
        scene.film,
        width=round(scene.film.width * scale),
        height=round(scene.film.height * scale),
        border=None,
        adaptive=None,
        denoising=None,
        passes=(),
    )
    return replace(scene, film=film, sampling=replace(scene.sampling, samples=samples, time_limit=0))


def apply_variant(scene: Scene, text: str) -> tuple[Scene, Options]:
    settings: dict[str, Any] = dict(item.split("=") for item in text.split(",") if item)
    branching = replace(scene.branching, integrator=settings.pop("integrator", "PATH"))
    if bounces := int(settings.pop("bounces", 0)):
        branching = evenly(bounces)
    scene = replace(scene, sampling=replace(scene.sampling, guiding_samples=int(settings.pop("guiding", 0))))
    options = Options(settings.pop("scheduler", "AUTO"), int(settings.pop("register_limit", 0)))
    options = replace(options, tracer=settings.pop("tracer", "SOFTWARE"))
    registers = {kernel: int(settings.pop(kernel, limit)) for kernel, limit in options.tuning.registers.items()}
    numbers: dict[str, Any] = {name: int(value) for name, value in settings.items()}
    tuning = replace(options.tuning, registers=registers, **numbers)
    return replace(scene, branching=branching), replace(options, tuning=tuning)


@dataclass(frozen=True)
class Replay:
    picture: Floats
    sampling: float  # seconds
    setup: float
    choice: str
    report: Report

    def __str__(self) -> str:
        memory = self.report.memory
        kernels = sorted(self.report.kernels.kernels, key=lambda kernel: -(kernel.seconds or 0))[:6]
        return (
            f"sampling {self.sampling:.3f} s, set-up {self.setup:.2f} s, "
            f"{memory.used >> 20} MiB (peak {memory.peak >> 20}), "
            f"mean {self.picture[..., :3].mean():.4f}{self.choice}"
        ) + "".join(f", {kernel.name} {kernel.seconds or 0:.3f}" for kernel in kernels)


def replay(scene: Scene, options: Options, device_choice: str) -> Replay:
    with open_device(device_choice) as device:
        watch = Stopwatch()
        picture = sample_frame(scene, device, watch, options).sums.resolve(scene.sampling.samples)["Combined"]
    assert watch.report
    if pilot := watch.seconds.pop(STAGE, 0):
        watch.choice += f" in {pilot:.3f} s"
    sampling = pilot + watch.seconds.pop("Sampling")
    watch.seconds.pop("Compiling kernels", None)
    return Replay(picture, sampling, sum(watch.seconds.values()), watch.choice, watch.report)


def with_noise(scene: Scene, options: Options, device_choice: str) -> tuple[Replay, dict[str, float]]:
    """The quicker of two seeds, and their figures in the form of the race."""
    runs = [
        replay(replace(scene, sampling=replace(scene.sampling, seed=seed)), options, device_choice) for seed in (1, 2)
    ]
    quicker, pair = min(runs, key=lambda run: run.sampling), np.stack([run.picture[..., :4] for run in runs])
    return quicker, {"frame": quicker.sampling, **noises(pair)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dumps", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=1920, help="pixels along the longer side")
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--device", choices=("auto", "cuda", "cpu"), default="auto")
    parser.add_argument("--variant", nargs="+", default=[""])
    parser.add_argument("--noise", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.dumps:
        scene = load_dump(path, arguments.size, arguments.samples)
        rows = []
        for variant in arguments.variant:
            job = (*apply_variant(scene, variant), arguments.device)
            if arguments.noise:
                result, row = with_noise(*job)
                rows.append(row)
                pixels, blocks = (row[kind] / rows[0][kind] for kind in ("noise", "block_noise"))
                gains = f"speed {speed(row, rows[0]):.3f}, variance {pixels:.3f} and of blocks {blocks:.3f}"
                print(f"{path.stem} {variant}: {gains}, {result}", flush=True)
            else:
                print(f"{path.stem} {variant}: {replay(*job)}", flush=True)


if __name__ == "__main__":
    main()
