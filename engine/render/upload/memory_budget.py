"""Makes a render fit when memory is short. Nothing here changes the picture.

The cheapest measures come first: shared instances, packed geometry, a smaller pool of paths, then tiles. Scene data
goes to host memory only if it does not fit beside the least of those.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ...device.base import DRIVER_HEADROOM, Arena, Device
from ...device.errors import OutOfMemoryError
from ...device.ledger import MIB, MOVABLE, Budget, Category, Ledger, size_text
from ...scene.settings import Film
from ..codegen.plan import Built, Plan, plan_render
from ..film.film import film_bytes_per_pixel
from ..memo import Memo
from ..monitor import Monitor
from ..report import listed
from ..structs.film import STRIP_ROWS
from .sizes import packing_gain, scene_sizes

WORKING_RESERVE = 64 * MIB  # for the film and the paths, and at most a quarter of the budget
SMALL_POOL = 1 << 16  # paths. Below this a GPU idles so much that tiles cost less
SMALLEST_POOL = 1 << 8
ASSUMED_FRAME = 1024  # bytes, of kernels that are not compiled yet: twice what most take
LEAST_PACKING_GAIN = 1 / 32  # of the memory, for which tracing may be slowed
SURE_PACKING_GAIN = 512 * MIB  # 22 M triangles. Packing slows sampling by 4 to 7%, too much for a smaller gain
BVH_SLACK = 64  # one part in this many: palettes follow the order of the leaves, which differs from build to build
PASSING_BYTES = 1 << 14  # of small buffers that come and go, and must not keep a large one out of its share

Uploaded = TypeVar("Uploaded")


def fits_easily(plan: Plan, device: Device, frame: int, beside: int = 0) -> bool:
    """Whether the scene surely fits with kernels of that frame, and `beside` more bytes. Only the images' size is
    exact."""
    sizes = scene_sizes(plan.analysis, device)
    return 2 * (sizes.total() + WORKING_RESERVE) - sizes[Category.TEXTURES] + beside < _room(plan, device, frame)


def compacted(plan: Plan, device: Device, monitor: Monitor, memo: Memo, persistent: bool = False) -> Plan:
    """Copies of instances and plain records are quicker to trace, and the first things to go where memory is short.

    A very large scene is packed in any case, unless it is to be kept on the device.
    """
    room = _room(plan, device, ASSUMED_FRAME)
    room -= min(WORKING_RESERVE, room / 4)

    def replanned(**changes: Any) -> Plan:
        options = replace(plan.options, tuning=replace(plan.options.tuning, **changes))
        return plan_render(plan.analysis.scene, plan.target, monitor, options, memo)

    def is_short() -> bool:
        return room < math.inf and scene_sizes(plan.analysis, device).total() > room

    if plan.analysis.placed.flattened_counts.max(initial=0) > 1 and is_short():
        monitor.inform("Memory is short, so instances share their meshes")
        plan = replanned(flatten_triangles=0, flatten_in_all=plan.options.tuning.flatten_in_all and 0)
    gain = packing_gain(plan.analysis.placed)
    is_needed = gain > LEAST_PACKING_GAIN * room and is_short()
    if is_needed or (gain > SURE_PACKING_GAIN and not persistent):
        plan = replanned(packed_geometry=True)
    if is_needed and plan.analysis.placed.packed:
        monitor.inform("Memory is short, so the geometry is packed")
    return plan


def _room(plan: Plan, device: Device, frame: int) -> float:
    card = device.free_and_total()
    spare = device.spare(card[0] - frame * device.resident_threads) if card else math.inf
    return min(spare + device.ledger.used, plan.options.memory_limit or math.inf)


def largest_frame(built: Sequence[Built]) -> int:
    kernels = (kernel for each in built if each.module for kernel in each.module.resources().values())
    return max((kernel.stack_bytes for kernel in kernels), default=0)


def has_room_for_frame(device: Device, frame: int) -> bool:
    stack = (frame - device.largest_frame()) * device.resident_threads
    return stack <= 0 or not (card := device.free_and_total()) or stack + DRIVER_HEADROOM <= card[0]


def set_budget(device: Device, frame: int, limit: int) -> None:
    """`limit` is the user's, or 0. The stack that kernels with this frame will reserve is kept free as well."""
    allowed: float = limit or math.inf
    if card := device.free_and_total():
        stack = max(frame - device.largest_frame(), 0) * device.resident_threads
        if stack + DRIVER_HEADROOM > card[0]:
            raise OutOfMemoryError(
                f"{device.name} is out of memory: the stack reservation ({frame} B for each of "
                f"{device.resident_threads:,} threads) and the driver need {size_text(stack + DRIVER_HEADROOM)}, "
                f"and {size_text(card[0])} are free"
            )
        allowed = min(allowed, device.ledger.used + max(device.spare(card[0] - stack), 0))
    device.ledger.budget = Budget(allowed, int(min(WORKING_RESERVE, allowed / 4)))


def upload_within_budget(device: Device, arena: Arena, upload: Callable[[], Uploaded]) -> Uploaded:
    """What comes too late to fit goes to host memory. If that was not what kernels read least, start again."""
    ledger = device.ledger
    with arena:
        uploaded = upload()
    if not _is_misplaced(ledger):
        return uploaded
    budget, shares = ledger.budget, _shares(ledger)
    arena.free()
    ledger.budget = replace(budget, shares=shares)
    with arena:
        uploaded = upload()
    ledger.budget = budget
    return uploaded


def _is_misplaced(ledger: Ledger) -> bool:
    """Whether a buffer in host memory would fit on the device, if need be in place of what is read less."""
    spare = ledger.budget.limit - ledger.budget.reserve - ledger.used
    return any(
        entry.size <= spare + sum(ledger.on_device[lesser] for lesser in MOVABLE[: MOVABLE.index(entry.category)])
        for entry in ledger.entries
        if entry.on_host and entry.category in MOVABLE[1:]
    )


def _shares(ledger: Ledger) -> dict[Category, int]:
    """Deals the budget out, now that every category's size is known."""
    fixed = ledger.used - sum(ledger.on_device[category] for category in MOVABLE)
    room = max(int(min(ledger.budget.limit, 2**62)) - ledger.budget.reserve - fixed, 0)
    shares = {}
    for category in reversed(MOVABLE):
        sizes = [entry.size for entry in ledger.entries if entry.category is category]
        demand = ledger.demand[category]
        slack = demand // BVH_SLACK * (category is Category.BVH)
        shares[category] = min(demand + slack, room) if demand <= room else _fitting(sizes, room)
        room -= shares[category]
    return {category: share and share + PASSING_BYTES for category, share in shares.items()} | {Category.SCRATCH: room}


def _fitting(sizes: list[int], room: int) -> int:
    """A buffer cannot be split, so the room that a large one cannot use is left to other categories."""
    taken = 0
    for size in sorted(sizes, reverse=True):
        taken += size if taken + size <= room else 0
    return taken


def moves(ledger: Ledger) -> list[str]:
    """A sentence for each category that is in host memory, wholly or in part."""
    sentences = []
    for category in MOVABLE:
        if size := ledger.on_host[category]:
            moved = [entry for entry in ledger.entries if entry.on_host and entry.category is category]
            owners = list(dict.fromkeys(entry.owner for entry in sorted(moved, key=lambda e: (-e.size, e.owner))))
            sentences.append(f"moved {size_text(size)} of {category.value} to host memory: {listed(owners)}")
    return sentences


def divisions(ledger: Ledger, film: Film, pool_paths: int) -> Iterator[tuple[int, int]]:
    """The rows of a tile and the paths of a pool, from the fastest to the smallest."""
    room, height = ledger.budget.limit - ledger.used, film.region.height
    row_bytes = film.region.width * film_bytes_per_pixel(film)
    least_rows = min(STRIP_ROWS, height)
    if height * row_bytes <= room:
        yield from ((height, paths) for paths in _halvings(pool_paths, SMALL_POOL))
    # Tiles cost next to nothing once there are any, so they leave half of the room to the paths.
    for rows in _halvings(max(int(min(room / 2 / row_bytes, height)), least_rows), least_rows):
        yield from ((rows, paths) for paths in _halvings(pool_paths, SMALLEST_POOL))


def _halvings(start: int, least: int) -> Iterator[int]:
    while start > least:
        yield start
        start = max(start // 2, least)
    yield start


def measures_taken(ledgers: Sequence[Ledger], pools: Sequence[int], whole_pool: int, tiles: int) -> list[str]:
    """What the devices did to make a frame fit. `pools` are the paths that each has room for."""
    measures = [f"shrank the pool of paths to {paths:,}" for paths in pools if paths < whole_pool]
    return measures + [f"rendering in {tiles} tiles"] * (tiles > 1) + [move for each in ledgers for move in moves(each)]
