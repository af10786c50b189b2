"""Decides whether a frame is guided, in stages of which each costs more and is reached by fewer scenes.

The AUTO integrator pays for guiding out of the samples: it takes fewer camera rays, so that the frame takes no longer
than with plain paths. The pilot has seeds of its own, sums integers and counts rays rather than time, so every share of
a frame decides alike.
"""

from dataclasses import dataclass

import numpy as np

from ...device.base import Device
from ...scene.scene import Scene
from ..branching import expected_paths, is_always_guided
from ..monitor import Monitor
from ..options import Options
from ..report import AutoChoice
from ..upload.loader import LoadedScene
from .guide import Guide, Trainer
from .small_render import small_scene
from .survey import STAGE, Survey
from .trials import Trials, trial_scene

TRAINING_SHARE, ASKED_FOR_SHARE = 1 / 128, 1 / 16  # of the frame's paths: for AUTO, and for Cycles' switch
TRAINING_PATHS = (0, 1 << 24)  # at least, and at most
LEAST_PASSES = 16
TRIAL_SHARE, TRIAL_PATHS = 1 / 1024, (1 << 20, 1 << 24)

# Of Survey.guidable_noise(). Below the first, too little of the noise is a guide's to remove.
LEAST_NOISE, HARD_NOISE = 0.45, 8
EARLY_SHARE = 1 / 4  # of the training, after which the guide has its trial
MOST_VARIANCE = 1.05  # in that, against plain paths. The rest of the training takes off a tenth or more

RAY_SHARES = (0.75, 0.5, 0.25)  # of the samples. Adaptive sampling's two halves are even after every 4 camera rays
GUIDED_COST = 1.25  # the time of counted work on an H200, against that of plain paths. It varies from 1.0 to 1.35
AMPLE_VARIANCE = 0.45  # below this in the trial, the frame has fewer camera rays still, and so ends sooner for certain


@dataclass(frozen=True)
class Learnt:
    """How a frame is guided."""

    guide: Guide
    choice: AutoChoice


def training_scene(scene: Scene) -> Scene:
    """Each of its samples is a pass of the survey."""
    film, sampling = scene.film, scene.sampling
    paths = TRAINING_SHARE * expected_paths(scene)
    if is_always_guided(scene):
        paths = film.width * film.height * min(ASKED_FOR_SHARE * sampling.samples, sampling.guiding_samples)
    paths = float(np.clip(paths, *TRAINING_PATHS))
    return small_scene(scene, paths / LEAST_PASSES, paths)


def learn(device: Device, loaded: LoadedScene, options: Options, monitor: Monitor) -> Learnt | None:
    """None if plain paths are as good. All that it allocates is left to the open arena."""
    scene = loaded.plan.analysis.scene
    monitor.stage(STAGE)
    survey = Survey(device, loaded, training_scene(scene), options, monitor)
    passes = survey.scene.sampling.samples
    if is_always_guided(scene):
        return Learnt(Trainer(survey, passes).guide(), AutoChoice())
    if (noise := survey.guidable_noise()) < LEAST_NOISE:
        return None
    trials = Trials(survey, trial_scene(scene, float(np.clip(TRIAL_SHARE * expected_paths(scene), *TRIAL_PATHS))))
    plain = trials.run(trials.samples)
    if not plain.calm_variance:
        return None
    # Light that is hard to find takes longer to learn, and an early trial would say little.
    is_hard = noise >= HARD_NOISE
    trainer = Trainer(survey, 2 * passes if is_hard else passes)
    trainer.train(trainer.passes if is_hard else round(EARLY_SHARE * trainer.passes))
    trial = trials.run(int(trials.samples * RAY_SHARES[0]))
    choice = within_time(AutoChoice(RAY_SHARES[0], trial.variance_over(plain), GUIDED_COST * trial.work / plain.work))
    return Learnt(trainer.guide(), choice) if choice else None


def within_time(tried: AutoChoice) -> AutoChoice | None:
    """With as many camera rays as take no longer than plain paths. None if that would leave more noise."""
    for share in RAY_SHARES[tried.variance < AMPLE_VARIANCE :]:
        fewer = tried.camera_rays / share
        choice = AutoChoice(share, tried.variance * fewer, tried.work / fewer)
        if choice.work <= 1:
            return choice if choice.variance <= MOST_VARIANCE else None
    return None
