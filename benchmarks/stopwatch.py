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
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

# Relative, since importing `warpath` here would decide which add-on is timed, whatever --addon says.
from .yardstick import GpuMemory, compare, configure, enable_addon, noise, read_picture, run_child, select_engine

MAX_FRAMES = 12


def time_frames(bpy: Any, job: dict[str, Any], seed: int, max_frames: int) -> list[float]:
    """Open the file and render from its current frame on. Returns the seconds until each picture was written."""
    bpy.ops.wm.open_mainfile(filepath=job["scene"], use_scripts=False, load_ui=False)
    select_engine(bpy, job["engine"])
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    saved = cycles.use_adaptive_sampling, cycles.use_denoising, render.use_persistent_data
    configure(scene, job["size"], job["samples"] or cycles.samples, seed)
    cycles.use_adaptive_sampling, cycles.use_denoising, render.use_persistent_data = saved
    cycles.denoiser, cycles.denoising_use_gpu = "OPENIMAGEDENOISE", True
    first = scene.frame_current
    last = min(scene.frame_end, first + max_frames - 1) if render.use_persistent_data else first
    scene.frame_start, scene.frame_end, scene.frame_step = first, last, 1
    render.filepath, render.use_file_extension = f"{job['work']}/{seed}-", True
    written = [time.perf_counter()]
    bpy.app.handlers.render_write.append(lambda *_: written.append(time.perf_counter()))
    bpy.ops.render.render(animation=True)
    return list(np.diff(written))


def child(job: dict[str, Any]) -> None:
    import bpy

    enable_addon(job)
    pictures, seconds = [], []
    for seed, max_frames in ((1, MAX_FRAMES), (2, 1)):
        frames = time_frames(bpy, job, seed, max_frames)
        scene = bpy.context.scene
        if seed == 1 or not scene.render.use_persistent_data:  # an animation's second seed only measures the noise
            seconds += frames
        pictures.append(read_picture(bpy, scene.render.frame_path(frame=scene.frame_start)))
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    np.savez(f"{job['work']}/result.npz", pictures=pictures, seconds=seconds, host=host)


def render(args: argparse.Namespace, scene: Path, engine: str) -> dict[str, np.ndarray]:
    log = args.out / f"{scene.stem}-{engine.replace(':', '-')}.log" if args.out else None
    job = {"engine": engine, "samples": args.samples}
    with tempfile.TemporaryDirectory() as cache:
        return run_child(["-m", "benchmarks.stopwatch"], args, scene, job, {"WARPATH_CACHE_DIR": cache}, log)


def measure(args: argparse.Namespace) -> int:
    memory, rows = None if args.no_gpu else GpuMemory(), []
    print(f"{'scene':14}{'first s':>8}{'again s':>8}{'worst s':>8}{'noise':>10}{'GPU MiB':>8}{'host MiB':>9} engine")
    for scene in args.scenes:
        reference: np.ndarray | None = None
        for engine in args.engines:
            if memory:
                memory.take_peak_mib()
            try:
                result = render(args, scene, engine)
            except RuntimeError as error:
                print(f"{scene.stem:14}FAIL {error}", flush=True)
                continue
            pair, seconds = result["pictures"], result["seconds"]
            if reference is None:
                reference, same, detail = pair, None, ""
            else:
                same, detail, _ = compare(pair, reference)
            row = {
                "scene": scene.stem,
                "engine": engine,
                "first": seconds[0],
                "again": seconds[1:].mean(),
                "worst": seconds[1:].max(),
                "noise": noise(pair),
                "host": float(result["host"]),
                "mib": memory.take_peak_mib() if memory else 0,
                "seconds": seconds.tolist(),
                "same": same,
            }
            rows.append(row)
            line = "{scene:14.13}{first:8.2f}{again:8.2f}{worst:8.2f}{noise:10.2e}{mib:8.0f}{host:9.0f} {engine}"
            print(line.format(**row), detail, flush=True)
            if args.out:
                (args.out / "stopwatch.json").write_text(json.dumps(rows, indent=1))
    return int(len(rows) < len(args.scenes) * len(args.engines))


def main() -> int:
    if sys.argv[1:2] == ["--child"]:
        child(json.loads(sys.argv[2]))
        return 0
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
