"""Calls a function in a fresh process, which leaves nothing behind however it ends."""

import json
import os
import pickle
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar, cast

from ...engine.device.toolchain.process_tree import ProcessTree
from ..errors import CommandError
from ..signals import uninterrupted
from ..staging import unique_name, writing
from . import bootstrap
from .session import Session, end_with_parent

Result = TypeVar("Result")
PACKAGE = __name__.removesuffix(".cli.race.apart")
CALL_FILE, RESULT_FILE, LOG_FILE = "call.pickle", "result.pickle", "log"
POLL_SECONDS = 0.005
SET_UP_SECONDS = 600  # for a call that renders nothing
REMOVAL_SECONDS = 10  # on Windows, a killed process holds its files for a moment


class Failure(CommandError):
    """The function raised, or its process crashed or ran out of time. `log` is what it printed, if that tells more."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.gettempdir()).resolve() / unique_name("warpath-")
    with ExitStack() as stack:
        with uninterrupted(), writing(folder):
            folder.mkdir(0o700)
            stack.callback(_remove, folder)
        yield folder


def _remove(folder: Path) -> None:
    with uninterrupted():
        deadline = time.monotonic() + REMOVAL_SECONDS
        while folder.exists() and time.monotonic() < deadline:
            shutil.rmtree(folder, ignore_errors=True)
            time.sleep(POLL_SECONDS)


def call_apart(
    function: Callable[[], Result],
    timeout: float,
    environment: Mapping[str, str] | None = None,
    watch: Callable[[], None] = lambda: None,
    log: Path | None = None,
) -> Result:
    """The function and its result are pickled. `watch` is called often, from before the process starts."""
    with scratch_folder() as work:
        own_folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP", "BLENDER_USER_RESOURCES", "CUPY_CACHE_DIR"), str(work))
        with writing(work):
            (work / bootstrap.ENVIRONMENT_FILE).write_text(json.dumps({**own_folders, **(environment or {})}))
            (work / CALL_FILE).write_bytes(pickle.dumps(function))
        status = _run(work, timeout, watch)
        printed = (work / LOG_FILE).read_text(encoding="utf-8", errors="replace")
        if log:
            log.write_text(printed, encoding="utf-8")
        if status is None:
            raise Failure(f"not done in {timeout:g} s", printed)
        if not (work / RESULT_FILE).exists():
            raise Failure(f"crashed with status {status:{'#x' if status > 255 else 'd'}}", printed)
        with (work / RESULT_FILE).open("rb") as file:
            result, error, is_worded = pickle.load(file)
    if error:
        raise Failure(error, "" if is_worded else printed)
    return cast(Result, result)


def _run(work: Path, timeout: float, watch: Callable[[], None]) -> int | None:
    """The exit status, or None if time ran out."""
    command = [sys.executable, "-P", "-u", bootstrap.__file__, PACKAGE, str(work)]
    watch()
    with (work / LOG_FILE).open("wb") as log, ExitStack() as stack:
        with uninterrupted():
            processes = (ProcessTree if sys.platform == "win32" else Session)(command, log)
            stack.callback(_close, processes)
        deadline = time.monotonic() + timeout
        while processes.root.poll() is None and time.monotonic() < deadline:
            watch()
            time.sleep(POLL_SECONDS)
        return processes.root.poll()


def _close(processes: ProcessTree | Session) -> None:
    with uninterrupted():
        processes.close()


def serve(work: Path) -> None:
    """The other process's side."""
    if sys.platform != "win32":  # there, a job object does this
        end_with_parent()
    try:
        outcome = pickle.loads((work / CALL_FILE).read_bytes())(), "", True
    except Exception as error:
        traceback.print_exc()
        outcome = None, str(error).strip() or type(error).__name__, isinstance(error, CommandError)
    with (work / "draft").open("wb") as file:
        pickle.dump(outcome, file)
    (work / "draft").replace(work / RESULT_FILE)
    os._exit(0)  # bpy 4.5 would hang while a render engine is registered
