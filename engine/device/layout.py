"""Structs that Python and the kernels share, declared once for both."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Type:
    """A C++ type with its NumPy dtype."""

    name: str  # in C++
    dtype: np.dtype[Any]
    alignment: int
    length: int | None = None

    def __getitem__(self, length: int) -> "Type":
        return Type(self.name, np.dtype((self.dtype, (length,))), self.alignment, length)


CHAR = Type("char", np.dtype(np.uint8), 1)
UCHAR = Type("unsigned char", np.dtype(np.uint8), 1)
USHORT = Type("unsigned short", np.dtype(np.uint16), 2)
FLOAT = Type("float", np.dtype(np.float32), 4)
UINT = Type("uint", np.dtype(np.uint32), 4)
UINT64 = Type("uint64", np.dtype(np.uint64), 8)
FLOAT2 = Type("float2", np.dtype((np.float32, (2,))), 8)
FLOAT3 = Type("float3", np.dtype((np.float32, (3,))), 4)
FLOAT4 = Type("float4", np.dtype((np.float32, (4,))), 16)
UINT2 = Type("uint2", np.dtype((np.uint32, (2,))), 8)
UINT3 = Type("uint3", np.dtype((np.uint32, (3,))), 4)
UINT4 = Type("uint4", np.dtype((np.uint32, (4,))), 16)


class Struct:
    """A struct as both a NumPy dtype and a C++ declaration, which asserts the size and each field's offset."""

    def __init__(self, name: str, alignment: int = 4, /, **fields: "Type | Struct") -> None:
        self.name = name
        self.fields = {key: kind.type if isinstance(kind, Struct) else kind for key, kind in fields.items()}
        self.alignment = max(alignment, *(kind.alignment for kind in self.fields.values()))
        offsets, end = [], 0
        for kind in self.fields.values():
            offsets.append(round_up(end, kind.alignment))
            end = offsets[-1] + kind.dtype.itemsize
        self.offsets = dict(zip(self.fields, offsets, strict=True))
        formats = [kind.dtype for kind in self.fields.values()]
        size = round_up(end, self.alignment)
        self.dtype = np.dtype({"names": list(self.fields), "formats": formats, "offsets": offsets, "itemsize": size})

    @property
    def type(self) -> Type:
        return Type(self.name, self.dtype, self.alignment)

    def zeros(self, count: int) -> NDArray[np.void]:
        return np.zeros(count, self.dtype)

    def columns(self, count: int, /, **values: Any) -> NDArray[np.void]:
        """An array of `count` structs, filled field by field. Fields left out are zero."""
        array = self.zeros(count)
        for field, value in values.items():
            array[field] = value
        return array

    def __call__(self, **values: Any) -> NDArray[np.void]:
        return self.columns(1, **values)

    def declaration(self) -> str:
        offsets = " && ".join(f"OFFSET_OF({self.name}, {each}) == {self.offsets[each]}" for each in self.fields)
        return (
            f"struct alignas({self.alignment}) {self.name} {{\n{_members(self.fields)}}};\n"
            f"static_assert(sizeof({self.name}) == {self.dtype.itemsize} && {offsets});\n"
        )


class DerivedStruct(Struct):
    """A struct that inherits from another. `statics` are further declarations, which take no room."""

    def __init__(self, name: str, base: Struct, statics: str = "", /, **fields: Type | Struct) -> None:
        super().__init__(name, base=base, **fields)
        self._statics = statics

    def declaration(self) -> str:
        fields = dict(self.fields)
        base = fields.pop("base").name
        return (
            f"struct {self.name} : {base} {{\n{_members(fields)}{self._statics}}};\n"
            f"static_assert(sizeof({self.name}) == {self.dtype.itemsize});\n"
        )


def _members(fields: Mapping[str, Type]) -> str:
    return "".join(
        f"  {kind.name} {field}{f'[{kind.length}]' if kind.length else ''};\n" for field, kind in fields.items()
    )


def pointer(target: Type | Struct) -> Type:
    return Type(f"{target.name}*", np.dtype(np.uint64), 8)


def members(prefix: str, group: type[IntEnum | IntFlag]) -> dict[str, int]:
    return {f"{prefix}_{name}": int(member) for name, member in group.__members__.items()}


def declare_constants(constants: Mapping[str, int]) -> str:
    return "".join(f"constexpr uint {name} = {int(value)}u;\n" for name, value in constants.items())


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
