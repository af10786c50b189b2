"""Build the extension's zips, with CuPy and NVRTC inside, and have Blender validate them."""

import argparse
import importlib.util
import itertools
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from .wheels import CUDAS, PLATFORMS, PYTHONS, Variant, fetch

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"


def run_builder(*arguments: str) -> None:
    """Blender's own, which comes with its Python module."""
    spec = importlib.util.find_spec("bpy")
    pattern = "*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
    builder = next(Path(spec.origin).parent.glob(pattern), None) if spec and spec.origin else None
    if not builder:
        sys.exit("Blender's extension builder was not found. Install it with: pip install bpy")
    done = subprocess.run([sys.executable, builder, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def add_wheels(code: Path, wheels: list[Path], platform: str, archive: Path) -> None:
    """Blender's builder would spend most of its time compressing the wheels a second time."""
    names = [f"./wheels/{wheel.name}" for wheel in wheels]
    heading = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(names, indent=2)}\n"
    with zipfile.ZipFile(code) as source, zipfile.ZipFile(archive, "w") as target:
        for entry in source.infolist():
            target.writestr(entry, (heading.encode() if entry.filename == MANIFEST else b"") + source.read(entry))
        for wheel in wheels:
            target.write(wheel, f"wheels/{wheel.name}")


def build(variants: list[Variant], wheel_folder: Path, folder: Path) -> None:
    manifest = tomllib.loads((ROOT / MANIFEST).read_text())
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".warpath-", dir=folder) as scratch:
        code, draft = Path(scratch, "code.zip"), Path(scratch, "draft.zip")
        run_builder("build", f"--source-dir={ROOT}", f"--output-filepath={code}")
        for variant in variants:
            add_wheels(code, fetch(variant, wheel_folder), PLATFORMS[variant.platform], draft)
            run_builder("validate", str(draft))
            archive = draft.replace(folder / f"{'-'.join([manifest['id'], manifest['version'], *variant.words])}.zip")
            print(f"{archive}  {archive.stat().st_size / 1e6:.0f} MB, valid", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the zips")
    parser.add_argument("--platform", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--python", nargs="+", choices=PYTHONS, default=PYTHONS, help="Blender's")
    parser.add_argument("--cuda", nargs="+", choices=CUDAS, default=["13"])
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / "build/wheels", help="keeps the downloads; if full, no network is needed"
    )
    arguments = parser.parse_args()
    choices = itertools.product(arguments.platform, arguments.python, arguments.cuda)
    build([Variant(*choice) for choice in choices], arguments.wheels, arguments.folder)


if __name__ == "__main__":
    main()
