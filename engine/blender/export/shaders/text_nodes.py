"""Nodes that work on text, all of which is known before rendering.

Each takes the node and the values of its inputs, and gives those of its outputs, or None to leave it to Blender.
"""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from .routing import Reader
from .scopes import Scope, Step
from .sockets import Signal, socket_type

Values = tuple[str | float, ...] | None
_WHITESPACE = " \t\n\r"
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_LONGEST_NUMBER = 999  # characters
_FLOAT = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FIELD = re.compile(
    r"\{\{|\}\}|\{(?P<name>\w*)(?::(?P<fill>0?)(?P<width>[0-9]{0,3})(?:\.(?P<decimals>[0-9]{1,2})f)?)?\}"
)


def _find(node: Any, text: str, search: str, mode: str = "From Start") -> Values:
    place = text.find(search) if mode == "From Start" else text.rfind(search)
    return (max(place, 0), text.count(search)) if search else (0, 0)


def _match(node: Any, text: str, operation: str, key: str) -> Values:
    return ({"Starts With": text.startswith(key), "Ends With": text.endswith(key), "Contains": key in text}[operation],)


def _trim(node: Any, text: str, characters: str, whitespace: float, start: float, end: float) -> Values:
    characters += _WHITESPACE if whitespace else ""
    text = text.lstrip(characters) if start else text
    return (text.rstrip(characters) if end else text,)


def _to_value(node: Any, text: str, base: float = 10) -> Values:
    if node.data_type == "FLOAT":
        found = _FLOAT.match(text)
        return (float(found[0]), found.end()) if found else (0, 0)
    found = re.match(f"-?[{_DIGITS[: max(int(base), 2)]}]{{1,32}}", text.lower())
    if not 2 <= base <= len(_DIGITS):
        return None
    return (int(found[0], int(base)), found.end()) if found else (0, 0)


def _to_text(node: Any, value: float, digits: float, padding: float = 0) -> Values:
    """`digits` are the decimals of a float, or the base of an integer."""
    if node.data_type == "FLOAT":
        return (f"{value:.{min(max(int(digits), 0), _LONGEST_NUMBER)}f}",)
    if not 2 <= digits <= len(_DIGITS):
        return None
    return (np.base_repr(int(value), int(digits)).lower().zfill(min(int(padding), _LONGEST_NUMBER)),)


def _format(node: Any, pattern: str, *values: Any) -> Values:
    """Fields by name or in turn, with a width and decimals. The pattern itself is never given to a formatter."""
    items, turns = list(node.format_items), count()
    names, pieces, end = [item.name for item in items], [], 0
    for field in _FIELD.finditer(pattern):
        pieces.append(pattern[end : field.start()])
        end = field.end()
        if field["name"] is None:
            pieces.append(field[0][0])
            continue
        number = (*names, field["name"]).index(field["name"]) if field["name"] else next(turns)
        if number >= len(items) or (items[number].socket_type == "FLOAT") != bool(field["decimals"]):
            return None
        value, width = values[number], int(field["width"] or 0)
        text = value if isinstance(value, str) else f"{value:.{int(field['decimals'] or 0)}f}"
        align = str.ljust if isinstance(value, str) else str.zfill if field["fill"] else str.rjust
        pieces.append(align(text, width))
    return None if set(_FIELD.sub("", pattern)) & set("{}") else ("".join(pieces) + pattern[end:],)


TEXT_NODES: dict[str, Callable[..., Values]] = {
    "FunctionNodeFindInString": _find,
    "FunctionNodeFormatString": _format,
    "FunctionNodeInputSpecialCharacters": lambda _: ("\n", "\t"),
    "FunctionNodeMatchString": _match,
    "FunctionNodeReplaceString": lambda _, text, old, new: (text.replace(old, new) if old else text,),
    "FunctionNodeReverseString": lambda _, text: (text[::-1],),
    "FunctionNodeSetStringCase": lambda _, text, case: (text.upper() if case == "Uppercase" else text.lower(),),
    "FunctionNodeSliceString": lambda _, text, at, size: (text[max(int(at), 0) : max(int(at + size), 0)],),
    "FunctionNodeStringLength": lambda _, text: (len(text),),
    "FunctionNodeStringToValue": _to_value,
    "FunctionNodeTrimString": _trim,
    "FunctionNodeValueToString": _to_text,
}


def text_route(read: Reader, scope: Scope, node: Any, output: Any) -> Step:
    inputs = []
    for socket in node.inputs:
        if socket.type in ("STRING", "MENU"):
            inputs.append((yield read.signal(scope, socket)).payload or socket.default_value * (socket.type == "MENU"))
        elif socket.enabled and socket.type != "CUSTOM":
            inputs.append((yield read.number(scope, socket)))
    values = None if None in inputs else TEXT_NODES[node.bl_idname](node, *inputs)
    return values and Signal.of(socket_type(output), values[list(node.outputs).index(output)])
