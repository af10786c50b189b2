"""Hold Warpath against Cycles on the same .blend files. Run it with a Python that has bpy.

    python benchmarks/yardstick.py look SCENE.blend ... [--out DIR]    same picture? (small renders, any machine)
    python benchmarks/yardstick.py race SCENE.blend ... [--out DIR]    time, noise and GPU memory (NVIDIA GPU)

Every render goes through bpy.ops.render.render() in a child process, with adaptive sampling,
denoising and compositing off. The add-on is loaded from --addon (default: the current folder).
An engine is CYCLES:CPU, CYCLES:CUDA, CYCLES:OPTIX or WARPATH; `WARPATH:name=value,...` also sets
properties of scene.warpath, as in WARPATH:integrator=BRANCHED_PATH.
At 128 px, `look` cannot see fine detail such as bump: that needs close-up scenes.
"""

import argparse
import ast
import ctypes
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

BLOCK = 4  # pixels; `look` compares the means of blocks this wide
BLOCK_TOLERANCE = 0.05  # of the block's brightness, beyond the noise
WRONG_BLOCKS = 0.01  # share of blocks that may still differ
GROSS_TOLERANCE, GROSS_BLOCKS = 0.5, 0.002  # the same two, for a small thing that is plainly wrong
MEAN_TOLERANCE = 0.02  # of the whole picture's brightness, in each channel
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "yardstick"


class GpuMemory:
    """Polls the whole GPU's used memory, so the CUDA context and stack reservations count too."""

    def __init__(self) -> None:
        self.nvml, self.handle = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
        self.nvml.nvmlInit_v2()
        self.nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(self.handle))
        self.idle = self.peak = self.used()
        threading.Thread(target=self.poll, daemon=True).start()

    def used(self) -> int:
        total_free_used = (ctypes.c_ulonglong * 3)()
        self.nvml.nvmlDeviceGetMemoryInfo(self.handle, total_free_used)
        return total_free_used[2]

    def poll(self) -> None:
        while True:
            self.peak = max(self.peak, self.used())
            time.sleep(0.005)

    def take_peak_mib(self) -> float:
        peak, self.peak = self.peak, 0
        return (peak - self.idle) / 2**20


def select_engine(bpy: Any, engine: str) -> None:
    name, _, options = engine.partition(":")
    scene = bpy.context.scene
    scene.render.engine = name
    if name == "CYCLES":
        scene.cycles.device = "CPU" if options == "CPU" else "GPU"
        if options != "CPU":
            preferences = bpy.context.preferences.addons["cycles"].preferences
            preferences.compute_device_type = options
            devices = preferences.get_devices_for_type(options)
            for device in devices:
                device.use = device.type == options
            if not any(device.use for device in devices):
                sys.exit(f"Cycles finds no {options} device")
        return
    for key, value in (option.split("=") for option in options.split(",") if option):
        setattr(scene.warpath, key, value if value.isupper() else ast.literal_eval(value))


def configure(scene: Any, size: int, samples: int, seed: int) -> None:
    render, cycles = scene.render, scene.cycles
    scale = size / max(render.resolution_x, render.resolution_y)
    render.resolution_x, render.resolution_y = (
        max(BLOCK, round(n * scale)) for n in (render.resolution_x, render.resolution_y)
    )
    render.resolution_percentage = 100
    render.use_compositing = render.use_sequencer = render.use_stamp = render.use_freestyle = False
    render.use_persistent_data = render.use_multiview = False
    render.threads_mode = "AUTO"
    render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    render.image_settings.color_mode, render.image_settings.exr_codec = "RGBA", "NONE"
    cycles.samples, cycles.seed, cycles.time_limit, cycles.use_layer_samples = samples, seed, 0, "IGNORE"
    cycles.use_adaptive_sampling = cycles.use_denoising = cycles.use_guiding = False


def give_up(error: Exception) -> None:
    sys.exit(f"the add-on did not load: {error!r}")


def enable_addon(job: dict[str, Any]) -> None:
    """Load the add-on from the job's folder, whatever that is called, unless the engine is Cycles."""
    import bpy  # noqa: F401 - it puts addon_utils on the path
    import addon_utils

    if job["engine"].startswith("WARPATH"):
        Path(job["work"], "warpath").symlink_to(job["addon"])
        sys.path.insert(0, job["work"])
        addon_utils.enable("warpath", default_set=True, persistent=True, handle_error=give_up)


def read_picture(bpy: Any, path: str) -> np.ndarray:
    image = bpy.data.images.load(path)
    picture = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(picture.reshape(-1))
    return picture


def child(job: dict[str, Any]) -> None:
    """Render job["runs"], each from a freshly opened file; save the pictures and the seconds."""
    import bpy

    enable_addon(job)
    pictures, seconds, path = [], [], f"{job['work']}/picture.exr"
    for samples, seed in job["runs"]:
        bpy.ops.wm.open_mainfile(filepath=job["scene"], use_scripts=False, load_ui=False)
        select_engine(bpy, job["engine"])
        configure(bpy.context.scene, job["size"], samples, seed)
        start = time.perf_counter()
        bpy.ops.render.render()
        seconds.append(time.perf_counter() - start)
        next(i for i in bpy.data.images if i.type == "RENDER_RESULT").save_render(path)
        pictures.append(read_picture(bpy, path))
    np.savez(f"{job['work']}/result.npz", pictures=pictures[-2:], seconds=seconds)


def run_child(
    program: list[str],
    args: argparse.Namespace,
    scene: Path,
    job: dict[str, Any],
    environment: dict[str, str],
    log: Path | None = None,
) -> dict[str, np.ndarray]:
    """Run `python PROGRAM --child JOB`, and return the arrays that it saves as result.npz in job["work"]."""
    with tempfile.TemporaryDirectory() as work:
        job = job | {"scene": str(scene.resolve()), "size": args.size, "addon": str(args.addon.resolve()), "work": work}
        try:
            done = subprocess.run(
                [sys.executable, *program, "--child", json.dumps(job)],
                env=os.environ | environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=args.timeout,
            )
        except subprocess.TimeoutExpired:
            raise RuntimeError(f"{job['engine']}: no picture in {args.timeout} s") from None
        if log:
            log.write_text(done.stdout + done.stderr)
        if not Path(work, "result.npz").exists():
            last = (done.stderr.strip() or done.stdout.strip() or f"exit {done.returncode}").splitlines()[-1]
            raise RuntimeError(f"{job['engine']}: {last}")
        return dict(np.load(Path(work, "result.npz")))


def render(
    args: argparse.Namespace, scene: Path, engine: str, runs: list[tuple[int, int]], **environment: str
) -> dict[str, np.ndarray]:
    return run_child([__file__], args, scene, {"engine": engine, "runs": runs}, environment)


def blocks(picture: np.ndarray) -> np.ndarray:
    height, width = (n // BLOCK for n in picture.shape[:2])
    return picture[: height * BLOCK, : width * BLOCK].reshape(height, BLOCK, width, BLOCK, -1).mean((1, 3))


def compare(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str, np.ndarray]:
    """Compare two pairs of renders; the difference inside each pair tells how much is noise."""
    if ours.shape != theirs.shape or not np.isfinite(ours).all():
        return False, "wrong size, or NaN or infinite pixels", np.ones(1, bool)
    mean, reference = (blocks(pair.mean(0)) for pair in (ours, theirs))
    variance, reference_variance = (blocks((pair[0] - pair[1]) ** 2) / (4 * BLOCK**2) for pair in (ours, theirs))
    full_variance = variance + reference_variance
    # Being much noisier than Cycles earns no wider margin.
    variance = reference_variance + np.minimum(variance, 4 * reference_variance + 4 * reference_variance.mean((0, 1)))
    brightness = np.abs(reference).copy()
    brightness[..., :3] = brightness[..., :3].mean(-1, keepdims=True)
    floor = 0.1 * np.minimum(brightness.mean((0, 1)), 1) + 1e-4
    wrong = (np.abs(mean - reference) > BLOCK_TOLERANCE * (brightness + floor) + 4 * np.sqrt(variance)).any(-1)
    weight = 1 / (blocks_blurred(brightness) + floor)[..., :3]  # a few bright pixels must not decide the mean
    gross = (np.abs(mean - reference) > GROSS_TOLERANCE * (brightness + floor) + 8 * np.sqrt(full_variance)).any(-1)
    shift = ((mean - reference)[..., :3] * weight).mean((0, 1))
    shift_noise = np.sqrt((variance[..., :3] * weight**2).mean((0, 1)) / wrong.size)
    same = (
        wrong.mean() <= WRONG_BLOCKS
        and gross.mean() <= GROSS_BLOCKS
        and (np.abs(shift) <= MEAN_TOLERANCE + 3 * shift_noise).all()
    )
    tint = " ".join(f"{channel:+.1%}" for channel in shift)
    return bool(same), f"{wrong.mean():6.1%} of blocks differ, {gross.sum()} grossly; RGB {tint}", wrong


def blocks_blurred(picture: np.ndarray) -> np.ndarray:
    padded = np.pad(picture, ((2, 2), (2, 2), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1)).mean((-2, -1))


def save_png(path: Path, panels: list[np.ndarray]) -> None:
    import bpy

    sheet = np.concatenate([np.nan_to_num(panel[..., :3]) for panel in panels], axis=1).clip(0, 1) ** (1 / 2.2)
    image = bpy.data.images.new("sheet", sheet.shape[1], sheet.shape[0])
    image.pixels.foreach_set(np.dstack([sheet, np.ones(sheet.shape[:2])]).astype(np.float32).ravel())
    image.save(filepath=str(path.resolve()))


def look(args: argparse.Namespace) -> int:
    matched = 0
    CACHE.mkdir(parents=True, exist_ok=True)
    for scene in args.scenes:
        try:
            key = hashlib.sha256(
                scene.read_bytes() + f"{version('bpy')} {args.size} {args.samples}".encode()
            ).hexdigest()
            if not (CACHE / f"{key}.npy").exists():
                np.save(
                    CACHE / key, render(args, scene, "CYCLES:CPU", [(args.samples, 1), (args.samples, 2)])["pictures"]
                )
            theirs = np.nan_to_num(np.load(CACHE / f"{key}.npy"))
            ours = render(args, scene, args.engine, [(args.samples, 3), (args.samples, 4)])["pictures"]
        except RuntimeError as error:
            print(f"FAIL {scene}: {error}", flush=True)
            continue
        same, detail, wrong = compare(ours, theirs)
        matched += same
        print(f"{'ok  ' if same else 'FAIL'} {scene}: {detail}", flush=True)
        if args.out and wrong.ndim == 2:
            marked = theirs.mean(0) * 0.2
            rows, columns = np.nonzero(np.kron(wrong, np.ones((BLOCK, BLOCK))))
            marked[rows, columns] = (1, 0, 0, 1)
            save_png(args.out / f"{scene.parent.name}-{scene.stem}.png", [theirs.mean(0), ours.mean(0), marked])
    print(f"{matched} of {len(args.scenes)} scenes match Cycles")
    return int(matched < args.at_least * len(args.scenes))


def noise(pair: np.ndarray) -> float:
    """Relative variance per pixel, without the worst 0.1%, which a single firefly would decide."""
    relative = ((pair[0] - pair[1]) ** 2 / 2 / (pair.mean(0) ** 2 + 0.01))[..., :3].mean(-1)
    return float(np.sort(relative, axis=None)[: int(relative.size * 0.999)].mean())


def noises(pair: np.ndarray) -> dict[str, float]:
    return {"noise": noise(pair), "block_noise": noise(np.stack([blocks(picture) for picture in pair]))}


def speed(row: dict[str, Any], base: dict[str, Any]) -> float:
    """Gain in time to equal noise. Blur lowers the noise of pixels but not of blocks, so the worse one counts."""
    return float(base["frame"] / row["frame"] * min(base[kind] / row[kind] for kind in ("noise", "block_noise")))


def race(args: argparse.Namespace) -> int:
    memory, rows = GpuMemory(), []
    recorded = {row["scene"]: row for row in json.loads(args.against.read_text())} if args.against else {}
    if any((row["size"], row["samples"]) != (args.size, args.samples) for row in recorded.values()):
        sys.exit(f"{args.against} was recorded at another size or sample count")
    print(
        f"{args.size} px, {args.samples} samples. cold, set-up: 1-sample frames, kernel cache empty and warm.\n"
        f"speed: time to equal noise, against {args.against or args.engines[0]}."
    )
    print(
        f"{'scene':14}{'cold s':>8}{'set-up s':>9}{'frame s':>8}{'noise':>10}{'GPU MiB':>8}{'speed':>7} picture  engine"
    )
    for scene in args.scenes:
        base, reference = recorded.get(scene.stem), None
        for index, engine in enumerate(args.engines):
            memory.take_peak_mib()
            runs = [(1, 0), (1, 0), (args.samples, 2 * index + 1), (args.samples, 2 * index + 2)]
            try:
                with tempfile.TemporaryDirectory() as cache:
                    result = render(args, scene, engine, runs, WARPATH_DEVICE="cuda", WARPATH_CACHE_DIR=cache)
                pair, seconds = result["pictures"], result["seconds"]
                if not noise(pair) > 0:
                    raise RuntimeError(f"{engine}: NaN pixels, or two seeds gave one picture")
            except RuntimeError as error:
                print(f"{scene.stem:14}FAIL {error}", flush=True)
                if index == 0:
                    break
                continue
            row = {
                "scene": scene.stem,
                "engine": engine,
                "size": args.size,
                "samples": args.samples,
                "cold": seconds[0],
                "setup": seconds[1],
                "frame": seconds[2:].mean(),
                "mib": memory.take_peak_mib(),
                **noises(pair),
            }
            row["speed"] = speed(row, base) if base else None
            row["same"] = None if reference is None else compare(pair, reference)[0]
            base, reference = base or row, pair if reference is None else reference
            rows.append(row)
            if args.out:
                (args.out / "race.json").write_text(json.dumps(rows, indent=1))
            print(
                "{scene:14.13}{cold:8.2f}{setup:9.2f}{frame:8.2f}{noise:10.2e}{mib:8.0f}".format(**row),
                f"{row['speed']:6.2f}" if row["speed"] else "     -",
                {None: "-       ", True: "same    ", False: "DIFFERS "}[row["same"]],
                engine,
                flush=True,
            )
    if len(rows) < len(args.scenes) * len(args.engines) or any(row["same"] is False for row in rows):
        print("no mean: a scene failed or differs")
        return 1
    for engine in args.engines:
        speeds = [row["speed"] for row in rows if row["engine"] == engine and row["speed"] and row["scene"] != "cube"]
        if speeds:
            print(f"{engine}: {np.exp(np.log(speeds).mean()):.2f}x, geometric mean of {len(speeds)} scenes")
    return 0


def main() -> int:
    if sys.argv[1:2] == ["--child"]:
        child(json.loads(sys.argv[2]))
        return 0
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for command, size, samples in ((look, 128, 32), (race, 1920, 256)):
        sub = commands.add_parser(command.__name__)
        sub.set_defaults(command=command)
        sub.add_argument("scenes", type=Path, nargs="+")
        sub.add_argument("--addon", type=Path, default=Path())
        sub.add_argument("--size", type=int, default=size, help="pixels along the longer side")
        sub.add_argument("--samples", type=int, default=samples)
        sub.add_argument("--timeout", type=int, default=300, help="seconds for one engine on one scene")
        sub.add_argument("--out", type=Path, help="look: Cycles | engine | differing blocks, as PNG; race: JSON")
        if command is look:
            sub.add_argument("--engine", default="WARPATH")
            sub.add_argument("--at-least", type=float, default=1, help="share of scenes that must match")
        else:
            sub.add_argument("--engines", nargs="+", default=["CYCLES:CUDA", "WARPATH"])
            sub.add_argument("--against", type=Path, help="a recorded race.json, to tune without running Cycles")
    args = parser.parse_args()
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    return int(args.command(args))


if __name__ == "__main__":
    sys.exit(main())
