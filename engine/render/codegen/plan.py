"""Decides which kernels a scene gets, and how they are compiled. It needs no device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...device.base import Device, Module
from ...device.toolchain.cache import Binary
from ...device.toolchain.compile_queue import Urgency, most_jobs
from ...device.toolchain.compiler import Compiler, Unit
from ...device.toolchain.nvrtc import usable_compilers
from ...scene.scene import Scene
from ...shading.function import Function
from ..branching import BranchLimits, branching_of, is_always_guided
from ..film.film import film_unit
from ..materials.shade_modules import MEGAKERNEL_LINES, added_lines
from ..memo import Memo
from ..monitor import Monitor, RenderError
from ..options import Options
from .analysis import Analysis
from .coincidence import coincidence_unit
from .diced_counts import with_diced_counts
from .features import Feature
from .general import general_stages, general_unit
from .modules import ModuleWriter, builder_unit, survey_unit
from .tuning_store import TuningKey, features_text, load_winners

# Of a lone object. With a floor under it, the megakernel takes 1.6 to 5 times as long as split kernels on an H200.
MEGAKERNEL_PRIMITIVES = 16
# A lane cannot leave its path, so a sample that may take more steps than this could outlast a display's watchdog.
MEGAKERNEL_STEPS = 1 << 16


@dataclass(frozen=True)
class Target:
    """What the kernels are for: a device, or just an architecture."""

    name: str
    architecture: int | None  # None for the CPU
    compilers: Sequence[Compiler]  # the default first
    driver: str = ""

    @staticmethod
    def of(device: Device) -> "Target":
        return Target(device.name, device.architecture, device.compilers, device.driver)

    @staticmethod
    def without_gpu(architecture: int) -> "Target":
        return Target(f"sm_{architecture}", architecture, usable_compilers(architecture))


@dataclass(frozen=True)
class Built:
    """A module's source with its binary, and the loaded module if there is a device."""

    unit: Unit
    binary: Binary
    module: Module | None = None


@dataclass(frozen=True)
class Plan:
    """The kernels that a scene gets, and their compiler."""

    analysis: Analysis
    target: Target
    compiler: Compiler
    writer: ModuleWriter
    megakernel: bool

    @property
    def options(self) -> Options:
        return self.writer.options

    def helper_units(self, measuring: bool = True) -> list[Unit]:
        """Those that follow no paths."""
        measure = self.writer.measure() if measuring else []
        survey = [survey_unit()] if Feature.PILOT in self.analysis.features else []
        return [builder_unit(), coincidence_unit(self.writer.stack_depth), *measure, *survey, film_unit()]

    def integrator_units(self, only: Function | None = None) -> list[Unit]:
        """With `only`, as if that were the scene's one surface."""
        return self.writer.megakernel(only) if self.megakernel else self.writer.split(only)

    def unguided_units(self) -> list[Unit]:
        """Twins of the shade modules, for a frame that AUTO turns out not to guide. They compile sooner and run faster.

        There are none unless the compiler has cores to spare.
        """
        analysis = self.analysis
        may_forgo = Feature.PILOT in analysis.features and not (self.megakernel or is_always_guided(analysis.scene))
        has_cores = 2 * len(analysis.materials.modules) <= most_jobs(Urgency.BACKGROUND)
        return self.writer.shade(guides=False) if may_forgo and has_cores else []

    def with_analysis(self, analysis: Analysis) -> "Plan":
        return replace(self, analysis=analysis, writer=replace(self.writer, analysis=analysis))

    def for_stack_depth(self, depth: int) -> "Plan":
        """Itself, if its traversal stack has that many entries."""
        if depth <= self.writer.stack_depth:
            return self
        return replace(self, writer=replace(self.writer, stack_depth=1 << (depth - 1).bit_length()))

    def units(self) -> list[Unit]:
        """All that a render compiles, unless its trees turn out deep."""
        return self.helper_units() + self.integrator_units()

    def general_units(self) -> list[Unit]:
        """All that a render runs on general kernels."""
        measure = [general_unit("measure")] if self.writer.measures else []
        return self.helper_units(measuring=False) + measure + general_stages(self.analysis)

    def compile(self, units: Sequence[Unit], monitor: Monitor) -> list[Binary]:
        return self.compiler.compile(units, compile_status(monitor))


def compile_status(monitor: Monitor) -> Callable[[int], None]:
    """What to call while waiting for the compiler, with the number of units left."""
    shown = 0

    def waiting(left: int) -> None:
        nonlocal shown
        if left != shown:
            monitor.stage(f"Compiling kernels ({left} left)")
            shown = left
        monitor.raise_if_cancelled()

    return waiting


def uses_megakernel(analysis: Analysis, on_gpu: bool, options: Options) -> bool:
    """A GPU gains from separate kernels unless nearly every path ends at once. A CPU has no lanes to keep busy."""
    if Feature.PAGED_TEXTURES in analysis.features:  # a lane could not leave its path to wait for a page
        return False
    if options.tracer == "OPTIX":  # which traces whole queues
        return False
    if options.scheduler != "AUTO":
        return options.scheduler == "MEGAKERNEL"
    lines = sum(added_lines(analysis.materials.surfaces))
    is_small = _is_lone_object(analysis) and _most_steps(analysis) <= MEGAKERNEL_STEPS
    return lines <= MEGAKERNEL_LINES and (not on_gpu or is_small)


def _is_lone_object(analysis: Analysis) -> bool:
    """Whether the scene is at most one simple object, seen from outside, with no medium to scatter in."""
    placed, eye = analysis.placed, analysis.scene.camera.transform[:, 3]
    if len(placed.instanced) > 1 or placed.primitive_counts.sum() > MEGAKERNEL_PRIMITIVES:
        return False
    is_inside = ((placed.bounds[:, 0] < eye) & (eye < placed.bounds[:, 1])).all(1).any()
    return not (is_inside or analysis.features & {Feature.VOLUMES, Feature.SUBSURFACE})


def _most_steps(analysis: Analysis) -> int:
    """About how many rays one camera sample can lead to."""
    scene = analysis.scene
    limits = BranchLimits.of(scene, branching_of(scene), False)
    return limits.first_shadows * (1 + scene.light_paths.max_bounces + scene.light_paths.transparent_bounces)


def tuning_key(analysis: Analysis, target: Target, compiler: Compiler, megakernel: bool) -> TuningKey:
    features = features_text([feature.name for feature in analysis.features], megakernel)
    return TuningKey(target.name, target.architecture or 0, target.driver, compiler.identity, features)


def analyse(scene: Scene, options: Options, monitor: Monitor, memo: Memo | None = None) -> Analysis:
    """A bake looks its triangles up in plain records."""
    tuning = options.tuning
    packed = tuning.packed_geometry and not scene.bake
    return Analysis.of(scene, tuning.flatten_triangles, monitor, tuning.flatten_in_all, memo, packed)


def plan_render(scene: Scene, target: Target, monitor: Monitor, options: Options, memo: Memo | None = None) -> Plan:
    options = replace(options, architecture=target.architecture)
    if problems := options.problems():
        raise RenderError(problems[0])
    scene = with_diced_counts(scene, monitor)
    monitor.stage("Analysing the scene")
    analysis = analyse(scene, options, monitor, memo)
    megakernel = uses_megakernel(analysis, target.architecture is not None, options)
    compilers = _allowed_compilers(target, options, monitor)
    compiler = compilers[0]
    if options.use_tuned:
        stored = {each: load_winners(tuning_key(analysis, target, each, megakernel)) for each in compilers}
        compiler = next((each for each, winners in stored.items() if winners and winners.fastest_compiler), compiler)
        if winners := stored[compiler]:
            options = replace(options, tuned=winners.kernels)
    return Plan(analysis, target, compiler, ModuleWriter(analysis, options), megakernel)


def _allowed_compilers(target: Target, options: Options, monitor: Monitor) -> Sequence[Compiler]:
    wanted = options.compilers.get(target.architecture or 0)
    chosen = [compiler for compiler in target.compilers if compiler.version == wanted]
    if wanted and not chosen:
        monitor.warn(f"NVRTC {wanted} is not installed, or does not suit {target.name}: using another")
    return chosen or target.compilers
