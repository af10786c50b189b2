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
    known: dict[int, tuple[str, Any]] = {}  # with the array, so that no other can take its id

    def text(value: Any) -> str:
        if isinstance(value, np.ndarray):
            if id(value) not in known:
                content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
                known[id(value)] = f"{value.dtype}{value.shape}{hashlib.sha256(content.data).hexdigest()}", value
            return known[id(value)][0]
        if is_dataclass(value):
            texts = ((text(getattr(value, field.name)), default_text(field)) for field in fields(value))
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

    def default_text(field: Field[Any]) -> str | None:
        if field.default_factory is not MISSING:
            return text(field.default_factory())
        return None if field.default is MISSING else text(field.default)

    return hashlib.sha256(text(value).encode()).hexdigest()
