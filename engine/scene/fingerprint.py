"""Tells whether two processes have the same scene, without either seeing the other's."""

import hashlib
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def fingerprint(value: Any) -> str:
    """Of plain data. An array that is shared, such as an image's, is read once."""
    known: dict[int, str] = {}

    def text(value: Any) -> str:
        if isinstance(value, np.ndarray):
            if id(value) not in known:
                content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
                known[id(value)] = f"{value.dtype}{value.shape}{hashlib.sha256(content.data).hexdigest()}"
            return known[id(value)]
        if is_dataclass(value):
            return f"({','.join(text(getattr(value, field.name)) for field in fields(value))})"
        if isinstance(value, Mapping | Set):
            return f"{{{','.join(sorted(map(text, value.items() if isinstance(value, Mapping) else value)))}}}"
        if isinstance(value, tuple | list):
            return f"[{','.join(map(text, value))}]"
        return repr(value.item() if isinstance(value, np.generic) else value)

    return hashlib.sha256(text(value).encode()).hexdigest()
