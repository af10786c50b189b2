"""How the make targets choose an interpreter and the extras to install."""

import subprocess
import sys
from pathlib import Path

import pytest

from warpath.tools.environment import wanted_extras

WITH_PYTHON = Path(__file__).resolve().parents[2] / "tools/with-python.sh"


def add_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("nvidia_smi", "compiler", "extras"),
    [
        (None, "g++", []),
        (None, None, ["cpu"]),
        ("exit 9", "c++", []),
        ("echo '580.65.06, 9.0'", None, ["cuda13"]),
        ("echo '550.54.15, 9.0'", None, ["cuda12"]),
        ("echo '580.65.06, 8.9'; echo '580.65.06, 6.1'", None, ["cuda12"]),
    ],
)
def test_extras_suit_the_machine(tmp_path, monkeypatch, nvidia_smi, compiler, extras):
    if nvidia_smi:
        add_program(tmp_path, "nvidia-smi", nvidia_smi)
    if compiler:
        add_program(tmp_path, compiler, "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    assert wanted_extras(device=True, dev=False) == extras


def run_with_python(folder, **environment):
    environment |= {"PATH": str(folder), "HOME": str(folder)}
    return subprocess.run(
        ["/bin/sh", WITH_PYTHON, "-c", "print(6 * 7)"], env=environment, capture_output=True, text=True
    )


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="a relocated Python may not start in a bare environment")
def test_a_shim_that_does_not_run_is_passed_over(tmp_path):
    add_program(tmp_path, "python3.13", "exit 127")
    (tmp_path / "python3").symlink_to(sys.executable)
    assert run_with_python(tmp_path).stdout == "42\n"


@pytest.mark.parametrize("environment", [{}, {"PYTHON": "/bin/false"}])
def test_without_a_suitable_python_the_versions_are_named(tmp_path, environment):
    done = run_with_python(tmp_path, **environment)
    assert done.returncode == 1
    assert "3.13" in done.stderr and "3.11" in done.stderr
