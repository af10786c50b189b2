"""The texture cache: the pages of tiled images that are on a device.

A hit that lacks a page waits for it, and is never shaded with another level. So the picture depends neither on the
order in which pages come, nor on the room for them.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device
from ...device.ledger import Category
from ...scene.image import AnyImage, TiledImage
from ..structs.materials import PAGE_BYTES
from .page_table import Pages, PageTable

GLOBAL_FIELDS = ("page_addresses", "page_claims")
SLAB_PAGES = 1024  # by which it grows
MAX_READ_PAGES = 4096  # at a time, which bounds the host's memory
OWNER = "texture cache"


class PageCache:
    """It grows while it has less than half of the memory that is left, and then evicts what was least recently used."""

    def __init__(self, device: Device, images: Sequence[TiledImage], globals_: NDArray[np.void]) -> None:
        self._device, self.table, self._arena = device, PageTable(images), device.inner_arena()
        self._addresses = device.zeros(np.uint64, self.table.count, Category.TEXTURES, OWNER)
        self._claims = device.zeros(np.uint32, self.table.count, Category.TEXTURES, OWNER)
        globals_["page_addresses"], globals_["page_claims"] = self._addresses.address, self._claims.address
        self._host_addresses = np.zeros(self.table.count, np.uint64)
        self._last_claimed = np.zeros(self.table.count, np.int32)  # the number of the turn
        self._turn = 0
        self._slabs: list[Buffer] = []
        self._held = np.zeros(0, np.intp)  # each slot's page, or -1
        self._grow()

    def sizes(self) -> dict[AnyImage, int]:
        """The bytes that each image has in it."""
        counts = np.bincount(self.table.owners(self._held[self._held >= 0]), minlength=len(self.table.images))
        return dict(zip(self.table.images, (PAGE_BYTES * counts).tolist(), strict=True))

    def serve(self) -> None:
        """Brings the pages that were claimed since the last turn, or as many of the foremost as fit."""
        claims = self._device.download(self._claims)
        self._device.clear(self._claims)
        claimed = np.flatnonzero(claims)
        claimed = claimed[np.argsort(~claims[claimed], kind="stable")]
        self._turn += 1
        wanted = np.count_nonzero(self._held >= 0) + len(self._missing(claimed))
        while len(self._held) < wanted and self._may_grow():
            self._grow()
        kept = claimed[: len(self._held)]
        self._last_claimed[claimed], self._last_claimed[kept] = self._turn - 1, self._turn
        if len(missing := self._missing(kept)):
            ages = np.where(self._held >= 0, self._last_claimed[self._held], -1)
            self._load(np.sort(missing), np.sort(np.argsort(ages, kind="stable")[: len(missing)]))

    def _missing(self, pages: Pages) -> Pages:
        return pages.compress(self._host_addresses[pages] == 0)[:MAX_READ_PAGES]

    def _may_grow(self) -> bool:
        size = SLAB_PAGES * PAGE_BYTES
        is_modest = len(self._held) * PAGE_BYTES + 2 * size <= self._device.room()
        return is_modest and self._device.ledger.admits(Category.TEXTURES, size)

    def _grow(self) -> None:
        pages = min(SLAB_PAGES, self.table.count - len(self._held))
        with self._arena:
            self._slabs.append(self._device.empty(np.uint8, pages * PAGE_BYTES, Category.TEXTURES, OWNER))
        self._held = np.append(self._held, np.full(pages, -1))

    def _load(self, pages: Pages, slots: Pages) -> None:
        contents, evicted = self.table.read(pages), self._held[slots]
        slabs, places = np.divmod(slots, SLAB_PAGES)
        run_starts = np.flatnonzero((np.diff(slots, prepend=-2) != 1) | (places == 0)).tolist()
        for first, end in itertools.pairwise([*run_starts, len(slots)]):
            target = self._slabs[slabs[first]].after(int(places[first]) * PAGE_BYTES)
            self._device.write(target, contents[first:end])
        self._host_addresses[evicted[evicted >= 0]] = 0
        self._host_addresses[pages] = np.array([each.address for each in self._slabs])[slabs] + places * PAGE_BYTES
        self._held[slots] = pages
        self._device.write(self._addresses, self._host_addresses)
