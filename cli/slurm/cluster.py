"""Asks Slurm about jobs and nodes, on the cluster where sbatch puts the jobs."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..errors import CommandError

Options = Mapping[str, str | bool]  # sbatch's long options, without their dashes

JOB_NAME = "warpath"
# sbatch prefers these variables to the options in a job's script. Of two for one option, the later one counts.
OPTION_VARIABLES = {
    "SLURM_CLUSTERS": "clusters",
    "SBATCH_CLUSTERS": "clusters",
    "SBATCH_JOB_NAME": "job-name",
    "SBATCH_PARTITION": "partition",
    "SBATCH_GRES": "gres",
    "SBATCH_GPUS": "gpus",
    "SBATCH_GPUS_PER_NODE": "gpus-per-node",
    "SBATCH_GPUS_PER_TASK": "gpus-per-task",
    "SBATCH_CPUS_PER_GPU": "cpus-per-gpu",
    "SBATCH_MEM_PER_NODE": "mem",
    "SBATCH_MEM_PER_CPU": "mem-per-cpu",
    "SBATCH_MEM_PER_GPU": "mem-per-gpu",
}
GPU_COUNT = re.compile(r"(?:^|,)gpu(?::[^:(,]+)*:(\d+)(?=[(,]|$)")  # as in gpu:a100:4(S:0-1),gpu:2
FILTER_PREFIXES = ("SQUEUE_", "SCANCEL_", "SINFO_")  # of the variables with which users narrow down these commands


@dataclass(frozen=True)
class JobStatus:
    """A job, as squeue lists it."""

    state: str
    reason: str = ""
    partitions: str = ""


@dataclass(frozen=True)
class Node:
    """A kind of node, as sinfo lists it."""

    cores: int
    megabytes: int
    gpus: int


def in_effect(options: Options) -> Options:
    set_outside = {name: os.environ[key] for key, name in OPTION_VARIABLES.items() if os.environ.get(key)}
    return {"job-name": JOB_NAME, **options, **set_outside}


class Cluster:
    """The cluster or clusters that some options of sbatch name."""

    def __init__(self, options: Options) -> None:
        options = in_effect(options)
        clusters = options.get("clusters") or options.get("cluster")
        self._where = [f"--clusters={clusters}"] if clusters else []
        # Each cluster counts its own jobs, so an id can be that of a different job on another.
        self._ours = [*self._where, f"--name={options['job-name']}"] if clusters else []
        self._partition = options.get("partition")

    def jobs(self) -> dict[str, JobStatus]:
        """By id. Those that have ended are listed for some minutes more."""
        flags = ["--me", "--all", "--array", "--states=all", "--noheader", "--format=%i|%T|%r|%P"]
        rows = [row for row in _rows(_run("squeue", *flags, *self._ours)) if len(row) == 4]
        return {job: JobStatus(*status) for job, *status in rows if status[0] != "REVOKED"}  # left to a sibling cluster

    def cancel(self, ids: Iterable[str]) -> None:
        _run("scancel", "--quiet", *self._ours, *ids)

    def nodes(self) -> list[Node]:
        """Those of the partitions that the jobs go to."""
        chosen = [f"--partition={self._partition}"] if self._partition else []
        rows = _rows(_run("sinfo", "--exact", "--noheader", "--format=%P|%c|%m|%G", *self._where, *chosen))
        return [
            Node(int(row[1]), int(row[2]), sum(map(int, GPU_COUNT.findall(row[3]))))
            for row in rows
            if len(row) == 4 and (row[1] + row[2]).isdecimal() and (chosen or row[0].endswith("*"))
        ]


def _rows(output: str) -> list[list[str]]:
    return [line.strip().split("|") for line in output.splitlines()]


def _run(*command: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(FILTER_PREFIXES)}
    environment["SQUEUE_FEDERATION"] = "1"
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise CommandError(f"{command[0]} failed: {error.strerror}") from error
    if done.returncode:
        raise CommandError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
