"""The tuner's winners on disk: one file for each GPU, driver, compiler version and feature set."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from ...device.drafts import write_whole
from ...device.occupancy import register_range
from ...device.toolchain.cache import cache_folder
from ..options import BLOCK_SIZES, LaunchConfig

FORMAT_VERSION = 1
# The names that features have in this format, where they differ. One without a name has no part in a key.
_STORED_NAMES = {
    "PATH_PASS_WEIGHTS": "PATH_TALLY",
    "SHADOW_PASS_WEIGHTS": "SHADOW_TALLY",
    "WORLD_VOLUME": "",
    "AVERAGED_DATA_PASSES": "",
}


@dataclass(frozen=True)
class TuningKey:
    """What a tuning result holds for. Its repr names the file, so the names here must stay."""

    gpu: str
    architecture: int
    driver: str
    compiler: str
    features: str

    @property
    def path(self) -> Path:
        digest = hashlib.sha256(repr(self).encode()).hexdigest()[:24]
        return cache_folder() / f"tuning-{FORMAT_VERSION}" / f"{digest}.json"


@dataclass(frozen=True)
class Winners:
    """The fastest launch configuration of each kernel."""

    kernels: Mapping[str, LaunchConfig]
    fastest_compiler: bool  # of those that were timed together


def features_text(names: Iterable[str], megakernel: bool) -> str:
    stored = filter(None, (_STORED_NAMES.get(name, name) for name in names))
    return " ".join([*sorted(stored), "MEGAKERNEL" if megakernel else "SPLIT"])


def store_winners(key: TuningKey, winners: Winners) -> None:
    key.path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format_version": FORMAT_VERSION, **asdict(key), **asdict(winners)}, indent=2)
    write_whole(key.path, text.encode())


def load_winners(key: TuningKey) -> Winners | None:
    """A file that is damaged, or from another format, counts as absent."""
    try:
        stored = json.loads(key.path.read_bytes())
        kernels = {name: LaunchConfig(**bounds) for name, bounds in stored["kernels"].items()}
        sound = stored["format_version"] == FORMAT_VERSION and all(
            type(each.registers) is type(each.block) is int
            and each.block in BLOCK_SIZES
            and each.registers in register_range(key.architecture, each.block)
            for each in kernels.values()
        )
        return Winners(kernels, bool(stored["fastest_compiler"])) if sound else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
