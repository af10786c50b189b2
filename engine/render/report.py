"""Where the registers, the memory and the time went, as plain data. `dataclasses.asdict` gives the JSON reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..device.toolchain.resources import FunctionResources
from .options import LaunchConfig

FORMAT_VERSION = 1  # of the JSON
NAMES_SHOWN = 3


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
class Cause:
    """Something that switches a feature on."""

    name: str
    kind: str = "setting"  # or "material", "object" or "light"


@dataclass(frozen=True)
class MaterialCost:
    """What the kernel that shades needs for one material alone, and what that adds to a plain diffuse surface."""

    name: str
    registers: int
    stack_bytes: int
    spill_bytes: int  # stored
    added_registers: int
    added_stack_bytes: int
    added_reservation: int
    node: str | None  # that costs the most
    node_kind: str | None


@dataclass(frozen=True)
class FeatureCost:
    """What the kernels would save without a feature: the most that any saves, but for the code and the paths."""

    registers: int
    stack_bytes: int
    code_bytes: int
    path_state_bytes: int


@dataclass(frozen=True)
class CostReport:
    """What the materials and the features cost the specialised kernels on one card."""

    card: str
    kernel: str  # with the largest frame
    stack_bytes: int
    reservation: int
    materials: tuple[MaterialCost, ...]  # the costliest first
    unmeasured_materials: int  # whose graphs are simpler
    features: dict[str, FeatureCost]


@dataclass(frozen=True)
class KernelReport:
    """The kernels of a render, and the features that chose them."""

    architecture: str  # "sm_90", or "CPU"
    compiler: str
    scheduler: str
    features: tuple[str, ...]
    feature_reasons: dict[str, str]  # the name of each one's first cause
    kernels: tuple[KernelFigures, ...]  # of a render, those that it ended on
    began_general: bool = False
    feature_causes: dict[str, tuple[Cause, ...]] = field(default_factory=dict)
    costs: CostReport | None = None  # if they were measured
    shading_shares: dict[str, float] = field(default_factory=dict)  # by the material, with the Render Time pass
    tracer: str = "SOFTWARE"  # or "OPTIX"
    tracer_note: str = ""  # why AUTO chose it
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Consumer:
    """An object or an image, with the memory that it takes."""

    name: str
    kind: str  # "object" or "image"
    bytes: int
    triangles: int = 0  # or pieces of hair, or points, of one copy
    copies: int = 0
    width: int = 0
    height: int = 0
    channels: int = 0
    bits: int = 0  # of a channel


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
class Advice:
    """A change to the scene, with the memory that it saves while samples are taken."""

    kind: str  # "image size", "equal meshes", "costly node" or "register limit"
    text: str
    gain: int
    changes_picture: bool
    # In the order of the kinds: an image; groups of objects; each material and then its nodes; kernels.
    subjects: tuple[tuple[str, ...], ...]
    size: int = 0  # the longest side that an image needs


@dataclass(frozen=True)
class CheckReport:
    """What a frame will need on one card, over all its view layers."""

    card: str
    card_bytes: int | None  # None for the CPU
    fits: bool  # with all of the scene on the card
    verdict: str
    peak: int
    layers: dict[str, Report]  # without those that cannot be rendered
    errors: dict[str, str]  # by the view layer
    warnings: tuple[str, ...]
    missing: tuple[str, ...]  # those of the warnings that are about files
    advice: tuple[Advice, ...]  # the largest gain first
    format_version: int = FORMAT_VERSION


def heaviest(layers: Mapping[str, Report]) -> Report | None:
    """The view layer that sets the frame's peak."""
    return max(layers.values(), key=lambda each: (each.memory.peak, each.memory.used), default=None)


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


def listed(names: Sequence[str], most: int = NAMES_SHOWN) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


@dataclass(frozen=True)
class AutoChoice:
    """What the AUTO integrator chose. By default that is plain paths, and otherwise guided ones."""

    camera_rays: float = 1.0  # for each sample
    variance: float = 1.0  # these two against plain paths, in the pilot's trial
    work: float = 1.0
