"""A batch covers whole strips of the film's rows."""

import time
from dataclasses import dataclass

from .film import DeviceFilm
from .schedulers import Scheduler
from .structs.film import BATCH, STRIP_ROWS


@dataclass(frozen=True)
class Ran:
    end: int  # the pixel at which the next batch begins
    paths: int
    seconds: float


def run_strips(scheduler: Scheduler, film: DeviceFilm, pixels: range, samples: range, budget: int) -> Ran:
    """Adds the samples to the first strips of `pixels`: the fewest that make `budget` paths."""
    count, strip, place = len(samples), STRIP_ROWS * film.region.width, pixels.start
    end = min(pixels.stop, place + strip * -(-budget // (count * strip)))
    start = time.perf_counter()
    for _ in film.errands():
        scheduler.run(BATCH(first_sample=samples.start, samples=count, started=place * count, paths=end * count))
    seconds = time.perf_counter() - start
    film.count(place, end, count, samples.start)
    return Ran(end, (end - place) * count, seconds)
