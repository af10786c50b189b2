"""Decides how the AUTO integrator samples a frame.

Splitting is paid for out of the samples: a frame takes one camera ray for every four of them, and the counts are scaled
until those take about as long as plain paths would. It is kept only if a trial shows clearly less noise.

The pilot has seeds of its own, sums integers and counts rays rather than time, so every share of a frame decides alike.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...device.base import Device
from ...scene.scene import Scene
from ..branching import expected_paths
from ..guiding.small_render import SmallRender, small_scene
from ..monitor import Monitor
from ..options import Options
from ..report import AutoChoice
from ..upload.loader import LoadedScene
from .cache import SplitCache
from .survey import survey
from .trials import Trial, Trials, trial_scene

STAGE = "Learning where to branch"
LEAST_WORK = 3 << 35  # of a frame, in the units of Work: about three seconds on an H200
PILOTED_PATHS = (1 << 31, 1 << 34)  # the pilot grows with the frame between these
SURVEY_SHARE, TRIAL_SHARE = 1 / 2048, 1 / 1024  # of those paths
SURVEY_PASSES = 8  # at least
SEED = 0xBB67AE85
STRIDE = 4  # samples for each camera ray. With two, their plain paths would use up nearly all of the work
# Of plain paths' counted work. On an H200 a unit takes 1.1 to 1.6 times as long where paths split: pools are half full.
WORK_SHARE = 0.6
WORK_TOLERANCE = 0.03
WORK_SLOPE = 0.7  # the power of the counts with which the work grows, about
SCALING_STEPS, SCALING_RAYS = 6, 4
MOST_VARIANCE = 0.85  # against plain paths. A frame, with more samples to stratify, may gain less than its trial
NAMED_MATERIALS = 4


@dataclass(frozen=True)
class Learnt:
    """How a frame splits its paths."""

    cache: SplitCache
    choice: AutoChoice


def learn(device: Device, loaded: LoadedScene, options: Options, monitor: Monitor) -> Learnt | None:
    """None if plain paths are as good. All that it allocates is left to the open arena."""
    scene = loaded.plan.analysis.scene
    paths = float(np.clip(expected_paths(scene), *PILOTED_PATHS))
    monitor.stage(STAGE)
    arena = device.inner_arena()
    with arena:
        surveyed = small_scene(scene, paths * SURVEY_SHARE / SURVEY_PASSES, paths * SURVEY_SHARE, SEED)
        render = SmallRender(device, loaded, surveyed, options, monitor)
        cache = survey(device, loaded.helper("survey"), render, LEAST_WORK / expected_paths(scene))
    arena.free()
    if not cache:
        return None
    with arena:
        trials = Trials(device, SmallRender(device, loaded, trial_scene(scene, paths * TRIAL_SHARE), options, monitor))
        return _tried(trials, cache, scene)


def _tried(trials: Trials, cache: SplitCache, scene: Scene) -> Learnt | None:
    plain = trials.run(None, trials.samples)
    if not plain.calm_variance:
        return None
    # The best counts go with the root of a sample's work over its variance.
    guess = STRIDE * math.sqrt(plain.work / plain.variance) / trials.samples
    cache = _scaled_to(trials, cache.times(guess), WORK_SHARE * STRIDE * plain.work / trials.samples)
    trial = trials.run(cache, trials.samples // STRIDE)
    choice = AutoChoice(STRIDE, trial.variance_over(plain), trial.work / plain.work, _named(trial, scene))
    return Learnt(cache, choice) if pays(choice) else None


def pays(choice: AutoChoice) -> bool:
    return choice.variance <= MOST_VARIANCE and choice.work <= WORK_SHARE + 2 * WORK_TOLERANCE


def _named(trial: Trial, scene: Scene) -> tuple[tuple[str, float], ...]:
    shares = trial.branches / max(int(trial.branches.sum()), 1)
    most = np.argsort(-shares, kind="stable")[:NAMED_MATERIALS]
    return tuple((scene.materials[index].name, float(shares[index])) for index in most if shares[index])


def _scaled_to(trials: Trials, cache: SplitCache, work: float) -> SplitCache:
    """So that a camera ray leads to about so much work, or to less."""
    slope, step, last_excess = WORK_SLOPE, 0.0, 0.0  # the secant method, in logarithms
    for _ in range(SCALING_STEPS):
        excess = math.log(trials.work(cache, SCALING_RAYS) / work)
        if abs(excess) < WORK_TOLERANCE:
            break
        if step:
            slope = min(max((excess - last_excess) / step, WORK_SLOPE / 2), 1)
        step, last_excess = -excess / slope, excess
        cache = cache.times(math.exp(step))
    return cache
