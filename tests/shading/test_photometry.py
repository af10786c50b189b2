"""Reading IES files."""

import numpy as np
import pytest

from support.photometry import ies_text
from support.plain import Output, emission, material
from warpath.engine.shading.photometry import read_photometry
from warpath.engine.shading.program import compile_material

WHOLE = ies_text(1, (0, 45, 90), (0, 90))
DAMAGED = {
    "empty": "",
    "no tilt line": WHOLE.replace("TILT", "TINT"),
    "cut in the header": WHOLE[: WHOLE.index("0.9")],
    "cut in the values": WHOLE[:-12],
    "unknown type": ies_text(4, (0, 90), (0,)),
    "no angles": ies_text(1, (), (0,)),
    "more angles than it holds": WHOLE.replace("2, 3, 2, 1", "2, 3000000000, 2000000000, 1"),
    "infinite value": WHOLE.replace("0.9", "1e999"),
}


def test_a_quadrant_is_mirrored_around_the_circle():
    photometry = read_photometry(WHOLE)
    assert photometry.azimuths.tolist() == [0, 90, 180, 270, 360]
    np.testing.assert_array_equal(photometry.values, photometry.values[[0, 1, 0, 1, 0]])


def test_tilt_data_is_skipped():
    tilted = read_photometry(ies_text(1, (0, 45, 90), (0, 90), tilt="INCLUDE\n1\n2\n0 90\n1 0.5"))
    np.testing.assert_array_equal(tilted.values, read_photometry(WHOLE).values)


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused(name):
    assert read_photometry(DAMAGED[name]) is None


def test_an_unreadable_profile_is_reported():
    def warnings(text):
        return compile_material(material(emission(strength=Output("TexIES", "Fac", {}, {"profile": text})))).warnings

    assert not warnings(WHOLE)
    assert "IES profile cannot be read" in "".join(warnings(DAMAGED["cut in the values"]))
