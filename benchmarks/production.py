"""Writes the scenes of production size, and those with light that is hard to find.

    python -m benchmarks.production OUT_DIR [NAME ...]      writes OUT_DIR/NAME.blend, and textures beside it

door and pool are for `yardstick.py race`, and the others for `stopwatch.py`.
"""

from .scenes import main

if __name__ == "__main__":
    from warpath.cli.race.scenes import production  # of this checkout, which importing .scenes has seen to

    main(__doc__, production.SCENES)
