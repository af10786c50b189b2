"""The occupancy calculator, and the bounds that each kernel gets."""

import pytest

from warpath.engine.device.occupancy import ARCHITECTURES, occupancy, register_range
from warpath.engine.render.options import LaunchConfig, Options


@pytest.mark.parametrize(
    ("architecture", "registers", "block", "shared", "blocks", "bound"),
    [
        (90, 32, 128, 0, 16, "threads"),
        (90, 33, 128, 0, 12, "registers"),  # allocated as 40
        (90, 64, 128, 0, 8, "registers"),
        (90, 168, 128, 0, 3, "registers"),
        (90, 169, 128, 0, 2, "registers"),
        (90, 40, 32, 0, 32, "blocks"),
        (90, 80, 32, 0, 24, "registers"),  # 25 warps would fit, but only 6 in each of the four partitions
        (60, 72, 32, 0, 28, "registers"),
        (60, 88, 32, 0, 22, "registers"),  # two partitions
        (61, 88, 32, 0, 20, "registers"),
        (75, 48, 128, 0, 8, "threads"),
        (86, 24, 64, 0, 16, "blocks"),
        (89, 24, 32, 0, 24, "blocks"),
        (75, 32, 128, 16384, 4, "shared memory"),
        (86, 32, 128, 20480, 4, "shared memory"),  # five would fit but for the driver's KiB
        (50, 32, 64, 3073, 19, "shared memory"),  # allocated as 3,328
        (107, 24, 32, 0, 16, "blocks"),
        (120, 40, 256, 0, 6, "threads"),
        (90, 65, 1024, 0, 0, "registers"),
        (53, 64, 1024, 0, 0, "registers"),
    ],
)
def test_occupancy(architecture, registers, block, shared, blocks, bound):
    held = occupancy(architecture, registers, block, shared)
    assert (held.blocks, held.bound_by) == (blocks, bound)
    assert held.fraction == blocks * block / ARCHITECTURES[architecture].threads


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_valid_limit_can_be_launched(architecture):
    for block in (32, 128, 512, 1024):
        valid = register_range(architecture, block)
        assert occupancy(architecture, valid[-1], block).blocks > 0
        assert occupancy(architecture, valid[-1] + 1, block).blocks == 0


def test_choices_come_before_the_tuner_and_the_tuner_before_the_defaults():
    tuned = {"shade": LaunchConfig(96, 64, True), "trace": LaunchConfig(48, 256, False)}
    options = Options(chosen={"shade": LaunchConfig(registers=80)}, tuned=tuned, architecture=90)
    assert [options.bounds(kernel) for kernel in tuned] == [LaunchConfig(80, 64, True), tuned["trace"]]
    assert [options.origin(kernel) for kernel in (*tuned, "shadow")] == ["chosen", "tuned", "measured default"]
    assert Options(architecture=86).origin("shadow") == "unmeasured default"
    unit = options.unit("shade", "")
    assert (unit.register_limit, unit.inline_helpers, options.block("trace")) == (80, True, 256)
    assert Options(register_limit=40, chosen={"shade": LaunchConfig(80)}).bounds("shade").registers == 40


def test_plain_and_branched_kernels_share_no_limit():
    options = Options(chosen={"shade": LaunchConfig(40)})
    assert options.bounds("shade_branched") == Options().bounds("shade_branched")


def test_only_the_users_own_limit_can_be_impossible():
    assert Options(chosen={"shade": LaunchConfig(block=1024)}).bounds("shade").registers == 64
    assert Options(register_limit=255, tuned={"shade": LaunchConfig(64, 1024, False)}).problems() == []
    assert Options(chosen={"shade": LaunchConfig(128, 1024)}).problems()[0].endswith("must be from 24 to 64")
    assert Options(register_limit=20, architecture=75).problems()[0].endswith("must be from 24 to 255")
    assert Options(register_limit=20, architecture=61).problems() == []
