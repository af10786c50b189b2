"""Joins kernel files and generated headers into the one text that is compiled and cached."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path

from .structs import declarations

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


@functools.cache
def _read(name: str) -> str:
    text = declarations() if name == "generated/structs.cuh" else (KERNELS / name).read_text(encoding="utf-8")
    return text.replace("#pragma once", "")


def assemble(text: str, generated: Mapping[str, str], name: str = "module") -> str:
    """Put each file that `text` includes in place of its first mention, whatever #if surrounds that."""
    return _assembled(text, tuple(generated.items()), name)


@functools.lru_cache(64)  # each edit in a viewport asks for the same texts again
def _assembled(text: str, headers: tuple[tuple[str, str], ...], name: str) -> str:
    generated = dict(headers)
    included: set[str] = set()

    def expand(name: str, text: str) -> str:
        def include(match: re.Match[str]) -> str:
            wanted = match[1]
            if wanted in included:
                return ""
            included.add(wanted)
            body = expand(wanted, generated[wanted] if wanted in generated else _read(wanted))
            next_line = text.count("\n", 0, match.end()) + 2
            return f'{body}\n#line {next_line} "{name}"'

        return f'#line 1 "{name}"\n{_INCLUDE.sub(include, text)}'

    return expand(name, text)


@functools.cache
def node_includes() -> str:
    return "".join(f'#include "node/{path.name}"\n' for path in sorted(KERNELS.glob("node/*.cuh")))
