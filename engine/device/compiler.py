"""Runs a compiler on several sources at once, in processes that can be killed."""

import hashlib
import os
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from .cache import Binary, KernelCache
from .errors import DeviceError
from .process_tree import ProcessTree

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Unit:
    """The whole source of one module."""

    name: str
    source: str
    register_limit: int = 0  # 0 leaves it to the compiler
    inline_helpers: bool = False


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def checks_wanted() -> bool:
    """Whether the kernels' run-time assertions are compiled in."""
    return os.environ.get("WARPATH_KERNEL_CHECKS") == "1"


class Compiler(ABC):
    """A program that turns a module's source into a binary."""

    name: str
    version = ""  # by which the user chooses among several
    identity: str  # changes whenever the same source and options could give another binary

    @abstractmethod
    def options(self, unit: Unit) -> list[str]: ...

    @abstractmethod
    def command(self, source: Path, output: Path, options: list[str]) -> list[str]: ...

    def all_options(self, unit: Unit) -> list[str]:
        return self.options(unit) + (["-DKERNEL_CHECKS=1"] if checks_wanted() else [])

    def key(self, unit: Unit) -> str:
        return hashlib.sha256("\0".join([self.identity, *self.all_options(unit), unit.source]).encode()).hexdigest()

    def compile(self, units: Sequence[Unit], waiting: Callable[[int], None] = lambda left: None) -> list[Binary]:
        """`waiting` is called often with the number of units left. If it raises, the compilers are killed."""
        with closing(Compilation(self, units[::-1])) as compilation:  # the last are usually the slowest
            return compilation.wait(units, waiting)


class Compilation:
    """Units that are compiled, in their order, while the caller does other work. Closing it kills the compilers."""

    def __init__(self, compiler: Compiler, units: Sequence[Unit]) -> None:
        self._compiler, self._cache, self._closed = compiler, KernelCache(), threading.Event()
        self._keys = {unit: compiler.key(unit) for unit in units}
        self._binaries = {key: binary for key in self._keys.values() if (binary := self._cache.load(key))}
        queued = {key: unit for unit, key in self._keys.items() if key not in self._binaries}
        self._thread = ThreadPoolExecutor(1, "warpath-compiler")
        self._work = self._thread.submit(self._run, deque(queued.items())) if queued else None

    @property
    def left(self) -> int:
        return len(set(self._keys.values())) - len(self._binaries)

    def wait(self, units: Sequence[Unit], waiting: Callable[[int], None]) -> list[Binary]:
        """For some of its units. `waiting` is called often with the number left of all."""
        keys = [self._keys[unit] for unit in units]
        while self._work and not all(key in self._binaries for key in keys):
            waiting(self.left)
            if wait([self._work], POLL_SECONDS).done:
                self._work.result()
        return [self._binaries[key] for key in keys]

    def close(self) -> None:
        self._closed.set()
        self._thread.shutdown()

    def _run(self, queued: deque[tuple[str, Unit]]) -> None:
        running: dict[str, _Job] = {}
        try:
            while (queued or running) and not self._closed.is_set():
                while queued and len(running) < core_count():
                    key, unit = queued.popleft()
                    running[key] = _Job(self._compiler, unit)
                self._closed.wait(POLL_SECONDS)
                for key in [key for key, job in running.items() if job.process.poll() is not None]:
                    binary = running[key].result()
                    running.pop(key).close()
                    self._cache.store(key, binary)
                    self._binaries[key] = binary
            with suppress(OSError):
                self._cache.trim()
        finally:
            for job in running.values():
                job.close()


class _Job:
    """One running compiler process."""

    def __init__(self, compiler: Compiler, unit: Unit) -> None:
        self.name, self.start = unit.name, time.perf_counter()
        self.folder = tempfile.TemporaryDirectory(prefix="warpath-", ignore_cleanup_errors=True)
        names = ("source.cpp", "binary.out", "log")  # MinGW would add .exe to a name without a suffix
        source, self.output, self.log = (Path(self.folder.name, name) for name in names)
        source.write_text(unit.source, encoding="utf-8")
        command = compiler.command(source, self.output, compiler.all_options(unit))
        with self.log.open("wb") as log:
            self.processes = ProcessTree(command, log)
        self.process = self.processes.root

    def result(self) -> Binary:
        log = self.log.read_text(encoding="utf-8", errors="replace")
        if self.process.returncode:
            raise DeviceError(
                f"The {self.name} kernel did not compile (status {self.process.returncode}):\n{log[:4000]}"
            )
        return Binary(self.output.read_bytes(), log, time.perf_counter() - self.start)

    def close(self) -> None:
        self.processes.close()
        self.folder.cleanup()
