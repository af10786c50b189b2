"""Where a process apart begins: python bootstrap.py PACKAGE FOLDER

It runs as a script, and so needs Warpath neither installed nor on the path.
"""

import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT_FILE = "environment.json"


def import_package(name: str = "warpath", folder: Path = ROOT) -> ModuleType:
    """Whatever the folder is called."""
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


if __name__ == "__main__":
    package, work = sys.argv[1], Path(sys.argv[2])
    os.environ.update(json.loads((work / ENVIRONMENT_FILE).read_bytes()))
    import_package(package)
    importlib.import_module(f"{package}.cli.race.apart").serve(work)
