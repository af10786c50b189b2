"""Compiled kernels on disk, shared safely among processes."""

import contextlib
import hashlib
import os
import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path

FORMAT_VERSION = 1  # a file is SHA-256(rest), the compiler's log, a zero byte, and the binary
DIGEST_SIZE = 32
TIME_HEADING = "\nSeconds taken: "  # may follow the log


@dataclass(frozen=True)
class Binary:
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


class KernelCache:
    """A damaged entry is a miss, and a folder that cannot be written only costs time."""

    def __init__(self) -> None:
        self.folder = cache_folder() / f"kernels-{FORMAT_VERSION}"

    def load(self, key: str) -> Binary | None:
        try:
            stored = (self.folder / key).read_bytes()
        except OSError:
            return None
        digest, payload = stored[:DIGEST_SIZE], stored[DIGEST_SIZE:]
        if hashlib.sha256(payload).digest() != digest:
            return None
        log, _, code = payload.partition(b"\0")
        text, heading, seconds = log.decode().partition(TIME_HEADING)
        return Binary(code, text, float(seconds) if heading else None)

    def store(self, key: str, binary: Binary) -> None:
        timing = "" if binary.seconds is None else f"{TIME_HEADING}{binary.seconds:.3f}"
        payload = (binary.log + timing).replace("\0", "").encode() + b"\0" + binary.code
        draft = self.folder / f"{uuid.uuid4().hex}.draft"
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)
