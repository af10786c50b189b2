"""`warpath render --slurm` on a real Slurm of one node, which these tests start on the loopback address."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import blender, waiting
from support.scenes.poster import build_poster
from warpath.cli.main import main

pytestmark = pytest.mark.slurm

COMMAND = [sys.executable, "-m", "warpath.cli", "render", "scene.blend", "--slurm"]
FILTERS = {
    "SQUEUE_PARTITION": "short",
    "SQUEUE_NAMES": "other",
    "SQUEUE_STATES": "SUSPENDED",
    "SCANCEL_PARTITION": "short",
}
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 Gres=gpu:1
PartitionName=render Nodes=node Default=YES State=UP
PartitionName=short Nodes=node MaxTime=5 State=UP
PartitionName=secret Nodes=node Hidden=YES State=UP
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def queued():
    return output_of("squeue", "--all", "--noheader")


def jobs_in(log):
    """What each job of a log asked for."""
    return [output_of("scontrol", "show", "job", job) for job in re.findall(r"^Submitted .* job (\d+)", log, re.M)]


def wait_for(condition, seconds=240):
    return waiting.wait_for(condition, seconds, pause=0.05)  # most conditions ask Slurm


def signal_task(task, number):
    """Behind Slurm's back, as a crash would. The node tells which processes are the task's."""
    job = output_of("squeue", "--noheader", f"--jobs={task}", "--format=%A")
    listed = subprocess.run(
        ["scontrol", "listpids", job], env=os.environ | {"SLURMD_NODENAME": "node"}, capture_output=True, text=True
    )
    processes = sorted(int(line.split()[0]) for line in listed.stdout.splitlines()[1:])
    assert processes and processes[0] > 1, listed
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(request):
    """It has no authentication, so it starts only when asked for by name."""
    if request.config.getoption("markexpr") != "slurm":
        pytest.skip("runs only with -m slurm")
    if not (all(map(shutil.which, ("slurmctld", "slurmd", "sbatch"))) and os.geteuid() == 0):
        pytest.skip("needs root, and Debian's slurmctld, slurmd and slurm-client")
    pytest.importorskip("submitit")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        file, host = Path(folder, "slurm.conf"), socket.gethostname().partition(".")[0]
        file.write_text(CONFIGURATION.format(host=host, folder=folder, ports=free_ports()))
        Path(folder, "gpu").touch()  # Slurm counts a GPU only if it has a file
        Path(folder, "gres.conf").write_text(f"Name=gpu File={folder}/gpu\n")
        patch.setenv("SLURM_CONF", str(file))
        patch.setenv("WARPATH_DEVICE", "cpu")
        commands = (["slurmctld", "-D"], ["slurmd", "-D", "-N", "node"])
        daemons = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
        try:
            wait_for(lambda: output_of("sinfo", "--noheader", "--partition=render", "--format=%T") == "idle", 60)
            yield
        finally:
            output_of("scancel", "--me")
            with suppress(AssertionError):
                wait_for(lambda: not queued(), 40)  # or their processes would outlive the daemons
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.fixture(autouse=True)
def blend(cluster, scene, tmp_path, monkeypatch):
    """Red moves, and each frame has noise of its own."""
    folder = tmp_path / "a shot's folder"
    folder.mkdir()
    monkeypatch.chdir(folder)
    red, _ = build_poster()
    red.keyframe_insert("location", frame=1)
    red.location.x = 0.5
    red.keyframe_insert("location", frame=4)
    cycles = scene.cycles
    cycles.samples, cycles.pixel_filter_type, cycles.filter_width, cycles.use_animated_seed = 4096, "GAUSSIAN", 6, True
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))


def assert_like_local(pattern, frames, *flags):
    assert main(["render", "scene.blend", "-o", "local/#.exr", f"--frames={frames[0]}-{frames[-1]}", *flags]) == 0
    found, expected = (
        np.array([blender.read_picture(Path(name.replace("#", str(frame))).resolve()) for frame in frames])
        for name in (pattern, "local/#.exr")
    )
    print(f"Largest difference from the local frames: {np.abs(found - expected).max():.2g}")
    assert np.abs(expected[0] - expected[-1]).max() > 0.5
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_four_frames_of_which_one_is_killed_equal_local_ones():
    command = [*COMMAND, "-o", "farm/#.exr", "--frames=1-4", "--checkpoint=0.05", "--sbatch=partition=render"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        array = next(line for line in process.stdout if line.startswith("Submitted 4 tasks")).split()[-1]
        wait_for(lambda: list(Path().glob("farm/3.exr.checkpoint/*.npz")))
        signal_task(f"{array}_2", signal.SIGKILL)
        log = process.stdout.read()
    print(log)
    assert process.returncode == 0
    assert log.count("will be tried again") == 1 and f"frame 3 failed as job {array}_2: it was killed" in log
    assert "Submitted 1 task as" in log
    assert sorted(path.name for path in Path("farm").iterdir()) == ["1.exr", "2.exr", "3.exr", "4.exr"]
    assert_like_local("farm/#.exr", range(1, 5))


def test_sample_ranges_are_rendered_apart_and_merged():
    flags = ["--samples=25", "--size=24x16"]
    command = [*COMMAND, "-o", "farm/#.exr", "--frames=1-2", "--split=2", "--sbatch=gres=gpu:1", *flags]
    renders, merges = jobs_in(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
    assert "gres:gpu" in renders.replace("/", ":") and "gres:gpu" not in merges.replace("/", ":")
    assert all("CPUs/Task=2" in each and "MinMemoryNode=3600M" in each for each in (renders, merges))
    assert sorted(path.name for path in Path("farm").iterdir()) == ["1.exr", "2.exr"]
    assert_like_local("farm/#.exr", range(1, 3), *flags)


def test_a_task_that_always_fails_is_given_up_and_explained(monkeypatch):
    monkeypatch.setenv("WARPATH_MEMORY_LIMIT_MB", "plenty")
    done = subprocess.run([*COMMAND, "-o", "out.png", "--retries=1"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("WARPATH_MEMORY_LIMIT_MB is 'plenty'") == 2 and "gave up on frame 1" in done.stderr
    assert "scancel" not in done.stderr
    assert list(Path().glob("warpath-slurm-*/*.out")) and not Path("out.png").exists()


def test_a_refused_job_is_explained():
    done = subprocess.run([*COMMAND, "-o", "out.png", "--sbatch=partition=none"], capture_output=True, text=True)
    assert done.returncode == 1 and "invalid partition" in done.stderr and "Traceback" not in done.stderr


def test_a_job_that_would_wait_for_ever_is_cancelled_and_explained():
    flags = ["--sbatch=partition=short", "--sbatch=time=6"]
    done = subprocess.run([*COMMAND, "-o", "out.png", *flags], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "PartitionTimeLimit" in done.stderr.partition("warpath: error:")[2]
    wait_for(lambda: not queued(), 10)


def test_a_time_out_is_named_and_takes_no_retry_if_the_checkpoint_has_advanced():
    command = [*COMMAND, "-o", "#.exr", "--samples=32768", "--checkpoint=0.05", "--retries=0", "--sbatch=time=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        job = next(line for line in process.stdout if line.startswith("Submitted")).split()[-1]
        wait_for(lambda: list(Path().glob("1.exr.checkpoint/*.npz")))
        signal_task(job, signal.SIGSTOP)  # as good as a long render, for a minute
        log = process.stdout.read()
    print(log)
    assert process.returncode == 0
    assert f"failed as job {job}: it ran into its time limit; it will go on" in log and "Resuming after" in log
    assert sorted(path.name for path in Path().iterdir()) == ["1.exr", "scene.blend"]


def test_a_hidden_job_is_submitted_once():
    """It waits for longer than a result may take to show."""
    command = [*COMMAND, "-o", "#.png", "--samples=1", "--sbatch=partition=secret", "--sbatch=begin=now+10"]
    done = subprocess.run(command, env=os.environ | FILTERS, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr == "" and Path("1.png").exists()
    assert len(jobs_in(done.stdout)) == 1


def test_a_task_that_holds_a_gpu_fails_without_it(monkeypatch):
    monkeypatch.delenv("WARPATH_DEVICE")
    Path("broken").mkdir()
    Path("broken/cupy.py").write_text("raise ImportError('this node has no CuPy')")
    monkeypatch.setenv("PYTHONPATH", str(Path("broken").resolve()), prepend=os.pathsep)
    done = subprocess.run([*COMMAND, "-o", "out.png", "--retries=0"], capture_output=True, text=True)
    assert done.returncode == 1 and "CuPy" in done.stderr and not Path("out.png").exists()

    done = subprocess.run([*COMMAND, "-o", "out.png", "--samples=1", "--sbatch=gpus=0"], capture_output=True, text=True)
    assert done.returncode == 0 and "rendering on the CPU" in done.stdout


def test_an_interrupt_cancels_the_jobs():
    command = [*COMMAND, "-o", "#.png", "--frames=1-9", "--sbatch=hold"]
    with subprocess.Popen(command, env=os.environ | FILTERS, stdout=subprocess.PIPE, text=True) as process:
        assert any("waits, for the reason JobHeldUser" in line for line in process.stdout)
        assert queued()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    wait_for(lambda: not queued(), 10)
