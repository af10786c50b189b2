"""Lowerings, a module for each family of nodes. Importing a module registers them."""

import importlib
import pkgutil

from . import bump

__all__ = ["bump"]

for _family in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_family.name)
