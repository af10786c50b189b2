"""Choices that change how fast a render runs, and not its picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..device.occupancy import register_range
from ..device.toolchain.compiler import Unit

DEFAULT_REGISTERS = {
    "trace": 64,
    "shadow": 64,
    "shade": 128,
    "shade_branched": 128,
    "megakernel": 128,
    "megakernel_branched": 168,
    "subsurface": 96,
    "volume": 128,
    "volume_shadow": 96,
    "caustics": 168,
}
MEASURED_ARCHITECTURES = (90,)  # on which those were timed
UNMEASURED_KERNELS = ("caustics",)
DEFAULT_BLOCK = 128
# These wait mostly for their instructions, which the warps of one block fetch together.
# Shading in blocks of 256 rather than 128 samples 4% faster on an H200.
LARGER_BLOCKS = {"shade": 256, "shade_branched": 256, "volume": 256}
BLOCK_SIZES = (32, 64, 128, 256, 512, 1024)
DEFAULT_ARCHITECTURE = 90  # against which limits are checked where there is no GPU


@dataclass(frozen=True)
class LaunchConfig:
    """How one kernel is compiled and launched. 0 and None leave the choice open."""

    registers: int = 0
    block: int = 0
    inline_helpers: bool | None = None

    def over(self, other: "LaunchConfig") -> "LaunchConfig":
        inline = other.inline_helpers if self.inline_helpers is None else self.inline_helpers
        return LaunchConfig(self.registers or other.registers, self.block or other.block, inline)


@dataclass(frozen=True)
class SchedulerParameters:
    """The sizes and thresholds of the schedulers and of traversal."""

    registers: Mapping[str, int] = field(default_factory=lambda: DEFAULT_REGISTERS)
    # One pool's kernels fill the GPU while the other's wind down. Three smaller pools gain nothing.
    pools: int = 2
    pool_paths: int = 9 << 16  # on an H200, pools of 1 M sample 12% faster than those of 512 K, but take 260 MiB more
    batch_samples: int = 64  # the most that one pixel takes in a row; 4 takes 13% longer on an H100
    flatten_triangles: int = 2 << 20  # that may be added to the BVH to copy instances rather than share them
    flatten_in_all: int | None = None  # if set, a mesh with one user counts against this budget too, in place of that
    packed_geometry: bool = False  # which takes half the memory, and one more read for each triangle that is tested
    rays_per_fetch: int = 32
    idle_lanes_to_refill: int = 6  # from 4 to 16, the time changes by under 2% on an H100
    # Triangles are tested once one busy lane in this many has some. 32 takes 13% longer on an H100.
    triangle_postpone_ratio: int = 4


@dataclass(frozen=True)
class Options:
    """How a render's kernels are compiled and run, and within which limits."""

    scheduler: str = "AUTO"  # or MEGAKERNEL or SPLIT
    register_limit: int = 0  # overrides the limit of every kernel
    closure_limit: int = 64  # lobes at one point. A module has room only for those that its materials can make
    volume_stack_limit: int = 32  # volumes around one point. Paths have room only for those that may overlap
    tuning: SchedulerParameters = field(default_factory=SchedulerParameters)
    chosen: Mapping[str, LaunchConfig] = field(default_factory=dict)  # by the user, for each kernel
    compilers: Mapping[int, str] = field(default_factory=dict)  # the version of NVRTC for each architecture
    memory_limit: int = 0  # bytes of allocations; 0 for all that the device has
    use_tuned: bool = False  # whether planning looks the tuner's winners up
    specialization: str = "SPECIALIZED"  # or GENERAL, or AUTO for general kernels until those are compiled
    tracer: str = "SOFTWARE"  # or OPTIX, or AUTO for the quicker on a card with RT cores
    # Planning fills these in.
    tuned: Mapping[str, LaunchConfig] = field(default_factory=dict)
    architecture: int | None = None

    def bounds(self, kernel: str) -> LaunchConfig:
        """The user's choices come before the tuner's, and those before the defaults."""
        if kernel not in self.tuning.registers:
            return LaunchConfig(0, DEFAULT_BLOCK, False)
        chosen = self._chosen(kernel)
        shipped = LaunchConfig(self.tuning.registers[kernel], LARGER_BLOCKS.get(kernel, DEFAULT_BLOCK), False)
        default = self.tuned.get(kernel, LaunchConfig()).over(shipped)
        most = self._register_range(chosen.block or default.block)[-1]
        return chosen.over(LaunchConfig(min(default.registers, most)).over(default))

    def origin(self, kernel: str) -> str:
        """Of the kernel's register limit."""
        if kernel not in self.tuning.registers or self.architecture is None:
            return "none"
        if self._chosen(kernel).registers:
            return "chosen"
        if kernel in self.tuned:
            return "tuned"
        measured = self.architecture in MEASURED_ARCHITECTURES and kernel not in UNMEASURED_KERNELS
        return "measured default" if measured else "unmeasured default"

    def problem(self, kernel: str) -> str | None:
        bounds = self.bounds(kernel)
        if bounds.block not in BLOCK_SIZES:
            return f"The {kernel} kernel cannot have blocks of {bounds.block} threads, only of {BLOCK_SIZES}"
        valid = self._register_range(bounds.block)
        if bounds.registers in valid:
            return None
        return (
            f"The {kernel} kernel cannot be limited to {bounds.registers} registers: with blocks of {bounds.block} "
            f"threads the limit must be from {valid[0]} to {valid[-1]}"
        )

    def problems(self) -> list[str]:
        return list(filter(None, map(self.problem, self.tuning.registers)))

    def unit(self, kernel: str, source: str) -> Unit:
        """A module, with the compile settings of the kernel that it is named after."""
        bounds = self.bounds(kernel)
        return Unit(kernel, source, bounds.registers, bool(bounds.inline_helpers))

    def block(self, kernel: str) -> int:
        return self.bounds(kernel).block

    def _chosen(self, kernel: str) -> LaunchConfig:
        chosen = LaunchConfig(self.register_limit).over(self.chosen.get(kernel, LaunchConfig()))
        tuned_block = self.tuned.get(kernel, LaunchConfig()).block
        if chosen.registers and tuned_block and chosen.registers not in self._register_range(tuned_block):
            return chosen.over(LaunchConfig(block=DEFAULT_BLOCK))  # the tuner must not make the user's limit impossible
        return chosen

    def _register_range(self, block: int) -> range:
        return register_range(self.architecture or DEFAULT_ARCHITECTURE, min(max(block, 1), BLOCK_SIZES[-1]))
