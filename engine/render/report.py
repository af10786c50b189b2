"""Where the registers, the memory and the time went, as plain data. `dataclasses.asdict` gives the JSON reports."""

from dataclasses import dataclass

from ..device.toolchain.resources import FunctionResources
from .options import LaunchConfig

FORMAT_VERSION = 1  # of the JSON


@dataclass(frozen=True)
class KernelFigures:
    """One kernel's resources and time. Figures that only the assembler or a GPU can give are None without them."""

    name: str  # unique in its report
    module: str
    entry: str
    register_limit: int  # 0 for none
    limit_origin: str
    block: int
    inline_helpers: bool
    registers: int | None
    stack_bytes: int | None
    spill_store_bytes: int | None
    spill_load_bytes: int | None
    shared_bytes: int | None
    occupancy: float | None
    occupancy_bound: str | None
    compile_seconds: float | None  # of its whole module
    share: float | None  # of the time that all kernels took in the render
    seconds: float | None
    functions: tuple[FunctionResources, ...]
    general: bool = False  # it serves every scene


@dataclass(frozen=True)
class KernelReport:
    """The kernels of a render, and the features that chose them."""

    architecture: str  # "sm_90", or "CPU"
    compiler: str
    scheduler: str
    features: tuple[str, ...]
    feature_reasons: dict[str, str]
    kernels: tuple[KernelFigures, ...]  # of a render, those that it ended on
    began_general: bool = False
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Consumer:
    """An object or an image, with the memory that it takes."""

    name: str
    kind: str  # "object" or "image"
    bytes: int


@dataclass(frozen=True)
class MemoryReport:
    """A render's memory in bytes, while the last samples are taken. Build scratch has been freed by then."""

    device: str
    estimated: bool
    categories: dict[str, int]
    used: int  # by Warpath: the sum of the categories
    peak: int
    peak_scratch: int
    stack_frame: int  # times the resident threads is the stack reservation
    resident_threads: int
    other_programs: int | None
    free: int | None
    limit: int | None
    moved_to_host: dict[str, int]
    measures: tuple[str, ...]  # taken because memory was short
    largest: tuple[Consumer, ...]
    denoising: int = 0  # all that is in use while the picture is denoised, if it is
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class TimelineReport:
    """The wait for a frame, over all its view layers and views, without compositing and saving."""

    seconds: dict[str, float]  # by the phase
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Report:
    """The kernel and memory reports of one render."""

    kernels: KernelReport
    memory: MemoryReport


@dataclass(frozen=True)
class Timing:
    """One kernel's time under one launch configuration."""

    kernel: str
    compiler: str
    bounds: LaunchConfig
    seconds: float
    figures: KernelFigures  # of the kernel's slowest module
    won: bool = False


@dataclass(frozen=True)
class TuningReport:
    """What the tuner tried, and what that gained."""

    timings: tuple[Timing, ...]
    compiler: str
    default_seconds: float  # of sampling, as a render runs it
    tuned_seconds: float
    general_seconds: float | None = None  # if the general kernels are built
