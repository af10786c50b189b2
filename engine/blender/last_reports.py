"""What the last render, check or tuning found out about each scene. No file saves it."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..render.report import (
    AutoChoice,
    CheckReport,
    KernelReport,
    MemoryReport,
    Report,
    TimelineReport,
    TuningReport,
    heaviest,
)
from ..render.timeline import Timeline


@dataclass
class FrameRecord:
    """What the view layers of the frame in hand have reported so far."""

    timeline: Timeline = field(default_factory=Timeline)
    layers: dict[str, Report] = field(default_factory=dict)


@dataclass
class LastReports:
    """The reports and warnings of a scene's last render, check or tuning."""

    layers: dict[str, Report] = field(default_factory=dict)
    # Of the view layer that sets the peak, unless the kernels were compiled since.
    kernels: KernelReport | None = None
    memory: MemoryReport | None = None
    branching: AutoChoice | None = None  # that AUTO chose
    timeline: TimelineReport | None = None
    tuning: TuningReport | None = None
    check: CheckReport | None = None
    warnings: dict[str, None] = field(default_factory=dict)  # in order

    def show(self, layers: dict[str, Report]) -> None:
        report, self.layers = heaviest(layers), layers
        self.kernels, self.memory = (report.kernels, report.memory) if report else (None, None)

    def show_check(self, check: CheckReport) -> None:
        """The materials keep their shares of the last render's time."""
        layers = dict(check.layers)
        for name in layers.keys() & self.layers.keys():
            kernels = replace(layers[name].kernels, shading_shares=self.layers[name].kernels.shading_shares)
            layers[name] = replace(layers[name], kernels=kernels)
        self.check, self.warnings = check, dict.fromkeys(check.warnings)
        self.show(layers)

    def as_json(self) -> dict[str, Any]:
        parts = {
            "memory": self.memory,
            "kernels": self.kernels,
            "auto_branching": self.branching,
            "timeline": self.timeline,
        }
        return {name: asdict(part) if part else None for name, part in parts.items()} | {
            "layers": {name: asdict(each) for name, each in self.layers.items()},
            "warnings": list(self.warnings),
            "advice": list(map(asdict, self.check.advice)) if self.check else None,
        }

    def as_page(self, scene_name: str) -> str:
        from ..render.reports.page import report_page

        layers = self.layers
        if (report := heaviest(layers)) and self.kernels:
            layers = {
                name: replace(each, kernels=self.kernels) if each is report else each for name, each in layers.items()
            }
        return report_page(scene_name, layers, self.timeline, self.check, list(self.warnings))


last_reports: defaultdict[str, LastReports] = defaultdict(LastReports)  # by the scene's name
