"""Puts images on the device, each once however many textures sample it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import TEXTURE, Device
from ...device.ledger import Category
from ...scene.image import Texture
from ..device_cache import UploadCache
from ..monitor import Monitor


def upload_textures(
    device: Device, textures: Sequence[Texture], cache: UploadCache, monitor: Monitor
) -> NDArray[np.void]:
    """Returns a record for each texture."""
    records = np.zeros(len(textures), TEXTURE.dtype)
    for slot, texture in enumerate(textures):
        monitor.raise_if_cancelled()
        image = texture.image
        stored = cache.get(image, partial(device.upload_pixels, image.pixels, Category.TEXTURES, image.name))
        records[slot] = cache.get(texture, partial(device.texture, stored, texture.extension, texture.bilinear))[0]
    return records
