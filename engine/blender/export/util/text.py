"""Text that holds a path, which can be any bytes that the system allows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def read_text(owner: Any, path: str) -> str:
    """A string property. Blender refuses to give out most of them unless they are UTF-8."""
    return os.fsdecode(owner.path_resolve(path, False).as_bytes())


def printable(text: str) -> str:
    """Blender takes only UTF-8 for a message. Other bytes become escapes such as \\xe9."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@contextmanager
def utf8_name(path: str) -> Iterator[str]:
    """A name for a file, for a library that takes only UTF-8. A system that allows other names has /dev/fd."""
    if printable(path) == path:
        yield path
        return
    with Path(path).open("rb") as file:
        yield f"/dev/fd/{file.fileno()}"
