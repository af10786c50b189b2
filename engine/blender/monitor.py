"""Shows a render's progress in Blender."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import bpy

from ..render.monitor import Monitor, Progress
from ..render.report import AutoChoice, Report
from ..render.timeline import Phase
from ..scene.arrays import Floats
from .export.util.text import printable
from .last_reports import FrameRecord, LastReports, last_reports

STATUS_INTERVAL = 0.25  # seconds
BACKGROUND_STATUS_INTERVAL = 1.0  # seconds; there, every status is a line of the log
DISPLAY_INTERVAL = 0.5  # seconds
DISPLAY_SHARE = 0.05  # the most that showing unfinished pictures may take of the render time
MEBIBYTE = 2**20

# Each is called with every status that Blender gets.
status_listeners: set[Callable[[str], None]] = set()


def clock_text(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours:02}:" if hours else "") + f"{minutes:02}:{hundredths / 100:05.2f}"


class BlenderMonitor(Monitor):
    """A monitor that shows one view layer's progress in Blender.

    `reported` holds the messages that the user has seen already.
    """

    def __init__(
        self,
        engine: Any,
        layer_name: str,
        reported: set[str],
        show: Callable[[Floats], None] | None,
        scene_name: str,
        frame: FrameRecord,
    ) -> None:
        self._engine = engine
        self._layer_name = layer_name
        self._reported = reported
        self._show = show
        self._frame = frame
        self.needs: Future[None] | None = None  # work beside the render, whose error is the render's
        self.chores: Iterator[bool] = iter(())  # short steps, for when the host would wait
        self._reports = LastReports() if engine.is_preview else last_reports[scene_name]
        self._next_status = 0.0
        # A render that is over within the first interval pays for no unfinished picture.
        self._next_display: float | None = None

    def stage(self, description: str) -> None:
        self._set_status(f"{self._layer_name} | {description}")

    def phase(self, phase: Phase) -> AbstractContextManager[None]:
        return self._frame.timeline.phase(phase)

    def report_timeline(self) -> None:
        self._reports.timeline = self._frame.timeline.report()

    def warn(self, message: str) -> None:
        message = printable(message)
        self._reports.warnings[message] = None
        self._report_once("WARNING", message)

    def inform(self, message: str) -> None:
        self._report_once("INFO", message)

    def use_spare_moment(self) -> bool:
        return next(self.chores, False)

    def chose(self, choice: AutoChoice) -> None:
        self._reports.branching = choice

    def finished(self, report: Callable[[], Report]) -> None:
        self._report(report())

    def denoised(self, used_bytes: int) -> None:
        if report := self._frame.layers.get(self._layer_name):
            memory = replace(report.memory, denoising=used_bytes, peak=max(report.memory.peak, used_bytes))
            self._report(replace(report, memory=memory))

    def _report(self, report: Report) -> None:
        self._frame.layers[self._layer_name] = report
        self._reports.show(dict(self._frame.layers))

    def cancelled(self) -> bool:
        if self.needs and self.needs.done():
            self.needs.result()
        return bool(self._engine.test_break())

    def progress(self, progress: Progress, picture: Callable[[], Floats]) -> None:
        finished = progress.samples_done >= progress.samples
        if finished or time.monotonic() >= self._next_status:
            interval = BACKGROUND_STATUS_INTERVAL if bpy.app.background else STATUS_INTERVAL
            self._next_status = time.monotonic() + interval
            self._update_status(progress)
        if not finished and not bpy.app.background:
            self._update_display(picture)

    def _update_status(self, progress: Progress) -> None:
        self._engine.update_progress(progress.samples_done / max(progress.samples, 1))
        self._engine.update_memory_stats(
            memory_used=progress.used_bytes / MEBIBYTE, memory_peak=progress.peak_bytes / MEBIBYTE
        )
        kernels = "General kernels | " * progress.general
        # Render farms read their progress from "Sample n/N".
        self._set_status(
            f"Remaining: {clock_text(progress.seconds_left)} | Mem: {progress.used_bytes / MEBIBYTE:.0f}M"
            f", Peak: {progress.peak_bytes / MEBIBYTE:.0f}M"
            f" | {kernels}{self._layer_name} | Sample {progress.samples_done}/{progress.samples}",
        )

    def _set_status(self, status: str) -> None:
        self._engine.update_stats("", status)
        for listener in status_listeners:
            listener(status)

    def _update_display(self, picture: Callable[[], Floats]) -> None:
        start = time.monotonic()
        if self._next_display is None:
            self._next_display = start + DISPLAY_INTERVAL
        elif self._show and start >= self._next_display:
            self._show(picture())
            cost = time.monotonic() - start
            self._next_display = start + max(DISPLAY_INTERVAL, cost / DISPLAY_SHARE)

    def _report_once(self, level: str, message: str) -> None:
        if message not in self._reported and not self._engine.is_preview:
            self._reported.add(message)
            self._engine.report({level}, f"Warpath: {printable(message)}")
