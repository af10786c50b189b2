"""Install one of the extension's zips into a clean profile and render, using no CuPy or NVRTC but the zip's.

It needs Linux and only the standard library.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "tests/scripts/install.py"
TIME_LIMIT = 600  # seconds


def run(command: list[str | Path], environment: dict[str, str]) -> str:
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIME_LIMIT
    )
    if done.returncode or "Traceback" in done.stdout:
        sys.exit(f"{done.stdout}\nFailed with status {done.returncode}: {' '.join(map(str, command))}")
    return done.stdout


def clean_environment(folder: Path, device: str) -> dict[str, str]:
    (folder / "profile").mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("WARPATH_", "PYTHONPATH"))}
    return kept | {
        "BLENDER_USER_RESOURCES": str(folder / "profile"),
        "CUPY_CACHE_DIR": str(folder / "cupy"),
        "WARPATH_CACHE_DIR": str(folder / "kernels"),
        "WARPATH_DEVICE": device,
    }


def render_as_a_farm_does(blender: str, folder: Path, environment: dict[str, str]) -> None:
    """In a new process, with no script: the profile alone enables the extension."""
    command: list[str | Path] = [blender, "--background", folder / "poster.blend", "-E", "WARPATH"]
    run([*command, "-o", folder / "farm#", "-f", "1"], environment)
    if (folder / "farm1.tga").read_bytes() != (folder / "poster.tga").read_bytes():
        sys.exit("blender --background -E WARPATH rendered another picture")
    print("blender --background poster.blend -E WARPATH -f 1: the same picture")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    host = parser.add_mutually_exclusive_group()
    host.add_argument("--python", default=sys.executable, help="a Python that has bpy; by default this one")
    host.add_argument("--blender", help="a Blender executable")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="warpath zip é ") as name:  # as profiles on Windows may be named
        folder = Path(name)
        environment = clean_environment(folder, arguments.device)
        start = [arguments.python]
        if arguments.blender:
            start = [arguments.blender, "--background", "--python-exit-code", "1", "--python"]
        run([*start, SCRIPT, "--", arguments.archive.resolve(), folder], environment)
        print((folder / "report.txt").read_text(encoding="utf-8"))
        if arguments.blender:
            render_as_a_farm_does(arguments.blender, folder, environment)
    print(f"Passed: {arguments.archive}\n")


if __name__ == "__main__":
    main()
