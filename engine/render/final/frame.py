"""Samples a frame on devices that hold its scene, in as few tiles as fit.

The devices work in rounds of about one batch. Between rounds all is still, and the calling thread reports progress,
fetches pictures and stores checkpoints.
"""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ...scene.arrays import Floats
from ..film.film import DeviceFilm
from ..film.picture import COMBINED
from ..film.render_buffers import RenderBuffers
from ..film.tiles import cut_into_tiles, rows_to_share
from ..monitor import Cancelled, Monitor, Progress
from ..upload.memory_budget import measures_taken
from .checkpoints import Checkpoints
from .tile_job import TileJob
from .worker import BATCH_SECONDS, Worker


class Frame:
    """The sampling of one frame, in tiles, by one device or several."""

    def __init__(self, workers: Sequence[Worker], monitor: Monitor, checkpoints: Checkpoints | None) -> None:
        self._workers, self._monitor, self._checkpoints = workers, monitor, checkpoints
        self._scene = workers[0].plan.analysis.scene
        self._film, self._samples = self._scene.film, self._scene.sampling.taken
        self._teams = [[worker] for worker in workers] if self._film.adaptive else [list(workers)]
        self._jobs: list[TileJob] = []
        self._only_job: TileJob | None = None  # of a frame that is one tile
        self._joined: RenderBuffers | None = None  # of the finished tiles
        self._joined_samples = 0
        self.measures: list[str] = []  # that had to be taken to make it fit

        most = self._fit()
        rows = min(most, rows_to_share(self._film, len(workers)))
        self._waiting = deque(cut_into_tiles(self._film, checkpoints.tile_rows(rows, most) if checkpoints else rows))
        self._tile_count = len(self._waiting)

    def sample(self) -> DeviceFilm | RenderBuffers:
        """Cancelling raises Cancelled until there are samples, and from then on returns those."""
        with ThreadPoolExecutor(len(self._workers), "warpath-device") as threads:
            while (self._waiting or self._jobs) and not self._monitor.cancelled():
                self._start_jobs()
                self._run_round(threads)
                self._monitor.progress(self._progress(), self._picture)
                for job in list(self._jobs):
                    self._attend_to(job)
        if self._joined and not self._jobs:
            return self._joined
        if not (self._joined or self._jobs or self._only_job):
            raise Cancelled
        return self._sums_so_far()

    def _fit(self) -> int:
        rows = min(worker.fit(self._film) for worker in self._workers)
        self.measures = measures_taken(
            [worker.device.ledger for worker in self._workers],
            [worker.pool_paths for worker in self._workers],
            self._workers[0].plan.options.tuning.pool_paths,
            len(cut_into_tiles(self._film, rows)),
        )
        for measure in self.measures:
            self._monitor.warn(f"Memory is short: {measure}")
        return rows

    def _start_jobs(self) -> None:
        time_limit = self._scene.sampling.time_limit / -(-self._tile_count // len(self._teams))
        for team in self._teams:
            if self._waiting and all(job.workers is not team for job in self._jobs):
                job = TileJob(self._waiting.popleft(), self._samples, team, time_limit)
                if self._checkpoints and (checkpoint := self._checkpoints.load(job.tile.film)):
                    job.resume(checkpoint)
                self._jobs.append(job)
                self._only_job = job if self._tile_count == 1 else None

    def _run_round(self, threads: ThreadPoolExecutor) -> None:
        """The first device stays on this thread, since its scheduler talks to the monitor."""
        runners = {each.device: each for job in self._jobs for each in job.runners}
        first = runners.pop(self._workers[0].device, None)
        least_seconds = BATCH_SECONDS / 2 if runners else 0  # or small batches would wait for large ones
        others = [threads.submit(each.run, least_seconds) for each in runners.values()]
        if first:
            first.run(least_seconds)
        for other in others:
            other.result()

    def _attend_to(self, job: TileJob) -> None:
        job.keep_time_limit()
        if checkpoints := self._checkpoints:
            job.queue.paused = checkpoints.is_due(job.tile.film, job.finished)
            if job.queue.paused and job.can_checkpoint:
                checkpoints.store(job.checkpoint())
                job.queue.paused = False
        if job.finished:
            self._jobs.remove(job)
            self._joined_samples += job.samples_done
            if not self._only_job:
                self._joined = self._joined or RenderBuffers.zeros(self._film)
                self._joined.add(job.sums().within(job.tile.kept))

    def _sums_so_far(self) -> DeviceFilm | RenderBuffers:
        if self._only_job:
            return self._only_job.film()
        sums = RenderBuffers.zeros(self._film)
        if self._joined:
            sums.add(self._joined)
        for job in self._jobs:
            sums.add(job.sums().within(job.tile.kept))
        return sums

    def _picture(self) -> Floats:
        with self._workers[0].device.scratch():
            return self._sums_so_far().resolve(len(self._samples))[COMBINED]

    def _progress(self) -> Progress:
        """The memory is the first device's, with what the driver holds."""
        device, jobs = self._workers[0].device, self._jobs
        left = max(job.seconds_left() for job in jobs)
        left += len(self._waiting) / len(self._teams) * (left + max(job.seconds for job in jobs))
        done = (self._joined_samples + sum(job.samples_done for job in jobs)) // self._tile_count
        overhead = sum(device.overhead().values())
        used, peak = device.ledger.used + overhead, device.ledger.peak + overhead
        return Progress(done, len(self._samples), left, used, peak, self._workers[0].loaded_scene.kernels.is_general)
