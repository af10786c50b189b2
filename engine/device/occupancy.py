"""How many threads of a kernel a multiprocessor holds at once.

The figures are those of the CUDA Programming Guide's table of compute capabilities, and of cuda_occupancy.h.
"""

from dataclasses import dataclass

from .layout import round_up

WARP = 32
LARGEST_BLOCK = 1024
REGISTER_FILE = 64 * 1024  # of a multiprocessor
REGISTER_GRANULE = 256  # a warp gets its registers in these, so a thread in eights
MAX_REGISTERS = 255
KIB = 1024


@dataclass(frozen=True)
class Architecture:
    """The limits of one multiprocessor."""

    threads: int
    blocks: int
    shared_kib: int
    block_registers: int = REGISTER_FILE
    partitions: int = 4  # each has its part of the register file, and a warp cannot straddle two


ARCHITECTURES = {
    50: Architecture(2048, 32, 64),
    52: Architecture(2048, 32, 96),
    53: Architecture(2048, 32, 64, block_registers=32 * 1024),
    60: Architecture(2048, 32, 64, partitions=2),
    61: Architecture(2048, 32, 96),
    62: Architecture(2048, 32, 64, block_registers=32 * 1024),
    70: Architecture(2048, 32, 96),
    72: Architecture(2048, 32, 96),
    75: Architecture(1024, 16, 64),
    80: Architecture(2048, 32, 164),
    86: Architecture(1536, 16, 100),
    87: Architecture(1536, 16, 164),
    88: Architecture(1536, 16, 100),
    89: Architecture(1536, 24, 100),
    90: Architecture(2048, 32, 228),
    100: Architecture(2048, 32, 228),
    101: Architecture(1536, 24, 228),
    103: Architecture(2048, 32, 228),
    107: Architecture(1024, 16, 228),
    110: Architecture(1536, 24, 228),
    120: Architecture(1536, 24, 100),
    121: Architecture(1536, 24, 100),
}


@dataclass(frozen=True)
class Occupancy:
    """How full a kernel keeps a multiprocessor, and what limits that."""

    blocks: int  # on one multiprocessor
    fraction: float  # of the threads that it could hold
    bound_by: str  # "threads", "registers", "shared memory" or "blocks"


def _nearest(architecture: int) -> Architecture:
    """One that is not in the table is taken to be like the last before it."""
    return ARCHITECTURES[max((known for known in ARCHITECTURES if known <= architecture), default=min(ARCHITECTURES))]


def multiprocessor_threads(architecture: int) -> int:
    return _nearest(architecture).threads


def register_range(architecture: int, block: int) -> range:
    """The limits that the assembler accepts and with which a block of this size can be launched."""
    # A launch is checked as if its warps filled four partitions evenly, whatever the chip has.
    per_warp = _nearest(architecture).block_registers // round_up(-(-block // WARP), 4)
    most = per_warp // REGISTER_GRANULE * REGISTER_GRANULE // WARP
    return range(16 if architecture < 70 else 24, min(most, MAX_REGISTERS) + 1)


def occupancy(architecture: int, registers: int, block: int, shared_bytes: int = 0) -> Occupancy:
    chip, warps = _nearest(architecture), -(-block // WARP)
    warp_registers = round_up(max(registers, 1) * WARP, REGISTER_GRANULE)
    warps_in_registers = REGISTER_FILE // chip.partitions // warp_registers * chip.partitions
    # From Ampere on the driver takes 1 KiB of each block's shared memory.
    shared = round_up(shared_bytes + KIB, 128) if architecture >= 80 else round_up(shared_bytes, 256)
    bounds = {
        "threads": chip.threads // WARP // warps if block <= LARGEST_BLOCK else 0,
        "registers": warps_in_registers // warps if registers < register_range(architecture, block).stop else 0,
        "shared memory": chip.shared_kib * KIB // max(shared, 1),
        "blocks": chip.blocks,
    }
    bound_by = min(bounds, key=bounds.__getitem__)
    return Occupancy(bounds[bound_by], bounds[bound_by] * warps * WARP / chip.threads, bound_by)
