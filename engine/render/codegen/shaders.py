"""Writes the functions through which specialised kernels run graphs: a switch for each kind of shader."""

import itertools
from collections.abc import Mapping

from ...shading.function import Function
from ..source import node_includes

LIGHT_SHADERS = ("emitter", "lamp", "world")
SHADERS = (*LIGHT_SHADERS, "transparency", "volume", "displacement", "surface", "aov")
# The others return a colour.
_OUTPUTS = {"surface": ", Surface& surface", "volume": ", Medium& medium", "aov": ", uint pixel"}
_SWITCH = """{signature} {{
[[maybe_unused]] const float* values = globals.values + shader.values;
[[maybe_unused]] constexpr bool TRACES = {traces};
switch (shader.function) {{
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
    for name in SHADERS:
        text += _SWITCH.format(
            signature=signature(name),
            traces=int(name == "surface"),  # whether nodes may trace rays of their own
            default="" if name in _OUTPUTS else "splat(0)",
            cases=_cases(functions.get(name, {})),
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
        text += (
            f"{labels} {{\n{source.variables}switch (shader.function) {{\n{bodies}default: {{\n{source.body}}}\n}}\n"
        )
        text += f"{source.ending}  break;\n}}\n"
    return text
