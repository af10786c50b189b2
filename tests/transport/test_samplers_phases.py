"""Each phase function draws what its density says."""

import numpy as np
import pytest

from support.plain import scene_of
from support.probes.chi_square import assert_counts_fit, random_rows
from support.probes.probe import Probe

KINDS = ["HENYEY_GREENSTEIN", "DRAINE", "FOURNIER_FORAND", "MIE_PEAK", "MIE_BULK"]
BINS, STEPS = 40, 200


@pytest.fixture
def probe(device):
    return Probe(device, "phases", scene_of())


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        *(("HENYEY_GREENSTEIN", g, 0) for g in (0, -0.6, 0.9)),
        *(("DRAINE", g, alpha) for g, alpha in ((0, 1), (0.004, 250), (0.8, 0.5), (-0.7, 20), (0.3, 0))),
        *(("FOURNIER_FORAND", ior, back) for ior, back in ((1.33, 0.1), (1.05, 0.02), (1.8165, 0.3), (2, 0.5))),
        ("MIE_PEAK", 3, 0),
        *(("MIE_BULK", diameter, 0) for diameter in (0.05, 1, 3, 20)),
    ],
)
def test_phase_function(probe, kind, first, second):
    settings = (KINDS.index(kind), first, second)
    # Angles are finer towards the forward peak. Its very tip, which can be infinite, is the remainder.
    cosines = np.cos(np.pi * np.linspace(0.08, 1, BINS * STEPS + 1) ** 2)
    densities = probe("density_phase", (cosines[1:, None] + cosines[:-1, None]) / 2, 1, settings)[:, 0]
    shares = (2 * np.pi * densities * -np.diff(cosines)).reshape(BINS, STEPS).sum(1)
    drawn = probe("draw_phase", random_rows(), 1, settings)[:, 0]
    assert np.abs(drawn).max() <= 1
    counts = np.histogram(-drawn, np.append(-1, -cosines[::STEPS]))[0]
    assert shares.sum() < 1.0001
    assert_counts_fit(counts, np.append(max(1 - shares.sum(), 0), shares) * len(drawn))


@pytest.mark.parametrize(("ior", "backscatter"), [(1.33, 0.1), (1.1, 0.4)])
def test_fournier_forand_scatters_back_what_it_is_asked_to(probe, ior, backscatter):
    drawn = probe("draw_phase", np.linspace(0, 1, 2000)[:, None], 1, (KINDS.index("FOURNIER_FORAND"), ior, backscatter))
    assert np.mean(drawn < 0) == pytest.approx(backscatter, abs=1e-3)
