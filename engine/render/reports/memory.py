"""Says where a render's memory went, or foretells it from the exported scene."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...device.toolchain.resources import kernel_resources
from ..codegen.analysis import Analysis
from ..codegen.plan import Plan
from ..film.film import film_bytes_per_pixel
from ..integrator.scheduler import path_state_bytes
from ..monitor import Monitor
from ..report import Consumer, MemoryReport
from ..upload.memory_budget import grid_bytes, scene_sizes
from ..upload.mesh_store import primitives_in_bvh

LARGEST_SHOWN = 10


def largest_consumers(
    analysis: Analysis, sizes: Mapping[Category, int], image_size: Callable[[NDArray[Any]], int]
) -> tuple[Consumer, ...]:
    """Meshes share their buffers, so each is charged for its part of the primitives."""
    placed = analysis.placed
    stored, in_bvh = placed.primitive_counts, primitives_in_bvh(placed)
    of_meshes = sizes.get(Category.GEOMETRY, 0) * (stored / max(int(stored.sum()), 1))
    of_meshes += sizes.get(Category.BVH, 0) * (in_bvh / max(int(in_bvh.sum()), 1))
    for index, size in grid_bytes(analysis).items():
        of_meshes[index] += size
    consumers = [
        Consumer(placed.meshes[index].name, "object", int(of_meshes[index]))
        for index in np.argsort(-of_meshes, kind="stable")[:LARGEST_SHOWN]
    ]
    images = dict.fromkeys(texture.image for texture in analysis.materials.textures)
    consumers += [Consumer(image.name, "image", image_size(image.pixels)) for image in images]
    return tuple(sorted(consumers, key=lambda consumer: -consumer.bytes)[:LARGEST_SHOWN])


def by_name(sizes: Mapping[Category, int], categories: Iterable[Category] = Category) -> dict[str, int]:
    return {category.value: int(sizes.get(category, 0)) for category in categories}


def memory_report(device: Device, analysis: Analysis, limit: int, measures: Sequence[str]) -> MemoryReport:
    ledger, overhead, card = device.ledger, Counter(device.overhead()), device.free_and_total()
    used = ledger.used + overhead.total()
    return MemoryReport(
        device=device.name,
        estimated=False,
        categories=by_name(ledger.on_device + overhead),
        used=used,
        peak=ledger.peak + overhead.total(),
        peak_scratch=ledger.demand[Category.SCRATCH],
        stack_frame=device.largest_frame(),
        resident_threads=device.resident_threads,
        other_programs=max(card[1] - card[0] - used, 0) if card else None,
        free=card[0] if card else None,
        limit=limit or None,
        moved_to_host=by_name(ledger.on_host, +ledger.on_host),
        measures=tuple(measures),
        largest=largest_consumers(analysis, ledger.on_device + ledger.on_host, device.pixels_footprint),
    )


def estimate_memory(plan: Plan, device: Device, monitor: Monitor) -> MemoryReport:
    """As if memory were ample, and without lights and tables.

    On a GPU this compiles the kernels, since their frames set the stack reservation.
    """
    analysis, options, scene = plan.analysis, plan.options, plan.analysis.scene
    sizes = scene_sizes(analysis, device)
    scratch, scene_bytes = sizes.pop(Category.SCRATCH), sizes.total()
    pixels = scene.film.region.width * scene.film.region.height
    sizes[Category.FILM] = pixels * film_bytes_per_pixel(scene.film)
    sizes[Category.PATH_STATE] = path_state_bytes(analysis, options, plan.megakernel, device.is_gpu)
    allocated = sizes.total()
    binaries = plan.compile(plan.integrator_units(), monitor) if device.is_gpu else []
    frame = max((each.stack_bytes for binary in binaries for each in kernel_resources(binary).values()), default=0)
    sizes[Category.CONTEXT] = context = device.overhead().get(Category.CONTEXT, 0)
    sizes[Category.STACK] = frame * device.resident_threads
    sizes[Category.CODE] = sum(len(binary.code) for binary in binaries)
    used, card = sizes.total(), device.free_and_total()
    too_much = (options.memory_limit and allocated > options.memory_limit) or (card and used - context > card[0])
    return MemoryReport(
        device=device.name,
        estimated=True,
        categories=by_name(sizes),
        used=used,
        peak=used + max(scene_bytes + scratch - allocated, 0),
        peak_scratch=scratch,
        stack_frame=frame,
        resident_threads=device.resident_threads,
        other_programs=max(card[1] - card[0] - context, 0) if card else None,
        free=max(card[0] + context - used, 0) if card else None,
        limit=options.memory_limit or None,
        moved_to_host={},
        measures=("this does not fit, so the render will save memory and be slower",) if too_much else (),
        largest=largest_consumers(analysis, sizes, device.pixels_footprint),
    )
