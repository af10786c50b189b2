"""The device that the surroundings of a render demand: Cycles' flag on Blender's command line, or a Slurm job."""

import argparse
import os
import sys

from ..render.monitor import RenderError

FLAG = "--cycles-device"
GPU_KINDS = ("CUDA", "OPTIX", "HIP", "METAL", "ONEAPI")


def flagged_device() -> str | None:
    """Cycles reads the flag after `--`. With +CPU it makes do with the CPU, and so does Warpath."""
    if "--" not in sys.argv:
        return None
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    spellings = [FLAG[:length] for length in range(len("--cycles-d"), len(FLAG) + 1)]  # as Cycles abbreviates it
    parser.add_argument(*spellings, dest="device", nargs="?")
    value = parser.parse_known_args(sys.argv[sys.argv.index("--") + 1 :])[0].device
    if not value:
        return None
    kind = value.removesuffix("+CPU")
    if kind == "CPU":
        return "cpu"
    if kind not in GPU_KINDS:
        raise RenderError(f"{FLAG} is {value!r}; it must be CPU or one of {', '.join(GPU_KINDS)}")
    return "cuda" if kind == value else "auto"


def job_holds_gpu() -> bool:
    """Slurm lists the ids of a batch job's GPUs in the first variable, and those of a step in the second."""
    return any(os.environ.get(name) for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
