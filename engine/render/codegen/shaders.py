"""Writes the functions through which specialised kernels run graphs: a switch for each kind of shader."""

import itertools
from collections.abc import Mapping

from ...shading.function import Function
from ..source import node_includes
from ..structs.paths import BRANCHED_MODULES

LIGHT_SHADERS = ("emitter", "lamp", "world")
SHADERS = (*LIGHT_SHADERS, "transparency", "volume", "displacement", "surface", "aov")
CASTER_SHADER = "caster"  # a surface as shadow caustics see it. Only specialised kernels have it
# The others return a colour.
_OUTPUTS = {
    **dict.fromkeys(("surface", CASTER_SHADER), ", Surface& surface"),
    "volume": ", Medium& medium",
    "aov": ", uint pixel",
}
_SWITCH = """{signature} {{
[[maybe_unused]] const float* values = globals.values + shader.values;
[[maybe_unused]] constexpr bool TRACES = {traces};
const uint function = shader.function / {divisor};
switch (function) {{
{cases}}}
return {default};
}}
"""


def signature(name: str) -> str:
    result = "void" if name in _OUTPUTS else "float3"
    return f"DEVICE {result} {name}_shader(Shader shader, const ShadingPoint& point{_OUTPUTS.get(name, '')})"


def shaders_source(functions: Mapping[str, Mapping[Function, int]]) -> str:
    """`functions` has the numbers of those that the module runs, by the kind of shader."""
    text = '#include "closure/surface.cuh"\n#include "volume/medium.cuh"\n'
    text += '#include "film/aovs.cuh"\n' if functions.get("aov") else ""
    text += node_includes() if any(functions.values()) else ""
    for name in (*SHADERS, CASTER_SHADER):
        numbers = functions.get(name, {})
        # Only a megakernel has surfaces from several modules, and so needs their whole numbers.
        is_one_module = name == "surface" and len({each % BRANCHED_MODULES for each in numbers.values()}) == 1
        divisor = BRANCHED_MODULES if is_one_module else 1
        text += _SWITCH.format(
            signature=signature(name),
            traces=int(name == "surface"),  # whether nodes may trace rays of their own
            default="" if name in _OUTPUTS else "splat(0)",
            divisor=divisor,
            cases=_cases({function: number // divisor for function, number in numbers.items()}),
        )
    return text


def _cases(numbers: Mapping[Function, int]) -> str:
    text = ""
    for _, group in itertools.groupby(numbers, lambda each: each.digests[0]):
        *others, last = group
        source = last.source
        bodies = "".join(f"case {numbers[each]}: {{\n{each.source.body}  break;\n}}\n" for each in others)
        if not source.ending:
            text += f"{bodies}case {numbers[last]}: {{\n{source.body}  break;\n}}\n"
            continue
        labels = " ".join(f"case {numbers[each]}:" for each in (*others, last))
        text += f"{labels} {{\n{source.variables}switch (function) {{\n{bodies}default: {{\n{source.body}}}\n}}\n"
        text += f"{source.ending}  break;\n}}\n"
    return text
