"""Compiled kernels on disk, shared safely among processes."""

import contextlib
import functools
import hashlib
import itertools
import os
import re
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..drafts import write_whole

FORMAT_VERSION = 1  # a file is SHA-256(rest), the compiler's log, a zero byte, and the binary
DIGEST_SIZE = 32
MAX_BYTES = 1 << 30  # beyond this, the entries that have gone unused for longest are deleted
ENTRY_NAME = re.compile(r"[0-9a-f]{64}|[0-9a-f]{32}\.draft")
TIME_HEADING = "\nSeconds taken: "  # may follow the log


@dataclass(frozen=True)
class Binary:
    """A compiled module, with the compiler's log."""

    code: bytes
    log: str
    seconds: float | None = field(default=None, compare=False)  # that it took to compile

    def entries(self) -> list[str]:
        """The kernels of PTX or of a cubin, which has a section of information for each."""
        pattern = rb"\.entry (\w+)" if self.code.startswith(b"//") else rb"\0\.nv\.info\.(\w+)"
        return list(dict.fromkeys(name.decode() for name in re.findall(pattern, self.code)))


def cache_folder() -> Path:
    if chosen := os.environ.get("WARPATH_CACHE_DIR"):
        return Path(chosen)
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache") / "warpath"
    )


def is_writable(folder: Path) -> bool:
    """Makes the folder if it can."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f"{uuid.uuid4().hex}.draft"  # on Windows, tempfile tries for ever where it is refused
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if ENTRY_NAME.fullmatch(path.name)]


def _sizes(folder: Path) -> dict[Path, int]:
    """Of the entries, the last one used first."""
    found = {}
    for path in _entries(folder):
        with contextlib.suppress(FileNotFoundError):  # another process may be at work
            found[path] = path.stat()
    return {path: found[path].st_size for path in sorted(found, key=lambda path: -found[path].st_mtime_ns)}


@functools.lru_cache(maxsize=1)
def _usage(folder: Path, _changed: int) -> tuple[int, int]:
    sizes = _sizes(folder)
    return len(sizes), sum(sizes.values())


class KernelCache:
    """The compiled kernels on disk. A damaged entry is a miss, and a folder that cannot be written only costs time."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder() / f"kernels-{FORMAT_VERSION}"

    def usage(self) -> tuple[int, int]:
        """The number of entries, and their bytes. They are counted again only when the folder has changed."""
        try:
            return _usage(self.folder, self.folder.stat().st_mtime_ns)
        except OSError:
            return 0, 0

    def clear(self, kept: Collection[str] = ()) -> None:
        """Deletes only files of its own naming, since the user chooses the folder."""
        _usage.cache_clear()
        for path in _entries(self.folder):
            if path.name not in kept:
                path.unlink(missing_ok=True)

    def load(self, key: str) -> Binary | None:
        try:
            stored = (self.folder / key).read_bytes()
        except OSError:
            return None
        digest, payload = stored[:DIGEST_SIZE], stored[DIGEST_SIZE:]
        if hashlib.sha256(payload).digest() != digest:
            return None
        with contextlib.suppress(OSError):
            os.utime(self.folder / key)
        log, _, code = payload.partition(b"\0")
        text, heading, seconds = log.decode().partition(TIME_HEADING)
        return Binary(code, text, float(seconds) if heading else None)

    def store(self, key: str, binary: Binary) -> None:
        timing = "" if binary.seconds is None else f"{TIME_HEADING}{binary.seconds:.3f}"
        payload = (binary.log + timing).replace("\0", "").encode() + b"\0" + binary.code
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_whole(self.folder / key, hashlib.sha256(payload).digest() + payload)

    def trim(self) -> None:
        sizes = _sizes(self.folder)
        for path, total in zip(sizes, itertools.accumulate(sizes.values()), strict=True):
            if total > MAX_BYTES:
                with contextlib.suppress(OSError):
                    path.unlink()
