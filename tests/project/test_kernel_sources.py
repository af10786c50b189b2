"""What the kernels' sources must avoid, though the CPU's compiler takes it well."""

import re

import pytest

from warpath.engine.render.source import KERNELS
from warpath.engine.render.structs import declarations

SOURCES = re.sub(r"//.*", "", "".join(path.read_text() for path in sorted(KERNELS.rglob("*.cu*"))) + declarations())


def short_arms(text):
    """The structs that an arm of ?: makes from fewer values than they have members without a default."""
    for name, rest in re.findall(r"[?:]\s+([A-Z]\w+)\{(?=([^};][^;]*))", text):
        while (flatter := re.sub(r"\([^(){}]*\)|\{[^(){}]*\}", "", rest)) != rest:
            rest = flatter
        members = re.search(rf"struct (?:alignas\(\d+\) )?{name} \{{(.*?)(?:DEVICE|\}};)", text + SOURCES, re.DOTALL)[1]
        needed = sum(1 + each.count(",") for each in members.split(";")[:-1] if "=" not in each)
        if rest.partition("}")[0].count(",") + 1 < needed:
            yield name


def test_no_arm_of_a_conditional_leaves_members_to_be_zeroed():
    """NVRTC 13.0 leaves them undefined."""
    assert list(short_arms(SOURCES)) == []


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("c ? LobeSample{f({x, y})} : g();", ["LobeSample"]),
        ("c ? g() : Hit{t, f(a, b), v, 0};", []),
        ("c ? Hit{} : h;", []),
    ],
)
def test_such_arms_are_found(code, found):
    assert list(short_arms(code)) == found
