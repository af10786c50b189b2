"""The one queue of this process's compiler jobs. It outlives a render, and never holds up the end of the process."""

import atexit
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from ..cores import core_count
from ..errors import DeviceError
from .cache import Binary, KernelCache
from .nvrtc_worker import JOB_FILES
from .process_tree import ProcessTree

POLL_SECONDS = 0.01
CORES_AN_IDLE_JOB = 4  # a general kernel takes over 1 GB to compile


class Urgency(IntEnum):
    """Who wants a binary. All but the first run at low priority."""

    WAITED_FOR = 0
    BACKGROUND = 1  # a render, which runs general kernels meanwhile
    IDLE = 2  # later renders


@dataclass(frozen=True)
class Task:
    """A source, and the command that compiles it from one file to another."""

    name: str
    source: str
    command: Callable[[Path, Path], list[str]]


@dataclass(eq=False)
class Order:
    """Tasks by their cache keys, in the order in which to start them. Each moves to `results` as it ends."""

    pending: dict[str, Task]
    cache: KernelCache
    urgency: Urgency = Urgency.BACKGROUND
    results: dict[str, Binary | Exception] = field(default_factory=dict)


def most_jobs(urgency: Urgency) -> int:
    """A render keeps a core to itself."""
    cores = core_count()
    return max((cores, cores - 1, cores // CORES_AN_IDLE_JOB)[urgency], 1)


class CompileQueue:
    """Runs each task once, however many orders have it. Of those that nobody waits for, the newest comes first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._orders: list[Order] = []
        self._jobs: dict[str, _Job] = {}
        self._thread: threading.Thread | None = None

    def place(self, order: Order, urgency: Urgency) -> None:
        """Placing it again changes its urgency."""
        with self._lock:
            order.urgency = urgency
            if order.pending and order not in self._orders:
                self._orders.insert(len(self._orders) if urgency is Urgency.WAITED_FOR else 0, order)
            if self._orders and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="warpath-compiler", daemon=True)
                self._thread.start()

    def withdraw(self, order: Order) -> None:
        """Kills the jobs that no other order wants."""
        with self._lock:
            self._keep([each for each in self._orders if each is not order])

    def clear(self) -> None:
        with self._lock:
            self._keep([])

    def _keep(self, orders: list[Order]) -> None:
        self._orders = orders
        for key in [key for key in self._jobs if not any(key in order.pending for order in orders)]:
            self._jobs.pop(key).close()

    def _run(self) -> None:
        while True:
            with self._lock:
                for key in [key for key, job in self._jobs.items() if job.has_ended]:
                    self._deliver(key, self._jobs.pop(key).finish())
                if not self._orders:
                    self._thread = None
                    return
                self._start_jobs()
            time.sleep(POLL_SECONDS)

    def _start_jobs(self) -> None:
        """Jobs of a lower urgency take no place from one of a higher, but only begin once those all have."""
        running = Counter(job.urgency for job in self._jobs.values())
        for order in sorted(self._orders, key=lambda order: order.urgency):
            for key in [key for key in order.pending if key not in self._jobs]:
                rivals = sum(count for urgency, count in running.items() if urgency <= order.urgency)
                if rivals >= most_jobs(order.urgency):
                    return
                try:
                    self._jobs[key] = _Job(order.pending[key], order.urgency)
                    running[order.urgency] += 1
                except OSError as error:
                    self._deliver(key, DeviceError(f"The compiler cannot be started: {error}"))

    def _deliver(self, key: str, result: Binary | Exception) -> None:
        orders = [order for order in self._orders if key in order.pending]
        if isinstance(result, Binary):
            for cache in {order.cache.folder: order.cache for order in orders}.values():
                cache.store(key, result)
        for order in orders:
            del order.pending[key]
            if not order.pending:
                self._orders.remove(order)
                with suppress(OSError):
                    order.cache.trim()
            order.results[key] = result


class _Job:
    """One running compiler process."""

    def __init__(self, task: Task, urgency: Urgency) -> None:
        self.urgency, self._name, self._start = urgency, task.name, time.perf_counter()
        self._folder = tempfile.TemporaryDirectory(prefix="warpath-", ignore_cleanup_errors=True)
        source, self._output, self._log = (Path(self._folder.name, name) for name in JOB_FILES)
        source.write_text(task.source, encoding="utf-8")
        with self._log.open("wb") as log:
            self._processes = ProcessTree(task.command(source, self._output), log, urgency > Urgency.WAITED_FOR)

    @property
    def has_ended(self) -> bool:
        return self._processes.root.poll() is not None

    def finish(self) -> Binary | Exception:
        try:
            log, status = self._log.read_text(encoding="utf-8", errors="replace"), self._processes.root.returncode
            if status:
                return DeviceError(f"The {self._name} kernel did not compile (status {status}):\n{log[:4000]}")
            return Binary(self._output.read_bytes(), log, time.perf_counter() - self._start)
        except OSError as error:
            return DeviceError(f"The {self._name} kernel cannot be read: {error}")
        finally:
            self.close()

    def close(self) -> None:
        self._processes.close()
        self._folder.cleanup()


compile_queue = CompileQueue()
atexit.register(compile_queue.clear)
