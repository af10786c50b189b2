"""Times one dump under a range of register limits, with both integrators.

python benchmarks/sweep.py DUMP OUT.json [--samples 64]
"""

import argparse
import json
from pathlib import Path

from warpath.benchmarks.replay import apply_variant, load_dump, replay
from warpath.engine.device.select import open_device
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.monitor import Monitor

LIMITS = (32, 40, 48, 64, 96, 128, 168, 255)
INTEGRATORS = {"PATH": "integrator=PATH", "BRANCHED_PATH": "bounces=2"}


def sweep(dump: Path, samples: int) -> list[dict[str, object]]:
    scene = load_dump(dump, 1920, samples)
    runs = {
        (name, limit): apply_variant(scene, f"{variant},register_limit={limit}")
        for name, variant in INTEGRATORS.items()
        for limit in LIMITS
    }
    with open_device("cuda") as device:
        plans = [plan_render(scene, Target.of(device), Monitor(), options) for scene, options in runs.values()]
        device.compiler.compile([unit for plan in plans for unit in plan.units()])
    rows: list[dict[str, object]] = []
    for (name, limit), run in runs.items():
        result = min((replay(*run, "cuda") for _ in range(2)), key=lambda each: each.sampling)
        limited = [kernel for kernel in result.report.kernels.kernels if kernel.register_limit]
        rows.append(
            {
                "integrator": name,
                "limit": limit,
                "seconds": result.sampling,
                "spill_bytes": sum(kernel.spill_store_bytes or 0 for kernel in limited),
                "stack_mib": result.report.memory.categories["stack reservation"] / 2**20,
            }
        )
        print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dump", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--samples", type=int, default=64)
    arguments = parser.parse_args()
    arguments.output.write_text(json.dumps(sweep(arguments.dump, arguments.samples), indent=1))
