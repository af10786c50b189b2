"""The kernel cache, and the compilers behind it."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from support.script_compiler import Script
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.toolchain.cache import KernelCache
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.device.toolchain.host_compiler import HostCompiler
from warpath.engine.render.monitor import Cancelled

UNIT = Unit("tiny", 'extern "C" int answer() { return 42; }')


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def writing(text):
    return Unit(text, f"import sys; print('log of {text}', end=''); open(sys.argv[1], 'w').write('{text}\\0{text}')")


def codes(binaries):
    return [binary.code.decode() for binary in binaries]


def test_a_second_process_compiles_nothing():
    script = (
        "from warpath.engine.device.toolchain.compiler import Unit\n"
        "from warpath.engine.device.toolchain.host_compiler import HostCompiler\n"
        f"(binary,) = HostCompiler().compile([{UNIT!r}], lambda left: print('compiling'))\n"
        "print(binary.code.hex())"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script], text=True).split() for _ in range(2))
    assert first[0] == "compiling" and second == first[-1:]


def test_binaries_come_in_order_and_equal_units_compile_once():
    compiler, units = Script(), [writing(text) for text in "abca"]
    fresh = compiler.compile(units)
    assert codes(fresh) == ["a\0a", "b\0b", "c\0c", "a\0a"] and fresh[1].log == "log of b"
    assert compiler.compile(units) == fresh
    assert compiler.runs == 3


def test_the_key_is_the_source_the_options_and_the_compiler():
    compiler, unit = Script(), writing("a")
    for each, runs in [
        (unit, 1),
        (replace(unit, name="b"), 1),
        (writing("b"), 2),
        (replace(unit, register_limit=64), 3),
    ]:
        compiler.compile([each])
        assert compiler.runs == runs
    compiler.identity = "a newer script"
    compiler.compile([unit])
    assert compiler.runs == 4


@pytest.mark.parametrize("flag", ["-DANOTHER_VERSION", "-g"])
def test_another_host_compiler_has_other_keys(monkeypatch, flag):
    usual = HostCompiler()
    monkeypatch.setenv("CXX", shlex.join([*usual.program, flag]))
    assert HostCompiler().key(UNIT) != usual.key(UNIT)


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"", lambda data: data[:-1] + b"?"])
def test_a_damaged_entry_is_compiled_again_and_mended(cache, damage):
    compiler = Script()
    compiler.compile([writing("a")])
    (entry,) = cache.glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert codes(compiler.compile([writing("a")]) + compiler.compile([writing("a")])) == ["a\0a"] * 2
    assert compiler.runs == 2


def test_a_cache_that_cannot_be_written_only_costs_time(cache):
    cache.write_text("a file where the folder should be, which stops root too")
    compiler = Script()
    assert codes(compiler.compile([writing("a")]) + compiler.compile([writing("a")])) == ["a\0a"] * 2
    assert compiler.runs == 2


def test_an_error_names_the_kernel_and_quotes_the_compiler(cache):
    with pytest.raises(DeviceError, match=r"(?s)The broken kernel did not compile.*no_such_name"):
        HostCompiler().compile([Unit("broken", "int x = no_such_name;")])
    assert not list(cache.glob("*/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_cancelling_kills_the_compiler_and_its_children(tmp_path, cache):
    """Both hold a pipe open, which ends only once both are gone."""
    os.mkfifo(pipe := tmp_path / "pipe")
    reader, started = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), tmp_path / "started"
    source = f"import os, time; pipe = open({str(pipe)!r}, 'w'); os.fork(); open({str(started)!r}, 'w'); time.sleep(30)"

    def waiting(left):
        if started.exists():
            raise Cancelled

    with os.fdopen(reader, "rb") as held:
        begun = time.monotonic()
        with pytest.raises(Cancelled):
            Script().compile([Unit("slow", source)], waiting)
        os.set_blocking(reader, True)
        assert held.read() == b""
    assert time.monotonic() - begun < 20
    assert not list(cache.glob("*/*"))


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(DeviceError, match=r"no-such-compiler does not run: install g\+\+"):
        HostCompiler()
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(DeviceError, match=r"needs a C\+\+ compiler: install g\+\+.*ziglang"):
        HostCompiler()


def test_a_full_cache_loses_what_has_gone_unused_for_longest(monkeypatch):
    compiler, units = Script(), [writing(letter) for letter in "abc"]
    compiler.compile(units[:2])
    kept = KernelCache()
    for age, unit in enumerate(units[:2]):
        os.utime(kept.folder / compiler.key(unit), (age, age))
    (kept.folder / "notes.txt").write_text("the user's own")
    monkeypatch.setattr("warpath.engine.device.toolchain.cache.MAX_BYTES", kept.usage()[1])
    compiler.compile(units[:1])
    compiler.compile(units[2:])
    assert {path.name for path in kept.folder.iterdir()} == {"notes.txt", *map(compiler.key, units[::2])}
