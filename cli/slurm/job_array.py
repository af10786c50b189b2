"""Runs `warpath` commands on a Slurm cluster through submitit, and runs again those that fail."""

import io
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from ..errors import CommandError, warn
from ..staging import writing
from .cluster import JOB_NAME, Cluster, JobStatus, Options, in_effect
from .resources import holds_gpu, wants_cpu
from .task import Task, messages, run_command

LONGEST_ARRAY = 1000  # Slurm's default limit is 1001 tasks
POLL_SECONDS = (1, 30)  # at first, and at most
RESULT_SECONDS = 5  # for a result to show on a shared file system after its job has ended
SETTLE_SECONDS = 5  # for the scheduler to put the exact reason for waiting in place of its first
SILENT_SECONDS = 600  # without a line of log, after which a job that squeue does not show counts as killed

KILLED = "it was killed"
TIMED_OUT, PREEMPTED = "it ran into its time limit", "it was preempted"
ENDINGS = {
    "COMPLETED": KILLED,  # these two only if it has left no result
    "FAILED": KILLED,
    "TIMEOUT": TIMED_OUT,
    "PREEMPTED": PREEMPTED,
    "CANCELLED": "it was cancelled",
    "DEADLINE": "it missed its deadline",
    "OUT_OF_MEMORY": "it ran out of memory, of which --sbatch mem=SIZE asks for more",
    "NODE_FAIL": "its node failed",
    "BOOT_FAIL": "its node did not boot",
}
# Why a job is pending: for reasons that need no mention, and for those that no waiting mends.
USUAL_REASONS = {"None", "Priority", "Resources", "JobArrayTaskLimit"}
LASTING_REASONS = re.compile(
    r"PartitionTimeLimit|PartitionConfig|BadConstraints|DependencyNeverSatisfied|(QOS|Assoc)(Min.*|Max.*PerJob.*)"
)


class Refusal(CommandError):
    """The error of a job that Slurm does not take, or will never start."""


class JobArrays:
    """The Slurm job arrays of one submission."""

    def __init__(self, cluster: Cluster, retries: int) -> None:
        try:
            import submitit
        except ImportError as error:
            raise CommandError("--slurm needs submitit, from the slurm extra: pip install submitit") from error
        if missing := [name for name in ("sbatch", "squeue", "srun", "scancel") if not shutil.which(name)]:
            raise CommandError(f"--slurm needs Slurm's commands, and {missing[0]} is not on the PATH")
        self._submitit, self._cluster, self._retries = submitit, cluster, retries
        self._listed: set[str] = set()  # the arrays that squeue has shown
        self._stuck: dict[tuple[str, str], float] = {}  # since when an array has had a lasting reason to wait
        self._said: set[str] = set()

    def run(self, tasks: Sequence[Task], folder: Path, choices: Sequence[Options]) -> list[Task]:
        """Returns the tasks that failed every time. Each choice of options is for when Slurm refuses the one before."""
        options, *spare = [each for number, each in enumerate(choices) if each not in choices[:number]]
        unfinished, failures, samples = list(tasks), Counter[Task](), Counter[Task]()
        while waiting := [task for task in unfinished if failures[task] <= self._retries]:
            jobs: dict[Task, Any] = {}
            try:
                for first in range(0, len(waiting), LONGEST_ARRAY):
                    jobs |= self._submit(waiting[first : first + LONGEST_ARRAY], folder, options)
                for task, problem in self._outcomes(jobs):
                    if not problem:
                        unfinished.remove(task)
                        print(f"Finished {task.name}", flush=True)
                        continue
                    if problem in (TIMED_OUT, PREEMPTED) and (stored := task.samples_stored()) > samples[task]:
                        samples[task], outlook = stored, "; it will go on from its checkpoint"
                    else:
                        failures[task] += 1
                        outlook = "; it will be tried again" if failures[task] <= self._retries else ""
                    warn(f"{task.name} failed as job {jobs[task].job_id}: {problem}{outlook}")
            except Refusal as refusal:
                if not spare:
                    raise
                options = spare.pop(0)
                warn(f"{refusal}; it will be submitted with {_in_words(options)}")
            finally:
                # After an interrupt, and so that no job that only seemed dead runs beside its second attempt.
                self._cancel(job for task, job in jobs.items() if task in unfinished)
        return unfinished

    def _submit(self, tasks: Sequence[Task], folder: Path, options: Options) -> dict[Task, Any]:
        # In the script, since --export can keep the environment from a job.
        device = "cpu" if wants_cpu() else "cuda" if holds_gpu(in_effect(options)) else None
        executor = self._submitit.SlurmExecutor(folder)
        # None leaves these to the options and the cluster, where submitit has defaults of its own.
        executor.update_parameters(job_name=None, time=None, wckey=None, use_srun=False)
        executor.update_parameters(
            additional_parameters={"job-name": JOB_NAME, **options},
            setup=[f"export WARPATH_DEVICE={device}"] if device else None,
        )
        try:
            with writing(folder), redirect_stderr(io.StringIO()):  # submitit prints what its error says too
                jobs = executor.map_array(run_command, [list(task.command) for task in tasks])
        except self._submitit.core.utils.FailedJobError as error:
            raise Refusal(f"Slurm refused the job: {str(error).strip()}") from error
        print(f"Submitted {len(tasks)} task{'s' * (len(tasks) > 1)} as job {_array_of(jobs[0].job_id)}", flush=True)
        return dict(zip(tasks, jobs, strict=True))

    def _cancel(self, jobs: Iterable[Any]) -> None:
        if arrays := sorted({_array_of(job.job_id) for job in jobs}):
            try:
                self._cluster.cancel(arrays)
            except CommandError as error:
                warn(f"job {', '.join(arrays)} may still be there: {error}")

    def _outcomes(self, jobs: Mapping[Task, Any]) -> Iterator[tuple[Task, str | None]]:
        """Each task as it ends, with what went wrong. submitit would need Slurm's accounting, which some lack."""
        running, ended = dict(jobs), dict[Task, float]()
        pause: float = POLL_SECONDS[0]
        while running:
            time.sleep(pause)
            pause = min(1.05 * pause, POLL_SECONDS[1])
            try:
                statuses = self._cluster.jobs()
            except CommandError as error:  # a busy or restarting controller may not answer
                self._warn_once(f"{error}; it will be asked again")
                continue
            self._listed |= set(map(_array_of, statuses))
            for task, job in list(running.items()):
                ending = self._ending(job, statuses.get(job.job_id))
                if not ending:
                    ended.pop(task, None)  # Slurm may have requeued it
                elif job.paths.result_pickle.exists():
                    del running[task]
                    problem = self._problem(job)
                    yield task, ending if problem and ending != KILLED else problem
                elif ended.setdefault(task, time.monotonic()) + RESULT_SECONDS <= time.monotonic():
                    del running[task]
                    yield task, ending

    def _ending(self, job: Any, status: JobStatus | None) -> str | None:
        """None while the job waits or runs."""
        array = _array_of(job.job_id)
        if status is None:
            if array in self._listed or job.paths.result_pickle.exists():
                return KILLED
            self._warn_once(f"squeue does not show job {array}, so it is followed through its files")
            log = job.paths.stdout
            return KILLED if log.exists() and time.time() - log.stat().st_mtime > SILENT_SECONDS else None
        if status.state == "PENDING" and status.reason not in USUAL_REASONS:
            self._check_pending(array, status)
        return ENDINGS.get(status.state)

    def _check_pending(self, array: str, status: JobStatus) -> None:
        reason = status.reason
        # With several partitions, the reason may hold for only one.
        if not LASTING_REASONS.fullmatch(reason) or "," in status.partitions:
            self._say_once(f"Job {array} waits, for the reason {reason}")
        elif self._stuck.setdefault((array, reason), time.monotonic()) + SETTLE_SECONDS <= time.monotonic():
            # Only a Refusal is met by asking for other resources.
            kind = CommandError if re.search("Time|Wall|Dependency", reason) else Refusal
            raise kind(f"Slurm would never start job {array}, for the reason {reason}")

    def _problem(self, job: Any) -> str | None:
        """Passes on what the task had to say, since its log is deleted if all goes well."""
        if job.exception():
            return f"it raised an exception, which {job.paths.stderr} shows"
        status, log = job.result()
        for note in messages(log, "Info: Warpath: "):
            self._say_once(note)
        for warning in messages(log, "Warning: Warpath: ", "warpath: warning: "):
            self._warn_once(warning)
        fallback = f"it was killed by signal {-status}" if status < 0 else f"its exit status was {status}"
        return next(iter(messages(log, "warpath: error: ")), fallback) if status else None

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            print(message, flush=True)

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warn(message)


def _array_of(job_id: str) -> str:
    return job_id.partition("_")[0]


def _in_words(options: Options) -> str:
    words = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]
    return " ".join(words) or "the cluster's defaults"
