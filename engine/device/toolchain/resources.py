"""What the assembler says that each kernel needs."""

import functools
import re
from dataclasses import dataclass

from .cache import Binary


@dataclass(frozen=True)
class FunctionResources:
    """The stack and spills of a function that was not inlined. It shares its caller's registers."""

    name: str
    symbol: str
    stack_bytes: int
    spill_store_bytes: int
    spill_load_bytes: int


@dataclass(frozen=True)
class KernelResources:
    """The registers, stack and shared memory that a kernel uses."""

    registers: int
    stack_bytes: int  # with the frames of the functions that it calls
    spill_store_bytes: int | None  # summed over its own instructions, however often they run; None if not known
    spill_load_bytes: int | None
    shared_bytes: int = 0
    functions: tuple[FunctionResources, ...] = ()


_FRAME = re.compile(
    r"Function properties for (\S+)\s.*?(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads"
)
_MANGLED_PART = re.compile(r"(\d+)(\D.*)")


def _plain_name(symbol: str) -> str:
    """`noise` for _Z5noiseILi3EEff, and `Sky::at` for _ZNK3Sky2atEf."""
    prefix = re.match(r"_Z(N?)[KL]?", symbol)
    if not prefix:
        return symbol
    names: list[str] = []
    rest = symbol[prefix.end() :]
    while (part := _MANGLED_PART.match(rest)) and (prefix[1] or not names):
        names.append(part[2][: int(part[1])])
        rest = part[2][int(part[1]) :]
    return "::".join(names) or symbol


def _number(before: str, text: str) -> int:
    match = re.search(rf"(\d+) {before}", text)
    return int(match[1]) if match else 0


def kernel_resources(binary: Binary) -> dict[str, KernelResources]:
    """Empty for PTX, which only the driver assembles, and for the CPU."""
    return dict(_parsed(binary.log))


@functools.lru_cache(64)  # each render asks several times, and a general kernel has 500 functions
def _parsed(log: str) -> dict[str, KernelResources]:
    kernels = {}
    for section in log.split("Compiling entry function '")[1:]:
        name = section.partition("'")[0]
        functions = {
            symbol: FunctionResources(_plain_name(symbol), symbol, int(stack), int(stores), int(loads))
            for symbol, stack, stores, loads in _FRAME.findall(section)
        }
        own = functions.pop(name)
        kernels[name] = KernelResources(
            registers=_number("registers", section.partition("Used")[2]),
            stack_bytes=max(own.stack_bytes, _number("bytes cumulative stack size", section)),
            spill_store_bytes=own.spill_store_bytes,
            spill_load_bytes=own.spill_load_bytes,
            shared_bytes=_number("bytes smem", section),
            functions=tuple(functions.values()),
        )
    return kernels
