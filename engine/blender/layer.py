"""Renders one view layer: each of its views, with their passes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy

from ..device.driver import first_gpu_model
from ..device.other_gpus import other_gpus
from ..device.select import cuda_starting, open_device
from ..render.film.denoise import Denoiser
from ..render.film.picture import Picture, given
from ..render.film.render_buffers import RenderBuffers
from ..render.final import partial_frames
from ..render.final.checkpoints import Checkpoints
from ..render.final.session import sample_frame
from ..render.garbage import collector_paused
from ..render.options import Options
from ..render.timeline import Phase
from ..render.upload.head_start import expect_scene
from ..scene.arrays import Floats
from ..scene.branching import Branching
from ..scene.scene import Scene
from .export.motion.time_cursor import open_cursor
from .export.scene import export_scene
from .export.settings.passes import NOISY_COPIES, denoising_motion_passes, matte_metadata, shown_passes, socket_of
from .export.settings.render import export_denoising
from .export.util.hashing import hash_pair
from .framing import with_requested_framing
from .last_reports import FrameRecord
from .monitor import BlenderMonitor, clock_text
from .request import Merged, RenderRequest, request_for
from .result import add_passes, touch_passes, write_passes
from .settings import device_choice, gpus_wanted, obey_thread_count, render_options
from .subset import stored_subset, with_subset

PREVIEW_SAMPLES = 32


def pass_sockets(scene: Any, view_layer: Any) -> dict[str, tuple[str, str]]:
    """The channels and the socket type of each pass, by name."""
    passes = shown_passes(view_layer) + denoising_motion_passes(scene, view_layer)
    sockets = {"Combined": ("RGBA", "COLOR")} | {each.name: socket_of(each.kind) for each in passes}
    if export_denoising(scene, view_layer):
        sockets |= {copy: sockets[name] for name, copy in NOISY_COPIES.items() if name in sockets}
    return sockets


def _rendering(seconds: Mapping[str, float]) -> float:
    return sum(seconds[phase.name.lower()] for phase in (Phase.SAMPLING, Phase.DENOISING))


class LayerRender:
    """The render of one view layer."""

    def __init__(self, engine: Any, depsgraph: Any, reported: set[str], frame: FrameRecord) -> None:
        self._engine, self._depsgraph = engine, depsgraph
        self._name, self._view = depsgraph.view_layer.name, ""
        self._request = RenderRequest() if engine.is_preview else request_for(depsgraph.scene.name)
        self._scene: Scene | None = None  # exported for the first view, and kept for the others
        self._timeline, earlier = frame.timeline, frame.timeline.report().seconds
        self._seconds_before = sum(earlier.values()), _rendering(earlier)
        reported = reported if self._request.reported is None else self._request.reported
        self.monitor = BlenderMonitor(engine, self._name, reported, self._show_unfinished, depsgraph.scene.name, frame)

    def run(self) -> None:
        engine = self._engine
        if not engine.is_preview:
            obey_thread_count(self._depsgraph.scene)
        for number, self._view in enumerate([view.name for view in engine.get_result().views]):
            engine.active_view_set(self._view)
            if self._request.merged:
                self._deliver_merged(self._request.merged(self._name, self._view))
            elif self._request.only_view in (None, self._view):
                self._render_view(number)
            self.monitor.report_timeline()
            self.monitor.raise_if_cancelled()

    def _render_view(self, number: int) -> None:
        engine, settings, monitor = self._engine, self._depsgraph.scene, self.monitor
        options, gpus, choice = render_options(settings), 1 if engine.is_preview else gpus_wanted(), device_choice()
        if self._scene is None and (starting := cuda_starting()):
            monitor.needs = starting if choice == "cuda" else None  # a missing GPU ends a long export early
            exported = self._export()
            if not starting.done():
                self._expect(exported)
        with (
            monitor.phase(Phase.START_UP),
            engine.persistent_data.device(open_device, choice) as device,
            other_gpus(device, gpus) as others,
        ):
            if device.note:
                monitor.inform(device.note)
            with monitor.phase(Phase.EXPORT):
                scene, folder = self._for_view(self._scene or self._export(), number), self._request.checkpoints
                name = f"{self._name}/{self._view}"
                checkpoints = Checkpoints(folder, name, scene, options, monitor) if folder else None
                self._stamp(matte_metadata(self._depsgraph, scene))
            with monitor.phase(Phase.HAND_OVER):
                if bpy.app.background and not self._request.receiver:  # a window would show the blank
                    monitor.chores = touch_passes(engine, self._name, self._view)
                frame = sample_frame(scene, device, monitor, options, others, checkpoints)
                multilayer = settings.render.image_settings.file_format == "OPEN_EXR_MULTILAYER"
                if scene.sampling.subset and multilayer and not self._request.receiver:
                    self._deliver_part(frame.download(), scene, options, number)
                else:
                    with frame.pictures(monitor) as (noisy, finished):
                        self._deliver(noisy, finished)
                    self._stamp_statistics(len(scene.sampling.taken))

    def _export(self) -> Scene:
        engine, monitor = self._engine, self.monitor
        with monitor.phase(Phase.EXPORT), collector_paused(), open_cursor(engine, self._depsgraph, monitor) as cursor:
            self._scene = export_scene(self._depsgraph, monitor, cursor, engine.persistent_data.libraries, self._expect)
        return self._scene

    def _expect(self, scene: Scene) -> None:
        with self.monitor.phase(Phase.ANALYSIS):
            if device_choice() != "cpu" and (gpu := first_gpu_model()):
                expect_scene(self._for_view(scene, 0), gpu, render_options(self._depsgraph.scene), self.monitor)

    def _deliver_part(self, sums: RenderBuffers, scene: Scene, options: Options, view_number: int) -> None:
        """A part is not denoised, since the merge goes back to its sums."""
        packed, checksum = partial_frames.pack(sums)
        passes, picture = partial_frames.sum_passes(packed), sums.resolve(len(scene.sampling.taken))
        add_passes(
            self._engine, self._name, {name: partial_frames.CHANNELS[each.shape[-1]] for name, each in passes.items()}
        )
        self._deliver(picture, picture.with_images(passes))
        self.monitor.raise_if_cancelled()  # what lacks samples gets no header
        settings = self._depsgraph.scene
        header = partial_frames.PartHeader(
            layer=self._name,
            view=self._view,
            place=(settings.view_layers.find(self._name), view_number),
            frame=settings.frame_current,
            film=scene.film,
            samples=scene.sampling.taken,
            samples_in_all=scene.sampling.samples,
            scene=partial_frames.shared_scene_id(scene, options),
            checksum=checksum,
            channels={name: names for name, (names, _) in pass_sockets(settings, self._depsgraph.view_layer).items()},
        )
        self._stamp({header.key: header.text()})

    def _deliver_merged(self, merged: Merged) -> None:
        picture = merged.sums.resolve(merged.samples)
        add_passes(self._engine, self._name, merged.channels)
        self._deliver(picture, Denoiser().denoised(picture, self.monitor))
        self._stamp(merged.metadata)
        self._stamp_statistics(merged.samples)

    def _deliver(self, noisy: Picture, finished: Picture) -> None:
        copies = NOISY_COPIES.items() if noisy.film.denoising else ()
        originals = {copy: noisy.sources[name] for name, copy in copies if name in noisy}
        self.monitor.chores = iter(())
        passes = Picture(finished.film, {**finished.sources, **originals})
        if self._request.receiver:
            self._request.receiver(dict(passes))
        else:
            write_passes(self._engine, self._name, self._view, passes.sources)

    def _stamp_statistics(self, samples: int) -> None:
        """Under Cycles' names, since its tools that merge and denoise files look for them."""
        seconds = self._timeline.report().seconds
        total, sampling = sum(seconds.values()) - self._seconds_before[0], _rendering(seconds) - self._seconds_before[1]
        times = {"total_time": total, "render_time": sampling, "synchronization_time": total - sampling}
        fields = {"samples": str(samples)} | {name: clock_text(max(each, 0)) for name, each in times.items()}
        self._stamp({f"cycles.{self._name}.{name}": text for name, text in fields.items()} | {"Engine": "Warpath"})

    def _stamp(self, fields: Mapping[str, str]) -> None:
        self._request.metadata.update(fields)
        for key, text in fields.items():
            self._engine.get_result().stamp_data_add_field(key, text)

    def _for_view(self, scene: Scene, number: int) -> Scene:
        scene = with_requested_framing(scene, self._engine, self._depsgraph.scene.name)
        if self._engine.is_preview:
            film = replace(scene.film, adaptive=None, denoising=None, passes=())
            sampling = replace(scene.sampling, samples=PREVIEW_SAMPLES)
            return replace(scene, film=film, sampling=sampling, branching=Branching("PATH"))
        # The same noise in both eyes would look like a veil in front of the scene.
        seed = hash_pair(scene.sampling.seed, number) if number else scene.sampling.seed
        scene, settings = replace(scene, sampling=replace(scene.sampling, seed=seed)), self._depsgraph.scene
        return with_subset(scene, settings, self._request.subset or stored_subset(settings), self.monitor)

    def _show_unfinished(self, picture: Floats) -> None:
        write_passes(self._engine, self._name, self._view, {"Combined": given(picture)})
