"""Measures what bounds a render: the memory bandwidth, and the rays a second that the trace kernel alone reaches.

    python benchmarks/ceilings.py DUMP ...

One pool takes a whole picture at once, so its first round is all camera rays and each later one is a further bounce.
"""

import sys
from pathlib import Path
from typing import Any
from unittest import mock

import cupy
from cupyx.profiler import benchmark

from warpath.benchmarks.replay import apply_variant, load_dump, replay
from warpath.engine.render.final import worker
from warpath.engine.render.integrator.split import Split

POOL_PATHS = 1 << 23
SIZE, SAMPLES = 1280, 4
BOUNCES = 3


def bandwidth() -> float:
    """Bytes read and written in a second."""
    source, target = cupy.zeros((2, 1 << 30), cupy.uint8)
    copy = benchmark(lambda: target.data.copy_from_device_async(source.data, source.nbytes), n_repeat=10)
    return float(2 * source.nbytes / copy.gpu_times.min())


def ray_rates(dump: Path) -> list[float]:
    rates: list[float] = []
    run_round = Split.run_round

    def timed_round(split: Split, cursor: Any, pool: dict[str, Any], stream: int) -> None:
        trace = split.stages["trace"][0]
        before = trace.seconds().get("trace", 0)
        run_round(split, cursor, pool, stream)
        seconds = trace.seconds()["trace"] - before
        rates.append(split.device.download(pool["counts"])["live"][0] / max(seconds, 1e-9))

    scene, options = apply_variant(load_dump(dump, SIZE, SAMPLES), f"scheduler=SPLIT,pools=1,pool_paths={POOL_PATHS}")
    with (
        mock.patch.object(Split, "run_round", timed_round),
        mock.patch.object(Split, "_must_probe", return_value=False),
        mock.patch.dict(worker.FIRST_BATCH_PATHS, {True: 1 << 30}),
    ):
        replay(scene, options, "cuda")
    return rates[:BOUNCES]


if __name__ == "__main__":
    print(f"Copying on the device: {bandwidth() / 1e9:,.0f} GB/s")
    for name in sys.argv[1:]:
        rates = ", ".join(f"{rate / 1e9:.2f}" for rate in ray_rates(Path(name)))
        print(f"{Path(name).stem}: {rates} G rays/s (from the camera, then after each bounce)", flush=True)
