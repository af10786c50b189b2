"""The pinned wheels for each of the extension's zips."""

import hashlib
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

PINS = Path(__file__).with_name("wheels.toml")
PLATFORMS = {"linux": "linux-x64", "windows": "windows-x64"}  # ours, and Blender's
PYTHONS = ("3.11", "3.13")
CUDAS = ("12", "13")


@dataclass(frozen=True)
class Variant:
    platform: str
    python: str
    cuda: str

    @property
    def words(self) -> tuple[str, ...]:
        return (self.platform, f"py{self.python}", f"cuda{self.cuda}")

    def pins(self) -> dict[str, str]:
        """The SHA-256 of each wheel, by its file's name."""
        tables = tomllib.loads(PINS.read_text())
        chosen = [table for heading, table in tables.items() if set(heading.split()) <= set(self.words)]
        return {name: digest for table in chosen for name, digest in table.items()}


def _download(name: str, python: str, folder: Path) -> None:
    project, version, *_, platforms = name.removesuffix(".whl").split("-")
    print(f"Downloading {name}", flush=True)
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-version={python}", *(f"--platform={each}" for each in platforms.split("."))]
    if subprocess.run([*command, f"--dest={folder}", f"{project}=={version}"]).returncode:
        sys.exit(f"pip could not download {name}. Without a network, put that file in {folder}")
    if not (folder / name).exists():
        sys.exit(f"pip chose another file than {name}. Put that file in {folder}")


def fetch(variant: Variant, folder: Path) -> list[Path]:
    """Download those that `folder` lacks, and check them all."""
    pins = variant.pins()
    for name, digest in pins.items():
        if not (folder / name).exists():
            _download(name, variant.python, folder)
        with (folder / name).open("rb") as wheel:
            if hashlib.file_digest(wheel, "sha256").hexdigest() != digest:
                sys.exit(f"{folder / name} is not the file that {PINS.name} pins. Delete it to download it again")
    return [folder / name for name in pins]
