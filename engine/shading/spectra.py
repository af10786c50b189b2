"""Published spectra, every 5 nm from 380 to 780 nm.

spectra.LICENSE names the sources of spectra.npz, and tools/spectral_tables.py packs it.
"""

from pathlib import Path

import numpy as np

with np.load(Path(__file__).with_suffix(".npz")) as _stored:
    OBSERVER = _stored["observer"]  # (wavelengths, XYZ): the CIE 1931 colour-matching functions
    OZONE_CROSS_SECTIONS = _stored["ozone"]  # m² for each molecule
TABLE_STEP = 5  # nm
