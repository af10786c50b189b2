"""The wheels that came in the extension's zip."""

import site
import sys
from pathlib import Path

# Blender unpacks them here, under its extensions folder, on every platform.
LAYOUT = (".local", "lib", f"python3.{sys.version_info.minor}", "site-packages")


def bundled_packages() -> Path | None:
    """The folder that holds them. None unless Warpath runs as an extension that brought its own."""
    if not __name__.startswith("bl_ext."):
        return None
    folders = [Path(each) for each in sys.path if each != site.USER_SITE]  # on Linux that has the same layout
    return next((each for each in folders if each.parts[-len(LAYOUT) :] == LAYOUT and (each / "nvidia").is_dir()), None)
