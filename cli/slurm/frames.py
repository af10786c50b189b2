"""`warpath render --slurm`: frames or their sample subsets as the tasks of a job array."""

import argparse
import itertools
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..arguments import parse_sbatch_option, whole_number
from ..errors import CommandError, warn
from ..output import checkpoint_path, frame_path
from ..staging import check_writable, unique_name, writing
from .cluster import Cluster, Node
from .job_array import JobArrays
from .resources import with_gpu, with_share, without_gpu
from .task import Task

RETRIES = 2
# With these, sbatch would not run the tasks, or not say as which job.
RESERVED_OPTIONS = {"array", "parsable", "quiet", "test-only", "wrap"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Slurm", "Every node must reach FILE, OUT and this Python.").add_argument
    add("--slurm", action="store_true", help="render each frame as a task of a job array, and wait")
    add("--split", type=whole_number(1, 1000), metavar="N", help="share each frame's samples among N tasks")
    add("--retries", type=whole_number(0, 100), metavar="N", help=f"for each task that fails (default: {RETRIES})")
    add(
        "--sbatch",
        type=parse_sbatch_option,
        action="append",
        metavar="NAME=VALUE",
        help="a long option of sbatch, such as partition=gpu or time=2:00:00. It can be given several times",
    )


def check_arguments(arguments: argparse.Namespace) -> None:
    for name in ("subset", "border", "report") if arguments.slurm else ("split", "retries", "sbatch"):
        if getattr(arguments, name) is not None:
            raise CommandError(f"--{name} {'cannot go with' if arguments.slurm else 'needs'} --slurm")
    if arguments.split and (arguments.scene or arguments.layer):
        raise CommandError("--split cannot go with --scene or --layer, since the merge takes the file as it is")
    if reserved := sorted(dict(arguments.sbatch or ()).keys() & RESERVED_OPTIONS):
        raise CommandError(f"--sbatch cannot take {reserved[0]}, since the command has to follow its own jobs")


def render_frames(scene: Any, frames: Sequence[int], arguments: argparse.Namespace) -> None:
    from ...engine.blender.subset import most_samples, stored_subset

    if arguments.split and stored_subset(scene):
        raise CommandError("--split cannot go with the file's own sample subset")
    options = with_gpu(dict(arguments.sbatch or ()))
    cluster = Cluster(options)
    arrays = JobArrays(cluster, RETRIES if arguments.retries is None else arguments.retries)
    if not frames:
        return
    first_path = frame_path(arguments.output, frames[0])
    check_writable(first_path)
    folder = first_path.parent.resolve() / unique_name("warpath-slurm-")
    with writing(folder):
        folder.mkdir()
    subsets = even_subsets(most_samples(scene), arguments.split or 1)
    renders, merges = [], []
    for frame in frames:
        if len(subsets) == 1:
            command = render_command(arguments, frame, arguments.output)
            renders.append(Task(f"frame {frame}", command, checkpoint_path(frame_path(arguments.output, frame))))
            continue
        parts = {f"{each.start}-{each.stop - 1}": folder / f"{frame}_{each.start}.exr" for each in subsets}
        for subset, part in parts.items():
            command = [*render_command(arguments, frame, part), f"--subset={subset}"]
            renders.append(Task(f"frame {frame}, samples {subset}", command, checkpoint_path(part)))
        command = ["merge", *map(str, parts.values()), f"--output={arguments.output.absolute()}"]
        command += [f"--blend={arguments.file.absolute()}", *["--run-scripts"] * arguments.run_scripts]
        merges.append(Task(f"the merge of frame {frame}", command, after=tuple(renders[-len(parts) :])))

    nodes, on_cpu = list_nodes(cluster), without_gpu(options)
    failed = arrays.run(renders, folder, [with_share(options, nodes), options])
    merges = [merge for merge in merges if not any(task in failed for task in merge.after)]
    # A merge uses no GPU, but some partitions take no job without one.
    failed += arrays.run(merges, folder, [with_share(on_cpu, nodes), on_cpu, with_share(options, nodes), options])
    if failed:
        raise CommandError(f"gave up on {'; '.join(task.name for task in failed)}. The logs are in {folder}")
    shutil.rmtree(folder, ignore_errors=True)


def list_nodes(cluster: Cluster) -> list[Node]:
    try:
        return cluster.nodes()
    except CommandError as error:
        warn(f"the size of the nodes is not known, since {error}")
        return []


def even_subsets(samples: int, count: int) -> list[range]:
    edges = sorted({samples * number // count for number in range(count + 1)})
    return [range(*pair) for pair in itertools.pairwise(edges)]


def render_command(arguments: argparse.Namespace, frame: int, path: Path) -> list[str]:
    """A task always resumes, so that a second attempt keeps the work of the first."""
    command = ["render", str(arguments.file.absolute()), f"--output={path.absolute()}"]
    command += [f"--frames={frame}"] if arguments.frames else []
    command += ["--resume", f"--checkpoint={arguments.checkpoint:f}", *["--run-scripts"] * arguments.run_scripts]
    command += [f"--samples={arguments.samples}"] if arguments.samples else []
    command += [f"--layer={name}" for name in arguments.layer or ()]
    command += [
        f"--{flag}={value}" for flag in ("scene", "camera", "percentage") if (value := getattr(arguments, flag))
    ]
    return command + (["--size={}x{}".format(*arguments.size)] if arguments.size else [])
