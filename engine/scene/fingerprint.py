"""Tells whether two processes have the same scene, without either seeing the other's."""

import hashlib
from collections.abc import Mapping, Set
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from .image import Mipmap


def fingerprint(value: Any) -> str:
    """A hash of plain data. An array that is shared, such as an image's, is read once.

    No name in the code enters it, nor a field that has its default: renaming and adding fields leave it as it is.
    """
    return hashlib.sha256(_Writer().text(value).encode()).hexdigest()


class _Writer:
    """Writes data out as text, with a hash in place of each array."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[str, Any]] = {}  # with the array, so that no other can take its id

    def text(self, value: Any) -> str:
        text = self.text
        if isinstance(value, np.ndarray):
            if id(value) not in self._known:
                digest = hashlib.sha256(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data).hexdigest()
                self._known[id(value)] = f"{value.dtype}{value.shape}{digest}", value
            return self._known[id(value)][0]
        if is_dataclass(value):
            texts = ((text(getattr(value, field.name)), self._default_text(field)) for field in fields(value))
            return f"({','.join(f'{at}:{each}' for at, (each, default) in enumerate(texts) if each != default)})"
        if isinstance(value, Mipmap):
            return value.digest()
        if isinstance(value, Enum):
            return repr(value.value)
        if isinstance(value, Mapping | Set):
            return f"{{{','.join(sorted(map(text, value.items() if isinstance(value, Mapping) else value)))}}}"
        if isinstance(value, tuple | list):
            return f"[{','.join(map(text, value))}]"
        return repr(value.item() if isinstance(value, np.generic) else value)

    def _default_text(self, field: Field[Any]) -> str | None:
        if field.default_factory is not MISSING:
            return self.text(field.default_factory())
        return None if field.default is MISSING else self.text(field.default)
