"""How long does the artist wait? Run it from the repository's root with a Python that has bpy, on an NVIDIA GPU.

    python -m benchmarks.stopwatch SCENE.blend ... [--out DIR]

Each engine renders the file in a new process, with the file's samples, noise threshold and denoising (on the GPU):
    first   the first picture, with an empty kernel cache
    again   a still: the file opened and rendered once more, with another seed
            an animation (Persistent Data on): the mean of its later frames, image writing included
    worst   the slowest of those later frames
    noise   what is left between the two seeds, so that stopping early cannot pass for speed
Host MiB is the peak of the rendering process, without its children. Engines are named as in yardstick.py.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from .yardstick import measured_card  # first, since it makes this checkout the package `warpath`

# isort: split
from warpath.cli.race.apart import Failure, call_apart, scratch_folder
from warpath.cli.race.gpu_memory import MemoryPeak
from warpath.cli.race.job import Job
from warpath.cli.race.pictures import compare, noise
from warpath.cli.race.wait import Wait, time_wait


def render(args: argparse.Namespace, scene: Path, engine: str, memory: MemoryPeak) -> Wait:
    log = args.out / f"{scene.stem}-{engine.replace(':', '-')}.log" if args.out else None
    work = partial(time_wait, Job(scene, engine, args.size, args.addon), args.samples)
    with scratch_folder() as cache:
        return call_apart(work, args.timeout, {"WARPATH_CACHE_DIR": str(cache)}, memory.watch, log)


def measure(args: argparse.Namespace) -> int:
    card, rows = None if args.no_gpu else measured_card(), []
    print(f"{'scene':14}{'first s':>8}{'again s':>8}{'worst s':>8}{'noise':>10}{'GPU MiB':>8}{'host MiB':>9} engine")
    for scene in args.scenes:
        reference: np.ndarray | None = None
        for engine in args.engines:
            memory = MemoryPeak(card)
            try:
                wait = render(args, scene, engine, memory)
            except Failure as error:
                print(f"{scene.stem:14}FAIL {engine}: {error}", flush=True)
                continue
            pair = wait.pair
            if reference is None:
                reference, same, detail = pair, None, ""
            else:
                same, detail, _ = compare(pair, reference)
            row = {
                "scene": scene.stem,
                "engine": engine,
                "first": wait.first,
                "again": wait.again,
                "worst": max(wait.seconds[1:]),
                "noise": noise(pair),
                "host": wait.host_mib or 0,
                "mib": memory.mib or 0,
                "seconds": wait.seconds,
                "same": same,
            }
            rows.append(row)
            line = "{scene:14.13}{first:8.2f}{again:8.2f}{worst:8.2f}{noise:10.2e}{mib:8.0f}{host:9.0f} {engine}"
            print(line.format(**row), detail, flush=True)
            if args.out:
                (args.out / "stopwatch.json").write_text(json.dumps(rows, indent=1))
    return int(len(rows) < len(args.scenes) * len(args.engines))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--addon", type=Path, default=Path())
    parser.add_argument("--engines", nargs="+", default=["CYCLES:CUDA", "WARPATH"])
    parser.add_argument("--size", type=int, default=1920, help="pixels along the longer side")
    parser.add_argument("--samples", type=int, help="in place of the file's")
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one engine on one scene")
    parser.add_argument("--no-gpu", action="store_true", help="do not poll GPU memory")
    parser.add_argument("--out", type=Path, help="for stopwatch.json and each engine's log")
    args = parser.parse_args()
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    return measure(args)


if __name__ == "__main__":
    sys.exit(main())
