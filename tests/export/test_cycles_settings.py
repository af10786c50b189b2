"""Export reads a setting that Cycles lacks as its default, so the names and defaults are held to Cycles' own here."""

import ast
import importlib
import sys
from pathlib import Path

import bpy
import pytest

import warpath
from support.exporting import export
from warpath.engine.blender.export.util.cycles_settings import ENUM_ITEMS, cycles_settings

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="an older Cycles lacks some of the settings")
ROOT = Path(warpath.__file__).parent
# Read only where Blender has no property of its own for them.
BEFORE_BLENDER_5 = [
    {"shadow_terminator_geometry_offset", "shadow_terminator_offset"},
    {"feature_set"},
    {"use_adaptive_subdivision"},
]


def tables_in_source():
    """The defaults of each call that spells them out, or names a constant."""
    for path in sorted((ROOT / "engine" / "blender").rglob("*.py")):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "cycles_settings":
                names = vars(
                    importlib.import_module(".".join(("warpath", *path.relative_to(ROOT).with_suffix("").parts)))
                )
                if all(each.id in names for each in ast.walk(call.args[1]) if isinstance(each, ast.Name)):
                    yield eval(ast.unparse(call.args[1]), names)


def tables_of_an_export(monkeypatch):
    """Also those that are put together while it runs. They may name a property of the owner itself."""
    tables = []

    def listen(owner, defaults, *group):
        tables.append({name: value for name, value in defaults.items() if name not in owner.bl_rna.properties})
        return cycles_settings(owner, defaults, *group)

    for name, module in list(sys.modules.items()):
        if name.startswith("warpath.") and vars(module).get("cycles_settings") is cycles_settings:
            monkeypatch.setattr(module, "cycles_settings", listen)
    export()
    return tables


def agrees(setting, default):
    if setting is None or setting.type == "POINTER":
        return setting is not None and default is None
    if setting.type == "ENUM":
        items = dict(enumerate(ENUM_ITEMS.get(setting.identifier, ())))
        return setting.default == default and all(items.get(it.value) == it.identifier for it in setting.enum_items)
    return type(setting.default) is type(default) and setting.default == pytest.approx(default)


def disagreements(table):
    """With the group of Cycles' settings that fits best."""
    groups = [each for each in bpy.types.PropertyGroup.__subclasses__() if each.__module__ == "cycles.properties"]
    return min(
        ([name for name in table if not agrees(group.bl_rna.properties.get(name), table[name])] for group in groups),
        key=len,
    )


def test_every_setting_is_one_of_cycles_with_the_same_default_and_numbers(scene, monkeypatch):
    tables = [*tables_in_source(), *tables_of_an_export(monkeypatch)]
    assert {"samples", "motion_steps", "subdivisions", "dicing_camera"} <= set().union(*tables)
    assert not {name for table in tables if set(table) not in BEFORE_BLENDER_5 for name in disagreements(table)}
    assert disagreements({"samples": 4096, "renamed": 1, "max_bounces": 13}) == ["renamed", "max_bounces"]
