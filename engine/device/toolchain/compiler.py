"""Turns sources into binaries, by finding them built already or by queueing them for a compiler."""

import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .cache import Binary, KernelCache
from .compile_queue import POLL_SECONDS, Order, Task, Urgency, compile_queue

PREPARED = Path(__file__).resolve().parents[3] / "prepared"


@dataclass(frozen=True)
class OptixLinkage:
    """What OptiX must know to make pipelines of a module's programs."""

    kernels: tuple[str, ...]
    motion: bool
    boxes: bool  # whether any primitives are tested by the module, rather than by OptiX
    streams: int  # that launch at once


@dataclass(frozen=True)
class Unit:
    """The whole source of one module."""

    name: str
    source: str
    register_limit: int = 0  # 0 leaves it to the compiler
    inline_helpers: bool = False
    general: bool = False  # it serves every scene, so its binary may have been built ahead, on another machine
    optix: OptixLinkage | None = None  # if it holds OptiX's programs, which the driver compiles from PTX


def checks_wanted() -> bool:
    """Whether the kernels' run-time assertions are compiled in."""
    return os.environ.get("WARPATH_KERNEL_CHECKS") == "1"


class Compiler(ABC):
    """A program that turns a module's source into a binary."""

    name: str
    version = ""  # by which the user chooses among several
    identity: str  # changes whenever the same source and options could give another binary
    family = "cpu"  # the compilers whose general binaries serve in place of this one's, as the name of a folder

    @abstractmethod
    def options(self, unit: Unit) -> list[str]: ...

    @abstractmethod
    def command(self, source: Path, output: Path, options: list[str]) -> list[str]: ...

    def all_options(self, unit: Unit) -> list[str]:
        return self.options(unit) + (["-DKERNEL_CHECKS=1"] if checks_wanted() else [])

    def key_parts(self, unit: Unit) -> list[str]:
        """What decides a binary, beside its source."""
        return [self.identity, *self.all_options(unit)]

    def key(self, unit: Unit) -> str:
        return hashlib.sha256("\0".join([*self.key_parts(unit), unit.source]).encode()).hexdigest()

    def prepared(self, root: Path | None = None) -> KernelCache:
        """The general binaries that came with the package, or that `warpath prepare` has put beside it."""
        return KernelCache((root or PREPARED) / (self.family + "-checked" * checks_wanted()))

    def compile(self, units: Sequence[Unit], waiting: Callable[[int], None] = lambda left: None) -> list[Binary]:
        """`waiting` is called often with the number of units left. If it raises, the compilers are killed."""
        with closing(Compilation(self, units[::-1])) as compilation:  # the last are usually the slowest
            return compilation.wait(units, waiting)


class Compilation:
    """The binaries of some units. Once started, those that are missing compile in their order, until it is closed."""

    def __init__(self, compiler: Compiler, units: Sequence[Unit]) -> None:
        cache, prepared = KernelCache(), compiler.prepared()
        self._keys, self._order = {unit: compiler.key(unit) for unit in units}, Order({}, cache)
        for unit, key in self._keys.items():
            if binary := (unit.general and prepared.load(key)) or cache.load(key):
                self._order.results[key] = binary
            else:
                command = partial(compiler.command, options=compiler.all_options(unit))
                self._order.pending[key] = Task(unit.name, unit.source, command)

    @property
    def left(self) -> int:
        return len(self._order.pending)

    def start(self, urgency: Urgency) -> None:
        compile_queue.place(self._order, urgency)

    def ready(self, unit: Unit) -> Binary | None:
        """Raises the compiler's error, if it had one."""
        result = self._order.results.get(self._keys[unit])
        if isinstance(result, Exception):
            raise result
        return result

    def wait(self, units: Sequence[Unit], waiting: Callable[[int], None]) -> list[Binary]:
        """For some of its units. `waiting` is called often with the number left of all."""
        while not all(binaries := [self.ready(unit) for unit in units]):
            self.start(Urgency.WAITED_FOR)
            waiting(self.left)
            time.sleep(POLL_SECONDS)
        return list(filter(None, binaries))

    def close(self) -> None:
        compile_queue.withdraw(self._order)
