"""How many of the processor's cores Warpath may keep busy."""

import os
import sys

_limit = 0


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def core_count() -> int:
    return min(all_cores(), _limit or all_cores())


def limit_cores(count: int) -> None:
    """For the whole process, as the compiler's queue is. 0 lifts the limit."""
    global _limit
    _limit = count
