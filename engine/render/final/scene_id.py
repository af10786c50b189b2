"""Identifies the scene behind a checkpoint or a part, as "RELEASE/FINGERPRINT"."""

import functools
import tomllib
from pathlib import Path

from ...scene.fingerprint import fingerprint
from ...scene.scene import Scene
from ..options import Options

MANIFEST = Path(__file__).resolve().parents[3] / "blender_manifest.toml"


@functools.cache
def release() -> str:
    return str(tomllib.loads(MANIFEST.read_text(encoding="utf-8"))["version"])


def scene_id(scene: Scene, options: Options) -> str:
    """Of all that decides a render's samples."""
    return f"{release()}/{fingerprint((scene, options.closure_limit, options.volume_stack_limit))}"


def scenes_match(first: str, second: str) -> bool | None:
    """None if that cannot be told: releases may export one scene differently. The ids of 0.1.0 name no release."""
    (release_a, _, hash_a), (release_b, _, hash_b) = first.rpartition("/"), second.rpartition("/")
    return hash_a == hash_b or (False if release_a == release_b else None)
