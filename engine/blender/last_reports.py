"""What the last render, estimate or tuning found out about each scene. No file saves it."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from ..render.report import KernelReport, MemoryReport, TimelineReport, TuningReport
from ..scene.branching import Branching


@dataclass
class LastReports:
    """The reports and warnings of a scene's last render, estimate or tuning."""

    kernels: KernelReport | None = None
    memory: MemoryReport | None = None
    branching: Branching | None = None  # that AUTO chose
    timeline: TimelineReport | None = None
    tuning: TuningReport | None = None
    warnings: dict[str, None] = field(default_factory=dict)  # of the last render, in order

    def as_json(self) -> dict[str, Any]:
        parts = {
            "memory": self.memory,
            "kernels": self.kernels,
            "auto_branching": self.branching,
            "timeline": self.timeline,
        }
        return {name: asdict(part) if part else None for name, part in parts.items()}


last_reports: defaultdict[str, LastReports] = defaultdict(LastReports)  # by the scene's name
