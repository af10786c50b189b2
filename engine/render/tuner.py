"""Times register limits, block sizes, inlining and compilers on a scene, since higher occupancy is not always faster.

One render tries a setting on all kernels at once. They run one after another, so each is timed on its own.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..device.base import Device
from ..device.toolchain.compiler import Compilation, Compiler
from ..scene.scene import Scene
from .codegen.general_layout import beyond_general
from .codegen.plan import Target, plan_render, tuning_key
from .codegen.tuning_store import Winners, store_winners
from .final.session import sample_frame
from .monitor import CancelOnlyMonitor, Monitor
from .options import LaunchConfig, Options
from .report import KernelFigures, Report, Timing, TuningReport

# Each is tried on top of the best so far. The first is the default.
CHANGES = (
    LaunchConfig(),
    *(LaunchConfig(registers=limit) for limit in (32, 40, 48, 64, 80, 96, 128, 168, 255)),
    *(LaunchConfig(block=block) for block in (64, 128, 256)),
    LaunchConfig(inline_helpers=True),
)
TRIAL_PATHS = 1 << 25  # a few tenths of a second on a large GPU
REPEATS = 2  # of each render; the quickest counts
WORTHWHILE = 0.98  # of the time to beat; a smaller gain may be noise


@dataclass(frozen=True)
class Trial:
    """The times of one render."""

    seconds: float
    kernels: tuple[KernelFigures, ...]


class _Stopwatch(CancelOnlyMonitor):
    """A monitor that times each render's sampling."""

    def __init__(self, outer: Monitor) -> None:
        super().__init__(outer)
        self.start = 0.0
        self.trials: list[Trial] = []

    def stage(self, description: str) -> None:
        self.start = time.perf_counter()  # sampling is the last

    def finished(self, report: Callable[[], Report]) -> None:
        self.trials.append(Trial(time.perf_counter() - self.start, report().kernels.kernels))


class Tuner:
    """The search for a scene's fastest launch configurations."""

    def __init__(self, scene: Scene, open_device: Callable[[], Device], monitor: Monitor, options: Options) -> None:
        self.open_device, self.monitor = open_device, monitor
        with open_device() as device:
            self.target = Target.of(device)
        untuned = replace(
            options, register_limit=0, chosen={}, use_tuned=False, specialization="SPECIALIZED", tracer="SOFTWARE"
        )
        self.plan = plan_render(scene, self.target, monitor, untuned)
        pixels = scene.film.region.width * scene.film.region.height
        samples = max(1, min(TRIAL_PATHS // pixels, scene.sampling.samples))
        self.scene = replace(scene, sampling=replace(scene.sampling, samples=samples, time_limit=0))
        self.steps_done, self.steps = 0, len(self.target.compilers) * (len(CHANGES) + 2)

    def run(self) -> TuningReport:
        """Stores the winners. Cancelling raises Cancelled, and stores nothing."""
        timings: list[Timing] = []
        winners, seconds, defaults = {}, {}, {}
        for compiler in self.target.compilers:
            tried, best = self._search(compiler)
            timings += tried
            defaults[compiler] = self._whole(compiler, {}, "the defaults")
            seconds[compiler], winners[compiler] = self._whole(compiler, best, "the winners"), best
            if seconds[compiler] >= defaults[compiler]:  # what wins alone can lose when kernels overlap
                seconds[compiler] = defaults[compiler]
                winners[compiler] = {kernel: self.plan.options.bounds(kernel) for kernel in best}
        usual = self.target.compilers[0]
        fastest = min(seconds, key=lambda each: seconds[each] * (WORTHWHILE if each is usual else 1))
        for compiler, kernels in winners.items():
            key = tuning_key(self.plan.analysis, self.target, compiler, self.plan.megakernel)
            store_winners(key, Winners(kernels, compiler is fastest))
        marked = [
            replace(each, won=each.compiler == fastest.name and winners[fastest][each.kernel] == each.bounds)
            for each in timings
        ]
        marked.sort(key=lambda each: (each.kernel, each.seconds))
        return TuningReport(tuple(marked), fastest.name, defaults[usual], seconds[fastest], self._general_seconds())

    def _general_seconds(self) -> float | None:
        plan = self.plan
        if Compilation(plan.compiler, plan.general_units()).left or beyond_general(plan.analysis, plan.options):
            return None
        return min(trial.seconds for trial in self._timed(replace(plan.options, specialization="GENERAL"), False))

    def _search(self, compiler: Compiler) -> tuple[list[Timing], dict[str, LaunchConfig]]:
        options = self.plan.options
        tried: dict[tuple[str, LaunchConfig], Timing] = {}
        best: dict[str, Timing] = {}
        for change in CHANGES:
            self._step(compiler, describe(change) or "the defaults")
            chosen = {
                kernel: change.over(best[kernel].bounds if kernel in best else options.bounds(kernel))
                for kernel in options.tuning.registers
            }
            possible = replace(options, chosen=chosen)
            chosen = {kernel: each for kernel, each in chosen.items() if not possible.problem(kernel)}
            trials = self.trials(compiler, chosen, alone=True)
            for kernel, (seconds, figures) in _kernel_times(trials).items():
                if kernel in chosen and (kernel, chosen[kernel]) not in tried:
                    timing = Timing(kernel, compiler.name, chosen[kernel], seconds, figures)
                    tried[kernel, timing.bounds] = timing
                    if kernel not in best or seconds < WORTHWHILE * best[kernel].seconds:
                        best[kernel] = timing
        return list(tried.values()), {kernel: timing.bounds for kernel, timing in best.items()}

    def _whole(self, compiler: Compiler, chosen: Mapping[str, LaunchConfig], what: str) -> float:
        self._step(compiler, f"a whole render with {what}")
        return min(trial.seconds for trial in self.trials(compiler, chosen, alone=False))

    def _step(self, compiler: Compiler, what: str) -> None:
        self.steps_done += 1
        self.monitor.stage(f"Tuning {self.steps_done}/{self.steps}: {what}, {compiler.name}")

    def trials(self, compiler: Compiler, chosen: Mapping[str, LaunchConfig], alone: bool) -> list[Trial]:
        """With `alone`, no two kernels run at once and every launch is timed."""
        options = replace(self.plan.options, chosen=chosen, compilers={self.target.architecture or 0: compiler.version})
        if alone:
            options = replace(options, tuning=replace(options.tuning, pools=1))
        return self._timed(options, alone)

    def _timed(self, options: Options, alone: bool) -> list[Trial]:
        watch = _Stopwatch(self.monitor)
        for _ in range(REPEATS):
            with self.open_device() as device:
                device.timing_stride = 1 if alone else device.timing_stride
                sample_frame(self.scene, device, watch, options)
            self.monitor.raise_if_cancelled()
        return watch.trials


def _kernel_times(trials: list[Trial]) -> dict[str, tuple[float, KernelFigures]]:
    """Modules of one name share their bounds, so their times add up. Those that never ran are left out."""
    quickest: dict[str, tuple[float, KernelFigures]] = {}
    for trial in trials:
        by_module = defaultdict(list)
        for figures in trial.kernels:
            by_module[figures.module].append(figures)
        for module, kernels in by_module.items():
            seconds = sum(each.seconds or 0 for each in kernels)
            if seconds and (module not in quickest or seconds < quickest[module][0]):
                quickest[module] = seconds, max(kernels, key=lambda each: each.seconds or 0)
    return quickest


def describe(bounds: LaunchConfig) -> str:
    parts = {
        f"{bounds.registers} registers": bounds.registers,
        f"blocks of {bounds.block}": bounds.block,
        "helpers inlined": bounds.inline_helpers,
    }
    return ", ".join(text for text, present in parts.items() if present)
