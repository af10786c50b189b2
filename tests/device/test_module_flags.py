"""Each module is given only some of the scene's feature flags. One that is wrongly left out would silently be 0."""

import re
from dataclasses import replace

import pytest

from support.scenes import gallery
from support.sources import units_of
from warpath.engine.device.toolchain.nvrtc import Nvrtc, installed_libraries
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.modules import ModuleWriter

pytestmark = pytest.mark.usefixtures("shipped_kernels")

# The others get every flag, but for the plain shade module, which is meant to lack the code for branching.
# Beside each are the flags whose code it holds, but has no use for.
MODULES = {
    "measure": {Feature.MOTION, Feature.DEFORMATION, Feature.VOLUME_FLOW},  # it sees the scene at rest
    "queue": {Feature.LAMP_GRAPHS},  # as below
    "trace": set(),
    "shadow": {Feature.LAMP_GRAPHS},  # these two shade no point on a lamp
    "subsurface": {Feature.LAMP_GRAPHS},
}


def ptx_of(units):
    compiler = Nvrtc(90, next(iter(installed_libraries()), None) or pytest.skip("needs NVRTC"))
    compiler.target = "compute_90"
    return [canonical(binary.code.decode()) for binary in compiler.compile(units)]


def canonical(ptx):
    """Code that was folded away leaves its constants declared, and gaps in the numbers of the registers."""

    def renumbered(function):
        numbers = {}
        return re.sub(r"(%[a-z]+)(\d+)", lambda at: f"{at[1]}{numbers.setdefault(at[0], len(numbers))}", function)

    ptx = re.sub(r"\.global [^\n]*(timeE|receiver_setE)[^\n]*\n|\.reg [^\n]*<\d+>;", "", ptx)
    return [renumbered(function) for function in ptx.split("\n}\n")]


@pytest.mark.parametrize("off", [{Feature.BAKING}, set()], ids=["rendering", "baking"])
def test_the_flags_that_a_module_is_not_given_leave_its_ptx_alone(monkeypatch, off):
    def with_all(writer):
        return replace(writer, analysis=replace(writer.analysis, causes=dict.fromkeys({*Feature} - off, ())))

    def modules(widened):
        def unit(writer, name, file, relevant, *others):
            flags = {*Feature} - MODULES.get(name, set()) if widened else relevant
            return real(with_all(writer), name, file, flags, *others)

        monkeypatch.setattr(ModuleWriter, "_unit", unit)
        return [each for each in units_of(gallery.in_motion(gallery.media()), ["SPLIT"]) if each.name in MODULES]

    real, split = ModuleWriter._unit, ModuleWriter.split
    monkeypatch.setattr(ModuleWriter, "split", lambda writer, *others: split(with_all(writer), *others))
    narrow, wide = modules(False), modules(True)
    assert [unit.name for unit in narrow] == list(MODULES) and not set(narrow) & set(wide)
    assert [name for name, a, b in zip(MODULES, ptx_of(narrow), ptx_of(wide), strict=True) if a != b] == []
