"""A device that keeps the account of a card, or of the CPU, and holds no data."""

from typing import Any

from numpy.typing import NDArray

from .base import DISPLAY_RESERVE, PROBE_THREADS, Buffer, Device, Module, Pixels
from .cards import Card
from .cpu import CpuDevice
from .footprint import FRAME_ALIGNMENT, PAGE, array_footprint, buffer_footprint, stack_reservation
from .layout import round_up
from .ledger import Category
from .toolchain.cache import Binary

LARGEST_TEXTURE = 1 << 16


class DryRunDevice(Device):
    """It allocates, within a budget, as the card would if nothing else were on it. It runs no kernels."""

    def __init__(self, card: Card | None) -> None:
        super().__init__()
        self.card, self.is_gpu = card, card is not None
        self.name = card.name if card else CpuDevice.name
        self.largest_texture = LARGEST_TEXTURE if card else CpuDevice.largest_texture
        self.resident_threads = card.resident_threads if card else 0
        self.row_threads = card.multiprocessors * PROBE_THREADS if card else 1
        self.display_reserve = DISPLAY_RESERVE if card and card.drives_display else 0
        self.frame = self.code_bytes = 0  # of the kernels that are taken to have run

    def footprint(self, size: int) -> int:
        return buffer_footprint(size) if self.card else size

    def pixels_footprint(self, height: int, row_bytes: int) -> int:
        return array_footprint(height, row_bytes) if self.card else height * row_bytes

    def largest_frame(self) -> int:
        return round_up(self.frame, FRAME_ALIGNMENT)

    def overhead(self) -> dict[Category, int]:
        if not self.card:
            return {}
        return {
            Category.CONTEXT: self.card.context_bytes,
            Category.STACK: stack_reservation(self.frame, self.resident_threads),
            Category.CODE: round_up(self.code_bytes, PAGE),
        }

    def free_and_total(self) -> tuple[int, int] | None:
        if not self.card:
            return None
        return max(self.card.memory - self.ledger.used - sum(self.overhead().values()), 0), self.card.memory

    def release_stacks(self) -> None:
        self.frame = 0

    def clear(self, buffer: Buffer) -> None:
        pass

    def _load(self, binary: Binary) -> Module:
        raise TypeError("A dry run loads no kernels")

    def _unload(self, module: Module) -> None:
        pass

    def _allocate(self, size: int, on_host: bool) -> int:
        return 0

    def _release(self, address: int, on_host: bool) -> None:
        pass

    def _copy(self, target: int, source: int, size: int) -> None:
        pass

    def _store_pixels(self, pixels: NDArray[Any], on_host: bool) -> Any:
        return None

    def _release_pixels(self, storage: Any) -> None:
        pass

    def _texture_handle(self, pixels: Pixels, extension: int, bilinear: bool) -> int:
        return 0
