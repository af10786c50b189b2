"""A render that follows a changing scene and view, on a thread of its own. Only `join` waits for it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from ...device.base import Device
from ...device.select import open_device
from ...scene.arrays import Floats
from ...scene.branching import Branching
from ...scene.scene import Scene
from ..film.denoise import Denoiser
from ..monitor import Cancelled, Monitor, explain
from ..options import Options
from ..upload.loader import SceneLoader
from ..upload.sampler_tables import MAX_SAMPLES
from .device_lock import device_lock
from .display import displayed
from .progressive import ProgressiveRenderer, Step, View

IDLE_SECONDS = 0.05  # between an idle thread's looks at whether a render wants the device
SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.1, 1.0  # seconds between pictures, which change less as they converge
PICTURE_SHARE = 0.2  # the most that fetching and denoising pictures may take of the time
STILL_SECONDS = 0.5  # before denoising begins
# Triangles in the scene's own tree, which every move rebuilds. The larger meshes get trees of their own.
FLATTEN_IN_ALL = 1 << 17
PAUSED = "Rendering Paused"


@dataclass(frozen=True, eq=False)
class Request:
    """What a view is to show.

    The device is updated only if the scene is another object, or the options differ. The view replaces its camera and
    the size of its film.
    """

    scene: Scene
    view: View
    options: Options
    device: str  # as `open_device` takes it


@dataclass(frozen=True, eq=False)
class Picture:
    """One picture of a view."""

    pixels: Floats  # (height, width, 4) of the view's region, premultiplied, bottom row first; smaller while coarse
    samples: int  # 0 while coarse
    request: Request

    @property
    def is_final(self) -> bool:
        return self.samples == self.request.scene.sampling.samples


@dataclass(frozen=True)
class State:
    """What a view has to draw."""

    status: str = "Starting"
    picture: Picture | None = None
    notes: tuple[str, ...] = ()  # warnings about the scene or the device
    failed: bool = False


class ViewportSession(Monitor):
    """The progressive render of one view, on a thread of its own.

    `state` is replaced as a whole, so any thread may read it.
    """

    def __init__(self, request: Request, paused: bool = False) -> None:
        self.state, self._paused = State(), paused
        self._request = self._attempted = request
        self._closed = self._admitted = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="warpath-viewport", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def show(self, request: Request) -> None:
        self._request = request
        self._wake.set()

    def pause(self, paused: bool) -> None:
        """While paused, it keeps its picture and its samples, and new requests wait."""
        self._paused = paused
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    def join(self) -> None:
        """Wait until a closed session has freed its device."""
        self._thread.join()

    def stage(self, description: str) -> None:
        self.state = replace(self.state, status=description, failed=False)

    def warn(self, message: str) -> None:
        if message not in self.state.notes:
            self.state = replace(self.state, notes=(*self.state.notes, message))

    def inform(self, message: str) -> None:
        self.warn(message)

    def cancelled(self) -> bool:
        return self._closed or (self._admitted and device_lock.must_release)

    def superseded(self, request: Request) -> bool:
        return self.cancelled() or request is not self._request

    def _run(self) -> None:
        while not self._closed:
            with suppress(Cancelled):
                self._await_resume()
                self._attempt()

    def _attempt(self) -> None:
        self._attempted = self._request
        try:
            with device_lock.shared(self), open_device(self._attempted.device) as device:
                self._admitted = True
                try:
                    self._serve(device, self._attempted.device)
                finally:
                    self._admitted = False
        except Cancelled:
            raise
        except Exception as error:
            self.state = replace(self.state, status=f"Error: {explain(error)}", picture=None, failed=True)
        if self.state.failed:
            self._await_change(self._attempted)

    def _serve(self, device: Device, choice: str) -> None:
        """Returns when the device is to be another."""
        loader, renderer, loaded = SceneLoader(device, persistent=True), None, self._request
        while (request := self._request).device == choice:
            self._attempted = request
            unchanged = request.scene is loaded.scene and request.options == loaded.options
            if not (renderer and unchanged and renderer.serves(request.view)):
                self.state = replace(self.state, notes=(device.note,) if device.note else ())
                scene = replace(request.view.of(request.scene), branching=Branching("PATH"))
                tuning = replace(request.options.tuning, flatten_in_all=FLATTEN_IN_ALL)
                loaded_scene = loader.load(scene, self, replace(request.options, tuning=tuning))
                renderer, loaded = ProgressiveRenderer(device, loaded_scene, self), request
            self._refine(renderer, request)
            self._await_change(request, renderer.take_over)

    def _refine(self, renderer: ProgressiveRenderer, request: Request) -> None:
        """Even a request that is out of date gets its first picture, or a drag would show nothing until it ends."""
        total, start, due, shown = request.scene.sampling.samples, time.monotonic(), 0.0, False
        for step in renderer.steps(request.view):
            self._await_resume()
            if shown and request is not self._request:
                return
            now = time.monotonic()
            if step.whole and (step.samples in (0, 1, total) or now >= due):
                still = step.samples == total or (step.samples > 0 and now - start > STILL_SECONDS)
                pixels = self._resolve(step, renderer.denoiser if still else None, request)
                if shown and request is not self._request:
                    return
                self.state, shown = replace(self.state, picture=Picture(pixels, step.samples, request)), True
                interval = min(max((now - start) / 4, SHORTEST_INTERVAL), LONGEST_INTERVAL)
                due = now + max(interval, (time.monotonic() - now) / PICTURE_SHARE)
                self.stage(_progress_text(step.samples, total, renderer.is_general))
                if request is not self._request:
                    return

    def _resolve(self, step: Step, denoiser: Denoiser | None, request: Request) -> Floats:
        with step.film.device.scratch():
            picture = step.film.resolve(int(step.film.row_samples.max()))
            return displayed(denoiser.denoised(picture, _Denoising(self, request)) if denoiser else picture)

    def _await_change(self, request: Request, meanwhile: Callable[[], None] = lambda: None) -> None:
        while not self.superseded(request):
            meanwhile()
            self._wake.wait(IDLE_SECONDS)
            self._wake.clear()
        self._await_resume()

    def _await_resume(self) -> None:
        """A render that wants the device does not wait for the pause to end."""
        if self._paused:
            before, self.state = self.state.status, replace(self.state, status=PAUSED)
            while self._paused and not self.cancelled():
                self._wake.wait(IDLE_SECONDS)
                self._wake.clear()
            self.state = replace(self.state, status=before)
        self.raise_if_cancelled()


def _progress_text(samples: int, total: int, general: bool) -> str:
    if samples == total:
        return "Rendering Done"
    text = f"Sample {samples}" if total == MAX_SAMPLES else f"Sample {samples}/{total}"
    return f"General kernels | {text}" if general else text


class _Denoising(Monitor):
    """A monitor that cancels denoising as soon as there is a newer request."""

    def __init__(self, session: ViewportSession, request: Request) -> None:
        self._session, self._request = session, request

    def warn(self, message: str) -> None:
        self._session.warn(message)

    def cancelled(self) -> bool:
        return self._session.superseded(self._request)
