"""Reads a part out of a multilayer EXR file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.render.film.render_buffers import RenderBuffers
from ..engine.render.final.partial_frames import HEADER_PREFIX, PartHeader, unpack
from ..engine.render.monitor import RenderError
from ..engine.scene.arrays import Floats
from .image_file import open_image, subimage_specs

NOT_A_PART = (
    "it is not a part. Render it to an .exr with --subset or --border, or save it as OpenEXR MultiLayer with "
    "Sample Subset on"
)


class PartFile:
    """An EXR file that holds a part of a frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            header = {each.name: each.value for spec in subimage_specs(file) for each in spec.extra_attribs}
            headers = [PartHeader.parse(text) for key, text in header.items() if key.startswith(HEADER_PREFIX)]
            if not headers:
                raise RenderError(NOT_A_PART)
        self.headers = {
            (header.layer, header.view): header for header in sorted(headers, key=lambda each: [*each.place])
        }
        self.metadata = {key: text for key, text in header.items() if key.startswith("cryptomatte/")}

    def sums(self, header: PartHeader) -> RenderBuffers:
        with self._open() as file:
            places = {
                name: (subimage, index)
                for subimage, spec in enumerate(subimage_specs(file))
                for index, name in enumerate(spec.channelnames)
                if (spec.getattribute("view") or header.view) == header.view
            }

            def read_pass(name: str, channels: str) -> Floats:
                found = [_place(places, header, name, channel) for channel in channels]
                subimage, indices = found[0][0], np.array([index for _, index in found])
                pixels = file.read_image(subimage, 0, int(indices.min()), int(indices.max()) + 1, "float")
                if pixels is None:
                    raise RenderError(f"it is damaged ({file.geterror().splitlines()[0]})")
                return _cropped(pixels[::-1, :, indices - indices.min()], header)

            return unpack(header, read_pass)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with open_image(self.path) as file:
                if file is None:
                    raise RenderError("it is damaged, or not an image" if self.path.is_file() else "no such file")
                yield file
        except RenderError as error:
            raise RenderError(f"cannot read {self.path}: {error}") from error


def _place(places: dict[str, tuple[int, int]], header: PartHeader, name: str, channel: str) -> tuple[int, int]:
    """The view is not in a channel's name if its subimage names it, or if there is only one."""
    for full_name in (f"{header.layer}.{name}.{header.view}.{channel}", f"{header.layer}.{name}.{channel}"):
        if full_name in places:
            return places[full_name]
    raise RenderError(f'it lacks the pass "{name}" of the view layer "{header.layer}"')


def _cropped(pixels: Floats, header: PartHeader) -> Floats:
    """Blender pads a border to the size of the frame, unless it is told to crop."""
    film, region = header.film, header.film.region
    if pixels.shape[:2] == (film.height, film.width):
        return pixels[region.y : region.y + region.height, region.x : region.x + region.width]
    if pixels.shape[:2] != (region.height, region.width):
        raise RenderError("it has been resized")
    return pixels
