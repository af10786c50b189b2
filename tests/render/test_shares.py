"""However a frame is shared out, among subsets, borders, devices or interrupted runs, it is the same picture."""

import json
from dataclasses import field, make_dataclass, replace
from enum import Enum

import numpy as np
import pytest

from support.pilot import pilot_small_frames
from support.plain import render, stacked
from support.reports import Reporter, heavy_scene, reported
from support.scenes.noisy import noisy_in_one_corner
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.other_gpus import other_gpus
from warpath.engine.device.select import open_device
from warpath.engine.render.film.render_buffers import RenderBuffers
from warpath.engine.render.final import checkpoints
from warpath.engine.render.final.checkpoints import CheckpointFolder, Checkpoints
from warpath.engine.render.final.session import sample_frame
from warpath.engine.render.integrator import batches
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.scene.fingerprint import fingerprint
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.settings import Adaptive, Film, Region, Sampling

each_device = pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
each_sampling = pytest.mark.parametrize("adaptive", [None, Adaptive(0.02, 4)], ids=["uniform", "adaptive"])
OPTIONS = Options("MEGAKERNEL", tuning=SchedulerParameters(batch_samples=5))
COUNTED = (Pass(PassKind.SAMPLE_COUNT, "Count"),)


class Listener(Reporter):
    """Cancels once it has seen that many samples."""

    def __init__(self, stop_at=np.inf):
        super().__init__()
        self.stop_at, self.notes, self.choices = stop_at, [], []

    def inform(self, message):
        self.notes.append(message)

    def chose(self, choice):
        self.choices.append(choice)

    def cancelled(self):
        return bool(self.progresses) and self.progresses[-1].samples_done >= self.stop_at


def hills(adaptive=None):
    return replace(heavy_scene(8, 16), film=Film(48, 41, adaptive=adaptive, passes=COUNTED), sampling=Sampling(96))


@pytest.fixture(autouse=True)
def _pilot(monkeypatch):
    pilot_small_frames(monkeypatch)


def share(scene, subset=None, border=None):
    return replace(scene, sampling=replace(scene.sampling, subset=subset), film=replace(scene.film, border=border))


def assert_same_picture(picture, expected):
    """Only the order in which the samples are added up may differ."""
    assert expected[..., :3].std() > 0.05
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


def test_subsets_and_borders_take_the_choice_of_the_whole_frame(device):
    scene, whole, shared = noisy_in_one_corner(), Listener(), Listener()
    expected = render(scene, device, whole, OPTIONS)
    corner, beside, above = Region(0, 0, 3, 2), Region(3, 0, 21, 2), Region(0, 2, 24, 22)
    shares = [(None, corner), (range(256), beside), (range(3), above), (range(3, 21), above), (range(21, 299), above)]
    sums = RenderBuffers.zeros(scene.film)
    for subset, border in shares:
        sums.add(sample_frame(share(scene, subset, border), device, shared, OPTIONS).download())
    assert whole.choices[0].camera_rays < 1 and set(shared.choices) == set(whole.choices)
    assert_same_picture(stacked(sums.resolve(256)), expected)
    assert (shared.progresses[-1].samples_done, shared.progresses[-1].samples) == (235, 235)


def test_mattes_merge_by_id_and_the_last_pair_takes_what_does_not_fit():
    def matte(*pairs):
        sums = RenderBuffers.zeros(Film(1, 1, passes=(Pass(PassKind.CRYPTO_OBJECT, "Matte"),)))
        sums.passes[PassKind.CRYPTO_OBJECT].flat[: len(pairs)] = pairs
        sums.counts[:] = sum(pairs[1::2])
        return sums

    sums = matte(7, 1)
    sums.add(matte(-9, 4, 7, 1))
    sums.add(matte(5, 2))
    assert sums.resolve(8)["Matte"][0, 0].tolist() == [-9, 0.75, 7, 0.25]


@each_device
@pytest.mark.parametrize(
    ("scene", "scheduler"),
    [(hills(), "SPLIT"), (hills(Adaptive(0.02, 4)), "MEGAKERNEL"), (noisy_in_one_corner(), "MEGAKERNEL")],
    ids=["samples", "adaptive rows", "AUTO"],
)
def test_two_workers_on_one_device_make_the_picture_of_one(choice, scene, scheduler, monkeypatch):
    expected, _ = reported(scene, choice, scheduler=scheduler)
    monkeypatch.setattr(
        "warpath.engine.render.final.frame.BATCH_SECONDS", 0
    )  # or one could finish before the other starts
    workers, run_batch, monitor = set(), batches.BatchRunner._run_batch, Listener()
    monkeypatch.setattr(batches.BatchRunner, "_run_batch", lambda self: workers.add(self.device) or run_batch(self))
    with open_device(choice) as first, open_device(choice) as second:
        picture = render(scene, first, monitor, replace(OPTIONS, scheduler=scheduler), [second])
    assert workers == {first, second}
    assert_same_picture(picture, expected)
    done = [progress.samples_done for progress in monitor.progresses]
    assert done == sorted(done) and done[-1] == scene.sampling.samples


@pytest.mark.gpu
def test_the_visible_gpus_can_be_opened_and_no_more():
    with open_device("cuda") as first:
        with other_gpus(first, 0) as others:
            assert all(other.is_gpu for other in others)
        with pytest.raises(DeviceError, match=f"CUDA shows {len(others) + 1}"), other_gpus(first, len(others) + 2):
            pass


def checkpointed(scene, folder, monitor, choice="cpu", options=OPTIONS, workers=1):
    """Stores a checkpoint whenever it can."""
    kept = Checkpoints(CheckpointFolder(folder, 1e-9, resume=True), "layer", scene, options, monitor)
    with open_device(choice) as first, open_device(choice) as second:
        return render(scene, first, monitor, options, [second][: workers - 1], kept)


@each_device
@pytest.mark.parametrize(
    "scene", [hills(), hills(Adaptive(0.02, 4)), noisy_in_one_corner()], ids=["uniform", "adaptive", "AUTO"]
)
def test_a_render_goes_on_from_its_checkpoint(choice, scene, tmp_path):
    expected, _ = reported(scene, choice, scheduler="MEGAKERNEL")
    assert not scene.film.adaptive or expected[..., 4].min() < 32 / 96 < expected[..., 4].max()
    checkpointed(scene, tmp_path, Listener(stop_at=40), choice)
    monitor = Listener()
    assert_same_picture(checkpointed(scene, tmp_path, monitor, choice), expected)
    assert monitor.progresses[0].samples_done > 32 and not monitor.warnings


@each_sampling
def test_a_checkpoint_of_tiles_and_two_devices_serves_one_with_more_memory(adaptive, tmp_path, monkeypatch):
    monkeypatch.setattr("warpath.engine.render.final.frame.BATCH_SECONDS", 0)
    scene, short, ample = hills(adaptive), Listener(stop_at=60), Listener()
    expected, _ = reported(scene, "cpu", scheduler="MEGAKERNEL")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warpath.engine.render.final.worker.divisions", lambda _ledger, _film, paths: [(16, paths)])
        checkpointed(scene, tmp_path, short, workers=2)
    assert_same_picture(checkpointed(scene, tmp_path, ample), expected)
    assert len(ample.notes) > 1 and not ample.warnings


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("truncated", "damaged"),
        ("empty", "damaged"),
        ("one bit", "damaged"),
        ("version", "version 2, and this release reads up to 1"),
        ("seed", "have changed"),
        ("one point", "have changed"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_never_blended_in(change, reason, tmp_path, monkeypatch):
    scene = replace(hills(), sampling=Sampling(20))
    checkpointed(scene, tmp_path, Listener(stop_at=10))
    (file,) = tmp_path.iterdir()
    stored = bytearray(file.read_bytes())
    stored[len(stored) // 2] ^= change == "one bit"
    file.write_bytes(stored[: {"truncated": -100, "empty": 0}.get(change)])
    if change == "version":
        monkeypatch.setattr(checkpoints, "FORMAT_VERSION", 1)
    scene = replace(scene, sampling=Sampling(20, seed=int(change == "seed")))
    scene.meshes[0].positions[40, 2] += change == "one point"
    monitor = Listener()
    assert_same_picture(checkpointed(scene, tmp_path, monitor), reported(scene, "cpu", scheduler="MEGAKERNEL")[0])
    (warning,) = monitor.warnings
    assert reason in warning and not monitor.notes


def as_version_1(file):
    """Its header has a bare fingerprint, and no range of samples."""
    arrays = dict(np.load(file))
    stored = json.loads(str(arrays["header"]))
    header = {"format_version": 1, "scene": "0" * 64, "samples_done": stored["samples_done"], "seconds": 0.5}
    np.savez(file, **arrays | {"header": json.dumps(header)})


@pytest.mark.parametrize("change", [None, "size", "samples", "passes"])
def test_a_checkpoint_of_version_1_is_taken_if_its_size_samples_and_passes_agree(change, tmp_path):
    scene = replace(hills(), sampling=Sampling(20))
    checkpointed(scene, tmp_path, Listener(stop_at=10))
    (file,) = tmp_path.iterdir()
    assert file.name.startswith("warpath-8bca4ee66e19-")
    as_version_1(file)
    film = {
        "size": replace(scene.film, width=scene.film.width + 1),
        "passes": replace(scene.film, passes=(Pass(PassKind.MIST, "Mist"),)),
    }
    scene = replace(scene, film=film.get(change, scene.film), sampling=Sampling(4 if change == "samples" else 20))
    monitor = Listener()
    assert_same_picture(checkpointed(scene, tmp_path, monitor), reported(scene, "cpu", scheduler="MEGAKERNEL")[0])
    (warning,) = monitor.warnings
    assert ("have changed" if change else "cannot be checked") in warning and bool(monitor.notes) == (not change)


def test_a_folder_that_cannot_be_written_costs_only_the_checkpoints(tmp_path):
    (tmp_path / "file").touch()
    monitor = Listener()
    checkpointed(replace(hills(), sampling=Sampling(6)), tmp_path / "file", monitor)
    assert "No checkpoint can be stored" in monitor.warnings[0] and monitor.progresses[-1].samples_done == 6


def test_a_fingerprint_goes_by_content():
    assert fingerprint(hills()) == fingerprint(hills())
    assert fingerprint({"a": 1, "b": np.float32(2)}) == fingerprint({"b": 2.0, "a": 1})
    assert len({fingerprint(each) for each in (np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), np.zeros(0))}) == 4


def test_a_fingerprint_outlives_new_names_and_new_fields():
    old = make_dataclass("Old", [("kind", Enum), ("size", int, 1)])
    new = make_dataclass("New", [("sort", Enum), ("width", int, 1), ("added", tuple, field(default_factory=tuple))])
    before, after = Enum("Before", "A B"), Enum("After", "X Y")
    assert fingerprint(old(before.B, 3)) == fingerprint(new(after.Y, 3))
    others = [new(after.Y, 3), new(after.X, 3), new(after.Y), new(after.Y, 3, (1,)), new(after.Y, 1, 3)]
    assert len(set(map(fingerprint, others))) == len(others)
