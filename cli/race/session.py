"""A process with all its descendants, outside Windows. Warpath's compilers leave its group, but not its session."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

KILL_SECONDS = 10  # a process may be stuck in a driver


class Session:
    """It serves in place of a ProcessTree."""

    def __init__(self, command: Sequence[str], log: IO[bytes]) -> None:
        self.root = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True)

    def close(self) -> None:
        """Kills what still runs."""
        self.root.kill()
        self.root.communicate()
        _kill(self.root.pid)


def end_with_parent() -> None:
    """For the root, before it has threads. Its input is a pipe from the parent, which never writes."""
    if not os.fork():
        try:
            os.read(sys.stdin.fileno(), 1)
            _kill(os.getsid(0))
        finally:
            os._exit(0)


def _kill(session: int) -> None:
    deadline = time.monotonic() + KILL_SECONDS
    while (members := _members(session) - {os.getpid()}) and time.monotonic() < deadline:
        for member in members:
            with suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
        time.sleep(0.01)


def _members(session: int) -> set[int]:
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            process = int(folder.name)
            if os.getsid(process) == session and (folder / "stat").read_bytes().rpartition(b") ")[2][:1] != b"Z":
                found.add(process)
    return found
