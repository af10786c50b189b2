"""Warns where Cycles' picture differs because of its rounding or its choice of samples. Warpath keeps its own.

The kernels sum the light in question, so a scene in which it is too little to see gets no warning.
"""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.light import LampKind
from ...shading.nodes.texture.sky import sun_discs
from ..codegen.analysis import Analysis
from ..codegen.features import Feature, light_trees_disagree
from ..coincidence import flush_lamps, overlapping_lamps
from ..memo import Memo
from ..monitor import Monitor
from ..structs.film import ARTEFACT_CELLS, ARTEFACT_WATCH, ArtefactSum

WATCHED_PIXELS = 128  # along the longer side, at most
# Of the whole picture's light, and of a cell's.
VISIBLE_SHARE, VISIBLE_SHARE_OF_CELL = 0.015, 0.05
DARK_CELL = 0.1  # of the mean cell; this is added to each cell's light
MAX_NAMED = 5  # lamps, for each cause


def warn_of_flush_lamps(analysis: Analysis, monitor: Monitor, memo: Memo) -> None:
    for lamp, mesh in memo.call(flush_lamps, analysis.scene.lamps, analysis.placed, analysis.materials)[:MAX_NAMED]:
        monitor.warn(
            f'Light "{lamp.name}" lies exactly in a face of "{mesh.name}". In Cycles, rounding lets that face '
            "shadow much of its light, so Cycles' picture is darker. Move the light 1 mm off it, and both agree."
        )


def warn_of_distant_caustics(analysis: Analysis, monitor: Monitor) -> None:
    """Where kernels/caustics/distant_choice.cuh can only estimate Cycles' chances."""
    scene, features, world = analysis.scene, analysis.features, analysis.scene.world
    if Feature.SHADOW_CAUSTICS not in features or not scene.light_paths.light_tree:
        return
    world = world if Feature.WORLD_MAP in features else None
    has_local = Feature.EMITTERS in features or not scene.lamps.are(LampKind.SUN, LampKind.PORTAL).all()
    has_disc = world and sun_discs(scene.materials[world.material])
    if (has_local and light_trees_disagree(scene, features)) or (has_disc and (has_local or len(scene.lamps))):
        suns = [f'Light "{lamp.name}"' for lamp in scene.lamps.models if lamp.caustic and lamp.kind == LampKind.SUN]
        for subject in suns[:MAX_NAMED] + ["The world"] * bool(world and world.caustic):
            monitor.warn(
                f"{subject}: the less often Cycles' light tree chooses it, the brighter its shadow caustics are. Among "
                "these lights that can only be estimated, so they can be brighter or darker in Cycles. With Light "
                "Tree off, both agree."
            )


class ArtefactWatch:
    """The sums of one render, on one of its devices."""

    def __init__(self, device: Device, analysis: Analysis, globals_: NDArray[np.void]) -> None:
        self._device, self._analysis, self._sums = device, analysis, None
        if Feature.ARTEFACT_WATCH in analysis.features:
            region = analysis.scene.film.region
            stride = 1 << max((max(region.width, region.height) - 1) // WATCHED_PIXELS, 1).bit_length()
            self._sums = device.zeros(np.float32, len(ArtefactSum) * ARTEFACT_CELLS**2, Category.FILM, "sums")
            globals_["artefacts"] = ARTEFACT_WATCH(sums=self._sums.address, pixel_mask=(stride - 1) * 0x10001)

    def warn(self, monitor: Monitor, memo: Memo) -> None:
        warn_of_flush_lamps(self._analysis, monitor, memo)
        warn_of_distant_caustics(self._analysis, monitor)
        if self._sums:
            self._warn_of_sums(self._device.download(self._sums).reshape(len(ArtefactSum), -1), monitor)

    def _warn_of_sums(self, sums: NDArray[np.float32], monitor: Monitor) -> None:
        light = sums[ArtefactSum.LIGHT]

        def shows(part: NDArray[np.float32]) -> bool:
            in_a_cell = part > VISIBLE_SHARE_OF_CELL * (light + DARK_CELL * light.mean())
            return bool(part.sum() > VISIBLE_SHARE * light.sum() or in_a_cell.any())

        if shows(sums[ArtefactSum.SECOND_LAMP]):
            for first, second in overlapping_lamps(self._analysis.scene.lamps, MAX_NAMED):
                monitor.warn(
                    f'Lights "{first.name}" and "{second.name}" are in exactly the same place. In Cycles a bounce '
                    "finds only one of them, so Cycles' picture is darker. Move one by 1 mm, and both agree."
                )
        disagree = light_trees_disagree(self._analysis.scene, self._analysis.features)
        for indirect, setting in enumerate(("Clamp Direct Light", "Clamp Indirect Light")):
            # Where every choice is clamped, it does not matter which is made.
            spared = 1 - sums[ArtefactSum.CLAMPED_CHOICES + indirect] / sums[ArtefactSum.CHOICES + indirect].clip(1e-20)
            if shows(sums[ArtefactSum.CLAMP_IN_VOLUME + indirect]):
                monitor.warn(
                    f"{setting} dims the glow of lights in a volume. Cycles samples other places along each ray, so "
                    "its clamp takes another share, and the glow is brighter or darker in Cycles. At 0, both agree."
                )
            if disagree and shows(sums[ArtefactSum.CLAMP_OF_CHOICE + indirect] * spared):
                monitor.warn(
                    f"{setting} takes a share that rests on how often each light is sampled. Cycles' light tree "
                    "chooses otherwise, so some lights can be brighter or darker in Cycles. At 0, or with Light Tree "
                    "off, both agree."
                )
