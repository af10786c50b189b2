"""The account of device memory, and the budget that it is held to."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

MIB = 1 << 20


class Category(Enum):
    """What an allocation is for, as the memory report groups it."""

    CONTEXT = "CUDA context"
    STACK = "stack reservation"
    CODE = "kernel code"
    PATH_STATE = "path state"
    FILM = "film"
    BVH = "BVH"
    OPTIX = "OptiX"
    GEOMETRY = "geometry"
    TEXTURES = "textures"
    VOLUMES = "volumes"
    MATERIALS = "materials"
    LIGHTS = "lights"
    TABLES = "tables"
    DENOISER = "denoiser"
    SCRATCH = "build scratch"


# Scene data that kernels can also read from host memory, in the order in which it is moved there.
MOVABLE = (Category.TEXTURES, Category.VOLUMES, Category.GEOMETRY, Category.LIGHTS, Category.BVH)


def size_text(size: float) -> str:
    if size < 1024:
        return f"{size:.0f} B"
    if size < MIB:
        return f"{size / 1024:.0f} KiB"
    return f"{size / MIB:.1f} MiB" if size < 100 * MIB else f"{size / MIB:,.0f} MiB"


@dataclass(frozen=True, eq=False)
class Entry:
    """One allocation in the ledger."""

    category: Category
    owner: str
    size: int  # bytes, with the allocator's padding
    on_host: bool = False


@dataclass(frozen=True)
class Budget:
    """The memory that a render may allocate, in bytes. What the driver keeps for itself is not counted."""

    limit: float = math.inf
    reserve: int = 0  # of the limit, that movable data must leave for the film and the paths
    shares: Mapping[Category, int] = field(default_factory=dict)  # the most that a category may take


class Ledger:
    """The account of a device's allocations."""

    def __init__(self) -> None:
        self.budget = Budget()
        self.entries: set[Entry] = set()
        self.used = 0  # on the device
        self.peak = 0
        self.on_device: Counter[Category] = Counter()
        self.on_host: Counter[Category] = Counter()
        self.demand: Counter[Category] = Counter()  # the most that each category took at once, in both places

    def admits(self, category: Category, size: int) -> bool:
        budget = self.budget
        within_share = self.on_device[category] + size <= budget.shares.get(category, math.inf)
        return within_share and self.used + size <= budget.limit - (budget.reserve if category in MOVABLE else 0)

    def add(self, entry: Entry) -> None:
        category = entry.category
        self.entries.add(entry)
        self._count(entry, entry.size)
        self.peak = max(self.peak, self.used)
        self.demand[category] = max(self.demand[category], self.on_device[category] + self.on_host[category])

    def remove(self, entry: Entry) -> None:
        self.entries.remove(entry)
        self._count(entry, -entry.size)

    def forget_peaks(self) -> None:
        self.peak, self.demand = self.used, self.on_device + self.on_host

    def _count(self, entry: Entry, size: int) -> None:
        (self.on_host if entry.on_host else self.on_device)[entry.category] += size
        self.used += 0 if entry.on_host else size
