"""Error and samples under Cycles' default adaptive sampling and denoising, for both engines, on the CPU.

    python benchmarks/default_sampling.py FILE.blend ...

The error is the root mean square against the converged picture, of values compressed as for a display. It is taken
from the product of the differences from two independent references, in which their own noise cancels.
"""

import argparse
import hashlib
import importlib
import tempfile
from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from warpath.benchmarks.yardstick import CACHE
from warpath.cli.blender import blender_with_addon
from warpath.cli.race.job import configure

DEFAULTS = (
    *("samples", "use_adaptive_sampling", "adaptive_threshold", "adaptive_min_samples"),
    *("use_denoising", "denoiser", "denoising_input_passes", "denoising_prefilter", "denoising_quality"),
)


def render(path: Path, engine: str, size: int, seed: int, fixed_samples: int = 0) -> NDArray[np.float32]:
    """The compressed colour, and the samples taken."""
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False, load_ui=False)
    scene, layer = bpy.context.scene, bpy.context.view_layer
    configure(scene, size, fixed_samples, seed)
    for name in () if fixed_samples else DEFAULTS:
        scene.cycles.property_unset(name)
    scene.render.engine, scene.cycles.device = engine, "CPU"
    layer.cycles.pass_debug_sample_count = layer.cycles.use_denoising = True
    scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.image_settings.use_exr_interleave = True
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "picture.exr"))
        bpy.ops.render.render(write_still=True)
        image = importlib.import_module("OpenImageIO").ImageBuf(scene.render.filepath)
        names = [f"{layer.name}.{name}" for name in ("Combined.R", "Combined.G", "Combined.B", "Debug Sample Count.X")]
        pixels = image.get_pixels()[..., [image.spec().channelindex(name) for name in names]]
    return np.dstack([pixels[..., :3] / (1 + np.abs(pixels[..., :3])), pixels[..., 3] * scene.cycles.samples])


def from_cycles(path: Path, size: int, seed: int, fixed_samples: int = 0) -> NDArray[np.float32]:
    key = hashlib.sha256(path.read_bytes() + f"{bpy.app.version} {size} {seed} {fixed_samples}".encode()).hexdigest()
    stored = CACHE / f"{key}.npy"
    if not stored.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(stored, render(path, "CYCLES", size, seed, fixed_samples))
    return np.asarray(np.load(stored))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--reference-samples", type=int, default=2048)
    args = parser.parse_args()
    bpy.utils.expose_bundled_modules()
    with blender_with_addon():
        for path in args.files:
            first, second = (from_cycles(path, args.size, seed, args.reference_samples) for seed in (1, 2))
            pictures = {"Cycles": from_cycles(path, args.size, 3), "Warpath": render(path, "WARPATH", args.size, 4)}
            for engine, picture in pictures.items():
                error = np.sqrt(((picture - first) * (picture - second))[..., :3].mean())
                print(
                    f"{path.stem:16} {engine:8} error {error:.5f} in {picture[..., 3].mean():6.1f} samples", flush=True
                )


if __name__ == "__main__":
    main()
