"""Runs `warpath` commands on a Slurm cluster through submitit, and runs again those that fail."""

import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import CommandError, warn

LONGEST_ARRAY = 1000  # Slurm's default limit is 1001 tasks
POLL_SECONDS = (1, 30)  # at first, and at most
RESULT_SECONDS = 5  # for a result to show on a shared file system after its job has ended


@dataclass(frozen=True, eq=False)
class Task:
    """One command that Slurm is to run."""

    name: str
    command: Sequence[str]  # what follows `warpath`
    after: tuple["Task", ...] = ()


class JobArrays:
    """The Slurm job arrays of one submission."""

    def __init__(self, sbatch_options: Mapping[str, str | bool], retries: int) -> None:
        try:
            import submitit
        except ImportError as error:
            raise CommandError("--slurm needs submitit, from the slurm extra: pip install submitit") from error
        if missing := [name for name in ("sbatch", "squeue", "srun", "scancel") if not shutil.which(name)]:
            raise CommandError(f"--slurm needs Slurm's commands, and {missing[0]} is not on the PATH")
        self._submitit, self._options, self._retries = submitit, dict(sbatch_options), retries
        self._warned: set[str] = set()

    def run(self, tasks: Sequence[Task], folder: Path) -> list[Task]:
        """Returns the tasks that failed every time. An interrupt cancels the jobs."""
        waiting = list(tasks)
        for retries_left in range(self._retries, -1, -1):
            jobs: dict[Task, Any] = {}
            try:
                for first in range(0, len(waiting), LONGEST_ARRAY):
                    jobs |= self._submit(waiting[first : first + LONGEST_ARRAY], folder)
                waiting = self._wait(jobs, "; it will be tried again" if retries_left else "")
            except BaseException:
                if jobs:
                    subprocess.run(["scancel", *{_array_of(job) for job in jobs.values()}], check=False)
                raise
        return waiting

    def _submit(self, tasks: Sequence[Task], folder: Path) -> dict[Task, Any]:
        executor = self._submitit.SlurmExecutor(folder)
        # None leaves the time limit and the accounting key to the cluster, where submitit has defaults of its own.
        executor.update_parameters(
            job_name="warpath", time=None, wckey=None, use_srun=False, additional_parameters=self._options
        )
        try:
            jobs = executor.map_array(run_command, [list(task.command) for task in tasks])
        except self._submitit.core.utils.FailedJobError as error:
            raise CommandError(f"Slurm refused the job: {str(error).strip()}") from error
        print(f"Submitted {len(tasks)} task{'s' * (len(tasks) > 1)} as job {_array_of(jobs[0])}", flush=True)
        return dict(zip(tasks, jobs, strict=True))

    def _wait(self, jobs: Mapping[Task, Any], outlook: str) -> list[Task]:
        """submitit learns of a killed job only from Slurm's accounting, which not every cluster has. So ask squeue."""
        running, failed, ended = dict(jobs), [], dict[Task, float]()
        pause: float = POLL_SECONDS[0]
        while running:
            time.sleep(pause)
            pause, queued = min(1.05 * pause, POLL_SECONDS[1]), self._queued()
            for task, job in list(running.items()):
                if queued is None or job.job_id in queued:
                    continue
                if job.paths.result_pickle.exists():
                    problem = "it was interrupted" if job.exception() else self._outcome(*job.result())
                elif time.monotonic() - ended.setdefault(task, time.monotonic()) >= RESULT_SECONDS:
                    problem = "it was killed"
                else:
                    continue
                del running[task]
                if problem:
                    failed.append(task)
                    warn(f"{task.name} failed as job {job.job_id}: {problem}{outlook}")
                else:
                    print(f"Finished {task.name}", flush=True)
        return failed

    def _outcome(self, status: int, log: str) -> str | None:
        """Passes the task's warnings on, and returns what went wrong."""
        errors = [line.partition("warpath: error: ")[2] for line in log.splitlines()]
        for line in log.splitlines():
            if warning := line.partition("Warning: Warpath: ")[2] or line.partition("warpath: warning: ")[2]:
                self._warn_once(warning)
        fallback = f"it was killed by signal {-status}" if status < 0 else f"its exit status was {status}"
        return next(filter(None, errors), fallback) if status else None

    def _queued(self) -> set[str] | None:
        """None if Slurm does not answer, which a busy or restarting controller may not."""
        command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            self._warn_once(f"squeue failed, and will be asked again: {done.stderr.strip()}")
            return None
        return set(done.stdout.split())

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)


def _array_of(job: Any) -> str:
    return str(job.job_id.partition("_")[0])


def run_command(command: Sequence[str]) -> tuple[int, str]:
    """What a node runs. Returns the exit status, and the lines of the log that are not progress."""
    remarks = []
    with subprocess.Popen(
        [sys.executable, "-u", "-m", __package__, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            remarks += [] if line.startswith("Fra:") else [line]
    return process.returncode, "".join(remarks)
