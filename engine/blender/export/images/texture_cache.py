"""Images that have a .tx file, or get one, by Cycles' Texture Cache settings."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....device.toolchain.cache import is_writable
from ....render.monitor import RenderError
from ....scene.image import TILE_SIDE, Mipmap
from .files import ImageFile
from .mip_levels import mip_levels
from .texels import Conversion, TextureLimit, without_grey_channels
from .tx_file import TxFile, current_tx, write_tx
from .tx_paths import tx_paths


@dataclass(frozen=True)
class CacheSettings:
    """The Texture Cache panel. Blender has it from 5.2."""

    reads: bool
    generates: bool

    @staticmethod
    def of(scene: Any) -> "CacheSettings":
        reads = getattr(scene.render, "use_texture_cache", False)
        return CacheSettings(reads, reads and scene.render.use_auto_generate_texture_cache)


class TxMipmap(Mipmap):
    """The mipmap in a .tx file. Should that file fail, the source's levels are made again, in the host's memory."""

    def __init__(self, source: ImageFile, conversion: Conversion, limit: TextureLimit, paths: list[Path]) -> None:
        self._source, self._conversion, self._limit = source, conversion, limit
        self._path, self._recipe = paths[0], paths[-1].name  # the last name tells the conversion, and no folder
        self._file: TxFile | None = None
        self._levels: list[NDArray[Any]] = []
        self._lock = threading.Lock()

    @staticmethod
    def of(
        image: Any, source: ImageFile, conversion: Conversion, limit: TextureLimit, settings: CacheSettings
    ) -> "TxMipmap | None":
        """None where Cycles too would hold the whole image. Unless it `is_ready`, it has yet to be generated."""
        if not settings.reads or max(source.shape[:2]) <= TILE_SIDE:
            return None
        paths = tx_paths(image, source.path)
        mipmap = TxMipmap(source, conversion, limit, paths)
        if found := next(filter(None, (current_tx(each, source.path) for each in paths)), None):
            mipmap._take(found)
        return mipmap if found or (settings.generates and is_writable(paths[0].parent)) else None

    @property
    def is_ready(self) -> bool:
        return bool(self._file or self._levels)

    def generate(self) -> None:
        """Raises OSError if the source is damaged."""
        before = self._source.path.stat()
        texels = without_grey_channels(self._source_texels())
        try:
            self._take(write_tx(self._path, self._made_from(texels), texels.dtype.kind == "f", before))
        except OSError:
            self.hold(texels)

    def hold(self, texels: NDArray[Any]) -> None:
        """Serves these texels, top row first, from the host's memory."""
        self._describe(texels.shape, texels.dtype)
        self._file, self._levels = None, list(self._made_from(texels))

    def read(self, regions: list[tuple[int, slice, slice]]) -> list[NDArray[Any]]:
        regions = [(level + self._skipped, rows, columns) for level, rows, columns in regions]
        if file := self._file:
            with suppress(OSError):
                return file.read(regions)
            self._do_without(file)
        return [self._levels[level][rows, columns] for level, rows, columns in regions]

    def digest(self) -> str:
        with self._source.path.open("rb") as source:
            content = hashlib.file_digest(source, "sha256").hexdigest()
        return f"{content}{self.shape}{self._recipe}"

    def _take(self, file: TxFile) -> None:
        self._file = file
        self._describe(file.shape, file.dtype)

    def _describe(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        """A limit on the size skips the first levels."""
        self._skipped = self._limit.divisor(*shape[:2]).bit_length() - 1
        self.shape, self.dtype = (*(max(side >> self._skipped, 1) for side in shape[:2]), shape[2]), dtype

    def _do_without(self, file: TxFile) -> None:
        """Cycles stores an image of one colour as a single tile, and a grey one as one channel."""
        with self._lock:
            if self._levels:
                return
            try:
                texels = self._source_texels()[tuple(map(slice, file.shape))]
            except OSError as error:
                raise RenderError(f"Neither {file.path} nor {self._source.path} can be read: {error}") from error
            if (texels.shape, texels.dtype) != (file.shape, file.dtype):
                raise RenderError(f"{self._source.path} was changed during the render")
            self._levels, self._file = list(self._made_from(texels)), None

    def _source_texels(self) -> NDArray[Any]:
        texels = self._conversion.allocate("", self._source.shape, self._source.dtype).pixels
        self._conversion.apply(self._source.decode(), texels)
        return texels[::-1]

    def _made_from(self, texels: NDArray[Any]) -> Iterator[NDArray[Any]]:
        return mip_levels(texels, self._conversion.encoding.srgb)
