"""Checks a frame for one card, a view layer at a time, with no GPU and no render."""

from dataclasses import replace

from ...device.cards import Card
from ...device.dry_run import DryRunDevice
from ...device.errors import DeviceError
from ...device.toolchain.host_compiler import HostCompiler
from ...device.toolchain.nvrtc import usable_compilers
from ...scene.scene import Scene
from ..codegen.limits import cap_warnings
from ..codegen.plan import Plan, Target, plan_render
from ..final.artefacts import warn_of_flush_lamps
from ..memo import Memo
from ..monitor import CancelOnlyMonitor, Monitor, RenderError
from ..options import Options
from ..report import Advice, CheckReport, Report, heaviest
from ..reports.text import memory_verdict
from ..upload.memory_budget import compacted
from ..upload.sizes import likely_stack_depth
from . import advice
from .forecast import forecast
from .material_costs import material_costs


class SceneCheck(CancelOnlyMonitor):
    """It is also the monitor for the exports, whose warnings it gathers. Without a card it is for the CPU."""

    def __init__(self, card: Card | None, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._card, self._device = card, DryRunDevice(card)
        if card:
            self._target = Target(card.name, card.architecture, usable_compilers(card.architecture))
        else:
            self._target = Target(self._device.name, None, [HostCompiler()])
        self._layers: dict[str, Report] = {}
        self._errors: dict[str, str] = {}
        self._warnings: dict[str, bool] = {}  # whether each is of a missing file
        self._advice: list[Advice] = []
        self._images = advice.ImageNeeds()

    def stage(self, description: str) -> None:
        self._monitor.stage(description)

    def warn(self, message: str) -> None:
        self._warnings.setdefault(message, False)

    def missing(self, message: str) -> None:
        self._warnings[message] = True

    def add(self, layer: str, scene: Scene, options: Options, persistent: bool = False) -> None:
        memo = Memo()
        plan = compacted(plan_render(scene, self._target, self, options, memo), self._device, self, memo, persistent)
        plan = plan.for_stack_depth(likely_stack_depth(plan.analysis.placed))
        for warning in cap_warnings(plan.analysis, options):
            self.warn(warning)
        warn_of_flush_lamps(plan.analysis, self, memo)
        self._images.add(plan.analysis)
        self._advice += advice.equal_meshes(plan, self)
        plan.compile(plan.units() if self._card else [], self)  # whose errors are not the card's
        try:
            report = forecast(plan, self._card, self, persistent)
        except (DeviceError, RenderError) as error:
            self._errors[layer] = str(error)
        else:
            self._layers[layer] = self._with_costs(report, plan)

    def report(self) -> CheckReport:
        reports, card = self._layers.values(), self._card
        short = {name: each for name, each in self._layers.items() if each.memory.moved_to_host}
        worst = heaviest(short or self._layers)
        if self._errors or not worst:
            verdict = f"It cannot be rendered. {next(iter(self._errors.values()), 'No view layer is in use')}."
        else:
            verdict = memory_verdict(worst.memory)
        found = sorted([*self._advice, *self._images.advice(self._device)], key=lambda each: each.gain)
        distinct = {(each.kind, each.subjects): each for each in found if each.gain >= advice.LEAST_GAIN}
        return CheckReport(
            card=self._device.name,
            card_bytes=card.memory if card else None,
            fits=bool(worst) and not (self._errors or short),
            verdict=verdict,
            peak=max((each.memory.peak for each in reports), default=0),
            layers=self._layers,
            errors=self._errors,
            warnings=tuple(self._warnings),
            missing=tuple(message for message, is_missing in self._warnings.items() if is_missing),
            advice=tuple(sorted(distinct.values(), key=lambda each: -each.gain)),
        )

    def _with_costs(self, report: Report, plan: Plan) -> Report:
        card = self._card
        if not card or report.kernels.began_general or not (costs := material_costs(plan, card, self)):
            return report
        self._advice += advice.costly_node(plan, costs, card.resident_threads, self)
        self._advice += advice.register_limit(plan, report.kernels, card.resident_threads, self)
        return replace(report, kernels=replace(report.kernels, costs=costs))
