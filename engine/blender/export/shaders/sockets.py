"""The types of sockets, and the values that they carry while a tree is flattened."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any, Self

import bpy
import numpy as np

from ....scene.graph import Input, animated
from ..images.colorspace import luminance
from ..util.arrays import triple

SOCKET_TYPES = {
    "VALUE": "FLOAT",
    "INT": "INT",
    "BOOLEAN": "BOOLEAN",
    "VECTOR": "VECTOR",
    "RGBA": "COLOR",
    "SHADER": "SHADER",
}
# From 5.0, Blender evaluates these before Cycles sees the graph, if their inputs are constant.
_FOLDED_KINDS = frozenset(
    {"Value", "Convert", "Math", "VectorMath", "VectorRotate", "Clamp", "MapRange", "Mix", "MixRGB"}
    | {"CombineXYZ", "SeparateXYZ", "ValToRGB", "FloatCurve", "VectorCurve", "RGBCurve", "Blackbody", "Gamma"}
    | {"TexBrick", "TexChecker", "TexGabor", "TexGradient", "TexMagic", "TexNoise", "TexVoronoi", "TexWave"}
    | {"TexWhiteNoise", "RadialTiling", "FunctionNodeBooleanMath", "FunctionNodeIntegerMath"}
    | {"FunctionNodeGetVectorComponent"}
)


@dataclass(frozen=True)
class Signal:
    """What a socket carries while a tree is flattened."""

    type: str  # one of the values of SOCKET_TYPES
    value: Input
    hidden: bool = False  # the value of an unlinked socket that shows none
    payload: Any = None  # what an empty shader carries in place of a text, a menu's choice, a bundle or a closure

    @classmethod
    def of(cls, kind: str, constant: Any, hidden: bool = False) -> Self:
        if kind == "SHADER":
            return cls(kind, None, payload=constant if isinstance(constant, str) else None)
        return cls(kind, triple(constant) if kind in ("VECTOR", "COLOR") else float(constant), hidden)

    def as_animated(self) -> Self:
        return self if self.value is None else replace(self, value=animated(self.value))


def socket_type(socket: Any) -> str:
    """Sockets that carry nothing a shader can read behave like an empty shader."""
    return SOCKET_TYPES.get(socket.type, "SHADER")


def own_value(socket: Any, animated_sockets: Container[Any]) -> Signal:
    kind = socket_type(socket)
    # Before Blender 5.0, no group's value replaces a texture's default coordinates or a normal.
    hidden = socket.hide_value or bpy.app.version < (5, 0)
    signal = Signal.of(kind, getattr(socket, "default_value", None), hidden)
    return signal.as_animated() if socket in animated_sockets else signal


def zero(socket: Any) -> Signal:
    kind = socket_type(socket)
    return Signal(kind, None) if kind == "SHADER" else convert_constant(0.0, "FLOAT", kind)


def folds(kind: str) -> bool:
    return kind in _FOLDED_KINDS and bool(bpy.app.version >= (5, 0))


def converts_in_passing(target: str, uniform: bool) -> bool:
    """Whether a value takes the type of a group's socket, a reroute or a muted node on its way.

    From Blender 5.0 a varying value does not: a colour crosses a float socket and is still a colour.
    """
    return uniform or target == "BOOLEAN" or bool(bpy.app.version < (5, 0))


def convert_constant(value: float | tuple[float, float, float], source: str, target: str) -> Signal:
    """Blender's implicit conversion between any two types but shaders."""
    if target in ("VECTOR", "COLOR"):
        return Signal(target, value if isinstance(value, tuple) else (value, value, value))
    if not isinstance(value, tuple):
        number = value
    elif source == "COLOR":
        number = luminance(value)
    else:
        number = float(any(value)) if target == "BOOLEAN" else sum(value) / 3
    if target == "BOOLEAN":
        return Signal(target, float(number > 0))
    return Signal(target, float(np.trunc(number)) if target == "INT" else number)
