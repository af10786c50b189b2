"""How the CUDA driver rounds what it is asked for."""

from .layout import round_up
from .ledger import MIB

PAGE = 2 * MIB  # the driver hands out whole pages, except that allocations of up to half a page share one
SMALLEST_ALLOCATION = 512
ARRAY_TILE_BYTES, ARRAY_TILE_ROWS = 64, 128  # a texture array is stored in tiles of up to this size
FRAME_ALIGNMENT = 16


def buffer_footprint(size: int) -> int:
    return round_up(size, PAGE if size > PAGE // 2 else SMALLEST_ALLOCATION)


def array_footprint(rows: int, row_bytes: int) -> int:
    rows = round_up(rows, min(ARRAY_TILE_ROWS, 1 << (rows - 1).bit_length()))
    return buffer_footprint(round_up(row_bytes, ARRAY_TILE_BYTES) * rows)


def stack_reservation(frame: int, resident_threads: int) -> int:
    return round_up(round_up(frame, FRAME_ALIGNMENT) * resident_threads, PAGE)
