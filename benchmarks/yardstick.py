"""Hold Warpath against Cycles on the same .blend files. Run it with a Python that has bpy.

    python benchmarks/yardstick.py look SCENE.blend ... [--out DIR]    same picture? (small renders, any machine)
    python benchmarks/yardstick.py race SCENE.blend ... [--out DIR]    time, noise and GPU memory (NVIDIA GPU)

Every render goes through bpy.ops.render.render() in a child process, with adaptive sampling,
denoising and compositing off. The add-on is loaded from --addon (default: the current folder).
An engine is CYCLES:CPU, CYCLES:CUDA, CYCLES:OPTIX or WARPATH; `WARPATH:name=value,...` also sets
properties of scene.warpath, as in WARPATH:integrator=BRANCHED_PATH.
At 128 px, `look` cannot see fine detail such as bump: that needs close-up scenes.
"""

import argparse
import hashlib
import json
import os
import runpy
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

runpy.run_path(str(Path(__file__).resolve().parents[1] / "cli/race/bootstrap.py"))["import_package"]()

from warpath.benchmarks.fixed_samples import time_runs
from warpath.cli.race.apart import Failure, call_apart, scratch_folder
from warpath.cli.race.gpu_memory import MemoryPeak
from warpath.cli.race.job import Job
from warpath.cli.race.pictures import BLOCK, compare, noise, noises
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.gpus import first_bus_id

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "yardstick"


def measured_card() -> str:
    try:
        return first_bus_id()
    except DeviceError as error:
        sys.exit(str(error))


def render(
    args: argparse.Namespace, scene: Path, engine: str, runs: list[tuple[int, int]], **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    try:
        return call_apart(partial(time_runs, Job(scene, engine, args.size, args.addon), runs), args.timeout, **options)
    except Failure as error:
        raise RuntimeError(f"{engine}: {error}") from error


def save_png(path: Path, panels: list[np.ndarray]) -> None:
    import bpy

    sheet = np.concatenate([np.nan_to_num(panel[..., :3]) for panel in panels], axis=1).clip(0, 1) ** (1 / 2.2)
    image = bpy.data.images.new("sheet", sheet.shape[1], sheet.shape[0])
    image.pixels.foreach_set(np.dstack([sheet, np.ones(sheet.shape[:2])]).astype(np.float32).ravel())
    image.save(filepath=str(path.resolve()))


def look(args: argparse.Namespace) -> int:
    matched = 0
    CACHE.mkdir(parents=True, exist_ok=True)
    for scene in args.scenes:
        try:
            key = hashlib.sha256(
                scene.read_bytes() + f"{version('bpy')} {args.size} {args.samples}".encode()
            ).hexdigest()
            if not (CACHE / f"{key}.npy").exists():
                np.save(CACHE / key, render(args, scene, "CYCLES:CPU", [(args.samples, 1), (args.samples, 2)])[0])
            theirs = np.nan_to_num(np.load(CACHE / f"{key}.npy"))
            ours = render(args, scene, args.engine, [(args.samples, 3), (args.samples, 4)])[0]
        except RuntimeError as error:
            print(f"FAIL {scene}: {error}", flush=True)
            continue
        same, detail, wrong = compare(ours, theirs)
        matched += same
        print(f"{'ok  ' if same else 'FAIL'} {scene}: {detail}", flush=True)
        if args.out and wrong.ndim == 2:
            marked = theirs.mean(0) * 0.2
            rows, columns = np.nonzero(np.kron(wrong, np.ones((BLOCK, BLOCK))))
            marked[rows, columns] = (1, 0, 0, 1)
            save_png(args.out / f"{scene.parent.name}-{scene.stem}.png", [theirs.mean(0), ours.mean(0), marked])
    print(f"{matched} of {len(args.scenes)} scenes match Cycles")
    return int(matched < args.at_least * len(args.scenes))


def speed(row: dict[str, Any], base: dict[str, Any]) -> float:
    """Gain in time to equal noise. Blur lowers the noise of pixels but not of blocks, so the worse one counts."""
    return float(base["frame"] / row["frame"] * min(base[kind] / row[kind] for kind in ("noise", "block_noise")))


def race(args: argparse.Namespace) -> int:
    card, rows = measured_card(), []
    recorded = {row["scene"]: row for row in json.loads(args.against.read_text())} if args.against else {}
    if any((row["size"], row["samples"]) != (args.size, args.samples) for row in recorded.values()):
        sys.exit(f"{args.against} was recorded at another size or sample count")
    print(
        f"{args.size} px, {args.samples} samples. cold, set-up: 1-sample frames, kernel cache empty and warm.\n"
        f"speed: time to equal noise, against {args.against or args.engines[0]}."
    )
    print(
        f"{'scene':14}{'cold s':>8}{'set-up s':>9}{'frame s':>8}{'noise':>10}{'GPU MiB':>8}{'speed':>7} picture  engine"
    )
    for scene in args.scenes:
        base, reference = recorded.get(scene.stem), None
        for index, engine in enumerate(args.engines):
            memory = MemoryPeak(card)
            runs = [(1, 0), (1, 0), (args.samples, 2 * index + 1), (args.samples, 2 * index + 2)]
            try:
                with scratch_folder() as cache:
                    environment = {"WARPATH_DEVICE": "cuda", "WARPATH_CACHE_DIR": str(cache)}
                    pair, seconds = render(args, scene, engine, runs, environment=environment, watch=memory.watch)
                if not noise(pair) > 0:
                    raise RuntimeError(f"{engine}: NaN pixels, or two seeds gave one picture")
            except RuntimeError as error:
                print(f"{scene.stem:14}FAIL {error}", flush=True)
                if index == 0:
                    break
                continue
            row = {
                "scene": scene.stem,
                "engine": engine,
                "size": args.size,
                "samples": args.samples,
                "cold": seconds[0],
                "setup": seconds[1],
                "frame": seconds[2:].mean(),
                "mib": memory.mib or 0,
                **noises(pair),
            }
            row["speed"] = speed(row, base) if base else None
            row["same"] = None if reference is None else compare(pair, reference)[0]
            base, reference = base or row, pair if reference is None else reference
            rows.append(row)
            if args.out:
                (args.out / "race.json").write_text(json.dumps(rows, indent=1))
            print(
                "{scene:14.13}{cold:8.2f}{setup:9.2f}{frame:8.2f}{noise:10.2e}{mib:8.0f}".format(**row),
                f"{row['speed']:6.2f}" if row["speed"] else "     -",
                {None: "-       ", True: "same    ", False: "DIFFERS "}[row["same"]],
                engine,
                flush=True,
            )
    if len(rows) < len(args.scenes) * len(args.engines) or any(row["same"] is False for row in rows):
        print("no mean: a scene failed or differs")
        return 1
    for engine in args.engines:
        speeds = [row["speed"] for row in rows if row["engine"] == engine and row["speed"] and row["scene"] != "cube"]
        if speeds:
            print(f"{engine}: {np.exp(np.log(speeds).mean()):.2f}x, geometric mean of {len(speeds)} scenes")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for command, size, samples in ((look, 128, 32), (race, 1920, 256)):
        sub = commands.add_parser(command.__name__)
        sub.set_defaults(command=command)
        sub.add_argument("scenes", type=Path, nargs="+")
        sub.add_argument("--addon", type=Path, default=Path())
        sub.add_argument("--size", type=int, default=size, help="pixels along the longer side")
        sub.add_argument("--samples", type=int, default=samples)
        sub.add_argument("--timeout", type=int, default=300, help="seconds for one engine on one scene")
        sub.add_argument("--out", type=Path, help="look: Cycles | engine | differing blocks, as PNG; race: JSON")
        if command is look:
            sub.add_argument("--engine", default="WARPATH")
            sub.add_argument("--at-least", type=float, default=1, help="share of scenes that must match")
        else:
            sub.add_argument("--engines", nargs="+", default=["CYCLES:CUDA", "WARPATH"])
            sub.add_argument("--against", type=Path, help="a recorded race.json, to tune without running Cycles")
    args = parser.parse_args()
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    return int(args.command(args))


if __name__ == "__main__":
    sys.exit(main())
