"""What `warpath benchmark` makes of its measurements, on a card that is simulated."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from warpath.cli.race import contest, machine, table
from warpath.cli.race.apart import Failure
from warpath.cli.race.entries import Entry
from warpath.cli.race.gpu_memory import MemoryPeak
from warpath.cli.race.pictures import compare, noise
from warpath.cli.race.privacy import shareable_reason, without_user
from warpath.cli.race.results import Gpu, Machine, Settings
from warpath.cli.race.wait import Wait, warm_up
from warpath.engine.device import nvml
from warpath.engine.device.cards import Card
from warpath.engine.device.ledger import MIB
from warpath.engine.device.toolchain.cache import Binary, KernelCache

CARD = Gpu("NVIDIA GeForce RTX 4060", 89, 8188, 900, "580.88 (CUDA 13.0)", "NVRTC 13.0", True)
MACHINE = Machine(CARD, None, "Ryzen 5", 12, 16384, "Windows 11 (10.0.26100)", "0.2.0", "5.3.1", "3.13.0")


def pair(seed, brightness=1.0, deviation=0.02, grain=1):
    """`grain` pixels along each side have the same error."""
    errors = np.random.default_rng(seed).normal(0, deviation, (2, 256 // grain, 256 // grain, 1))
    return np.full(4, brightness) + errors.repeat(grain, 1).repeat(grain, 2)


def cells(text):
    return [[cell.strip() for cell in line[2:-2].split(" | ")] for line in text.splitlines() if line.startswith("|")]


def test_a_race_with_failures_and_a_wrong_picture(tmp_path, monkeypatch):
    (general := tmp_path / ("0" * 64)).write_text("kernel")
    waits = {  # the seconds, the MiB and the pictures
        ("a", "WARPATH"): ([2, 1], 500, pair(1, deviation=0.04)),
        ("a", "CYCLES:CUDA"): ([4, 2], 2000, pair(2)),
        ("a", "CYCLES:OPTIX"): ([1, 3], 1000, pair(3)),
        ("b", "WARPATH"): ([1, 0.5, 1.5], 1000, pair(4)),
        ("b", "CYCLES:CUDA"): ([8, 18, 18], 1000, pair(5)),
        ("c", "WARPATH"): ([1, 1], 100, pair(6, brightness=0.9)),
        ("c", "CYCLES:CUDA"): ([99, 99], 9900, pair(7)),
    }
    warmed = set()

    def simulate(work, timeout, environment, watch=None):
        job, cache = work.args[0], Path(environment["WARPATH_CACHE_DIR"])
        key = job.file.name, job.engine
        assert (environment["CUDA_VISIBLE_DEVICES"], environment["WARPATH_DEVICE"], timeout) == ("2", "cuda", 60)
        assert [each.name for each in cache.glob("*/*")] == [general.name] * (job.engine == "WARPATH")
        if key not in waits:
            raise Failure("Out of memory | loading C:\\Users\\Ann Lee\\kernel.ptx\nand more")
        if work.func is warm_up:
            return warmed.add(key)
        assert (key in warmed) == (job.engine != "WARPATH")
        seconds, mib, pictures = waits[key]
        for used in (900, 900 + mib, 900):
            monkeypatch.setattr(nvml, "used_bytes", {"bus": used * MIB}.get)
            watch()
        return Wait(seconds, pictures, False, None)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    monkeypatch.setattr(contest, "call_apart", simulate)
    entries = [Entry(f"{name}_*.blend", Path(name)) for name in "abc"]
    results = contest.race(entries, machine.Survey(MACHINE, "bus", [general]), Settings(1920, 64, 60))

    text = table.markdown(results)
    rows, reason = cells(text), r"Out of memory \| loading ..."
    assert rows[0] == ["Scene", "", "Warpath", "Cycles CUDA", "Cycles OptiX"]
    assert rows[2] == [r"a\_\*.blend", "First, s", "2.00", "4.00 (2.00x)", "1.00 (0.50x)"]
    assert rows[4] == ["", "GPU MiB", "500", "2,000 (4.00x)", "1,000 (2.00x)"]
    assert rows[7][2:] == ["1.00", "8.00 (8.00x)", reason] and rows[8][2:] == ["1.00", "18.00 (18.00x)", "-"]
    assert rows[12][2:] == ["1.00", "99.00", reason] and rows[16][1:] == ["Picture", "-", "**differs**", "-"]
    assert rows[-2][:5] == ["Cycles CUDA", "2 of 3", "4.00x", "6.00x", "2.00x"]
    assert rows[-1][:5] == ["Cycles OptiX", "1 of 3", "0.50x", "3.00x", "2.00x"]
    assert text.isascii() and text.index("RTX 4060") < text.index("580.88") < text.index("Windows 11") < text.index("|")
    means = json.loads(json.dumps(results.as_json(), allow_nan=False))["means"]
    assert [means[engine]["noise"] for engine in results.rivals] == pytest.approx([0.5, 0.25], rel=0.05)


def test_the_general_kernels_are_found_beside_the_package_or_in_the_users_cache(tmp_path, monkeypatch):
    beside = KernelCache(tmp_path / "prepared")
    compiler = SimpleNamespace(name="NVRTC 13.0", key=str, prepared=lambda: beside)
    device = SimpleNamespace(compiler=compiler, driver=CARD.driver)
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(machine, "list_gpus", lambda: [Card(CARD.name, 89, 24, 8188 * MIB)])
    monkeypatch.setattr(machine, "open_device", lambda _: nullcontext(device))
    monkeypatch.setattr(machine, "prepared_units", lambda: ["trace", "shade"])
    monkeypatch.setattr(nvml, "used_bytes", lambda _: 900 * MIB)
    beside.store("trace", Binary(b"code", ""))
    assert not machine._gpu("bus")[0].general_kernels
    KernelCache().store("shade", Binary(b"code", ""))
    assert machine._gpu("bus") == (CARD, [KernelCache().folder / "shade"])


@pytest.mark.parametrize(
    ("readings", "peak"), [([900, 1500, 1200], 600), ([4000, 900, 1500, 800], 600), ([None, None], None)]
)
def test_the_peak_is_a_rise_even_while_an_earlier_process_ends(monkeypatch, readings, peak):
    memory = MemoryPeak("bus")
    for used in readings:
        monkeypatch.setattr(nvml, "used_bytes", {"bus": used and used * MIB}.get)
        memory.watch()
    assert memory.mib == peak


def test_a_denoisers_blotches_are_noise_but_a_change_is_not():
    ours, theirs = (pair(seed, deviation=0.06, grain=4) for seed in (1, 2))
    assert not compare(ours, theirs)[0] and compare(ours, theirs, denoised=True)[0]
    assert not compare(ours * 1.03, theirs, denoised=True)[0]
    assert not compare(pair(1, deviation=0.5, grain=4), theirs, denoised=True)[0]
    ours[:, :32, :32] *= 0.5
    assert not compare(ours, theirs, denoised=True)[0]


def test_a_border_of_one_pixel_can_be_compared():
    dot = pair(1)[:, :1, :1]
    assert compare(dot, dot)[0] and not compare(dot * 2, dot)[0] and noise(dot) > 0


@pytest.mark.parametrize(
    ("message", "shared"),
    [
        ("cannot open /home/ann/My Films/a.blend: no such file", "cannot open ..."),
        ('Cannot read "\\\\server\\Secret Film\\a.png"', "Cannot read ..."),
        ("ANN_2 is planned\nsecond line", "..._2 is planned"),
        ("long " * 99, ("long " * 32)[:157] + "..."),
    ],
)
def test_reasons_hold_no_path_or_user_name(monkeypatch, message, shared):
    monkeypatch.setenv("LOGNAME", "ann")
    assert shareable_reason(message) == shared
    assert without_user("ann-kitchen\n2") == "...-kitchen 2"
