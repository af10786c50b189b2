"""Cycles' .tx files: tiled mipmaps of texels as they are rendered, as TIFF or OpenEXR. It is safe in any thread."""

import os
import uuid
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....device.layout import round_up
from ....scene.image import TILE_SIDE
from ..util.bundled import bundled_module
from .files import STORAGE, dtype_of, last_error, open_file
from .tx_paths import FORMAT_VERSION

SOFTWARE = f"Blender maketx v{FORMAT_VERSION}"  # by which Cycles knows that the texels need no conversion


@dataclass(frozen=True)
class TxFile:
    """A .tx file whose header has been read."""

    path: Path
    shape: tuple[int, ...]  # of level 0
    dtype: np.dtype[Any]

    def read(self, regions: Iterable[tuple[int, slice, slice]]) -> list[NDArray[Any]]:
        """As a Mipmap does. Raises OSError if the file is damaged, or is no longer this one."""
        with closing(open_file(self.path)) as reader:
            if _described(self.path, reader) != self:
                raise OSError("it has been replaced")
            return [self.region(reader, *region) for region in regions]

    def region(self, reader: Any, level: int, rows: slice, columns: slice) -> NDArray[Any]:
        """Only whole tiles can be read."""
        height, width = (max(side >> level, 1) for side in self.shape[:2])
        top, left = (each.start - each.start % TILE_SIDE for each in (rows, columns))
        bottom, right = min(round_up(rows.stop, TILE_SIDE), height), min(round_up(columns.stop, TILE_SIDE), width)
        texels = reader.read_tiles(0, level, left, right, top, bottom, 0, 1, 0, self.shape[2], STORAGE[self.dtype.name])
        if reason := last_error(reader) or ("a tile is missing" if texels is None else ""):
            raise OSError(reason)
        texels = texels.reshape(bottom - top, right - left, -1)
        return np.asarray(texels[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left])


def current_tx(path: Path, source: Path) -> TxFile | None:
    """None unless it is complete, and bears the second at which its source was last changed."""
    with suppress(OSError):
        if int(path.stat().st_mtime) == int(source.stat().st_mtime):
            return _complete(path)
    return None


def _complete(path: Path) -> TxFile:
    """Raises OSError unless its last level, which ends the file, can be read."""
    with closing(open_file(path)) as reader:
        if not (file := _described(path, reader)):
            raise OSError("it is not of Cycles' kind")
        file.region(reader, max(file.shape[:2]).bit_length() - 1, slice(0, 1), slice(0, 1))
        return file


def _described(path: Path, reader: Any) -> TxFile | None:
    spec = reader.spec()
    is_tiled = (spec.tile_width, spec.tile_height) == (TILE_SIDE, TILE_SIDE) and spec.nchannels in (1, 4)
    is_known = is_tiled and spec.get_string_attribute("Software") == SOFTWARE
    return TxFile(path, (spec.height, spec.width, spec.nchannels), dtype_of(spec)) if is_known else None


def write_tx(path: Path, levels: Iterable[NDArray[Any]], is_float: bool, source: os.stat_result) -> TxFile:
    """The levels have their top row first. The file appears whole or not at all. Raises OSError."""
    draft = path.with_name(f"{uuid.uuid4().hex}.draft.{'exr' if is_float else 'tif'}")
    try:
        _write_levels(draft, levels)
        written = _complete(draft)
        os.utime(draft, ns=(source.st_atime_ns, source.st_mtime_ns))
        draft.replace(path)
        return replace(written, path=path)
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
