"""The live session behind the viewport, without Blender."""

import time
from dataclasses import replace

import numpy as np
import pytest

from support.plain import SQUARE, Thing, ball, bsdf, camera_at, lamp, material, picture_of, placed, scene_of, unstacked
from support.waiting import wait_for
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain.compiler import Compilation
from warpath.engine.render.film import oidn
from warpath.engine.render.film.denoise import Denoiser
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.upload import loader
from warpath.engine.render.viewport import device_lock
from warpath.engine.render.viewport import session as viewport_session
from warpath.engine.render.viewport.progressive import View
from warpath.engine.render.viewport.session import Request, ViewportSession
from warpath.engine.scene.camera import Projection
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.settings import Adaptive, Denoising, Region

ABOVE, ASIDE = View(camera_at((0, 0, 4)), 24, 16), View(camera_at((3, 1, 3)), 24, 16)
ENDLESS = 1 << 20


def still_life(color=(0.8, 0.2, 0.1), at=(0, 0, 0.5), samples=8):
    things = [Thing(SQUARE), Thing(ball(1), material(bsdf("Diffuse", color)), placed(at, 0.5))]
    return scene_of(things, [lamp("POINT", (1, 1, 3), 300)], samples=samples)


def request_of(scene, view=ABOVE, device="cpu", scheduler="MEGAKERNEL"):
    return Request(scene, view, Options(scheduler), device)


def picture_for(session, request, samples=None):
    """Show the request, and wait for that many of its samples, or for all."""

    def arrived():
        state = session.state
        assert not state.failed, state.status
        return state.picture and state.picture.request is request and state.picture.samples >= wanted

    wanted = request.scene.sampling.samples if samples is None else samples
    session.show(request)
    wait_for(arrived)
    return session.state.picture


def assert_as_final(picture):
    request = picture.request
    with open_device(request.device) as device:
        final = picture_of(request.view.of(request.scene), device, request.options.scheduler)
    assert final[..., :3].std() > 0.05
    np.testing.assert_allclose(picture.pixels, final, rtol=1e-4, atol=1e-5)


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr(
        viewport_session, "device_lock", device_lock.DeviceLock()
    )  # other tests' renders are not waited for
    sessions = []
    yield lambda request: sessions.append(ViewportSession(request)) or sessions[-1]
    for session in sessions:
        session.close()
        session.join()


@pytest.fixture
def calls(monkeypatch):
    """Spies on a function, and returns the list of what it returned."""

    def spy(owner, name):
        results, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: results.append(real(*arguments)) or results[-1])
        return results

    return spy


@pytest.mark.parametrize("scheduler", ["MEGAKERNEL", "SPLIT"])
@pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_views_share_one_upload_and_end_as_final_renders_do(start, calls, choice, scheduler):
    uploads, devices = calls(loader, "upload_scene"), calls(viewport_session, "open_device")
    first = request_of(still_life(), ABOVE, choice, scheduler)
    session = start(first)
    views = [ABOVE, ASIDE, replace(ASIDE, width=150, height=90), replace(ASIDE, border=Region(5, 3, 12, 9)), ABOVE]
    pictures, used = [], []
    for view in views:
        pictures.append(picture_for(session, replace(first, view=view)))
        used.append(devices[0].ledger.used)
    assert (len(uploads), used[-1]) == (1, used[0])
    for picture in pictures:
        assert_as_final(picture)


def test_an_edit_keeps_the_modules_and_frees_the_old_scene(start, calls):
    devices, first = calls(viewport_session, "open_device"), request_of(still_life())
    session = start(first)
    picture_for(session, first)
    used, loads = devices[0].ledger.used, calls(devices[0], "load")
    edited = picture_for(session, request_of(still_life((0.1, 0.3, 0.9), (0.3, 0, 0.5))))
    assert (len(devices), loads, devices[0].ledger.used) == (1, [], used)
    assert_as_final(edited)


def test_a_large_view_begins_coarse(start, calls):
    pictures = calls(viewport_session, "Picture")
    request = request_of(still_life(samples=1), replace(ASIDE, width=256, height=192))
    full = picture_for(start(request), request)
    assert [(each.pixels.shape[1], each.samples) for each in pictures] == [(64, 0), (128, 0), (256, 1)]
    blocks = [each.pixels.reshape(4, len(each.pixels) // 4, 4, -1, 4).mean((1, 3)) for each in (pictures[0], full)]
    np.testing.assert_allclose(*blocks, atol=0.03)


def test_a_still_view_is_denoised_and_a_coarse_one_is_not(start, calls):
    pytest.importorskip("bpy")  # which loads the library
    try:
        oidn.library()
    except oidn.DenoiserError as error:
        pytest.skip(str(error))
    filtered, scene = calls(Denoiser, "denoised"), still_life(samples=1)
    guides = (Pass(PassKind.DENOISING_ALBEDO, "Albedo"), Pass(PassKind.DENOISING_NORMAL, "Normal"))
    scene = replace(scene, film=replace(scene.film, denoising=Denoising(prefilter="FAST"), passes=guides))
    request = request_of(scene, View(camera_at((0, 0, 4), half_width=0.2), 96, 64))
    smooth = picture_for(start(request), request).pixels
    assert [(each.film.height, each.film.width) for each in filtered] == [(64, 96)]
    with open_device("cpu") as device:
        framed = request.view.of(scene)
        noisy = picture_of(framed, device)
    np.testing.assert_allclose(
        smooth, Denoiser().denoised(unstacked(noisy, framed.film), Monitor())["Combined"], atol=1e-4
    )
    assert np.abs(smooth - noisy[..., :4]).max() > 0.01


@pytest.mark.parametrize("scheduler", ["MEGAKERNEL", "SPLIT"])
@pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_endless_sampling_ends_once_every_pixel_has_converged(start, choice, scheduler):
    scene = still_life(samples=ENDLESS)
    scene = replace(scene, film=replace(scene.film, adaptive=Adaptive(0.1)))
    request = request_of(scene, replace(ASIDE, width=96, height=64), choice, scheduler)
    session = start(request)
    assert_as_final(picture_for(session, request))
    assert_as_final(picture_for(session, replace(request, view=replace(request.view, camera=ABOVE.camera))))
    wait_for(lambda: session.state.status == "Rendering Done")


def test_a_panorama_gets_kernels_of_its_own(start):
    first = request_of(still_life())
    session = start(first)
    picture_for(session, first)
    fisheye = replace(ABOVE.camera, projection=Projection.FISHEYE_EQUIDISTANT)
    assert_as_final(picture_for(session, replace(first, view=replace(ABOVE, camera=fisheye))))


def test_a_move_and_closing_interrupt_endless_sampling(start, calls):
    devices, first = calls(viewport_session, "open_device"), request_of(still_life(samples=ENDLESS))
    session = start(first)
    picture_for(session, first, samples=2)
    assert picture_for(session, replace(first, view=ASIDE), samples=1).samples < ENDLESS
    began = time.monotonic()
    session.close()
    session.join()
    assert time.monotonic() - began < 2
    assert devices[0].ledger.used == 0


def test_compiling_blocks_nobody_and_can_be_stopped(start, monkeypatch):
    def endless(_compilation, units, waiting):
        while True:
            waiting(len(units))
            time.sleep(0.005)

    monkeypatch.setattr(Compilation, "wait", endless)
    session = start(request_of(still_life()))
    wait_for(lambda: session.state.status.startswith("Compiling kernels"))
    assert session.state.picture is None


def test_an_error_is_a_status_until_the_next_request(start):
    good = request_of(still_life())
    flat = replace(ABOVE, camera=replace(ABOVE.camera, transform=np.zeros((3, 4), np.float32)))
    session = start(replace(good, view=flat))
    wait_for(lambda: session.state.failed)
    assert session.state.status == "Error: The camera's transform or lens is degenerate"
    session.show(good)
    wait_for(lambda: not session.state.failed)
    assert_as_final(picture_for(session, good))


@pytest.mark.parametrize("samples", [8, ENDLESS])
def test_a_render_gets_the_whole_device_and_gives_it_back(start, calls, monkeypatch, samples):
    monkeypatch.setattr(device_lock, "QUIET_SECONDS", 0)
    devices, request = calls(viewport_session, "open_device"), request_of(still_life(samples=samples))
    session = start(request)
    picture_for(session, request, samples=8)
    with viewport_session.device_lock.exclusive(Monitor(), small=True):
        assert devices[0].ledger.used > 0
    with viewport_session.device_lock.exclusive(Monitor()):
        assert devices[0].ledger.used == 0
        wait_for(lambda: session.state.status == "Paused for a render")
        before = session.state.picture
        assert len(devices) == 1
    wait_for(lambda: session.state.picture is not before)
    assert len(devices) == 2


def test_a_paused_session_can_be_closed(start):
    with viewport_session.device_lock.exclusive(Monitor()):
        session = start(request_of(still_life()))
        wait_for(lambda: session.state.status == "Paused for a render")
        session.close()
        wait_for(lambda: not session.running)


def test_a_pause_keeps_the_samples_and_holds_back_requests_but_no_render(start, calls):
    devices, request = calls(viewport_session, "open_device"), request_of(still_life(samples=ENDLESS))
    session = start(request)
    picture_for(session, request, samples=2)
    session.pause(True)
    wait_for(lambda: session.state.status == viewport_session.PAUSED)
    held = session.state.picture
    time.sleep(0.3)
    assert session.state.picture is held
    session.pause(False)
    wait_for(lambda: session.state.picture is not held)
    assert session.state.picture.samples > held.samples

    session.pause(True)
    wait_for(lambda: session.state.status == viewport_session.PAUSED)
    session.show(moved := replace(request, view=ASIDE))
    with viewport_session.device_lock.exclusive(Monitor()):
        assert devices[0].ledger.used == 0
    assert session.state.picture.request is request
    session.pause(False)
    picture_for(session, moved, samples=1)
