"""A film's passes as images, which stay on the device until the host asks for them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ...device.base import Buffer, Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.settings import Film

COMBINED = "Combined"


@dataclass(frozen=True)
class DeviceImage:
    """An image in a device's scratch memory."""

    device: Device
    buffer: Buffer
    shape: tuple[int, ...]  # height, width, and the floats that a pixel takes
    channels: int

    @staticmethod
    def empty(device: Device, shape: tuple[int, ...], channels: int) -> "DeviceImage":
        buffer = device.empty(np.float32, int(np.prod(shape)), Category.SCRATCH, "picture")
        return DeviceImage(device, buffer, shape, channels)

    @staticmethod
    def of(device: Device, pixels: Floats) -> "DeviceImage":
        image = DeviceImage.empty(device, pixels.shape, pixels.shape[2])
        device.write(image.buffer, pixels)
        return image

    def copy(self) -> "DeviceImage":
        image = DeviceImage.empty(self.device, self.shape, self.channels)
        self.device.copy(image.buffer, self.buffer)
        return image

    def __getitem__(self, rows: slice) -> Floats:
        """Fetches those rows to the host."""
        first, end, _ = rows.indices(self.shape[0])
        row = self.shape[1] * self.shape[2]
        floats = self.device.download(self.buffer.after(first * row), (end - first) * row)
        return floats.reshape(-1, *self.shape[1:])[..., : self.channels]


def on_host(image: Floats | DeviceImage) -> Floats:
    return image[:] if isinstance(image, DeviceImage) else image


class Picture(Mapping[str, Floats]):
    """The passes by name, as (height, width, channels) of the film's region, bottom row first, and premultiplied.

    A pass costs nothing until it is read. Each of the `sources` must work its image out only once.
    """

    def __init__(self, film: Film, sources: Mapping[str, Callable[[], Floats | DeviceImage]]) -> None:
        self.film, self.sources = film, sources

    def __getitem__(self, name: str) -> Floats:
        return on_host(self.sources[name]())

    def __contains__(self, name: object) -> bool:
        return name in self.sources

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    def __len__(self) -> int:
        return len(self.sources)

    def with_images(self, images: Mapping[str, Floats | DeviceImage]) -> "Picture":
        return Picture(self.film, {**self.sources, **{name: given(image) for name, image in images.items()}})


def given(image: Floats | DeviceImage) -> Callable[[], Floats | DeviceImage]:
    return lambda: image
