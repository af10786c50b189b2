"""Keeps paths and the user's name out of what is meant to be shared."""

import getpass
import re
from contextlib import suppress
from pathlib import Path

from ...engine.blender.export.util.text import printable

MAX_REASON = 160  # characters
OMITTED = "..."


def without_user(text: str) -> str:
    """On one line."""
    names = set()
    for find in (getpass.getuser, lambda: Path.home().name):
        with suppress(ImportError, KeyError, OSError, RuntimeError):  # an account may have neither
            names.add(find())
    for name in sorted(filter(None, names), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W\d_]){re.escape(name)}(?![^\W\d_])", OMITTED, text, flags=re.IGNORECASE)
    return " ".join(printable(text).split())


def shareable_reason(message: str) -> str:
    """The first line, as far as its first path. Nothing tells where a path with spaces ends."""
    line = message.strip().partition("\n")[0]
    words = without_user(line).split()
    end = next((index for index, word in enumerate(words) if "/" in word or "\\" in word), None)
    reason = " ".join(words if end is None else [*words[:end], OMITTED])
    return reason if len(reason) <= MAX_REASON else reason[: MAX_REASON - len(OMITTED)] + OMITTED
