"""The rates at which rays evaluate varying volumes.

Tracking is unbiased at any rate above zero, so a rate is zero only where interval arithmetic proves a cell empty.
Elsewhere it trades time against noise, and may rest on probes.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from ...device.ledger import Category
from ...shading.bounds.interval import Array
from ..geometry.buffers import as_transforms
from ..materials.evaluator import Evaluator
from ..structs.general import Measurement
from ..structs.volumes import MAJORANT_NODE, OVERSAMPLING, PROBE_BOX
from .domains import Domains, Indices
from .subdivision import Cells, points_in

PROBED_AT_A_TIME = 1 << 14  # cells, so that no launch is long
# The fewest evaluations in a cell that is not empty, however thin its medium.
MIN_EVALUATIONS, MIN_EMISSIVE_EVALUATIONS = 0.2, 1.0
BOUND_OVERSAMPLING = 2  # at 1, a feature that the probes missed would be as noisy as a walk that passes or stops
UNSEEN_SHARE = 1 / 16  # of a volume's densest probe or a cell's bound, which serves where noise may hide something
MAX_BLIND_EVALUATIONS = 8  # in a cell, for a loose bound that no probe bears out
EVALUATIONS_PER_E_FOLD = 2
MAX_RATE = 1e20


def probe(evaluator: Evaluator, globals_: NDArray[np.void], domains: Domains, rows: Indices, cells: Cells) -> Array:
    """The highest extinction found in each leaf. `rows` are the domains' places in the table of volumes."""
    device, peaks = evaluator.device, cells.lowest[:, 0].copy()
    chosen = np.flatnonzero((cells.children == 0) & (cells.highest[:, 0] > peaks) & (cells.slopes == 0))
    for first in range(0, len(chosen), PROBED_AT_A_TIME):
        some = chosen[first : first + PROBED_AT_A_TIME]
        volumes = cells.volumes[some]
        # Floats cannot resolve a texture at the far end of the world, so its outer cells are probed nearer by.
        low, high = (each[some] for each in (cells.low, cells.high))
        middle = points_in(low, high, np.array(0.5), domains.side)
        radius = np.minimum(middle - low, high - middle)
        axes = domains.to_world[volumes, :, :3] * domains.cell[volumes, None]
        origin = (domains.to_world[volumes, :, :3] @ domains.corner[volumes, :, None])[..., 0]
        corner = (axes @ (middle - radius)[..., None])[..., 0] + origin + domains.to_world[volumes, :, 3]
        boxes = np.concatenate([axes * 2 * radius[:, None], corner[..., None]], 2)
        with device.scratch():
            records = PROBE_BOX.columns(len(some), to_world=as_transforms(boxes), volume=rows[volumes])
            found = device.empty(np.float32, len(some), Category.SCRATCH, "volumes")
            uploaded = device.upload(records, Category.SCRATCH, "volumes")
            evaluator.measure(Measurement.VOLUMES, len(some), globals_, found, uploaded)
            peaks[some] = device.download(found)
    return peaks


def majorant_nodes(domains: Domains, cells: Cells, peaks: Array, first: int) -> NDArray[np.void]:
    """`first` is where they begin among the nodes of all volumes."""
    inner = np.flatnonzero(cells.children)
    nodes = MAJORANT_NODE.columns(len(peaks), value=_rates(domains, cells, peaks))
    nodes["value"][inner] = cells.high[cells.children[inner], cells.axes[inner]]
    nodes["link"][inner] = (first + cells.children[inner]) << 2 | cells.axes[inner]
    return nodes


def _rates(domains: Domains, cells: Cells, peaks: Array) -> Array:
    lowest, (highest, emission) = cells.lowest[:, 0], cells.highest.T
    unseen = np.minimum(UNSEEN_SHARE * np.nan_to_num(highest, posinf=0), MAX_BLIND_EVALUATIONS / cells.chords)
    floor = np.maximum(np.minimum(highest, _nearby(domains, cells, peaks)), unseen)
    if domains.medium.converges:
        floor = np.where(np.isfinite(highest), BOUND_OVERSAMPLING * highest, floor)
    rates = np.maximum(OVERSAMPLING * peaks, floor)
    # On a steep slope a ray dies long before it reaches the densest part of the cell.
    enough = np.maximum(OVERSAMPLING * lowest, EVALUATIONS_PER_E_FOLD * cells.slopes)
    rates = np.where(cells.slopes > 0, np.minimum(rates, enough), rates)
    least = np.where(emission > 0, MIN_EMISSIVE_EVALUATIONS, MIN_EVALUATIONS * (highest > 0))
    return np.asarray(np.maximum(rates, least / cells.chords).clip(0, MAX_RATE))


def _nearby(domains: Domains, cells: Cells, peaks: Array) -> Array:
    """The densest probe in a cell's own and the neighbouring top-level cells, or a share of the volume's densest."""
    side = domains.side
    of_tops = np.zeros(domains.count * side**3)
    np.maximum.at(of_tops, cells.tops, peaks)
    padded = np.pad(of_tops.reshape(-1, side, side, side), [(0, 0), *[(1, 1)] * 3])
    near = UNSEEN_SHARE * padded.max((1, 2, 3), keepdims=True)
    for z, y, x in itertools.product(range(3), repeat=3):
        near = np.maximum(near, padded[:, z : z + side, y : y + side, x : x + side])
    return np.asarray(near.ravel()[cells.tops])
