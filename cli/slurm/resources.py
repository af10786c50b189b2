"""The GPU, cores and memory that a task asks for. Unasked, Slurm gives it one core."""

import os
import re
from collections.abc import Sequence

from .cluster import Node, Options, in_effect

GPU_COUNTS = ("gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task")
CORE_OPTIONS = ("cpus-per-task", "cpus-per-gpu", "mincpus", "exclusive")
MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")
GPU_GRES = re.compile(r"(gres[:/])?(gpu|mps|shard)\b")
MAX_CORES = 8
MEMORY_SHARE = 0.9  # a node may keep some back for its system
USUAL_NODE = Node(cores=4, megabytes=16384, gpus=1)  # where sinfo tells nothing


def holds_gpu(options: Options) -> bool:
    wanted = [str(value) for name, value in options.items() if name in GPU_COUNTS]
    for name in ("gres", "tres-per-task"):
        wanted += filter(GPU_GRES.match, str(options.get(name, "")).split(","))
    return any(re.split("[:=]", each)[-1] != "0" for each in wanted)


def with_gpu(options: Options) -> Options:
    """One GPU, unless the user has said something else about GPUs."""
    given = in_effect(options)
    if wants_cpu() or holds_gpu(given) or given.keys() & {"gres", *GPU_COUNTS}:
        return options
    return {**options, "gpus": "1"}


def without_gpu(options: Options) -> Options:
    kept = {name: value for name, value in options.items() if "gpu" not in name}
    for name in ("gres", "tres-per-task"):
        if others := [each for each in str(kept.pop(name, "")).split(",") if each and not GPU_GRES.match(each)]:
            kept[name] = ",".join(others)
    return kept


def with_share(options: Options, nodes: Sequence[Node]) -> Options:
    """What the user left open is a share of the smallest node: that of one GPU, or else that of a few cores."""
    given = in_effect(options)
    if holds_gpu(given):
        shares = [(node, 1 / node.gpus) for node in nodes if node.gpus]
    else:
        shares = [(node, min(1, MAX_CORES / node.cores)) for node in nodes if node.cores]
    shares = shares or [(USUAL_NODE, 1)]
    cores = min(MAX_CORES, *(max(1, int(node.cores * share)) for node, share in shares))
    megabytes = min(int(node.megabytes * share * MEMORY_SHARE) for node, share in shares)
    added = {} if given.keys() & CORE_OPTIONS else {"cpus-per-task": str(cores)}
    # Slurm takes 0 for all of a node's memory.
    if megabytes and not given.keys() & {*MEMORY_OPTIONS, "exclusive"}:
        added["mem"] = f"{megabytes}M"
    return {**options, **added}


def wants_cpu() -> bool:
    return os.environ.get("WARPATH_DEVICE", "").strip().lower() == "cpu"
