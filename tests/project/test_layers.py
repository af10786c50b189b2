"""The import rules of the architecture."""

import ast
import importlib.util
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORE = {"engine.scene", "engine.device", "engine.shading", "engine.render"}
BLENDER_MODULES = {"addon_utils", "bmesh", "bpy", "bpy_extras", "cycles", "gpu", "mathutils"}
CUDA_MODULES = {"cuda", "cupy", "cupy_backends", "cupyx"}
# What each layer may import of ours. The empty name is the root, with register() and unregister().
MAY_IMPORT = {
    "engine.scene": set(),
    "engine.device": set(),
    "engine.shading": {"engine.scene"},
    "engine.render": {"engine.scene", "engine.device", "engine.shading"},
    "engine.blender": CORE,
    "ui": {*CORE, "engine.blender"},
    "cli": {*CORE, "engine.blender", ""},
}
# The parts of two layers, lowest first. Each imports only from itself and from those before it.
ORDERS = {
    "engine.render": """structs chunks garbage options report timeline source monitor memo mis branching device_cache
        geometry accel textures film materials volumes coincidence tessellation codegen lights upload integrator pilot
        reports final diagnosis viewport tuner""",
    "engine.blender.export": """util settings images shaders geometry objects motion
        libraries cache changes incremental scene viewport bake""",
}
MAX_FILES_IN_A_FOLDER = 25


def imports(layer):
    """(file, module, is_relative) for every import in a layer, those inside functions included."""
    files = sorted(ROOT.joinpath(*layer.split(".")).rglob("*.py"))
    assert files
    for file in files:
        place = file.relative_to(ROOT)
        for statement in ast.walk(ast.parse(file.read_text())):
            if isinstance(statement, ast.Import):
                yield from ((place, alias.name, False) for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom):
                written = "." * statement.level + (statement.module or "")
                module = importlib.util.resolve_name(written, ".".join(["warpath", *place.parent.parts]))
                yield from ((place, f"{module}.{alias.name}", statement.level > 0) for alias in statement.names)


def layer_of(module):
    return next((layer for layer in MAY_IMPORT if f"{module}.".startswith(f"warpath.{layer}.")), "")


def importers(layer, packages):
    return {str(file) for file, module, relative in imports(layer) if not relative and module.split(".")[0] in packages}


def test_every_subpackage_of_the_engine_is_a_layer():
    assert {f"engine.{file.parent.name}" for file in ROOT.glob("engine/*/*.py")} <= MAY_IMPORT.keys()


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_downwards(layer):
    allowed = {layer, *MAY_IMPORT[layer]}
    ours = [(str(file), module) for file, module, relative in imports(layer) if relative]
    assert [(file, module) for file, module in ours if layer_of(module) not in allowed] == []


@pytest.mark.parametrize("layer", ORDERS)
def test_imports_point_downwards_within_a_layer(layer):
    order, depth = ORDERS[layer].split(), len(layer.split("."))
    folder = ROOT.joinpath(*layer.split("."))
    assert {Path(file.relative_to(folder).parts[0]).stem for file in folder.rglob("*.py")} == {*order, "__init__"}
    upwards = [
        (str(file), module)
        for file, module, _ in imports(layer)
        if module.startswith(f"warpath.{layer}.")
        and order.index(module.split(".")[depth + 1]) > order.index(Path(file.parts[depth]).stem)
    ]
    assert upwards == []


def test_kernels_read_geometry_in_either_layout():
    plain = re.compile(r"globals\.(primitives|triangle_shading)\b")
    assert [file.name for file in ROOT.glob("kernels/**/*.cu*") if plain.search(file.read_text())] == ["records.cuh"]


def test_no_folder_is_crowded():
    files = Counter(file.parent for top in ("engine", "tests") for file in (ROOT / top).rglob("*.py"))
    assert {folder: count for folder, count in files.items() if count > MAX_FILES_IN_A_FOLDER} == {}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_our_imports_are_relative(layer):
    """As an extension, the package has another name."""
    assert importers(layer, {"warpath", "engine", "ui", "cli"}) == set()


@pytest.mark.parametrize("layer", sorted(CORE))
def test_the_core_knows_nothing_of_blender(layer):
    assert importers(layer, BLENDER_MODULES) == set()


@pytest.mark.parametrize("layer", [layer for layer in MAY_IMPORT if layer != "engine.device"])
def test_only_the_device_layer_knows_cuda(layer):
    assert importers(layer, CUDA_MODULES) == set()


def loaded_by(code):
    """The top-level modules and the shared libraries that a new process holds after running `code`."""
    report = "import sys; print(*{name.split('.')[0] for name in sys.modules}, open('/proc/self/maps').read())"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True)
    return {Path(word).name.split(".")[0] for word in done.stdout.split()}


def test_importing_the_package_loads_neither_blender_nor_cuda():
    loaded = loaded_by(
        "import warpath, warpath.cli.main, warpath.engine.render.final.session, warpath.engine.device.select"
    )
    assert "warpath" in loaded
    assert not loaded & {*BLENDER_MODULES, *CUDA_MODULES, "libcuda", "libnvrtc"}


def test_enabling_the_addon_loads_no_cuda():
    pytest.importorskip("bpy")
    loaded = loaded_by("import bpy, warpath; warpath.register(); warpath.unregister()")
    assert "bpy" in loaded
    assert not loaded & {*CUDA_MODULES, "libcuda", "libnvrtc"}
