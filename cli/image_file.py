"""Opens image files through the OpenImageIO that comes with Blender, and tells whole ones from broken ones."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import CommandError

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
TGA_FOOTER = b"TRUEVISION-XFILE.\0"


def import_oiio() -> Any:
    from ..engine.blender.export.util.bundled import bundled_module

    oiio = bundled_module("OpenImageIO")
    if oiio is None:
        raise CommandError("the command needs OpenImageIO, which this Blender lacks: pip install OpenImageIO")
    oiio.attribute("limits:channels", 0)  # or it refuses a multilayer file of over 1024
    return oiio


@contextmanager
def open_image(path: Path) -> Iterator[Any]:
    """Yields None if the file is not an image."""
    oiio = import_oiio()
    file = oiio.ImageInput.open(os.fsencode(path)) if path.is_file() else None
    oiio.geterror()  # an error that is not fetched is printed later
    try:
        yield file
    finally:
        if file:
            file.geterror()
            file.close()


def subimage_specs(file: Any) -> Iterator[Any]:
    """Since Blender 5.0 each pass can be a subimage of its own."""
    subimage = 0
    while file.seek_subimage(subimage, 0):
        yield file.spec(subimage, 0)
        subimage += 1


def is_whole_image(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix.lower() == ".png":
        return _is_whole_png(path.read_bytes())
    if path.suffix.lower() == ".tga" and not path.read_bytes().endswith(TGA_FOOTER):
        return False  # the decoder makes up the pixels that are missing
    with open_image(path) as file:
        if file is None:
            return False
        for subimage, spec in enumerate(subimage_specs(file)):
            if file.read_image(subimage, 0, 0, spec.nchannels, spec.format) is None or file.has_error:
                return False
    return True


def _is_whole_png(data: bytes) -> bool:
    """Each chunk has a length, a name, its bytes and a checksum. A decoder is slower, and stops before the end."""
    view, start = memoryview(data), len(PNG_SIGNATURE)
    while data.startswith(PNG_SIGNATURE):
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if view[end : end + 4] != zlib.crc32(view[start + 4 : end]).to_bytes(4):
            break
        if data[start + 4 : start + 8] == b"IEND":
            return True
        start = end + 4
    return False
