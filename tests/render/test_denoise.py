"""Denoising, and with it Cycles' default sampling."""

from dataclasses import replace

import numpy as np
import pytest

from support import build
from support.nodes import material, node, world
from support.passes import layer_pairs, render_layers, still_life
from support.plain import stacked, unstacked
from warpath.engine.device.select import open_device
from warpath.engine.render.film import oidn
from warpath.engine.render.film.denoise import Denoiser, image_bytes, library_bytes
from warpath.engine.render.monitor import Monitor
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.settings import Denoising, Film

GUIDES = (Pass(PassKind.DENOISING_ALBEDO, "Albedo"), Pass(PassKind.DENOISING_NORMAL, "Normal"))


@pytest.fixture
def library():
    try:
        oidn.library()
    except oidn.DenoiserError as error:
        pytest.skip(str(error))


class Listener(Monitor):
    def __init__(self, patience=np.inf):
        self.warnings, self.patience = [], patience

    def warn(self, message):
        self.warnings.append(message)

    def cancelled(self):
        self.patience -= 1
        return self.patience < 0


def noisy_stripes(denoising=None):
    """A picture with its guides, its film, and the colour that it would have without noise."""
    albedo = np.broadcast_to(np.where(np.arange(48)[:, None] % 4 < 2, 0.5, 0.4), (32, 48, 3))
    random = np.random.default_rng(1)
    color, alpha = albedo * random.exponential(size=(32, 48, 1)), random.uniform(size=(32, 48, 1))
    picture = np.dstack([color, alpha, albedo, np.broadcast_to((0, 0, -1), albedo.shape)]).astype(np.float32)
    return picture, Film(48, 32, denoising=denoising or Denoising(), passes=GUIDES), albedo


def error(picture, truth):
    """Root mean square, of values compressed as for a display."""
    found, expected = (each[..., :3] / (1 + each[..., :3]) for each in (picture, truth))
    return np.sqrt(np.mean((found - expected) ** 2))


def denoised(picture, film, device, monitor, denoiser=None):
    if device is None:
        return stacked(Denoiser().denoised(unstacked(picture, film), monitor))
    with device.scratch():
        return stacked((denoiser or Denoiser(device, device.arena())).denoised(unstacked(picture, film), monitor))


def test_only_the_colour_changes(library, device):
    (picture, film, truth), monitor = noisy_stripes(), Listener()
    result = denoised(picture, film, device, monitor)
    assert not monitor.warnings
    assert error(result, truth) < error(picture, truth) / 4
    assert (result[..., 3:] == picture[..., 3:]).all()


def test_caught_shadows_are_denoised_in_the_alpha_or_in_their_pass(library):
    picture, film, truth = noisy_stripes()
    film = replace(film, shadow_catcher=True, transparent=True)
    picture[:4, :, 3] = 1
    alpha = denoised(picture, film, None, Monitor())[..., 3]
    assert (alpha[:4] == 1).all() and alpha[8:].std() < picture[8:, :, 3].std() / 2

    film = replace(film, passes=(*GUIDES, Pass(PassKind.SHADOW_CATCHER, "Shadow Catcher")))
    result = denoised(np.dstack([picture, picture[..., :3]]), film, None, Monitor())
    assert error(result[..., -3:], truth) < error(picture, truth) / 4
    assert (result[..., 3] == picture[..., 3]).all()


def test_each_setting_has_an_effect(library):
    settings = (Denoising(), Denoising("RGB"), Denoising("RGB_ALBEDO"), Denoising(prefilter="FAST"))
    settings += (Denoising(prefilter="NONE"), Denoising(quality="BALANCED"))
    results = {denoised(*noisy_stripes(each)[:2], None, Monitor()).tobytes() for each in settings}
    assert len(results) == len(settings)


def test_cancelling_leaves_the_noisy_picture(library):
    (picture, film, _), monitor = noisy_stripes(), Listener(patience=3)
    assert (denoised(picture, film, None, monitor) == picture).all()
    assert not monitor.warnings


def test_one_device_and_its_filters_serve_every_picture_and_are_in_the_ledger(library, device, monkeypatch):
    made, new_filter = [], oidn.library().oidnNewFilter
    monkeypatch.setattr(oidn.library(), "oidnNewFilter", lambda *given: made.append(given[0]) or new_filter(*given))
    (picture, film, _), arena = noisy_stripes(), device.arena()
    denoiser = Denoiser(device, arena)
    first, other, again = (
        denoised(each, film, device, Monitor(), denoiser) for each in (picture, picture / 2, picture)
    )
    assert len(made) == 3 and len(set(made)) == 1  # for the two guides and the colour
    assert (again == first).all() and (other != first).any()
    assert device.ledger.used == library_bytes(film) * device.is_gpu
    arena.free()
    assert device.ledger.used == 0
    assert (denoised(picture, film, device, Monitor(), denoiser) == first).all() and len(made) == 6


@pytest.fixture
def pretended_gpu(library, monkeypatch):
    """The library's CPU device answers when its GPU is asked for. `asked` has the GPUs that were."""
    with open_device("cpu") as device:
        device.asked, new_device = [], oidn.library().oidnNewDevice
        monkeypatch.setattr(device, "is_gpu", True)
        monkeypatch.setattr(device, "cuda_index", 3)
        monkeypatch.setattr(
            oidn.library(), "oidnNewCUDADevice", lambda index, *_: device.asked.append(index.value) or new_device(1)
        )
        yield device


def test_a_gpu_gets_no_callback_and_is_cancelled_between_filters(pretended_gpu, monkeypatch):
    """CUDA would run it on the stream, where waiting for the GIL can freeze Blender."""
    callbacks, (picture, film, _) = [], noisy_stripes()
    monkeypatch.setattr(oidn.library(), "oidnSetFilterProgressMonitorFunction", lambda *given: callbacks.append(given))
    assert (denoised(picture, film, pretended_gpu, Listener()) != picture).any()
    assert (denoised(picture, film, pretended_gpu, Listener(patience=2)) == picture).all()
    assert pretended_gpu.asked == [3] * 2 and not callbacks


def test_the_cpu_denoises_where_use_gpu_is_off(pretended_gpu):
    (picture, film, truth), monitor = noisy_stripes(Denoising(use_gpu=False)), Listener()
    assert error(denoised(picture, film, pretended_gpu, monitor), truth) < error(picture, truth) / 4
    assert not (pretended_gpu.asked or monitor.warnings or library_bytes(film))


def test_the_cpu_denoises_what_the_gpu_has_no_room_for(pretended_gpu, monkeypatch):
    (picture, film, truth), monitor = noisy_stripes(), Listener()
    needed = library_bytes(film) + image_bytes(film, film.denoising)
    for room in (needed, needed - 1):
        monkeypatch.setattr(pretended_gpu, "room", lambda room=room: room)
        assert error(denoised(picture, film, pretended_gpu, monitor), truth) < error(picture, truth) / 4
    assert pretended_gpu.asked == [3]
    assert ["Memory is short: denoising on the CPU" in message for message in monitor.warnings] == [True]


@pytest.mark.gpu
@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (3840, 2160)])
def test_the_gpu_takes_no_more_than_is_foretold(library, size):
    film = Film(*size, denoising=Denoising(), passes=GUIDES)
    with open_device("cuda") as device:
        free = device.free_and_total()[0]
        denoised(np.ones((*size[::-1], 10), np.float32), film, device, Monitor())
        taken, foretold = free - device.free_and_total()[0], library_bytes(film)
        assert device.ledger.peak <= foretold + image_bytes(film, film.denoising)
    print(f"\n{taken >> 20} of {foretold >> 20} MiB")
    assert foretold / 4 < taken <= foretold


def test_cpu_stands_in_for_a_gpu_that_cannot_denoise(pretended_gpu, monkeypatch):
    monkeypatch.setattr(oidn.library(), "oidnNewCUDADevice", lambda *_: None)
    (picture, film, truth), monitor = noisy_stripes(), Listener()
    assert error(denoised(picture, film, pretended_gpu, monitor), truth) < error(picture, truth) / 4
    assert ["cannot use the GPU" in message for message in monitor.warnings] == [True]
    assert pretended_gpu.ledger.used == 0


def test_without_the_library_it_warns_and_leaves_the_noise(monkeypatch):
    monkeypatch.setattr(oidn, "_FILE_NAMES", {oidn.sys.platform: "absent-library"})
    monkeypatch.setattr(oidn, "library", oidn.library.__wrapped__)
    (picture, film, _), monitor = noisy_stripes(), Listener()
    assert (denoised(picture, film, None, monitor) == picture).all()
    assert monitor.warnings == ["The picture is left noisy: this Blender has no OpenImageDenoise 2."]


def test_view_layer_can_switch_it_off(library):
    scene = still_life(samples=64, size=(32, 24))
    scene.warpath.integrator = "AUTO"
    scene.cycles.use_denoising = True
    on = render_layers()[0]
    scene.view_layers[0].cycles.use_denoising = False
    off = render_layers()[0]
    assert (set(on), set(off)) == ({"Combined", "Noisy Image"}, {"Combined"})
    np.testing.assert_allclose(on["Noisy Image"], off["Combined"], rtol=1e-4)
    assert error(on["Combined"], off["Combined"]) > 0.002


def daylight(scene):
    pass


def room(scene):
    scene.objects["Area"].rotation_euler = (np.pi, 0, 0)
    build.cube(material(node("BsdfDiffuse", Color=0.6)), (0, 0, 2.4), scale=(8, 12, 5))


def dusk_out_of_focus(scene):
    world(0.02)
    scene.objects["Area"].data.energy = 20
    build.set_properties(scene.camera.data.dof, {"use_dof": True, "aperture_fstop": 0.1, "focus_distance": 4})


def adaptive_set(lighting, samples):
    scene = still_life(samples, size=(32, 24))
    lighting(scene)
    scene.view_layers[0].cycles.pass_debug_sample_count = scene.cycles.use_adaptive_sampling = True
    scene.warpath.integrator = "AUTO"
    return scene


@pytest.mark.parametrize("lighting", [daylight, room, dusk_out_of_focus])
def test_default_sampling_comes_as_near_the_truth_as_in_cycles(library, lighting):
    scene = adaptive_set(lighting, 1024)
    scene.cycles.use_adaptive_sampling = False
    truth = render_layers("CYCLES", 9)[0]["Combined"]
    scene.cycles.samples = 128
    scene.cycles.use_adaptive_sampling = scene.cycles.use_denoising = True
    reference, ours = (layer_pairs(engine) for engine in ("CYCLES", "WARPATH"))
    assert error(ours["Combined"], truth) < 1.1 * error(reference["Combined"], truth)
    assert error(ours["Combined"], reference["Combined"]) < error(ours["Noisy Image"], reference["Combined"])


@pytest.mark.parametrize("lighting", [daylight, room, dusk_out_of_focus])
def test_it_takes_no_more_samples_than_cycles(lighting):
    adaptive_set(lighting, 256)
    reference, ours = (layer_pairs(engine)["Debug Sample Count"].mean() for engine in ("CYCLES", "WARPATH"))
    assert 0.8 * reference < ours <= reference < 1
