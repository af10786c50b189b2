"""The film: sums on the device."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...device.toolchain.compiler import Unit
from ...scene.arrays import Floats
from ...scene.passes import CRYPTOMATTES, PassKind
from ...scene.settings import Film
from ..monitor import RenderError
from ..source import assemble
from ..structs.film import FILM, FILTER_TABLE_STEPS, TracePurpose
from .adaptive import BYTES_PER_PIXEL, ActivePixels
from .passes import DevicePasses, pass_sources, stored_floats, stored_layers
from .picture import COMBINED, DeviceImage, Picture
from .render_buffers import RenderBuffers

LONGEST_SIDE = 1 << 16  # a path keeps its pixel in 32 bits
MAX_ADAPTIVE_ROWS = 1 << 15  # one of those bits then names the sample's half
MAX_PIXELS = 1 << 30
_GUIDES = (PassKind.DENOISING_ALBEDO, PassKind.DENOISING_NORMAL)  # which the denoiser reads on the device


def film_unit() -> Unit:
    return Unit("film", assemble('#include "film/film.cu"', {"generated/features.cuh": ""}), general=True)


def check_film(film: Film) -> None:
    if max(film.width, film.height) > LONGEST_SIDE or film.region.width * film.region.height > MAX_PIXELS:
        raise RenderError(f"A picture can have at most {LONGEST_SIDE:,} pixels a side, and {MAX_PIXELS:,} in all")
    if film.adaptive and film.region.height > MAX_ADAPTIVE_ROWS:
        raise RenderError(f"A picture over {MAX_ADAPTIVE_ROWS:,} pixels high needs the noise threshold turned off")


def film_bytes_per_pixel(film: Film) -> int:
    passes = sum(4 * layers * stored_floats(kind) for kind, layers in stored_layers(film).items())
    return passes + (2 * 16 + BYTES_PER_PIXEL if film.adaptive else 16)


def filter_table(film: Film) -> Floats:
    """The offset from a pixel's centre at each step of the filter's cumulative weight."""
    edges = np.linspace(-0.5, 0.5, 8193)
    x = (edges[1:] + edges[:-1]) / 2
    if film.filter == "GAUSSIAN":
        weights, support = np.exp(-2 * (6 * x) ** 2), 3 * film.filter_width
    elif film.filter == "BLACKMAN_HARRIS":
        weights = np.cos(2 * np.pi * np.outer(x, range(4))) @ (0.35875, 0.48829, 0.14128, 0.01168)
        support = 2 * film.filter_width
    else:
        weights, support = np.ones_like(x), 1
    cumulative = np.concatenate([[0], np.cumsum(weights)]) / weights.sum()
    return (np.interp(np.linspace(0, 1, FILTER_TABLE_STEPS + 1), cumulative, edges) * support).astype(np.float32)


class DeviceFilm:
    """The render buffers of one film, on the device."""

    def __init__(self, device: Device, kernels: Module, film: Film) -> None:
        self.device, self._kernels, self.film, self.region = device, kernels, film, film.region
        self.pixels = self.region.width * self.region.height
        self.sums = device.zeros(np.float32, (8 if film.adaptive else 4) * self.pixels, Category.FILM, "Combined")
        self.filter = device.upload(filter_table(film), Category.TABLES, "pixel filter")
        self.passes = DevicePasses(device, film)
        self._purpose = device.zeros(np.uint32, 1, Category.FILM, "purpose")
        # A cancelled pass leaves some rows ahead. With adaptive sampling, this is the most that any pixel has had.
        self.row_samples = np.zeros(self.region.height, np.int64)
        self.active = ActivePixels(device, kernels, self.pixels) if film.adaptive else None
        if self.active:
            self.active.start(self.record())

    def record(self) -> NDArray[np.void]:
        film, region, active = self.film, self.region, self.active
        return FILM(
            sums=self.sums.address,
            filter=self.filter.address,
            width=film.width,
            height=film.height,
            region_x=region.x,
            region_y=region.y,
            region_width=region.width,
            region_height=region.height,
            transparent=film.transparent,
            glass_alpha_squared=-1 if film.transparent_glass_roughness is None else film.transparent_glass_roughness**4,
            active=active.listed.address if active else 0,
            counts=active.counts.address if active else 0,
            second_half=self.pixels if active else 0,
            row_mask=(MAX_ADAPTIVE_ROWS if active else LONGEST_SIDE) - 1,
            passes=self.passes.addresses(),
            matte_layers=max(self.passes.layers[kind] for kind in CRYPTOMATTES),
            pass_alpha_threshold=film.pass_alpha_threshold,
            mist_start=film.mist.start,
            mist_scale=1 / film.mist.depth if film.mist.depth > 0 else 0,
            mist_exponent=film.mist.exponent,
            purpose=self._purpose.address,
            occlusion_distance=film.occlusion.distance,
            occlusion_bounces=film.occlusion.bounces,
            occlusion_factor=film.occlusion.factor,
            added_occlusion=film.occlusion.added,
        )

    def purposes(self) -> Iterator[TracePurpose]:
        """Set the device to each purpose in turn. A batch is run once for each."""
        wanted = {
            TracePurpose.OCCLUSION_PASS: self.film.has_pass(PassKind.OCCLUSION),
            TracePurpose.ADDED_OCCLUSION: self.film.occlusion.added,
            TracePurpose.UNSHADOWED_CATCHER: self.film.shadow_catcher,
        }
        others = [purpose for purpose, on in wanted.items() if on]
        for purpose in (TracePurpose.PICTURE, *others):
            if others:
                self.device.write(self._purpose, np.array([purpose], np.uint32))
            yield purpose

    def count(self, first: int, end: int, samples: int, done: int) -> None:
        """Note that a batch gave `samples` more to these places in the order of pixels, after `done` whole ones."""
        if self.active:
            self.active.count(first, end, samples)
            self.row_samples[:] = done + samples
        else:
            self.row_samples[first // self.region.width : end // self.region.width] += samples

    def download(self) -> RenderBuffers:
        self.device.activate()
        shape = (self.region.height, self.region.width)
        return RenderBuffers(
            self.film,
            self._counts()[None],
            self.device.download(self.sums).reshape(-1, *shape, 4),
            {kind: self.passes.sums(kind) for kind in self.passes.buffers},
        )

    def restore(self, sums: RenderBuffers) -> None:
        """Take back what `download` gave."""
        self.device.write(self.sums, sums.combined)
        for kind, buffer in self.passes.buffers.items():
            self.device.write(buffer, sums.passes[kind])
        self.row_samples[:] = sums.counts.max((0, 2, 3))
        if self.active:
            self.device.write(self.active.counts, sums.counts.astype(np.uint32))

    def resolve(self, planned_samples: int) -> Picture:
        """It shows the sums as they are when a pass is read, and then takes scratch memory."""
        if self.film.shadow_catcher:
            return self.download().resolve(planned_samples)
        self.device.activate()
        counts = cache(lambda: np.maximum(self._counts(), 1))
        on_device = {
            each.name: partial(self._averaged, self.passes.buffers[each.kind], 1.0, 3)
            for each in self.film.passes
            if each.kind in _GUIDES
        }
        on_device[COMBINED] = partial(self._averaged, self.sums, self.film.exposure, 4)
        on_host = pass_sources(self.film, self.passes.sums, counts, planned_samples)
        return Picture(self.film, {**on_host, **{name: cache(source) for name, source in on_device.items()}})

    def _counts(self) -> Floats:
        counts = self.device.download(self.active.counts) if self.active else self.row_samples
        return counts.astype(np.float32).reshape(self.region.height, -1, 1)

    def _averaged(self, sums: Buffer, exposure: float, channels: int) -> DeviceImage:
        device, pixels = self.device, self.pixels
        image = DeviceImage.empty(device, (self.region.height, self.region.width, 4), channels)
        rows = self.row_samples.astype(np.uint32)
        counts = self.active.counts if self.active else device.upload(rows, Category.SCRATCH, "picture")
        second_half, sharers = sums.count // 4 - pixels, pixels // counts.count
        self._kernels.launch(
            "average", pixels, pixels, sums, second_half, counts, sharers, float(exposure), image.buffer
        )
        return image
