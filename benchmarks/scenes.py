"""Writes the benchmark scenes, or any other of `warpath benchmark --list`.

python benchmarks/scenes.py OUT_DIR [NAME ...]      writes OUT_DIR/NAME.blend
"""

import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().parents[1] / "cli/race/bootstrap.py"))["import_package"]()

from warpath.cli.race.scenes import SCENES, build, stills


def main(usage: str, default: Sequence[Callable[[], None]]) -> None:
    if len(sys.argv) < 2:
        sys.exit(usage)
    out, names = Path(sys.argv[1]), sys.argv[2:] or [make.__name__ for make in default]
    if unknown := [name for name in names if name not in SCENES]:
        sys.exit(f"there is no scene {unknown[0]}, only {', '.join(SCENES)}")
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(build(name, out))


if __name__ == "__main__":
    main(__doc__, stills.SCENES)
