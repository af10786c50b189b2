"""Reads a part out of a multilayer EXR file, through the OpenImageIO that comes with Blender."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.render.monitor import RenderError
from ..engine.render.parts import LABEL_PREFIX, Label, unpack
from ..engine.render.sums import Sums
from ..engine.scene.arrays import Floats

NOT_A_PART = (
    "it is not a part. Render it to an .exr with --subset or --border, or save it as OpenEXR MultiLayer with "
    "Sample Subset on"
)


class PartFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            header = {each.name: each.value for spec in _specs(file) for each in spec.extra_attribs}
            labels = [Label.parse(text) for key, text in header.items() if key.startswith(LABEL_PREFIX)]
            if not labels:
                raise RenderError(NOT_A_PART)
        self.labels = {(label.layer, label.view): label for label in sorted(labels, key=lambda each: [*each.place])}
        self.metadata = {key: text for key, text in header.items() if key.startswith("cryptomatte/")}

    def sums(self, label: Label) -> Sums:
        with self._open() as file:
            places = {
                name: (subimage, index)
                for subimage, spec in enumerate(_specs(file))
                for index, name in enumerate(spec.channelnames)
                if (spec.getattribute("view") or label.view) == label.view
            }

            def read_pass(name: str, channels: str) -> Floats:
                found = [_place(places, label, name, channel) for channel in channels]
                subimage, indices = found[0][0], np.array([index for _, index in found])
                pixels = file.read_image(subimage, 0, int(indices.min()), int(indices.max()) + 1, "float")
                if pixels is None:
                    raise RenderError(f"it is damaged ({file.geterror().splitlines()[0]})")
                return _cropped(pixels[::-1, :, indices - indices.min()], label)

            return unpack(label, read_pass)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from ..engine.blender.export.bundled import bundled_module

        oiio = bundled_module("OpenImageIO")
        if oiio is None:
            raise RenderError("merging needs OpenImageIO, which this Blender lacks: pip install OpenImageIO")
        file = oiio.ImageInput.open(str(self.path)) if self.path.is_file() else None
        oiio.geterror()  # an error that is not fetched is printed at exit
        try:
            if file is None:
                raise RenderError("it is damaged, or not an image" if self.path.is_file() else "no such file")
            yield file
        except RenderError as error:
            raise RenderError(f"cannot read {self.path}: {error}") from error
        finally:
            if file:
                file.close()


def _specs(file: Any) -> Iterator[Any]:
    """Since Blender 5.0 each pass can be a subimage of its own."""
    subimage = 0
    while file.seek_subimage(subimage, 0):
        yield file.spec(subimage, 0)
        subimage += 1


def _place(places: dict[str, tuple[int, int]], label: Label, name: str, channel: str) -> tuple[int, int]:
    """The view is not in a channel's name if its subimage names it, or if there is only one."""
    for full_name in (f"{label.layer}.{name}.{label.view}.{channel}", f"{label.layer}.{name}.{channel}"):
        if full_name in places:
            return places[full_name]
    raise RenderError(f'it lacks the pass "{name}" of the view layer "{label.layer}"')


def _cropped(pixels: Floats, label: Label) -> Floats:
    """Blender pads a border to the size of the frame, unless it is told to crop."""
    film, region = label.film, label.film.region
    if pixels.shape[:2] == (film.height, film.width):
        return pixels[region.y : region.y + region.height, region.x : region.x + region.width]
    if pixels.shape[:2] != (region.height, region.width):
        raise RenderError("it has been resized")
    return pixels
