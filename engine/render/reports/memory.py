"""Says where a render's memory went."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...device.base import Device
from ...device.ledger import Category
from ..codegen.analysis import Analysis
from ..report import Consumer, MemoryReport
from ..textures.page_cache import PageCache
from ..textures.upload import whole_bytes, whole_images
from ..upload.sizes import grid_bytes, typical_mesh_bytes

LARGEST_SHOWN = 10


def largest_consumers(device: Device, analysis: Analysis, pages: PageCache | None) -> tuple[Consumer, ...]:
    """Meshes share their buffers, so each is charged for its part of the primitives and of the instances."""
    placed, sizes = analysis.placed, device.ledger.on_device + device.ledger.on_host
    stored, of_meshes = placed.primitive_counts, np.zeros(len(placed.meshes))
    for category, typical in typical_mesh_bytes(placed).items():
        of_meshes += sizes.get(category, 0) * typical / max(typical.sum(), 1)
    for index, size in grid_bytes(analysis).items():
        of_meshes[index] += size
    consumers = [
        Consumer(placed.meshes[i].name, "object", int(of_meshes[i]), int(stored[i]), int(placed.user_counts[i]))
        for i in np.argsort(-of_meshes, kind="stable")[:LARGEST_SHOWN]
    ]
    images = Counter({image: whole_bytes(device, image) for image in whole_images(analysis.materials.textures)})
    images.update(pages.sizes() if pages else {})
    for image, size in images.items():
        (height, width, channels), bits = image.shape, 8 * image.dtype.itemsize
        consumers.append(Consumer(image.name, "image", size, width=width, height=height, channels=channels, bits=bits))
    return tuple(sorted(consumers, key=lambda consumer: -consumer.bytes)[:LARGEST_SHOWN])


def by_name(sizes: Mapping[Category, int], categories: Iterable[Category] = Category) -> dict[str, int]:
    return {category.value: int(sizes.get(category, 0)) for category in categories}


def memory_report(
    device: Device, analysis: Analysis, limit: int, measures: Sequence[str], pages: PageCache | None = None
) -> MemoryReport:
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
        largest=largest_consumers(device, analysis, pages),
    )
