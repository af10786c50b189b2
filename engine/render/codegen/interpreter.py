"""Writes the general kernels' interpreter from the table of operations, so that no node is written twice."""

import functools
import re
from collections.abc import Iterable

from ...shading.bytecode import FIRST_RESOURCE, IN_RESOURCES, INPUT_SLOTS, MEMBERS, WORDS, lines_of, opcodes
from ...shading.effects import EFFECTS, RETURN
from ...shading.specialiser import cpp_type
from ...shading.superinstructions import is_superinstruction
from ...shading.value import READS, WAVELENGTH, Operation
from ..source import node_includes
from .shaders import SHADERS, signature

_SHORT_FUNCTIONS = {
    *("float", "make_float3", "splat", "xyz", "fabsf", "floorf", "square", "safe_divide", "weighted", "mix"),
    *("min", "max", "clamp", "saturate", "non_negative", "sum", "average", "dot", "length"),
}
_INTERPRET = """DEVICE_CALL uint interpret(Instruction in) {{
  while (true) {{
    switch (in.fetch()) {{
{cases}default: return in.place;
    }}
  }}
}}
"""
_SHADER = """{signature} {{
  Instruction in = Instruction::{start};
{inputs}  in.place = interpret(in);
  while (true) {{
    switch (in.fetch()) {{
{cases}default: return{default};
    }}
  }}
}}
"""


def _type(kind: str) -> str:
    return "uint" if kind == "Mode" else cpp_type(kind)


def _statement(operation: Operation) -> str:
    """Each operand is read before the result is stored."""
    reads = "".join(
        f"const auto a{index} = in.{'operand' if kind in READS else 'slot'}<{_type(kind)}>({index}); "
        for index, kind in enumerate(operation.parameters)
    )
    code = operation.code.format(*(f"a{index}" for index in range(len(operation.parameters))))
    reads += "const bool TRACES = MAY_TRACE && in.traces; " * ("TRACES" in code)
    reads += "const float* values = in.resources(); " * ("values" in code)
    return f"{reads}{code};" if operation.result == "void" else f"{reads}in.store<{_type(operation.result)}>({code});"


def _is_inlined(operation: Operation) -> bool:
    """A call costs two jumps to code that is seldom cached. But one function of all takes far longer to compile."""
    is_small = all(WORDS[kind] <= 4 for kind in (operation.result, *operation.parameters))
    is_short = is_small and set(re.findall(r"(\w+)\(", operation.code)) <= _SHORT_FUNCTIONS
    return is_short or is_superinstruction(operation)


def _case(operation: Operation, statement: str) -> str:
    return f"case {opcodes()[operation]}: {{ {statement}{' in.skip();' * (lines_of(operation) - 1)} break; }}\n"


def _effects(operations: Iterable[Operation]) -> str:
    return "".join(_case(each, _statement(each)) for each in operations)


@functools.cache
def interpreter_source(traces: bool) -> str:
    """It stands in place of the specialised shaders. Only with `traces` does it hold the nodes that trace rays."""
    wavelength = INPUT_SLOTS[WAVELENGTH.operation]
    text = f"constexpr bool MAY_TRACE = {int(traces)};\n"
    text += f"constexpr unsigned IN_RESOURCES = {IN_RESOURCES}, FIRST_RESOURCE = {FIRST_RESOURCE};\n"
    text += "".join(f'#include "{name}.cuh"\n' for name in ("closure/surface", "volume/medium", "film/aovs"))
    text += f'{node_includes()}#include "general/interpreter.cuh"\n'
    text += "".join(f"static_assert(sizeof({_type(kind)}) == {4 * words});\n" for kind, words in WORDS.items())
    for kind, members in MEMBERS.items():
        text += "".join(f"static_assert(OFFSET_OF({kind}, {name}) == {4 * at});\n" for name, at in members.items())
    cases = ""
    for operation, opcode in opcodes().items():
        if operation.result == "void":
            continue
        if _is_inlined(operation):
            cases += _case(operation, _statement(operation))
        else:
            text += f"DEVICE_CALL void operation_{opcode}(Instruction in) {{ {_statement(operation)} }}\n"
            cases += _case(operation, f"operation_{opcode}(in);")
    text += _INTERPRET.format(cases=cases)
    for name in SHADERS:
        text += _SHADER.format(
            signature=signature(name),
            start=f"start(shader, point, {int(name == 'surface')})",
            inputs=f"  in.set_slot({wavelength}, surface.wavelength);\n" * (name == "surface"),
            cases=_effects(EFFECTS.get(name, [RETURN])),
            default="" if name in EFFECTS else " splat(0)",
        )
    return text + _SHADER.format(
        signature="DEVICE float3 finish_shader(Shader shader)",  # see kernels/light/deferred_graph.cuh
        start="at(shader, false)",
        inputs="",
        cases=_effects([RETURN]),
        default=" splat(0)",
    )
