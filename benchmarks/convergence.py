"""Each engine's error against a converged picture, at equal time. Run it with a Python that has bpy.

    python benchmarks/convergence.py SCENE.blend ... [--engines CYCLES:CUDA WARPATH] [--size 960] [--samples 256]

The first engine renders --samples, and each other one as many as fit in that time, set-up included. The error is the
mean squared one, relative to each pixel's brightness. Unlike the noise of `yardstick.py race`, it counts every firefly.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np

runpy.run_path(str(Path(__file__).resolve().parents[1] / "cli/race/bootstrap.py"))["import_package"]()

from warpath.benchmarks.yardstick import render
from warpath.engine.render.pilot.survey import DARK


def error(picture: np.ndarray, references: np.ndarray) -> float:
    """The noise of two independent references cancels in the product of their differences."""
    first, second = (picture - references)[..., :3]
    return float((first * second / (references[..., :3].mean(0) ** 2 + DARK)).mean())


def compare(args: argparse.Namespace, scene: Path) -> None:
    references, _ = render(args, scene, args.reference, [(args.reference_samples, seed) for seed in (101, 102)])
    allowed = 0.0
    for engine in args.engines:
        samples = args.samples
        pair, (_, setup, frame) = render(args, scene, engine, [(1, 0), (1, 0), (samples, 1)])
        allowed = allowed or frame
        if allowed != frame:
            samples = max(int(samples * (allowed - setup) / (frame - setup)), 1)
            pair, (_, frame) = render(args, scene, engine, [(1, 0), (samples, 1)])
        print(f"{scene.stem:14}{samples:8}{frame:8.2f}{error(pair[-1], references):10.2e}  {engine}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--engines", nargs="+", default=["CYCLES:CUDA", "WARPATH"])
    parser.add_argument("--size", type=int, default=960, help="pixels along the longer side")
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--reference", default="WARPATH", help="the engine of the converged picture")
    parser.add_argument("--reference-samples", type=int, default=4096, help="of each of its halves")
    parser.add_argument("--addon", type=Path, default=Path())
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one engine on one scene")
    args = parser.parse_args()
    print(f"{'scene':14}{'samples':>8}{'frame s':>8}{'error':>10}  engine")
    for scene in args.scenes:
        compare(args, scene)


if __name__ == "__main__":
    main()
