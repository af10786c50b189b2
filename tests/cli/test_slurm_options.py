"""What `--slurm` asks of Slurm's commands, which are stood in for: a second cluster would need a database server."""

import os
from pathlib import Path

import bpy
import pytest

from support.scenes.poster import build_poster
from warpath.cli.main import main
from warpath.cli.slurm import job_array
from warpath.cli.slurm.cluster import Cluster
from warpath.cli.slurm.resources import holds_gpu, with_gpu, with_share, without_gpu

pytest.importorskip("submitit")

NODES = """CLUSTER: far
cpu|128|256000|(null)
gpu*|64|512000|gpu:a100:4(S:0-1),shard:gpu:64
gpu*|24|200000|gpu:1g.10gb:2,gpu:2
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Calling the result gives a command its shell script. Each adds its arguments to NAME.log."""

    def write(name, script=""):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >>{name}.log\n{script}\n')
        (tmp_path / name).chmod(0o755)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name in [*(name for name in os.environ if name.startswith(("SBATCH_", "SLURM_"))), "WARPATH_DEVICE"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(job_array, "POLL_SECONDS", (0.01, 0.01))
    monkeypatch.setattr(job_array, "RESULT_SECONDS", 0)
    for name in ("squeue", "srun", "scancel"):
        write(name)
    write("sinfo", f"echo '{NODES}'")
    write("sbatch", 'cp "$1" script; echo Submitted batch job 7 on cluster far')
    return write


@pytest.fixture
def submit(scene, stand_in):
    build_poster()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("scene.blend").resolve()))
    return lambda *flags: main(["render", "scene.blend", "-o", "out.png", "--slurm", "--retries=0", *flags])


def calls(name):
    return Path(f"{name}.log").read_text().splitlines()


@pytest.mark.parametrize("variable", [None, "SBATCH_CLUSTERS"])
def test_a_job_on_another_cluster_is_followed_and_cancelled_there(submit, stand_in, monkeypatch, capsys, variable):
    state = "$([ $(wc -l <squeue.log) -lt 5 ] && echo RUNNING || echo OUT_OF_MEMORY)"
    stand_in("squeue", f'case "$*" in *--clusters=far*) echo "CLUSTER: far"; echo "7|{state}|None|gpu";; esac')
    if variable:
        monkeypatch.setenv(variable, "far")
    assert submit("--sbatch=job-name=shot", "--sbatch=clusters=" + ("overridden" if variable else "far")) == 1
    assert "failed as job 7: it ran out of memory" in capsys.readouterr().err
    assert (len(calls("sbatch")), len(calls("squeue"))) == (1, 5)
    assert calls("scancel") == ["--quiet --clusters=far --name=shot 7"]
    script = Path("script").read_text()
    assert script.count("--job-name") == 1 and "--job-name=shot" in script and "export WARPATH_DEVICE=cuda" in script


def test_a_job_that_squeue_never_shows_is_followed_through_its_files(submit, stand_in, capsys):
    silent_log = 'touch -d "1 hour ago" "$(echo warpath-slurm-*)/7_0_log.out"'
    stand_in("squeue", f"[ $(wc -l <squeue.log) -lt 5 ] || {silent_log}")
    assert submit() == 1
    assert "squeue does not show job 7" in capsys.readouterr().err
    assert [len(calls(name)) for name in ("sbatch", "squeue", "scancel")] == [1, 5, 1]


def test_a_cluster_that_refuses_the_share_gets_only_the_users_options(submit, stand_in, capsys):
    stand_in("sbatch", 'grep -qe --mem= "$1" && { echo no --mem here >&2; exit 1; }; echo Submitted batch job 7')
    stand_in("squeue", "echo '7|TIMEOUT|TimeLimit|gpu'")
    assert submit() == 1
    printed = capsys.readouterr().err
    assert "no --mem here; it will be submitted with --gpus=1" in printed
    assert "it ran into its time limit\n" in printed and len(calls("sbatch")) == 2  # with no checkpoint to go on from


def test_what_a_task_asks_for(stand_in, monkeypatch):
    nodes = Cluster({}).nodes()
    assert [node.gpus for node in nodes] == [4, 4]
    assert with_share(with_gpu({}), nodes) == {"gpus": "1", "cpus-per-task": "6", "mem": "45000M"}
    assert with_share({}, nodes) == {"cpus-per-task": "8", "mem": "57600M"}
    own = {"gres": "gpu:a100:2,tmp:9G", "cpus-per-gpu": "2", "mem-per-gpu": "9G", "time": "5"}
    assert with_share(with_gpu(own), nodes) == own and without_gpu(own) == {"gres": "tmp:9G", "time": "5"}
    for options in ({"gres": "gpu"}, {"gpus-per-node": "a100:1"}, {"tres-per-task": "cpu=2,gres/gpu=1"}):
        assert holds_gpu(options) and with_gpu(options) == options
    for options in ({"gpus": "0"}, {"gres": "gpu:0"}, {"gres": "none"}):
        assert not holds_gpu(with_gpu(options))
    assert holds_gpu(with_gpu({"gres-flags": "enforce-binding"}))
    monkeypatch.setenv("SBATCH_GRES", "gpu:1")
    assert with_gpu({}) == {}
