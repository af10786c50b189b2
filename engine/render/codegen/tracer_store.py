"""Which tracer won its race, on disk: one file for each GPU, driver, compiler version and feature set."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...device.drafts import write_whole
from ...device.toolchain.cache import cache_folder
from .tuning_store import TuningKey

FORMAT_VERSION = 1
TRACERS = ("SOFTWARE", "OPTIX")


def _path(key: TuningKey) -> Path:
    return cache_folder() / f"tracers-{FORMAT_VERSION}" / key.path.name


def store_tracer(key: TuningKey, winner: str, seconds: dict[str, float]) -> None:
    """A folder that cannot be written only costs another race."""
    text = json.dumps({"format_version": FORMAT_VERSION, **asdict(key), "winner": winner, "seconds": seconds}, indent=2)
    with suppress(OSError):
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_path(key), text.encode())


def load_tracer(key: TuningKey) -> str | None:
    """A file that is damaged, or from another format, counts as absent."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(_path(key).read_bytes())
        if stored["format_version"] == FORMAT_VERSION and stored["winner"] in TRACERS:
            return str(stored["winner"])
    return None
