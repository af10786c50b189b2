"""Create or update the virtual environment that the make targets use. Needs only the standard library."""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CUDA_13_MIN_DRIVER = 580
CUDA_13_MIN_CAPABILITY = 7.5  # Turing
BLENDER_CHECK = """
from warpath.cli.blender import CommandError, import_bpy
try:
    import_bpy()
except CommandError as error:
    raise SystemExit(error) from None
"""


def cuda_extra() -> str | None:
    """The extra that suits this machine's NVIDIA driver and GPUs, if it has any."""
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        report = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    gpus = re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", report, re.MULTILINE)
    if not gpus:
        return None
    recent = all(int(driver) >= CUDA_13_MIN_DRIVER and float(sm) >= CUDA_13_MIN_CAPABILITY for driver, sm in gpus)
    return "cuda13" if recent else "cuda12"


def has_compiler() -> bool:
    return bool(os.environ.get("CXX")) or any(map(shutil.which, ("c++", "g++", "clang++")))


def wanted_extras(device: bool, dev: bool) -> list[str]:
    extras = ["dev"] if dev else []
    cuda = cuda_extra() if device else None
    if cuda:
        extras.append(cuda)
    if device and (dev or not cuda) and not has_compiler():
        extras.append("cpu")
    return extras


def is_usable(python: Path) -> bool:
    """Whether the environment exists and works. One made with another version gives way only to an explicit PYTHON."""
    try:
        report = subprocess.run([python, "-m", "pip", "--version"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return False
    return not os.environ.get("PYTHON") or f"(python 3.{sys.version_info.minor})" in report


def create(folder: Path) -> None:
    print(f"Creating {folder} with {sys.executable}", flush=True)
    replace = ["--clear"] if (folder / "pyvenv.cfg").exists() else []
    if subprocess.run([sys.executable, "-m", "venv", *replace, folder]).returncode:
        sys.exit(
            f"Could not create {folder}. On Debian and Ubuntu: apt-get install python3.{sys.version_info.minor}-venv"
        )


def install(folder: Path, extras: list[str]) -> None:
    """Install the checkout with `extras`, unless they were installed since pyproject.toml last changed."""
    recipe = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = folder / "-".join(["installed", *extras])
    if any(set(extras) <= set(old.name.split("-")) and old.read_text() == recipe for old in folder.glob("installed*")):
        return
    requirement = f".[{','.join(extras)}]" if extras else "."
    print(f"pip install -e {requirement}  (the first time, this downloads several hundred MB)", flush=True)
    pip: list[str | Path] = [folder / "bin/python", "-m", "pip", "install", "--quiet"]
    if subprocess.run([*pip, "--no-compile", "-e", requirement], cwd=ROOT).returncode:  # most modules are never used
        sys.exit(f"pip could not install {requirement}")
    if subprocess.run([folder / "bin/python", "-c", BLENDER_CHECK]).returncode:
        sys.exit(1)
    stamp.write_text(recipe)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", action="store_true", help="add CUDA if there is a GPU, and a compiler if needed")
    parser.add_argument("--dev", action="store_true", help="add the linters and the test tools")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    if not is_usable(folder / "bin/python"):
        create(folder)
    install(folder, wanted_extras(arguments.device, arguments.dev))


if __name__ == "__main__":
    main()
