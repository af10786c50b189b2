"""The survey: passes of one path for each pixel of a small picture, which log their hits."""

import numpy as np

from ...device.base import Buffer, Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.scene import Scene
from ..monitor import Monitor
from ..options import Options
from ..structs.pilot import FIXED_ONE, IMPORTANCE_SIDE, LOGGED_HIT, LOGGED_HITS, PILOT, PIXEL_TALLY, SURVEY_PASS
from ..upload.loader import LoadedScene
from .small_render import SmallRender

STAGE = "Learning where the light is"
DARK = 0.01  # added to a squared brightness, so that noise in the shadows does not count without bound
FIREFLY = 32  # times the mean light, beyond which a path does not count for the brightness of its block


class Survey:
    """It begins with a pass of plain paths. All that it allocates is left to the open arena."""

    def __init__(self, device: Device, loaded: LoadedScene, scene: Scene, options: Options, monitor: Monitor) -> None:
        """`scene` is the small one."""
        self.scene, self.monitor, self.kernels = scene, monitor, loaded.helper("survey")
        self.features = loaded.plan.analysis.features
        self.render = SmallRender(device, loaded, scene, options, monitor)
        film, pixels = scene.film, scene.film.width * scene.film.height
        self.pixels, self.camera = pixels, scene.camera.transform[:, 3]
        self.places = 1 << (pixels - 1).bit_length()  # in the order in which kernels read the log
        self._pixels = device.zeros(PIXEL_TALLY.dtype, pixels, Category.SCRATCH, "pilot")
        self._log = device.empty(LOGGED_HIT.dtype, pixels * LOGGED_HITS, Category.SCRATCH, "pilot")
        self.trace()

        light = device.download(self._pixels)["light"].reshape(film.height, film.width).astype(np.float32) / FIXED_ONE
        typical = float(light.mean(dtype=np.float64)) or 1.0
        dark = min(DARK / max(typical * film.exposure, 1e-10) ** 2, 1)
        # For each block, what brings its usual light near 1.
        self.scales = (_block_means((light / typical).clip(0, FIREFLY)) ** 2 + dark) ** -0.5 / typical
        arrays = {"log": self._log.address, "scales": device.upload(self.scales, Category.SCRATCH, "pilot").address}
        record = SURVEY_PASS(**arrays, width=film.width, height=film.height, mask=self.places - 1, camera=self.camera)
        self.record = device.upload(record, Category.SCRATCH, "pilot")

    def trace(self, photons: Buffer | None = None) -> None:
        """The next pass, of camera rays unless there are `photons`."""
        self.render.device.clear(self._log)
        pilot = PILOT(pixels=self._pixels.address, log=self._log.address, photons=photons.address if photons else 0)
        self.render.trace(self.scene.film, pilot, 1)

    def guidable_noise(self) -> float:
        """The mean square of the light that followed bounces which can be guided, relative to its block's."""
        total = self.render.device.zeros(np.uint64, 1, Category.SCRATCH, "pilot")
        self.kernels.launch("sum_noise", self.places, self.record, total)
        return int(self.render.device.download(total)[0]) / (FIXED_ONE * self.pixels)


def _block_means(picture: Floats) -> Floats:
    for _ in range(2):
        starts = np.arange(IMPORTANCE_SIDE) * len(picture) // IMPORTANCE_SIDE
        picture = (np.add.reduceat(picture, starts) / np.diff(starts, append=len(picture)).clip(1)[:, None]).T
    return np.ascontiguousarray(picture, np.float32)
