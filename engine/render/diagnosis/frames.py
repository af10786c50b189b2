"""The stack frames of a plan's kernels, from the assembler."""

from collections.abc import Sequence

from ...device.toolchain.cache import Binary
from ...device.toolchain.compiler import Unit
from ...device.toolchain.resources import kernel_resources
from ..branching import branching_of
from ..codegen.plan import Plan
from ..monitor import Monitor
from ..upload.memory_budget import ASSUMED_FRAME


def frame_of(binaries: Sequence[Binary]) -> int:
    """PTX has no figures, and is taken to be typical."""
    frames = [each.stack_bytes for binary in binaries for each in kernel_resources(binary).values()]
    return max(frames, default=ASSUMED_FRAME // 2 * bool(binaries))


def launched(plan: Plan, units: Sequence[Unit]) -> list[Unit]:
    """The Automatic integrator has kernels that branch even where it has too few samples to run them."""
    branches = plan.analysis.is_piloted or branching_of(plan.analysis.scene).integrator != "PATH"
    return [unit for unit in units if branches or unit.name != "shade_branched"]


def sampling_frame(plan: Plan, monitor: Monitor) -> int:
    return frame_of(plan.compile(launched(plan, plan.integrator_units()), monitor))
