"""The values that the command's flags take."""

import argparse
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from ..engine.scene.settings import Region
from .output import CONTAINERS, FORMATS

# Blender clamps values beyond these limits without a word.
MAX_SAMPLES = 2**24
MIN_SIDE, MAX_SIDE = 4, 2**16
MAX_FRAME = 1_048_574


class FrameRange(NamedTuple):
    """Frames from the first to the last."""

    first: int
    last: int
    step: int  # 0 for the file's


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def inclusive_range(most: int) -> Callable[[str], range]:
    def parse(text: str) -> range:
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
        numbers = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not numbers or numbers[-1] > most:
            raise argparse.ArgumentTypeError(f"expected a number or FIRST-LAST, from 0 to {most}, not {text!r}")
        return numbers

    return parse


def parse_frames(text: str) -> list[FrameRange]:
    parts = [re.fullmatch(r"(-?\d{1,7})(?:-(-?\d{1,7})(?:x([1-9]\d{0,6}))?)?", part) for part in text.split(",")]
    ranges = [FrameRange(int(each[1]), int(each[2] or each[1]), int(each[3] or 0)) for each in parts if each]
    if len(ranges) < len(parts) or not all(-MAX_FRAME <= each.first <= each.last <= MAX_FRAME for each in ranges):
        raise argparse.ArgumentTypeError(f"expected frames such as 7, 1-250, 1-9x2 or 1,5-8, not {text!r}")
    if sum(each.last - each.first for each in ranges) > 2 * MAX_FRAME:
        raise argparse.ArgumentTypeError(f"{text!r} has more frames than Blender does")
    return ranges


def parse_seconds(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    if not (match and all(MIN_SIDE <= int(side) <= MAX_SIDE for side in match.groups())):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, each from {MIN_SIDE} to {MAX_SIDE}, not {text!r}")
    return int(match[1]), int(match[2])


def parse_border(text: str) -> Region:
    match = re.fullmatch(r"(\d+),(\d+),([1-9]\d*)[xX]([1-9]\d*)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected LEFT,BOTTOM,WIDTHxHEIGHT in pixels, not {text!r}")
    return Region(*map(int, match.groups()))


def parse_output(text: str, suffixes: Collection[str] = FORMATS) -> Path:
    if Path(text).suffix.lower() not in suffixes:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {' '.join(suffixes)}")
    return Path(text)


def parse_picture_or_video(text: str) -> Path:
    return parse_output(text, FORMATS | CONTAINERS)


def parse_sbatch_option(text: str) -> tuple[str, str | bool]:
    """It ends up in a comment of the job's script, which a line break would leave."""
    match = re.fullmatch(r"([a-z][a-z-]+)(?:=([^\x00-\x1f]+))?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as partition=gpu, not {text!r}")
    return match[1], match[2] or True
