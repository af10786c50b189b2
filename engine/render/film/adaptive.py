"""Adaptive sampling, by Cycles' rules. Pixels are judged at fixed sample counts, so batching changes nothing."""

import math

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.settings import Adaptive

STEP = 16  # samples between judgements, at first
# The step then doubles with the samples, so that the few pixels that are left still fill a batch.
STEPS_TO_DOUBLE = 8
THRESHOLD_SCALE = 5  # from the setting to the error that the kernel measures
BYTES_PER_PIXEL = 9  # beside the second half's sums


def noise_threshold(adaptive: Adaptive, samples: int) -> float:
    return adaptive.threshold or max(0.001, 1 / samples)


def next_convergence_test(adaptive: Adaptive, samples: int, done: int) -> int:
    """The first sample count above `done` at which pixels are judged."""
    least = max(4, adaptive.min_samples or math.ceil(16 / noise_threshold(adaptive, samples) ** 0.3))
    done = max(done, least + 1)
    step = max(STEP, (1 << done.bit_length() - 1) // STEPS_TO_DOUBLE)
    return (done // step + 1) * step


class ActivePixels:
    """The list of the pixels that still take samples, and the number that each has had."""

    def __init__(self, device: Device, kernels: Module, pixels: int) -> None:
        self.device, self._module, self.size = device, kernels, pixels
        self.listed = device.empty(np.uint32, pixels, Category.FILM, "adaptive sampling")
        self.counts = device.zeros(np.uint32, pixels, Category.FILM, "adaptive sampling")
        self._settled = device.zeros(np.uint8, pixels, Category.FILM, "adaptive sampling")
        self._size = device.empty(np.uint32, 1, Category.FILM, "adaptive sampling")

    def start(self, film: NDArray[np.void]) -> None:
        self._film = self.device.upload(film, Category.FILM, "adaptive sampling")
        self._list()

    def settled(self) -> NDArray[np.uint8]:
        return self.device.download(self._settled)

    def restore(self, settled: NDArray[np.uint8]) -> None:
        self.device.write(self._settled, settled)
        self._list()

    def count(self, first: int, end: int, samples: int) -> None:
        self._module.launch("count_samples", end - first, self._film, first, end - first, samples)

    def test_convergence(self, exposure: float, threshold: float) -> None:
        limit = float(THRESHOLD_SCALE * threshold)
        self._module.launch("test_convergence", self.size, self._film, self.size, float(exposure), limit, self._settled)
        self._list()

    def _list(self) -> None:
        self.device.clear(self._size)
        self._module.launch("list_pixels", self.listed.count, self._film, self._settled, self._size)
        self.size = int(self.device.download(self._size)[0])
