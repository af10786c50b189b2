"""Denoises a finished picture, with Cycles' settings."""

import math

import numpy as np

from ...device.ledger import MIB, size_text
from ...scene.arrays import Floats
from ...scene.passes import PassKind
from ...scene.settings import Denoising, Film
from ..monitor import Cancelled, Monitor
from . import oidn

GPU_SCRATCH_MB = 512  # beyond this the library works in overlapping tiles
SCRATCH_BYTES_A_PIXEL = 640  # of the largest network
GPU_CODE_BYTES = 64 * MIB  # the library's kernels and weights
FEATURES = {"albedo": PassKind.DENOISING_ALBEDO, "normal": PassKind.DENOISING_NORMAL}


def feature_passes(denoising: Denoising) -> dict[str, PassKind]:
    return {name: kind for name, kind in FEATURES.items() if name.upper() in denoising.guides}


def gpu_bytes(film: Film, denoising: Denoising, pixels: int) -> int:
    """The most that denoising takes on a GPU. The images are the guides, the noisy ones, and a copy for the tiles."""
    images = len(feature_passes(denoising)) + 2 + bool(film.shadow_catcher)
    return GPU_CODE_BYTES + min(SCRATCH_BYTES_A_PIXEL * pixels, GPU_SCRATCH_MB * MIB) + images * 12 * pixels


def denoised(picture: Floats, film: Film, on_gpu: bool, monitor: Monitor, room: float = math.inf) -> Floats:
    """A copy with less noise in Combined and the Shadow Catcher pass. It stays as it is if the render is cancelled,
    and with a warning if denoising fails. `room` is the bytes that it may take on the GPU."""
    if film.denoising is None or monitor.cancelled():
        return picture
    monitor.stage("Denoising")
    if on_gpu and (needed := gpu_bytes(film, film.denoising, picture.shape[0] * picture.shape[1])) > room:
        monitor.warn(f"Memory is short: denoising on the CPU, since the GPU cannot spare {size_text(needed)}")
        on_gpu = False
    for device in (oidn.CUDA, oidn.CPU) if on_gpu else (oidn.CPU,):
        try:
            return _filtered(device, picture, film, film.denoising, monitor)
        except Cancelled:
            break
        except oidn.DenoiserError as error:
            outcome = "The picture is left noisy" if device == oidn.CPU else "Denoising cannot use the GPU"
            monitor.warn(f"{outcome}: {error}.")
    return picture


def _filtered(device: int, picture: Floats, film: Film, denoising: Denoising, monitor: Monitor) -> Floats:
    places = {each.kind: place for each, place in film.pass_channels().items()}
    settings = {"quality": oidn.QUALITIES[denoising.quality]}
    if device == oidn.CUDA:
        settings["maxMemoryMB"] = GPU_SCRATCH_MB
    with oidn.Denoiser(device, picture.shape[1], picture.shape[0], monitor.cancelled) as denoiser:
        features = {
            name: denoiser.upload(picture[..., places[kind]]) for name, kind in feature_passes(denoising).items()
        }
        if denoising.prefilter == "ACCURATE":
            for name, feature in features.items():
                denoiser.filter({name: feature, "output": feature}, **settings)

        def smoothed(image: Floats) -> Floats:
            buffer, clean_features = denoiser.upload(image), denoising.prefilter != "FAST"
            denoiser.filter(
                {"color": buffer, **features, "output": buffer}, hdr=True, cleanAux=clean_features, **settings
            )
            return denoiser.download(buffer)

        result = picture.copy()
        result[..., :3] = smoothed(picture[..., :3])
        if film.shadow_catcher and PassKind.SHADOW_CATCHER in places:
            result[..., places[PassKind.SHADOW_CATCHER]] = smoothed(picture[..., places[PassKind.SHADOW_CATCHER]])
        elif film.shadow_catcher and film.transparent:  # the shadows are in the alpha
            alpha = picture[..., 3]
            clear = smoothed(np.repeat(1 - alpha[..., None], 3, -1)).mean(-1)
            result[..., 3] = np.where(alpha < 1, (1 - clear).clip(0, 1), 1)
        return result
