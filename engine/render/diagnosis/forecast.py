"""Foretells a render's memory, by making its allocations on a device that only keeps the account.

The budget, and what is done when that is short, are the render's own.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from ...device.base import Buffer
from ...device.cards import Card
from ...device.dry_run import DryRunDevice
from ...device.errors import OutOfMemoryError
from ...device.footprint import stack_reservation
from ...device.ledger import Category, size_text
from ...scene.settings import Film
from ..accel.optix_trees import OptixTrees
from ..codegen.features import Feature
from ..codegen.general_layout import beyond_general, sampling_record
from ..codegen.plan import Built, Plan
from ..device_cache import UploadCache
from ..film.denoise import image_bytes, library_bytes
from ..film.film import film_bytes_per_pixel
from ..film.tiles import cut_into_tiles
from ..geometry.attributes import upload_grids
from ..geometry.buffers import MeshOffsets
from ..integrator.split import PoolShape
from ..integrator.tracers import crossing_arrays
from ..materials.closure_tables import upload_closure_tables
from ..monitor import Monitor
from ..report import Report
from ..reports.kernels import kernel_report
from ..reports.memory import memory_report
from ..structs import GLOBALS
from ..upload import sizes
from ..upload.growing_array import SLACK
from ..upload.memory_budget import divisions, measures_taken, set_budget, upload_within_budget
from ..upload.opacity_masks import mask_bytes
from ..upload.sampler_tables import sampler_record
from .frames import frame_of

FIRST_STACK_LIMIT = 1024  # bytes a thread, with which the driver makes a context


def forecast(plan: Plan, card: Card | None, monitor: Monitor, persistent: bool = False) -> Report:
    """For the CPU if there is no card. Raises OutOfMemoryError as the render would."""
    general = plan.options.specialization == "GENERAL" and not beyond_general(plan.analysis, plan.options)
    units = (plan.general_units() if general else plan.units()) if card else []
    built = list(map(Built, units, plan.compile(units, monitor)))
    with DryRunDevice(card) as device:
        run = _DryRun(device, plan, built, general, monitor)
        persistent = persistent and not plan.analysis.placed.packed and run.keeps_scene()
        if not persistent:
            upload_within_budget(device, run.scene, partial(run.upload, persistent=False))
        measures = run.sample()
        memory = memory_report(device, plan.analysis, plan.options.memory_limit, measures)
        kept = run.kept_denoiser() * persistent
        denoising, problems = run.denoise(persistent)
    start_up = card.context_bytes + stack_reservation(FIRST_STACK_LIMIT, card.resident_threads) if card else 0
    peak = max(start_up, run.build_peak, memory.used + kept, denoising)
    memory = replace(memory, estimated=True, peak=peak, denoising=denoising, measures=(*measures, *problems))
    return Report(kernel_report(plan, built, general), memory)


class _DryRun:
    """The phases of one render."""

    def __init__(self, device: DryRunDevice, plan: Plan, built: list[Built], general: bool, monitor: Monitor) -> None:
        self._device, self._plan, self._general, self._monitor = device, plan, general, monitor
        self.scene, self._pools, self._film = device.arena(), device.arena(), device.arena()
        self.build_peak = 0
        helpers = {unit.name for unit in plan.helper_units()}
        stages = [each.unit for each in built if each.unit.name not in helpers]
        self._building_frame = frame_of([each.binary for each in built if each.unit.name == "BVH build"])
        self._sampling_frame = frame_of([each.binary for each in built if each.unit in stages])
        device.code_bytes = sum(len(each.binary.code) for each in built)
        set_budget(device, frame_of([each.binary for each in built]), plan.options.memory_limit)

    def keeps_scene(self) -> bool:
        """Whether there is room for Persistent Data. If so, the scene is then on the device."""
        try:
            with self.scene:
                self.upload(persistent=True)
            if not any(self._device.ledger.on_host.values()):
                return True
        except OutOfMemoryError:
            pass
        self.scene.free()
        return False

    def upload(self, persistent: bool) -> None:
        device, analysis, globals_ = self._device, self._plan.analysis, GLOBALS()
        placed, attributes = analysis.placed, analysis.materials.attributes
        device.ledger.forget_peaks()
        sampler_record(device, analysis.scene.sampling)
        upload_closure_tables(device, globals_)
        analysis.materials.upload(device, globals_, (), UploadCache(), self._monitor)
        upload_grids(device, placed, attributes, UploadCache())
        buffers = self._allocate(sizes.buffers_before_trees(placed, attributes, persistent), persistent)
        device.free(*buffers[sizes.Lifetime.PACKING])
        places = device.empty("u1", sizes.place_bytes(placed), Category.SCRATCH, "BVH")
        device.free(device.empty("u1", sizes.build_scratch(placed), Category.SCRATCH, "BVH"))
        trees = self._allocate(sizes.tree_buffers(placed), persistent)
        device.free(places, *buffers[sizes.Lifetime.BUILDING], *trees[sizes.Lifetime.BUILDING])
        self._allocate(sizes.packed_buffers(placed), persistent)
        self._allocate(sizes.attribute_buffers(placed, attributes), persistent)
        device.empty("u1", mask_bytes(placed, analysis.materials), Category.BVH, "opacity masks")
        self._allocate(sizes.light_buffers(analysis), False)
        if self._plan.options.tracer == "OPTIX":
            optix = OptixTrees(device, placed, MeshOffsets(placed))
            device.free(device.empty("u1", optix.peak_bytes, Category.OPTIX, "OptiX's build"))
            device.empty("u1", optix.kept_bytes, Category.OPTIX, "OptiX's trees")
        device.frame = self._building_frame
        self.build_peak = device.ledger.peak + sum(device.overhead().values())

    def sample(self) -> list[str]:
        """Returns the measures that it took."""
        device, film, tuning = self._device, self._plan.analysis.scene.film, self._plan.options.tuning
        device.frame = self._sampling_frame
        for rows, paths in divisions(device.ledger, film, tuning.pool_paths):
            self._pools.free()
            self._film.free()
            tiles = cut_into_tiles(film, rows)
            try:
                self._allocate_film_and_pools(tiles[0].film, paths)
                return measures_taken([device.ledger], [paths], tuning.pool_paths, len(tiles))
            except OutOfMemoryError as error:
                failure = error
        raise failure

    def kept_denoiser(self) -> int:
        """What stays beside the next frame's samples, where there is room to spare."""
        device, film = self._device, self._plan.analysis.scene.film
        size = library_bytes(film) * device.is_gpu
        return size * (device.room() - size >= device.ledger.peak)

    def denoise(self, persistent: bool) -> tuple[int, list[str]]:
        """All that is then in use, or why the device cannot do it."""
        device, film = self._device, self._plan.analysis.scene.film
        if not film.denoising or (device.is_gpu and not film.denoising.use_gpu):
            return 0, []
        self._pools.free()
        if not persistent:
            self.scene.free()
        device.release_stacks()
        needed = image_bytes(film, film.denoising) + library_bytes(film) * device.is_gpu
        if needed <= device.room():
            return device.ledger.used + sum(device.overhead().values()) + needed, []
        return 0, [f"denoising on the CPU, since the GPU cannot spare {size_text(needed)}"] * device.is_gpu

    def _allocate(self, planned: Iterable[sizes.PlannedBuffer], persistent: bool) -> dict[sizes.Lifetime, list[Buffer]]:
        buffers: dict[sizes.Lifetime, list[Buffer]] = defaultdict(list)
        for each in planned:
            if persistent:
                category = Category.GEOMETRY if each.category is Category.SCRATCH else each.category
                self._device.empty("u1", each.size + each.size // SLACK, category, each.owner)
            else:
                buffers[each.lifetime].append(self._device.empty("u1", each.size, each.category, each.owner))
        return buffers

    def _allocate_film_and_pools(self, film: Film, paths: int) -> None:
        device, plan = self._device, self._plan
        with self._film:
            size = film.region.width * film.region.height * film_bytes_per_pixel(film)
            device.empty("u1", size, Category.FILM, "film")
        if plan.megakernel and not self._general:
            return
        options = replace(plan.options, tuning=replace(plan.options.tuning, pool_paths=paths))
        shape = PoolShape.of(plan.analysis, options, device.is_gpu, stopgap=plan.megakernel)
        arrays = dict(shape.arrays)
        if options.tracer == "OPTIX":
            crossings = crossing_arrays(shape.shadows, Feature.TRANSPARENT_SHADOWS in plan.analysis.features)
            arrays |= {name: (size, 1) for name, size in crossings.items()}
        if self._general:
            words = sampling_record(plan.analysis, options, plan.writer.stack_depth)["row_words"][0]
            arrays["general kernels"] = 4 * int(words), device.row_threads
        with self._pools:
            for name, (size, count) in [*arrays.items()] * shape.pools:
                device.empty("u1", size * count, Category.PATH_STATE, name)
