"""Denoises a finished picture, with Cycles' settings."""

from collections.abc import Hashable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from ...device.base import Arena, Device
from ...device.errors import OutOfMemoryError
from ...device.ledger import MIB, Category, size_text
from ...scene.arrays import Floats
from ...scene.passes import PassKind
from ...scene.settings import Denoising, Film
from ..monitor import Cancelled, Monitor, use_wait
from ..timeline import Phase
from . import oidn
from .picture import COMBINED, DeviceImage, Picture, on_host

GPU_SCRATCH_MB = 512  # beyond this the library works in overlapping tiles
SCRATCH_BYTES_A_PIXEL = 640  # of the largest network
GPU_CODE_BYTES = 64 * MIB  # the library's kernels and weights
FEATURES = {"albedo": PassKind.DENOISING_ALBEDO, "normal": PassKind.DENOISING_NORMAL}


def feature_passes(denoising: Denoising) -> dict[str, PassKind]:
    return {name: kind for name, kind in FEATURES.items() if name.upper() in denoising.guides}


def library_bytes(film: Film) -> int:
    """The most that the library takes on a GPU."""
    if not (film.denoising and film.denoising.use_gpu):
        return 0
    pixels = film.region.width * film.region.height
    return GPU_CODE_BYTES + min(SCRATCH_BYTES_A_PIXEL * pixels, GPU_SCRATCH_MB * MIB)


def image_bytes(film: Film, denoising: Denoising) -> int:
    """The most that the images take, before and after filtering."""
    guides = len(feature_passes(denoising)) * (1 + (denoising.prefilter == "ACCURATE"))
    return (guides + 2 * (1 + film.shadow_catcher)) * 16 * film.region.width * film.region.height


class Denoiser:
    """Denoises pictures where they are: in a device's memory, or without a device in the host's.

    The library's device and filters are kept in the arena, and counted in the ledger, while there is room to spare.
    """

    def __init__(self, device: Device | None = None, arena: Arena | None = None) -> None:
        self._device, self._arena = device, device and arena and arena.child()
        self._kept: tuple[Hashable, oidn.Filters] | None = None

    def denoised(self, picture: Picture, monitor: Monitor) -> Picture:
        """With less noise in Combined and the Shadow Catcher pass, which may be in the device's scratch memory.

        It stays as it is if the render is cancelled, and with a warning if denoising fails.
        """
        film = picture.film
        if film.denoising is None or monitor.cancelled():
            return picture
        monitor.stage("Denoising")
        with monitor.phase(Phase.DENOISING), suppress(Cancelled):
            if on_device := self._on_device(picture, film.denoising, monitor):
                return on_device
            try:
                with closing(oidn.Filters(None)) as filters:
                    return _Filtering(filters, None, film.denoising, monitor).applied_to(picture)
            except oidn.DenoiserError as error:
                monitor.warn(f"The picture is left noisy: {error}.")
        return picture

    def _on_device(self, picture: Picture, denoising: Denoising, monitor: Monitor) -> Picture | None:
        device, arena, film = self._device, self._arena, picture.film
        if not (device and arena):
            return None
        use = (film.region.width, film.region.height, denoising)
        if self._kept and self._kept[0] != use:
            arena.free()
        if device.is_gpu and not denoising.use_gpu:
            return None
        size, problem = library_bytes(film) * device.is_gpu, None
        needed = image_bytes(film, denoising) + (0 if self._kept else size)
        if needed > device.room():
            problem = f"Memory is short: denoising on the CPU, since the GPU cannot spare {size_text(needed)}"
        else:
            try:
                filters = self._kept[1] if self._kept else self._open(device, arena, use, size)
                finished = _Filtering(filters, device, denoising, monitor).applied_to(picture)
                monitor.denoised(device.ledger.used + sum(device.overhead().values()))
                return finished
            except (oidn.DenoiserError, OutOfMemoryError) as error:
                problem = f"Denoising cannot use the GPU: {error}."
            finally:
                # What comes next may well need as much again as the last picture took.
                if problem or device.room() < device.ledger.peak:
                    arena.free()
        if device.is_gpu:
            monitor.warn(problem)
        return None

    def _open(self, device: Device, arena: Arena, use: Hashable, size: int) -> oidn.Filters:
        def close() -> None:
            if self._kept:
                self._kept[1].close()
            self._kept = None

        with arena:
            device.account_for(size, Category.DENOISER, "OpenImageDenoise", close)
        self._kept = use, oidn.Filters(device.cuda_index)
        return self._kept[1]


@dataclass(frozen=True)
class _Filtering:
    """The denoising of one picture, in the memory of a device or of the host."""

    filters: oidn.Filters
    device: Device | None
    denoising: Denoising
    monitor: Monitor

    def applied_to(self, picture: Picture) -> Picture:
        film, names = picture.film, {each.kind: each.name for each in picture.film.passes}
        guides = {
            name: self._placed(picture.sources[names[kind]]()) for name, kind in feature_passes(self.denoising).items()
        }
        if self.denoising.prefilter == "ACCURATE":
            guides = {name: self._filtered({name: guide}) for name, guide in guides.items()}

        def smoothed(image: Floats | DeviceImage) -> Floats | DeviceImage:
            images = {"color": self._placed(image), **guides}
            return self._filtered(images, hdr=True, cleanAux=self.denoising.prefilter != "FAST")

        results = {COMBINED: smoothed(picture.sources[COMBINED]())}
        if film.shadow_catcher and (caught := names.get(PassKind.SHADOW_CATCHER)):
            results[caught] = smoothed(picture[caught])
        elif film.shadow_catcher and film.transparent:  # the shadows are in the alpha
            results[COMBINED] = combined = on_host(results[COMBINED])
            clear = on_host(smoothed(np.repeat(1 - combined[..., 3:], 3, -1))).mean(-1)
            combined[..., 3] = np.where(combined[..., 3] < 1, (1 - clear).clip(0, 1), 1)
        return picture.with_images(results)

    def _placed(self, image: Floats | DeviceImage) -> Floats | DeviceImage:
        if self.device:
            return image if isinstance(image, DeviceImage) else DeviceImage.of(self.device, image)
        return np.ascontiguousarray(on_host(image), np.float32)

    def _filtered(self, images: Mapping[str, Floats | DeviceImage], **settings: bool | int) -> Floats | DeviceImage:
        """A copy of the first image, whose alpha is left alone."""
        output = next(iter(images.values())).copy()
        settings["quality"] = oidn.QUALITIES[self.denoising.quality]
        if self.device and self.device.is_gpu:
            settings["maxMemoryMB"] = GPU_SCRATCH_MB
        shared = {name: _shared(image) for name, image in {**images, "output": output}.items()}
        self.filters.run(shared, self.monitor.cancelled, self._use_wait, **settings)
        return output

    def _use_wait(self) -> None:
        if self.device:
            use_wait(self.device, self.monitor)


def _shared(image: Floats | DeviceImage) -> oidn.SharedImage:
    address = image.buffer.address if isinstance(image, DeviceImage) else image.ctypes.data
    return oidn.SharedImage(address, *image.shape)
