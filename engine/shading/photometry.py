"""Reads IES LM-63 photometric files, and lays their measurements out over the sphere as Cycles does."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

WATTS_PER_CANDELA = 4 * np.pi / 177.83  # over the whole sphere, at the luminous efficacy of D65
TYPE_C, TYPE_B, TYPE_A = 1, 2, 3
HEADER_NUMBERS = 13
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Photometry:
    """The intensities of an IES profile."""

    azimuths: Array  # degrees, ascending
    polar_angles: Array  # degrees from straight down, ascending
    values: Array  # (azimuths, polar angles)


def read_photometry(text: str) -> Photometry | None:
    """None if the text is not such a file, or is cut short."""
    tilt, _, body = text.partition("\nTILT=")[2].partition("\n")
    numbers = np.array(_NUMBER.findall(body), np.float64)
    if tilt.startswith("INCLUDE") and len(numbers) > 1:
        numbers = numbers[2 + 2 * int(numbers[1].clip(0, len(numbers))) :]
    header, numbers = numbers[:HEADER_NUMBERS], numbers[HEADER_NUMBERS:]
    if len(header) < HEADER_NUMBERS or not np.isfinite(header).all():
        return None
    columns, rows, kind = map(int, header[3:6])
    count = columns + rows + columns * rows
    if min(columns, rows) < 1 or len(numbers) < count or kind not in _LAYOUTS or not np.isfinite(numbers[:count]).all():
        return None
    vertical, horizontal, candelas = np.split(numbers[:count], [columns, columns + rows])
    multipliers = header[2] * header[10] * header[11]
    return _LAYOUTS[kind](horizontal, vertical, candelas.reshape(rows, columns) * multipliers * WATTS_PER_CANDELA)


def _is(angle: float, degrees: float) -> bool:
    return abs(angle - degrees) < 1e-4


def _both_ways(angles: Array, rows: Array) -> tuple[Array, Array]:
    """Angles that start at zero stand for their negatives too."""
    if not _is(angles[0], 0):
        return angles, rows
    return np.concatenate([-angles[:0:-1], angles]), np.concatenate([rows[:0:-1], rows])


def _type_a(horizontal: Array, vertical: Array, values: Array) -> Photometry:
    horizontal, values = _both_ways(horizontal, values)
    return Photometry(180 - horizontal[::-1], vertical + 90, values[::-1])


def _type_b(horizontal: Array, vertical: Array, values: Array) -> Photometry:
    horizontal, values = _both_ways(horizontal, values)
    vertical, values = _both_ways(vertical, values.T)
    return Photometry(vertical + 90, horizontal + 90, values)


def _type_c(azimuths: Array, vertical: Array, values: Array) -> Photometry:
    if len(azimuths) == 1:
        return Photometry(np.array([0.0, 360.0]), vertical, values[[0, 0]])
    if _is(azimuths[0], 90):
        azimuths = azimuths - 90
    for mirror in (90, 180):
        if _is(azimuths[-1], mirror):
            azimuths = np.concatenate([azimuths, 2 * mirror - azimuths[-2::-1]])
            values = np.concatenate([values, values[-2::-1]])
    gap, steps = 360 - azimuths[-1], np.diff(azimuths)
    if _is(azimuths[0], 0) and (_is(gap, steps[0]) or _is(gap, steps[-1])):
        azimuths, values = np.append(azimuths, 360), np.concatenate([values, values[:1]])
    return Photometry(azimuths, vertical, values)


_LAYOUTS = {TYPE_A: _type_a, TYPE_B: _type_b, TYPE_C: _type_c}
