"""The peak of a card's memory, in which the CUDA context and the stack reservation count too."""

from ...engine.device import nvml
from ...engine.device.ledger import MIB


class MemoryPeak:
    """The largest rise of the whole card's memory in use. An earlier process may still be giving its share back."""

    def __init__(self, bus_id: str | None) -> None:
        self._bus_id = bus_id
        self._least: int | None = None
        self.mib: float | None = None  # None without a card, or if the driver will not say

    def watch(self) -> None:
        if self._bus_id and (used := nvml.used_bytes(self._bus_id)) is not None:
            self._least = used if self._least is None else min(self._least, used)
            self.mib = max(self.mib or 0, (used - self._least) / MIB)
