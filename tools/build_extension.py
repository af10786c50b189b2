"""Build the extension's zips, with CuPy, NVRTC and the general kernels inside, and have Blender validate them."""

import argparse
import importlib.util
import itertools
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .general_kernels import build_general_kernels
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


def complete(code: Path, wheels: list[Path], kernels: list[Path], platform: str, archive: Path) -> None:
    """Blender's builder would spend most of its time compressing the wheels a second time."""
    names = [f"./wheels/{wheel.name}" for wheel in wheels]
    heading = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(names, indent=2)}\n"
    with zipfile.ZipFile(code) as source, zipfile.ZipFile(archive, "w") as target:
        for entry in source.infolist():
            target.writestr(entry, (heading.encode() if entry.filename == MANIFEST else b"") + source.read(entry))
        for wheel in wheels:
            target.write(wheel, f"wheels/{wheel.name}")
        for kernel in kernels:
            target.write(kernel, f"prepared/{kernel.parent.name}/{kernel.name}", zipfile.ZIP_DEFLATED)


def build(variants: list[Variant], architectures: Sequence[int], wheel_folder: Path, folder: Path) -> None:
    manifest = tomllib.loads((ROOT / MANIFEST).read_text())
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".warpath-", dir=folder) as scratch:
        code, draft = Path(scratch, "code.zip"), Path(scratch, "draft.zip")
        run_builder("build", f"--source-dir={ROOT}", f"--output-filepath={code}")
        kernels = {
            cuda: build_general_kernels(cuda, architectures, wheel_folder, Path(scratch))
            for cuda in {variant.cuda for variant in variants}
        }
        for variant in variants:
            complete(code, fetch(variant, wheel_folder), kernels[variant.cuda], PLATFORMS[variant.platform], draft)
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
        "--architectures", nargs="*", type=int, required=True, help="of the general kernels: 80 for sm_80"
    )
    parser.add_argument(
        "--wheels", type=Path, default=ROOT / "build/wheels", help="keeps the downloads; if full, no network is needed"
    )
    arguments = parser.parse_args()
    choices = itertools.product(arguments.platform, arguments.python, arguments.cuda)
    build([Variant(*choice) for choice in choices], arguments.architectures, arguments.wheels, arguments.folder)


if __name__ == "__main__":
    main()
