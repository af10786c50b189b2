"""The stack frames of a plan's kernels, from the assembler."""

from collections.abc import Sequence

from ...device.toolchain.cache import Binary
from ...device.toolchain.resources import kernel_resources
from ..codegen.plan import Plan
from ..monitor import Monitor
from ..upload.memory_budget import ASSUMED_FRAME


def frame_of(binaries: Sequence[Binary]) -> int:
    """PTX has no figures, and is taken to be typical."""
    frames = [each.stack_bytes for binary in binaries for each in kernel_resources(binary).values()]
    return max(frames, default=ASSUMED_FRAME // 2 * bool(binaries))


def sampling_frame(plan: Plan, monitor: Monitor) -> int:
    return frame_of(plan.compile(plan.integrator_units(), monitor))
