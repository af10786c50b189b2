"""The time that shading takes for each material, which kernels sum beside the Render Time pass."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..structs.film import TIME_SLOTS


class ShadingTimes:
    """The sums of one render, on one of its devices."""

    def __init__(self, device: Device, analysis: Analysis, globals_: NDArray[np.void]) -> None:
        self._device, self._materials, self._sums = device, analysis.scene.materials, None
        if Feature.RENDER_TIME in analysis.features:
            self._sums = device.zeros(np.uint64, len(self._materials) * TIME_SLOTS, Category.FILM, "shading times")
            globals_["ids"]["shading_times"] = self._sums.address

    def shares(self) -> dict[str, float]:
        """By the material's name, the largest first."""
        if not self._sums:
            return {}
        times: Counter[str] = Counter()
        for material, slots in zip(
            self._materials, self._device.download(self._sums).reshape(-1, TIME_SLOTS), strict=True
        ):
            times[material.name] += int(slots.sum())
        total = times.total()
        return {name: time / total for name, time in times.most_common() if time}
