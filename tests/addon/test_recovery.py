"""Cancelling, faults, shared caches and renders side by side lose nothing."""

import errno
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.apart import figures_of
from support.plain import picture_of
from support.scenes import gallery
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain.cache import Binary, KernelCache
from warpath.engine.render.monitor import MIN_THREADED_ITEMS, Cancelled, Monitor, run_cancellable
from warpath.engine.render.options import Options
from warpath.engine.render.viewport import session as viewport_session
from warpath.engine.render.viewport.device_lock import DeviceLock
from warpath.engine.render.viewport.progressive import View
from warpath.engine.render.viewport.session import Request, ViewportSession
from warpath.engine.scene.settings import Sampling

each_device = pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])


@pytest.mark.parametrize("stage", ["Exporting objects", "Compiling kernels", "Building the BVH", "Sample "])
def test_cancelling_returns_within_a_second(scene, monkeypatch, tmp_path, stage):
    """Blender cannot be made to press Esc in the background, so the monitor says that it did."""
    import bpy

    from support import blender
    from support.scenes.poster import assert_poster, build_poster, expected_poster
    from warpath.engine.blender import layer
    from warpath.engine.blender import monitor as monitor_module

    build_poster()
    pressed, pictures = [], []
    with monkeypatch.context() as patch:
        patch.setattr(monitor_module, "status_listeners", {lambda text: stage in text and pressed.append(time.time())})
        patch.setattr(monitor_module.BlenderMonitor, "cancelled", lambda _: bool(pressed))
        patch.setattr(layer, "write_passes", lambda *arguments: pictures.append(arguments[3]["Combined"]()[:]))
        if stage == "Compiling kernels":
            patch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
        scene.cycles.samples, scene.cycles.time_limit = 2**24, 20
        bpy.ops.render.render()
        assert time.time() - pressed[0] < 1
    if stage == "Sample ":
        assert_poster(pictures[-1], expected_poster(32))
    assert_poster(blender.render(samples=2), expected_poster(32))


def test_long_array_work_can_be_cancelled_and_passes_on_its_errors():
    class Stopped(Monitor):
        def cancelled(self):
            return True

    release = threading.Event()
    with pytest.raises(Cancelled):
        run_cancellable(lambda: release.wait(10), MIN_THREADED_ITEMS, Stopped())
    release.set()
    assert run_cancellable(lambda: 7, MIN_THREADED_ITEMS, Monitor()) == 7
    with pytest.raises(MemoryError):
        run_cancellable(lambda: np.empty(1 << 60, np.uint8), MIN_THREADED_ITEMS, Monitor())


@each_device
def test_a_cuda_fault_is_reported_and_the_file_survives(choice):
    pytest.importorskip("bpy")
    pytest.importorskip("cupy")
    figures = figures_of("fault", choice)
    assert re.search(r"Warpath: .* reported an error: .*illegal memory access.*restart", figures["error"], re.I)
    assert figures["picture_untouched"] and figures["frame"] == 1
    assert "illegal memory access" in figures["next_error"] if choice == "cuda" else figures["next_error"] is None


def test_a_full_disk_spares_an_earlier_report(scene, tmp_path, monkeypatch):
    import bpy

    from support.scenes.poster import build_poster

    def fill(path, data):
        path.write_text(data[:5].decode())
        raise OSError(errno.ENOSPC, "No space left on device")

    build_poster()
    bpy.ops.warpath.estimate_memory()
    (tmp_path / "report.json").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(RuntimeError, match="No space left"):
        bpy.ops.warpath.save_report(filepath=str(tmp_path / "report.json"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.json": "earlier"}


def test_a_cache_entry_is_whole_while_other_processes_write_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
    script = (
        "import sys\n"
        "from warpath.engine.device.toolchain.cache import Binary, KernelCache\n"
        "for _ in range(100): KernelCache().store('key', Binary(sys.argv[1].encode() * 200_000, ''))"
    )
    cache, texts, seen = KernelCache(), ["a", "bb", "ccc"], set()
    cache.store("key", Binary(b"first", ""))
    writers = [subprocess.Popen([sys.executable, "-c", script, text]) for text in texts]
    while any(writer.poll() is None for writer in writers):
        seen.add(cache.load("key").code)
        time.sleep(0.001)
    assert len(seen) > 1 and seen <= {b"first", *(text.encode() * 200_000 for text in texts)}
    assert [writer.returncode for writer in writers] == [0] * 3
    assert [path.name for path in cache.folder.iterdir()] == ["key"]


def test_a_read_only_cache_still_serves(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
    cache = KernelCache()
    cache.store("warm", Binary(b"code", ""))
    for name in ("write_bytes", "mkdir", "unlink", "replace"):  # permissions would not stop root
        monkeypatch.setattr(Path, name, refuse)
    cache.store("cold", Binary(b"code", ""))
    assert (cache.load("warm"), cache.load("cold")) == (Binary(b"code", ""), None)


@each_device
def test_previews_a_viewport_and_a_final_render_at_once(monkeypatch, choice):
    """Each on a thread of its own, as in Blender, taking turns as the engine does."""
    monkeypatch.setattr(viewport_session, "device_lock", device_lock := DeviceLock())
    scenes = [gallery.one_ball(strength=strength) for strength in (50, 100, 200, 400)]

    def render(scene, small=True):
        with device_lock.exclusive(Monitor(), small), open_device(choice) as device:
            return picture_of(scene, device)

    def await_picture(request):
        session.show(request)
        while not ((picture := session.state.picture) and picture.request is request and picture.samples):
            assert not session.state.failed, session.state.status
            time.sleep(0.01)
        return request

    expected, view = list(map(render, scenes)), View(scenes[0].camera, 27, 21)
    endless = Request(replace(scenes[0], sampling=Sampling(1 << 20)), view, Options("MEGAKERNEL"), choice)
    session = ViewportSession(endless)
    try:
        await_picture(endless)
        with ThreadPoolExecutor(4) as pool:
            pictures = list(pool.map(render, scenes, [True, True, False, True]))
        await_picture(replace(endless, scene=scenes[3]))
        while not session.state.picture.is_final:
            time.sleep(0.01)
        np.testing.assert_allclose([*pictures, session.state.picture.pixels], [*expected, expected[3]], 1e-4, 1e-5)
    finally:
        session.close()
        session.join()
