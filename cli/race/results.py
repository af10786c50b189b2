"""What a race found. The fields' names are those of `warpath benchmark --json`."""

from dataclasses import asdict, dataclass
from statistics import geometric_mean
from typing import Any

from .engines import WARPATH
from .job import Size

FORMAT_VERSION = 1
MEASURES = ("first_seconds", "again_seconds", "gpu_mib", "noise")


@dataclass(frozen=True)
class Gpu:
    """The card that all engines rendered on."""

    name: str
    architecture: int
    memory_mib: int
    used_mib: int | None  # by other programs, before the race
    driver: str
    compiler: str
    general_kernels: bool  # whether they are built, so that a first picture need not wait for the compiler


@dataclass(frozen=True)
class Machine:
    """Where a race was run."""

    gpu: Gpu | None
    why_no_gpu: str | None
    processor: str
    threads: int
    memory_mib: int
    system: str
    warpath: str
    blender: str
    python: str


@dataclass(frozen=True)
class Settings:
    """What all engines were asked for."""

    size: Size
    samples: int | None  # None for each scene's own
    timeout: int
    run_scripts: bool = False


@dataclass(frozen=True)
class Run:
    """One engine on one scene. It has either an error or figures."""

    error: str | None = None
    first_seconds: float | None = None
    again_seconds: float | None = None
    seconds: list[float] | None = None
    gpu_mib: float | None = None
    noise: float | None = None
    matches: bool | None = None  # whether Warpath's picture matches this one of Cycles'
    difference: str | None = None


@dataclass(frozen=True)
class SceneResult:
    """All engines on one scene."""

    name: str
    built_in: bool
    runs: dict[str, Run]

    @property
    def is_compared(self) -> bool:
        return any(run.matches is not None for run in self.runs.values())

    def ratio(self, engine: str, measure: str) -> float | None:
        """That engine's figure over Warpath's. There is none for different pictures."""
        theirs, ours = (getattr(self.runs[each], measure) for each in (engine, WARPATH))
        return theirs / ours if self.runs[engine].matches and theirs and ours else None


@dataclass(frozen=True)
class Results:
    """A whole race."""

    machine: Machine
    settings: Settings
    rivals: list[str]
    scenes: list[SceneResult]

    def matching(self, engine: str) -> list[str]:
        return [scene.name for scene in self.scenes if scene.runs[engine].matches]

    def mean(self, engine: str, measure: str) -> float | None:
        ratios = list(filter(None, (scene.ratio(engine, measure) for scene in self.scenes)))
        return geometric_mean(ratios) if ratios else None

    def as_json(self) -> dict[str, Any]:
        means = {
            engine: {"scenes": self.matching(engine)} | {each: self.mean(engine, each) for each in MEASURES}
            for engine in self.rivals
        }
        return {"format_version": FORMAT_VERSION, **asdict(self), "means": means}
