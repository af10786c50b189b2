"""Operators that export the scene and then work on it in the background, with progress, until done or cancelled."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy

from ..engine.blender.last_reports import LastReports, last_reports
from ..engine.blender.render_engine import ENGINE_ID
from ..engine.blender.settings import addon_preferences, device_choice, render_options
from ..engine.device.cards import find_card, typical_card
from ..engine.device.errors import DeviceError
from ..engine.render.monitor import Cancelled, Monitor, RenderError
from ..engine.render.options import DEFAULT_ARCHITECTURE, Options
from ..engine.render.viewport.device_lock import device_lock
from ..engine.scene.scene import Scene
from .layout import redraw_panels

REDRAW_SECONDS = 0.2

Work = Callable[["Job"], None]


class Job(Monitor):
    """It reads all that it needs of Blender before each step, so that its work can run on another thread.

    There is a step for each of its view layers, so that only one is in memory at a time.
    """

    running: "Job | None" = None
    layer: str
    scene: Scene

    def __init__(self, operator: str, context: Any) -> None:
        preferences, scene = addon_preferences(), context.scene
        self.operator, self.status, self.stopped = operator, "Starting", False
        self.warnings: dict[str, None] = {}
        self.error: Exception | None = None
        self.last_reports: LastReports = last_reports[scene.name]
        self.device = device_choice()
        self.architecture = int(preferences.architecture.removeprefix("sm_")) if preferences else DEFAULT_ARCHITECTURE
        self.card = find_card(name) if (name := getattr(preferences, "card", "").strip()) else None
        self.options: Options = render_options(scene)
        self.persistent: bool = scene.render.use_persistent_data
        self.layers: list[str] = [context.view_layer.name]  # that are still to come
        self.export_monitor: Monitor = self
        self.thread: threading.Thread | None = None
        self._scene_name = scene.name

    def export_next_layer(self) -> bool:
        """Returns whether there is a step to take."""
        from ..engine.blender.snapshot import snapshot

        if self.error or self.stopped or not self.layers:
            return False
        vars(self).pop("scene", None)
        self.layer = self.layers.pop(0)
        try:
            if not (scene := bpy.data.scenes.get(self._scene_name)):
                raise RenderError(f'The scene "{self._scene_name}" was renamed or deleted')
            self.scene = snapshot(scene, self.layer, self.export_monitor)
        except Exception as error:
            self.error = error
        return not self.error

    def stage(self, description: str) -> None:
        self.status = description

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    def cancelled(self) -> bool:
        return self.stopped

    def run(self, work: Work) -> None:
        try:
            with suppress(Cancelled), device_lock.exclusive(self):
                work(self)
        except Exception as error:  # the operator reports it, on Blender's thread
            self.error = error


def stop_running_job() -> None:
    if job := Job.running:
        job.stopped, Job.running = True, None
        if job.thread:
            job.thread.join()


def _compile(job: Job) -> None:
    from ..engine.device.gpus import own_card
    from ..engine.device.select import open_device
    from ..engine.render.codegen.plan import Target, plan_render
    from ..engine.render.diagnosis.feature_costs import with_costs
    from ..engine.render.reports.kernels import compile_report

    target, card = None, job.card
    if card:
        target = Target.without_gpu(card.architecture)
    elif job.device != "cpu":
        with suppress(DeviceError), open_device("cuda") as device:
            target, card = Target.of(device), own_card()
    plan = plan_render(job.scene, target or Target.without_gpu(job.architecture), job, job.options)
    shares = last.shading_shares if (last := job.last_reports.kernels) else {}
    report = replace(compile_report(plan, job), shading_shares=shares)
    job.last_reports.kernels = with_costs(report, plan, card or typical_card(job.architecture), job)


def _tune(job: Job) -> None:
    from ..engine.device.select import open_device
    from ..engine.render.tuner import Tuner

    job.last_reports.tuning = Tuner(job.scene, lambda: open_device("cuda"), job, job.options).run()


class JobOperator:
    """An operator that runs a job."""

    bl_idname: str
    report: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.engine == ENGINE_ID and not Job.running and not bpy.app.is_job_running("RENDER")

    @staticmethod
    def begin(job: Job, context: Any) -> Work:
        """Called before the first export. Returns what to do with each view layer, on a thread."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        """For scripts: returns when the work is done."""
        if not (job := self._prepare(context)):
            return {"CANCELLED"}
        while job.export_next_layer():
            job.run(self._work)
        return self._conclude(job)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if not (job := self._prepare(context)):
            return {"CANCELLED"}
        if not self._start_step(job):
            return self._conclude(job)
        Job.running = self._job = job
        self._timer = context.window_manager.event_timer_add(REDRAW_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self._job.stopped = True
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        redraw_panels(context)
        waits = self._job.layers and not self._job.stopped and bpy.app.is_job_running("RENDER")
        if self._thread.is_alive() or waits or self._start_step(self._job):
            return {"PASS_THROUGH"}
        Job.running = None
        context.window_manager.event_timer_remove(self._timer)
        return self._conclude(self._job)

    def _start_step(self, job: Job) -> bool:
        if not job.export_next_layer():
            return False
        job.thread = self._thread = threading.Thread(target=job.run, args=(self._work,), daemon=True)
        self._thread.start()
        return True

    def cancel(self, context: Any) -> None:
        """Blender calls this when it closes the window or loads another file."""
        stop_running_job()
        context.window_manager.event_timer_remove(self._timer)

    def _prepare(self, context: Any) -> Job | None:
        try:
            job = Job(self.bl_idname, context)
            self._work = self.begin(job, context)
            return job
        except (RenderError, DeviceError) as error:
            self.report({"ERROR"}, str(error))
            return None

    def _conclude(self, job: Job) -> set[str]:
        for warning in job.warnings:
            self.report({"WARNING"}, warning)
        if isinstance(job.error, RenderError | DeviceError | OSError):
            self.report({"ERROR"}, str(job.error))
        elif job.error:
            raise job.error
        return {"CANCELLED" if job.error or job.stopped else "FINISHED"}


class WARPATH_OT_compile_kernels(JobOperator, bpy.types.Operator):
    bl_idname = "warpath.compile_kernels"
    bl_label = "Compile Kernels"
    bl_description = (
        "Compile this scene's GPU kernels, and show what each material and feature costs them. It needs no GPU"
    )

    @staticmethod
    def begin(job: Job, context: Any) -> Work:
        return _compile


class WARPATH_OT_tune(JobOperator, bpy.types.Operator):
    bl_idname = "warpath.tune"
    bl_label = "Tune for This Scene"
    bl_description = "Time register limits, block sizes, inlining and compilers on the GPU, and keep the fastest"

    @staticmethod
    def begin(job: Job, context: Any) -> Work:
        return _tune


class WARPATH_OT_cancel_job(bpy.types.Operator):
    bl_idname = "warpath.cancel_job"
    bl_label = "Cancel"
    bl_description = "Stop, and keep nothing of the unfinished work"
    bl_options = {"INTERNAL"}

    def execute(self, _context: Any) -> set[str]:
        if Job.running:
            Job.running.stopped = True
        return {"FINISHED"}


def draw_job_button(layout: Any, operator: Any, icon: str) -> None:
    """The button, or while its job runs, the progress and a way to cancel."""
    job = Job.running
    if not (job and job.operator in (operator.bl_idname, operator.__name__)):
        layout.operator(operator.bl_idname, icon=icon)
        return
    step = re.search(r"(\d+)/(\d+)", job.status)
    row = layout.row(align=True)
    row.progress(text=job.status, factor=(int(step[1]) - 1) / int(step[2]) if step else 0, translate=False)
    row.operator(WARPATH_OT_cancel_job.bl_idname, text="", icon="X")


register, _unregister_classes = bpy.utils.register_classes_factory(
    (WARPATH_OT_compile_kernels, WARPATH_OT_tune, WARPATH_OT_cancel_job)
)


def unregister() -> None:
    stop_running_job()
    _unregister_classes()
