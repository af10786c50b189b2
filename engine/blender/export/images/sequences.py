"""Which frame of a sequence or a movie an image node shows."""

import re
from pathlib import Path
from typing import Any

_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9]*\Z)")


def shown_frame(user: Any, scene_frame: int) -> int:
    """Blender's own `frame_current` follows time stretching, which Cycles ignores here."""
    length, frame = user.frame_duration, scene_frame - user.frame_start + 1
    if length == 0:
        return 0
    return int(user.frame_offset + ((frame - 1) % length + 1 if user.use_cyclic else min(max(frame, 0), length)))


def frame_path(path: str, frame: int) -> str:
    """The file of a frame, from any other of its sequence. The last number in its name sets the padding."""
    stem, suffix = Path(path).stem, Path(path).suffix
    number = _LAST_NUMBER.search(stem)
    start, end = number.span() if number else (len(stem), len(stem))
    digits = str(max(frame, 0)).lstrip("0").zfill(end - start)
    return str(Path(path).parent / (stem[:start] + digits + stem[end:] + suffix))
