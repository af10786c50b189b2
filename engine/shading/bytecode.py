"""Writes the steps of a shader out as instructions for the general kernels' interpreter.

An instruction is 16-bit numbers, padded to 16 or 32 bytes: its opcode, the slot of its result, and its operands. The
pure ones come first and then the effects, each list closed by opcode 0. See kernels/general/interpreter.cuh.
"""

import functools
from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from . import program  # noqa: F401 - it declares the operations
from .function import Function, passed_on
from .specialiser import arguments_of, is_read
from .superinstructions import fused
from .value import BLACK, ONE, POINT, WAVELENGTH, WHITE, ZERO, Operation, closed_table

# The size of each type in the general kernels, which assert it.
WORDS = {
    **dict.fromkeys(("float", "uint", "Mode"), 1),
    **{f"float{count}": count for count in (2, 3, 4)},
    **{f"Coords<{count}>": count for count in (1, 2, 3, 4)},
    **{f"VoronoiSample<{count}>": 4 + count for count in (1, 2, 3, 4)},
    "float*": 2,
    "ShadingPoint": 27,
    "Transform": 12,
    "Texture": 8,
    "TraceOrigin": 7,
    "Undisplaced": 9,
    "Octaves": 3,
    "Brick": 2,
    "RadialTile": 6,
    "SampledCurve": 6,
    "Microfacets": 12,
    "Lobe": 24,
    "Layer": 28,
    "HuangHair": 28,
    "SubsurfaceLobes": 48,
    "Pane": 52,
    "Phase": 3,
    "Droplets": 7,
    "Scatterer": 7,
}
# The words at which members begin. Taking one of these is no instruction: its slots are part of its owner's.
MEMBERS = {
    "float3": {"x": 0, "y": 1, "z": 2},
    "float4": {"x": 0, "w": 3},
    "ShadingPoint": {"position": 0, "incoming": 3, "normal": 6, "geometric_normal": 9},
    "Layer": {"lobe": 0, "below": 24},
    "HuangHair": {"lobe": 0, "transparency": 24},
    "SubsurfaceLobes": {"beneath": 0, "on_top": 24},
    "Pane": {"reflection": 0, "transmission": 24, "transparency": 48},
}
INPUT_SLOTS = {POINT.operation: 0, WAVELENGTH.operation: WORDS["ShadingPoint"]}
INPUT_WORDS = WORDS["ShadingPoint"] + 1
NUMBERS_A_LINE = 8
IN_RESOURCES = 1 << 15  # of an operand: it is a place in the material's buffer, and no slot
# These stand before the resources of each shader, so that the commonest literals are no instructions.
CONSTANTS = np.array([0, 0, 0, 1, 1, 1], np.float32).view(np.uint32)
CONSTANT_PLACES = {ZERO.operation: 0, BLACK.operation: 0, ONE.operation: 3, WHITE.operation: 3}
FIRST_RESOURCE = IN_RESOURCES + len(CONSTANTS)
MAX_WORDS = 1024  # of slots for each thread
EMPTY_PROGRAM = np.zeros(NUMBERS_A_LINE, np.uint32)  # two lines


@dataclass(frozen=True)
class Bytecode:
    """The instructions of one function."""

    code: NDArray[np.uint32]
    words: int  # of slots
    reads_point: bool


@functools.cache
def _member_offset(operation: Operation) -> int | None:
    if operation.code == "xyz({0})":
        return 0
    owner, _, name = operation.code.partition(".")
    return MEMBERS.get(operation.parameters[0], {}).get(name) if owner == "{0}" else None


@functools.cache
def opcodes() -> dict[Operation, int]:
    executed = (
        each
        for each in closed_table()
        if passed_on(each) is None and _member_offset(each) is None and each not in CONSTANT_PLACES
    )
    return {operation: opcode for opcode, operation in enumerate(executed, 1)}


def lines_of(operation: Operation) -> int:
    return -(-(2 + len(operation.parameters)) // NUMBERS_A_LINE)


_written: WeakKeyDictionary[Function, Bytecode | None] = WeakKeyDictionary()


def bytecode(function: Function) -> Bytecode | None:
    """None if the function is too large for the interpreter."""
    if function not in _written:
        _written[function] = _write(function)
    return _written[function]


def _write(function: Function) -> Bytecode | None:
    """Slots are given out in one scan. A result may take that of an operand, since all are read before it is stored."""
    steps, table = fused(function.steps), opcodes()
    effects = [number for number, (operation, _) in steps.items() if operation.result == "void"]
    pure = [number for number, (operation, _) in steps.items() if operation.result != "void"]
    owners = {number: number for number in steps}  # of each step's slots
    for number in pure:
        if _member_offset(steps[number][0]) is not None:
            owners[number] = owners[steps[number][1][0]]
    last_use = {owners[argument]: number for number in pure + effects for argument in arguments_of(steps[number])}
    operands: dict[int, int] = {}
    unused: dict[int, list[int]] = defaultdict(list)  # slots, by their sizes
    numbers: list[int] = []
    words = INPUT_WORDS

    def emit(number: int) -> None:
        operation, arguments = steps[number]
        numbers.extend((table[operation], operands.get(number, 0), *(operands[each] for each in arguments)))
        numbers.extend([0] * (-len(numbers) % NUMBERS_A_LINE))

    for number in pure:
        operation, arguments = steps[number]
        if is_read(steps[number]):
            operands[number] = FIRST_RESOURCE + arguments[0]
        elif operation in CONSTANT_PLACES:
            operands[number] = IN_RESOURCES + CONSTANT_PLACES[operation]
        elif operation in INPUT_SLOTS:
            operands[number] = INPUT_SLOTS[operation]
        elif (offset := _member_offset(operation)) is not None:
            operands[number] = operands[arguments[0]] + offset
        else:
            for each in dict.fromkeys(owners[argument] for argument in arguments):
                if last_use[each] == number and INPUT_WORDS <= operands[each] < IN_RESOURCES:
                    unused[WORDS[steps[each][0].result]].append(operands[each])
            size = WORDS[operation.result]
            if not unused[size]:
                unused[size].append(words)
                words += size
            operands[number] = unused[size].pop()
            emit(number)
    numbers += [0] * NUMBERS_A_LINE
    for number in effects:
        emit(number)
    numbers += [0] * NUMBERS_A_LINE
    if words > MAX_WORDS or max(numbers) >= 2 * IN_RESOURCES:
        return None
    reads_point = any(operation is POINT.operation for operation, _ in steps.values())
    return Bytecode(np.array(numbers, np.uint16).view(np.uint32), words, reads_point)
