"""Tells which images read one file in the same way, as wood.png and wood.png.001 do."""

import hashlib
import os
from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import bpy

from .sequences import frame_path
from .texels import own_size_limit


class ImageKeys:
    """Keys that are equal where the texels are."""

    def __init__(self) -> None:
        self._digests: dict[Any, bytes] = {}

    def of(self, image: Any, path: str, *part: Hashable) -> Hashable:
        """Without a `path`, the `part` is its frame, its pass or its tile."""
        source = os.path.realpath(path) if path else (self._contents(image), *part)
        return source, image.colorspace_settings.name, image.alpha_mode, own_size_limit(image)

    @cached_property
    def _packed_sizes(self) -> Counter[int]:
        return Counter(image.packed_file.size for image in bpy.data.images if image.packed_file)

    def _contents(self, image: Any) -> Hashable:
        """The digest of a packed file, if another has its size. Else the image itself stands for its contents."""
        packed = image.packed_file if image.source == "FILE" and not image.is_dirty else None
        if packed and self._packed_sizes[packed.size] > 1 and image not in self._digests:
            self._digests[image] = hashlib.sha256(packed.data).digest()
        return self._digests.get(image, image)


def images_like(image: Any) -> list[Any]:
    """Itself among them."""
    keys = ImageKeys()
    found = {
        each: keys.of(each, path_on_disk(each, None, 0)) for each in bpy.data.images if each.users or each == image
    }
    return [each for each, key in found.items() if key == found[image]]


def path_on_disk(image: Any, user: Any, frame: int) -> str:
    """Empty if the pixels do not come from a file on disk."""
    if image.source not in ("FILE", "SEQUENCE") or image.packed_file or image.is_dirty:
        return ""
    if image.source == "SEQUENCE":
        return frame_path(bpy.path.abspath(image.filepath_raw, library=image.library), frame)
    return str(bpy.path.abspath(image.filepath_from_user(image_user=user), library=image.library))
