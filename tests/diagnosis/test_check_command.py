"""`warpath check`, the costs in `warpath kernels`, and reports of several view layers."""

import json
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import bpy
import pytest

from support import planted
from support.reports import heavy_scene
from warpath.cli.main import main
from warpath.engine.device.toolchain.host_compiler import HostCompiler
from warpath.engine.device.toolchain.nvrtc import installed_libraries
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.modules import SHAPING_FEATURES
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.diagnosis.feature_costs import DEPENDENTS, without_feature
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.reports.treemap import Rectangle, treemap

pytestmark = pytest.mark.skipif(not installed_libraries(), reason="needs NVRTC")
MIB = 1 << 20


@pytest.fixture
def run(scene, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    planted.clean_scene(scene)

    def save_and_run(command, *flags):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        capfd.readouterr()
        return main([command, "scene.blend", *flags]), capfd.readouterr().out

    return save_and_run


def check(run, *flags):
    status, printed = run("check", "--gpu", "H100", "--json", *flags)
    return status, json.loads(printed)


def test_render_single_layer_leaves_the_other_layers_out(scene, run):
    scene.view_layers.new("Second")
    scene.render.use_single_layer = True
    assert list(check(run)[1]["layers"]) == [bpy.context.view_layer.name]


def add_light_layer(scene):
    """The first layer has the image, and the last does not."""
    scene.collection.children.link(heavy := bpy.data.collections.new("Heavy"))
    heavy.objects.link(bpy.context.object)
    scene.collection.objects.unlink(bpy.context.object)
    scene.view_layers.new("Background").layer_collection.children["Heavy"].exclude = True


def test_it_says_whether_the_heaviest_layer_fits(scene, run):
    planted.label(side=4096)
    add_light_layer(scene)
    status, report = check(run)
    memory = report["layers"]["ViewLayer"]["memory"]
    assert status == 0 and report["fits"] and report["verdict"].startswith("It fits on the H100")
    assert memory["used"] - report["layers"]["Background"]["memory"]["used"] == pytest.approx(64 * MIB, rel=0.05)
    assert memory["categories"]["stack reservation"] == pytest.approx(memory["stack_frame"] * 132 * 2048, abs=2 * MIB)
    assert memory["largest"][0] | {"name": "sidewall.jpg", "width": 4096, "bits": 8} == memory["largest"][0]

    status, report = check(run, "--memory", f"{memory['used'] // MIB + 10}M")
    assert status == 1 and not report["fits"] and "64.0 MiB of textures would go to host memory" in report["verdict"]
    status, report = check(run, "--memory", "300M")
    assert status == 1 and report["errors"].keys() == {"ViewLayer", "Background"}
    assert "stack reservation" in report["verdict"]


def lose_an_image():
    image = planted.label(side=4)[1].image
    image.source, image.filepath = "FILE", "//gone.png"


def lose_a_library():
    planted.ball("Asset")
    bpy.data.libraries.write(path := str(Path("gone.blend").resolve()), {asset := bpy.context.object})
    bpy.data.objects.remove(asset)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = ["Asset"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    Path("gone.blend").unlink()


def lose_a_volume():
    bpy.ops.object.volume_add()
    bpy.context.object.data.filepath = "//gone.vdb"


def lose_a_profile():
    tree, shader = planted.ball("Unused")
    bpy.context.object.hide_render = True
    node = tree.nodes.new("ShaderNodeTexIES")
    node.mode, node.filepath = "EXTERNAL", "//gone.ies"
    tree.links.new(node.outputs[0], shader.inputs["Roughness"])


def lose_a_cache():
    bpy.context.object.modifiers.new("Cache", "MESH_CACHE").filepath = "//gone.mdd"


@pytest.mark.parametrize("lose", [lose_an_image, lose_a_library, lose_a_volume, lose_a_profile, lose_a_cache])
def test_a_missing_file_fails_it(run, lose):
    lose()
    status, report = check(run)
    assert status == 1 and report["fits"]
    assert "gone." in report["missing"][0] and report["missing"][0] in report["warnings"]


def test_a_warning_alone_does_not_fail_it(run):
    tree, shader = planted.ball("Toon")
    tree.links.new(tree.nodes.new("ShaderNodeShaderToRGB").outputs[0], shader.inputs["Base Color"])
    status, printed = run("check", "--gpu", "H100")
    assert status == 0 and printed.startswith("It fits") and "ShaderToRGB node is not supported" in printed


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_the_page(run):
    name = '"><script src=x></script><img onerror=y> & é'
    planted.label(name)
    assert run("check", "--gpu", "H100", "--html", "check.html")[0] == 0
    assert run("render", "-o", "out.png", "--report", "render.html")[0] == 0
    checked, rendered = Page("check.html"), Page("render.html")
    for page in (checked, rendered):
        assert name in page.text
        assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href", "onerror"}
    assert "limit it to" in checked.text and "Sampling" in rendered.text


def test_a_treemap_fills_its_rectangle_in_proportion():
    amounts = [50, 20, 20, 7, 2, 1]
    boxes = treemap(amounts, Rectangle(0, 0, 20, 5))
    assert [box.width * box.height for box in boxes] == pytest.approx(amounts)
    for x, y in ((x / 3 + 0.01, y / 3 + 0.01) for x in range(60) for y in range(15)):
        assert sum(box.x <= x < box.x + box.width and box.y <= y < box.y + box.height for box in boxes) == 1


def test_a_report_has_every_layer_and_the_peak(scene, run):
    planted.label()
    add_light_layer(scene)
    assert run("render", "-o", "out.png", "--report", "report.json")[0] == 0
    report = json.loads(Path("report.json").read_text())
    assert report["memory"] == report["layers"]["ViewLayer"]["memory"]
    assert report["memory"]["peak"] > 16 * MIB > report["layers"]["Background"]["memory"]["peak"]


def test_kernels_names_the_costly_node_and_every_cause(run):
    for name in ("LeafA", "LeafB"):
        planted.ball(name)[1].inputs["Alpha"].default_value = 0.5
    tree, shader = planted.occluded()
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], shader.inputs["Roughness"])
    report = json.loads(run("kernels", "--arch", "sm_90", "--json")[1])
    costs, (shade,) = report["costs"], (each for each in report["kernels"] if each["name"] == "shade")
    top, *others = costs["materials"]
    assert (top["name"], top["node"]) == ("Costly", "Ambient Occlusion") and len(others) == 3
    assert top["stack_bytes"] == pytest.approx(shade["stack_bytes"], rel=0.2)
    assert top["added_reservation"] > 16 * MIB > max(each["added_reservation"] for each in others)
    assert [each["name"] for each in report["feature_causes"]["TRANSPARENCY"]] == ["LeafA", "LeafB"]
    assert costs["features"].keys() == set(report["features"])
    assert costs["features"]["TRANSPARENT_SHADOWS"]["code_bytes"] > 0
    verdict = run("kernels", "--arch", "sm_90")[1].splitlines()[0]
    assert '"Costly" adds' in verdict and "Ambient Occlusion" in verdict


def test_the_kernels_compile_without_any_one_feature():
    """Its cost is measured that way. A C++ compiler's front end tells soonest."""
    plan = plan_render(heavy_scene(2, 4), Target.without_gpu(90), Monitor(), Options("MEGAKERNEL"))
    analysis = replace(
        plan.analysis, causes=dict.fromkeys(Feature, ()), volumes=replace(plan.analysis.volumes, overlap=2)
    )
    plan = plan.with_analysis(analysis)
    for feature in (*DEPENDENTS, *(each for each in SHAPING_FEATURES if isinstance(each, Feature))):
        (unit,) = without_feature(plan, feature).integrator_units()
        command = [*HostCompiler().program, "-std=c++17", "-fsyntax-only", "-x", "c++", "-"]
        done = subprocess.run(command, input=unit.source, text=True, capture_output=True, check=False)
        assert done.returncode == 0, (feature, done.stderr[:500])
