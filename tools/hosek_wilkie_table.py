"""Packs the coefficients of Hošek and Wilkie's sky: python tools/hosek_wilkie_table.py ArHosekSkyModelData_CIEXYZ.h

That file is part of their sample implementation, release 1.4a: http://cgg.mff.cuni.cz/projects/SkylightModelling/
"""

import argparse
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

OUTPUT = Path(__file__).resolve().parents[1] / "engine/shading/sky/hosek_wilkie.npz"
PAPER_ORDER = [0, 1, 2, 3, 4, 5, 6, 8, 7]  # the release stores I before H


def read_array(source: str, name: str) -> NDArray[np.float32]:
    """(albedo, turbidity, control point, coefficient)"""
    (numbers,) = re.findall(rf"double {name}\[\] =\s*\{{(.*?)\}}", re.sub(r"//.*", "", source), re.DOTALL)
    return np.array(numbers.replace(",", " ").split(), np.float32).reshape(2, 10, 6, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path)
    source = parser.parse_args().header.read_text(encoding="utf-8")
    shapes = np.stack([read_array(source, f"datasetXYZ{channel}") for channel in "123"])
    radiances = np.stack([read_array(source, f"datasetXYZRad{channel}") for channel in "123"])
    np.savez_compressed(OUTPUT, control_points=np.concatenate([shapes[..., PAPER_ORDER], radiances], axis=-1))


if __name__ == "__main__":
    main()
