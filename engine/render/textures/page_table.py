"""Numbers the pages of tiled images, and reads them. kernels/texture/paged.cuh follows the same order.

A page is TILE_SIDE texels across, and has as many rows as make PAGE_BYTES, so that any page fits in any other's place.
Pages run image by image, from level 0 on, and row by row from the top.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from ...device.cores import core_count
from ...scene.image import TILE_SIDE, TiledImage, level_sizes
from ..structs.materials import PAGE_BYTES

Pages = NDArray[np.intp]
PAGES_A_TASK = 48  # so that the threads also share a single image


def _page_rows(image: TiledImage) -> int:
    return PAGE_BYTES // (TILE_SIDE * image.shape[2] * image.dtype.itemsize)


class PageTable:
    """The pages of some images."""

    def __init__(self, images: Sequence[TiledImage]) -> None:
        self.images = images
        self._levels = [
            (image, level, *size) for image in images for level, size in enumerate(level_sizes(*image.shape[:2]))
        ]
        counts = [-(-height // _page_rows(image)) * -(-width // TILE_SIDE) for image, _, height, width in self._levels]
        self._level_starts = np.cumsum([0, *counts])
        starts = zip(self._levels, self._level_starts.tolist(), strict=False)
        self.first_pages = {image: start for (image, level, *_), start in starts if not level}
        self.count = int(self._level_starts[-1])
        self._threads = ThreadPoolExecutor(core_count(), "warpath-pages")  # slow to start, and gone with the table

    def owners(self, pages: Pages) -> Pages:
        """Each one's place among the images."""
        return np.searchsorted(list(self.first_pages.values()), pages, "right") - 1

    def read(self, pages: Pages) -> NDArray[np.uint8]:
        """(pages, PAGE_BYTES). The pages must be in rising order."""
        contents = np.zeros((len(pages), PAGE_BYTES), np.uint8)
        cuts = np.union1d(
            np.flatnonzero(np.diff(self.owners(pages))) + 1, range(PAGES_A_TASK, len(pages), PAGES_A_TASK)
        )
        tasks = (np.split(each, cuts.astype(np.intp)) for each in (pages, contents))
        list(self._threads.map(self._read_of_one_image, *tasks))
        return contents

    def _read_of_one_image(self, pages: Pages, contents: NDArray[np.uint8]) -> None:
        """Pages that are side by side are read as one region."""
        numbers = np.searchsorted(self._level_starts, pages, "right") - 1
        image = self._levels[numbers[0]][0]
        regions: list[tuple[int, slice, slice]] = []
        rows = _page_rows(image)
        for number, place in zip(numbers.tolist(), (pages - self._level_starts[numbers]).tolist(), strict=True):
            _, level, height, width = self._levels[number]
            row, column = divmod(place, -(-width // TILE_SIDE))
            band, left = slice(row * rows, min(row * rows + rows, height)), column * TILE_SIDE
            goes_on = regions and regions[-1][:2] == (level, band) and regions[-1][2].stop == left
            start = regions.pop()[2].start if goes_on else left
            regions.append((level, band, slice(start, min(left + TILE_SIDE, width))))
        targets = iter(contents.view(image.dtype).reshape(len(pages), rows, TILE_SIDE, -1))
        for texels in image.mipmap.read(regions):
            for left in range(0, texels.shape[1], TILE_SIDE):
                part = texels[:, left : left + TILE_SIDE]
                next(targets)[: part.shape[0], : part.shape[1]] = part
