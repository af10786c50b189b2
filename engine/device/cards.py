"""GPUs by their figures, for working out a render's memory on one that is not at hand."""

import difflib
import re
from dataclasses import dataclass, replace

from .errors import DeviceError
from .ledger import MIB
from .occupancy import multiprocessor_threads

GIB = 1 << 30
# A context takes 265 MiB on an H100, beside its stack. Other cards are taken to scale with their threads.
CONTEXT_BYTES_A_THREAD, SMALLEST_CONTEXT = 1028, 64 * MIB
USUAL_CARD = "RTX 4060"


@dataclass(frozen=True)
class Card:
    """A model of GPU."""

    name: str
    architecture: int
    multiprocessors: int
    memory: int  # bytes
    drives_display: bool = True

    @property
    def resident_threads(self) -> int:
        return self.multiprocessors * multiprocessor_threads(self.architecture)

    @property
    def context_bytes(self) -> int:
        return max(CONTEXT_BYTES_A_THREAD * self.resident_threads, SMALLEST_CONTEXT)


# By architecture, the commonest first: the multiprocessors, and the GiB of the commonest version.
_WITH_DISPLAY: dict[int, dict[str, tuple[int, float]]] = {
    61: {"GTX 1060": (10, 6), "GTX 1070": (15, 8), "GTX 1080": (20, 8), "GTX 1080 Ti": (28, 11)},
    75: {
        "RTX 2060": (30, 6),
        "RTX 2060 Super": (34, 8),
        "RTX 2070": (36, 8),
        "RTX 2070 Super": (40, 8),
        "RTX 2080": (46, 8),
        "RTX 2080 Super": (48, 8),
        "RTX 2080 Ti": (68, 11),
        "GTX 1650": (14, 4),
        "GTX 1660": (22, 6),
        "GTX 1660 Super": (22, 6),
        "GTX 1660 Ti": (24, 6),
    },
    86: {
        "RTX 3060": (28, 12),
        "RTX 3050": (20, 8),
        "RTX 3060 Ti": (38, 8),
        "RTX 3070": (46, 8),
        "RTX 3070 Ti": (48, 8),
        "RTX 3080": (68, 10),
        "RTX 3080 Ti": (80, 12),
        "RTX 3090": (82, 24),
        "RTX 3090 Ti": (84, 24),
        "RTX 3050 Laptop": (16, 4),
        "RTX 3060 Laptop": (30, 6),
        "RTX 3070 Laptop": (40, 8),
        "RTX A2000": (26, 6),
        "RTX A4000": (48, 16),
        "RTX A5000": (64, 24),
        "RTX A6000": (84, 48),
    },
    89: {
        "RTX 4060": (24, 8),
        "RTX 4060 Ti": (34, 8),
        "RTX 4070": (46, 12),
        "RTX 4070 Super": (56, 12),
        "RTX 4070 Ti": (60, 12),
        "RTX 4070 Ti Super": (66, 16),
        "RTX 4080": (76, 16),
        "RTX 4080 Super": (80, 16),
        "RTX 4090": (128, 24),
        "RTX 4050 Laptop": (20, 6),
        "RTX 4060 Laptop": (24, 8),
        "RTX 4070 Laptop": (36, 8),
        "RTX 4080 Laptop": (58, 12),
        "RTX 4090 Laptop": (76, 16),
        "RTX 2000 Ada": (22, 16),
        "RTX 4000 Ada": (48, 20),
        "RTX 5000 Ada": (100, 32),
        "RTX 6000 Ada": (142, 48),
    },
    120: {
        "RTX 5060": (30, 8),
        "RTX 5050": (20, 8),
        "RTX 5060 Ti": (36, 8),
        "RTX 5070": (48, 12),
        "RTX 5070 Ti": (70, 16),
        "RTX 5080": (84, 16),
        "RTX 5090": (170, 32),
        "RTX PRO 6000": (188, 96),
    },
}
# With what error correction leaves of their memory.
_DATA_CENTRE: dict[int, dict[str, tuple[int, float]]] = {
    70: {"V100": (80, 16)},
    75: {"T4": (40, 15)},
    80: {"A100": (108, 40)},
    86: {"A10": (72, 22.5), "A40": (84, 45)},
    89: {"L4": (58, 22.5), "L40": (142, 45), "L40S": (142, 45)},
    90: {"H100": (132, 79), "H200": (132, 140)},
    100: {"B200": (148, 179)},
}
CARDS = tuple(
    Card(name, architecture, multiprocessors, int(memory * GIB), table is _WITH_DISPLAY)
    for table in (_WITH_DISPLAY, _DATA_CENTRE)
    for architecture, cards in table.items()
    for name, (multiprocessors, memory) in cards.items()
)
_MEMORY_IN_NAME = re.compile(r"\b([1-9]\d{0,2}) ?GB?\b", re.IGNORECASE)
_FILLERS = re.compile(r"nvidia|geforce|tesla|[rg]tx|gpu|generation|sxm\d?|pcie|hbm\de?|[\W_]")


def _key(name: str) -> str:
    return _FILLERS.sub("", _MEMORY_IN_NAME.sub("", name).lower())


def find_card(name: str) -> Card:
    """Takes a name as people or the driver write it. A size in it, as in "RTX 4060 Ti 16GB", counts."""
    known = {_key(card.name): card for card in CARDS}
    if card := known.get(_key(name)):
        size = _MEMORY_IN_NAME.search(name)
        return replace(card, memory=int(size[1]) * GIB) if size else card
    near = [known[key].name for key in difflib.get_close_matches(_key(name), known)]
    raise DeviceError(f'No card is known as "{name}"' + (f": the nearest are {', '.join(near)}" if near else ""))


def typical_card(architecture: int) -> Card:
    nearest = min(CARDS, key=lambda card: abs(card.architecture - architecture))
    if nearest.architecture == architecture:
        return nearest
    return replace(nearest, name=f"sm_{architecture}", architecture=architecture)
