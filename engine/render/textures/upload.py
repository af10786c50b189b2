"""Puts images on the device, each once however many textures sample it."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import TEXTURE, Device, Pixels, texture_record
from ...device.ledger import Category
from ...scene.image import AnyImage, Texture, TiledImage, row_bytes
from ..device_cache import UploadCache
from ..monitor import Monitor
from .page_cache import GLOBAL_FIELDS, PageCache


def whole_images(textures: Iterable[Texture]) -> list[AnyImage]:
    return list(dict.fromkeys(each.image for each in textures if not each.paged))


def paged_images(textures: Iterable[Texture]) -> list[TiledImage]:
    return list(dict.fromkeys(each.image for each in textures if each.paged and isinstance(each.image, TiledImage)))


def whole_bytes(device: Device, image: AnyImage) -> int:
    return device.pixels_footprint(image.shape[0], row_bytes(image))


def upload_textures(
    device: Device, textures: Sequence[Texture], globals_: NDArray[np.void], cache: UploadCache, monitor: Monitor
) -> PageCache | None:
    """Returns the cache of those that are paged, if any are."""

    def stored(image: AnyImage) -> Pixels:
        return device.upload_pixels(image.pixels, Category.TEXTURES, image.name)

    paged, pages = paged_images(textures), None
    if paged:
        pages = cache.get("pages", partial(PageCache, device, paged, globals_), lambda: paged, GLOBAL_FIELDS)
    records = np.zeros(len(textures), TEXTURE.dtype)
    for slot, texture in enumerate(textures):
        monitor.raise_if_cancelled()
        image, sampling = texture.image, (texture.extension, texture.bilinear)
        if pages and texture.paged and isinstance(image, TiledImage):
            record = texture_record(pages.table.first_pages[image], image.shape, image.dtype, *sampling)
        else:
            record = cache.get(texture, partial(device.texture, cache.get(image, partial(stored, image)), *sampling))
        records[slot] = record[0]
    globals_["textures"] = device.upload(records, Category.MATERIALS, "textures").address
    return pages
