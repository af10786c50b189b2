"""Runs a module of tests/scripts in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path


def figures_of(module, *arguments):
    """What it prints after "Figures: ", which `pytest -s` shows too."""
    command = [sys.executable, "-m", f"scripts.{module}", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    _, found, rest = done.stdout.rpartition("Figures: ")
    assert done.returncode == 0 and found, done.stdout[-1000:] + done.stderr[-3000:]
    line = rest.splitlines()[0]
    print(f"\n{module} {' '.join(arguments)}: {line}")
    return json.loads(line)
