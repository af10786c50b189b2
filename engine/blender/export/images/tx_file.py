"""Cycles' .tx files: tiled mipmaps of texels as they are rendered, as TIFF or OpenEXR. It is safe in any thread."""

import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from ....device.layout import round_up
from ....scene.image import TILE_SIDE
from ..util.bundled import bundled_module
from .files import STORAGE, dtype_of, last_error, open_file
from .tx_paths import FORMAT_VERSION

SOFTWARE = f"Blender maketx v{FORMAT_VERSION}"  # by which Cycles knows that the texels need no conversion
MAX_KEPT_OPEN = 128  # files, which is far below any system's limit


class TxFile:
    """A complete .tx file. It is kept open while it lives, since opening is slow on a network."""

    _kept_open: ClassVar["WeakSet[TxFile]"] = WeakSet()

    def __init__(self, path: Path) -> None:
        """Raises OSError unless its last level, which ends the file, can be read."""
        self.path, self._idle = path, [open_file(path)]
        self.shape, self.dtype = _layout(self._idle[0])
        self.read([(max(self.shape[:2]).bit_length() - 1, slice(0, 1), slice(0, 1))])

    def read(self, regions: Iterable[tuple[int, slice, slice]]) -> list[NDArray[Any]]:
        """As a Mipmap does. Raises OSError if the file is damaged, or is no longer this one."""
        reader = self._reader()
        texels = [self._region(reader, *region) for region in regions]
        if not self._idle and (self in self._kept_open or len(self._kept_open) < MAX_KEPT_OPEN):
            self._kept_open.add(self)
            self._idle.append(reader)
        return texels

    def _reader(self) -> Any:
        """One for this thread alone. It closes with its last reference."""
        with suppress(IndexError):
            return self._idle.pop()
        if _layout(reader := open_file(self.path)) != (self.shape, self.dtype):
            raise OSError("it has been replaced")
        return reader

    def _region(self, reader: Any, level: int, rows: slice, columns: slice) -> NDArray[Any]:
        """Only whole tiles can be read."""
        height, width = (max(side >> level, 1) for side in self.shape[:2])
        top, left = (each.start - each.start % TILE_SIDE for each in (rows, columns))
        bottom, right = min(round_up(rows.stop, TILE_SIDE), height), min(round_up(columns.stop, TILE_SIDE), width)
        texels = reader.read_tiles(0, level, left, right, top, bottom, 0, 1, 0, self.shape[2], STORAGE[self.dtype.name])
        if reason := last_error(reader) or ("a tile is missing" if texels is None else ""):
            raise OSError(reason)
        texels = texels.reshape(bottom - top, right - left, -1)
        return np.asarray(texels[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left])


def _layout(reader: Any) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape of level 0, and the type."""
    spec = reader.spec()
    is_tiled = (spec.tile_width, spec.tile_height) == (TILE_SIDE, TILE_SIDE) and spec.nchannels in (1, 4)
    if not (is_tiled and spec.get_string_attribute("Software") == SOFTWARE):
        raise OSError("it is not of Cycles' kind")
    return (spec.height, spec.width, spec.nchannels), dtype_of(spec)


def current_tx(path: Path, source: Path) -> TxFile | None:
    """None unless it is complete, and bears the second at which its source was last changed."""
    with suppress(OSError):
        return TxFile(path) if int(path.stat().st_mtime) == int(source.stat().st_mtime) else None
    return None


def write_tx(path: Path, levels: Iterable[NDArray[Any]], is_float: bool, source: os.stat_result) -> TxFile:
    """The levels have their top row first. The file appears whole or not at all. Raises OSError."""
    draft = path.with_name(f"{uuid.uuid4().hex}.draft.{'exr' if is_float else 'tif'}")
    try:
        _write_levels(draft, levels)
        TxFile(draft)  # a full disk may not have shown otherwise
        os.utime(draft, ns=(source.st_atime_ns, source.st_mtime_ns))
        draft.replace(path)
        return TxFile(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_levels(path: Path, levels: Iterable[NDArray[Any]]) -> None:
    oiio = bundled_module("OpenImageIO")
    assert oiio
    writer = oiio.ImageOutput.create(path.suffix[1:])
    try:
        append = "AppendMIPLevel" if writer.supports("mipmap") else "AppendSubimage"
        for number, texels in enumerate(levels):
            opened = writer.open(os.fsencode(path), _spec(oiio, texels), append if number else "Create")
            if not (opened and writer.write_image(np.ascontiguousarray(texels))):
                raise OSError(last_error(writer))
    finally:
        del writer  # closing would leave a mipmapped EXR open


def _spec(oiio: Any, texels: NDArray[Any]) -> Any:
    height, width, channels = texels.shape
    spec = oiio.ImageSpec(width, height, channels, STORAGE[texels.dtype.name])
    spec.tile_width = spec.tile_height = TILE_SIDE
    spec.attribute("Software", SOFTWARE)
    spec.attribute("textureformat", "Plain Texture")
    spec.attribute("wrapmodes", "black,black")
    spec.attribute(
        "compression", "zip" if texels.dtype.kind == "f" else "lzw"
    )  # a TIFF takes three times as long to zip
    spec.attribute("openexr:roundingmode", 0)  # down
    return spec
