"""One `warpath` command as a node runs it, and what its log tells the submitter."""

import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...engine.render.final.checkpoints import CheckpointFolder
from ..streams import tolerant_streams

COMMAND_MODULE = __name__.removesuffix(".slurm.task")


@dataclass(frozen=True, eq=False)
class Task:
    """One command that Slurm is to run."""

    name: str
    command: Sequence[str]  # what follows `warpath`
    checkpoints: Path | None = None
    after: tuple["Task", ...] = ()

    def samples_stored(self) -> int:
        return CheckpointFolder(self.checkpoints, interval=0, resume=True).samples_stored() if self.checkpoints else 0


def run_command(command: Sequence[str]) -> tuple[int, str]:
    """What a node runs. Returns the exit status, and the lines of the log that are not progress."""
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)  # submitit would requeue the job, and fails at it with no time limit
    remarks = []
    with (
        tolerant_streams(),
        subprocess.Popen(
            [sys.executable, "-u", "-m", COMMAND_MODULE, *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            print(line, end="", flush=True)
            remarks += [] if line.startswith("Fra:") else [line]
    return process.returncode, "".join(remarks)


def messages(log: str, *prefixes: str) -> list[str]:
    """What follows any of the prefixes, on each line that has one."""
    return [text for line in log.splitlines() for prefix in prefixes if (text := line.partition(prefix)[2])]
