"""The compiler's queue: what outlives a render, what comes first, and what ends with the process."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.script_compiler import Script
from support.waiting import wait_for
from warpath.engine.device.toolchain import compile_queue as queue_module
from warpath.engine.device.toolchain.compile_queue import Urgency, compile_queue
from warpath.engine.device.toolchain.compiler import Compilation, Unit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")


@pytest.fixture(autouse=True)
def one_core(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(queue_module, "core_count", lambda: 1)
    yield
    compile_queue.clear()


def held(folder, name):
    """A job that writes its process's number into the file `name`, and ends once there is a file `name.go`."""
    path = str(folder / name)
    source = (
        f"import os, sys, time\nopen({path!r}, 'w').write(str(os.getpid()))\n"
        f"while not os.path.exists({path + '.go'!r}): time.sleep(0.01)\nopen(sys.argv[1], 'w').write({name!r})"
    )
    return Unit(name, source)


def process_of(path):
    wait_for(lambda: path.exists() and path.read_text())
    return int(path.read_text())


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_job_that_nobody_waits_for_reaches_the_cache(tmp_path):
    unit = held(tmp_path, "later")
    Compilation(Script(), [unit]).start(Urgency.BACKGROUND)
    process = process_of(tmp_path / "later")
    wait_for(lambda: os.getpriority(os.PRIO_PROCESS, process) >= min(os.getpriority(os.PRIO_PROCESS, 0) + 1, 19))
    (tmp_path / "later.go").touch()
    wait_for(lambda: not Compilation(Script(), [unit]).left)


def test_a_job_that_is_waited_for_passes_those_in_the_background(tmp_path):
    Compilation(Script(), [held(tmp_path, "running"), held(tmp_path, "queued")]).start(Urgency.BACKGROUND)
    process_of(tmp_path / "running")
    (tmp_path / "urgent.go").touch()
    (binary,) = Script().compile([held(tmp_path, "urgent")])
    assert binary.code == b"urgent" and not (tmp_path / "queued").exists()


def test_a_job_is_killed_only_when_nobody_wants_it(tmp_path):
    first, second = (Compilation(Script(), [held(tmp_path, "shared")]) for _ in range(2))
    first.start(Urgency.BACKGROUND)
    second.start(Urgency.BACKGROUND)
    process = process_of(tmp_path / "shared")
    first.close()
    time.sleep(0.1)
    assert is_running(process)
    second.close()
    wait_for(lambda: not is_running(process), 20)


def test_a_process_ends_without_its_queue_and_leaves_no_worker(tmp_path):
    script = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
        "from device.test_compile_queue import *\n"
        f"Compilation(Script(), [held(Path({str(tmp_path)!r}), 'endless')]).start(Urgency.BACKGROUND)\n"
        f"process_of(Path({str(tmp_path / 'endless')!r}))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    process = process_of(tmp_path / "endless")
    wait_for(lambda: not is_running(process), 20)
