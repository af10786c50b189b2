"""The panel of warnings, and what a click on one selects."""

from types import SimpleNamespace

import bpy
import pytest

from support import blender, build
from support.nodes import emission, node
from support.scenes.poster import build_poster
from warpath.engine.blender.last_reports import last_reports


class Buttons:
    """Stands in for UILayout, and collects its labels and buttons."""

    def __init__(self):
        self.labels, self.buttons = [], {}

    def label(self, text, **_):
        self.labels.append(text)

    def operator(self, _name, text, **_):
        return self.buttons.setdefault(text, SimpleNamespace())

    def box(self, **_):
        return self

    column = box


def drawn():
    panel, context = bpy.types.WARPATH_RENDER_PT_warnings, SimpleNamespace(scene=bpy.context.scene, engine="WARPATH")
    layout = Buttons()
    if panel.poll(context):
        panel.draw(SimpleNamespace(layout=layout), context)
    return layout


def click(warning):
    bpy.context.view_layer.update()
    bpy.ops.warpath.select_subject(warning=warning)
    return {each.name for each in bpy.context.view_layer.objects.selected}


def test_the_panel_lists_the_last_renders_warnings_and_selects_their_subjects(scene):
    red, green = build_poster()
    scene.render.use_persistent_data = True
    odd = emission(node("Squeeze"), name="Green")  # a material with the name of another object
    red.data.materials.append(odd)
    green.data.vertices[0].co.x = float("inf")
    for _ in range(2):  # the second takes both from what was kept
        blender.render()
        panel = drawn()
        assert "Squeeze" in " ".join(panel.labels) and len(panel.buttons) == 2
    assert click(panel.buttons["Select Green"].warning) == {"Green"}
    assert click(panel.buttons["Select the Users of Green"].warning) == {"Red"}
    assert bpy.context.active_object.active_material == odd
    red.data.materials.pop()
    green.data.vertices[0].co.x = -0.5
    blender.render()
    assert not last_reports[scene.name].warnings and not drawn().labels


@pytest.mark.parametrize(
    ("warning", "expected"),
    [
        ('Object "The "real" one": it is odd.', {'The "real" one'}),
        ('An instance of "Hidden" is left out', {"Instancer"}),
        ('Image "Wood" (/a "b"/c.png) is missing', {'The "real" one', "Instancer"}),
        ('"Oak" has 20 closures', {'The "real" one', "Instancer"}),
        ('"Point", node "IES": its IES profile cannot be read', {"Bulb"}),
        ('Light "Bulb": it is odd.', {"Bulb"}),
        ('Collection "Lamps": linking is ignored', {"Bulb"}),
        ('Scene "Bulb": culling is ignored.', {"Before"}),
        ('Object "Deleted": it is odd.', {"Before"}),
    ],
)
def test_each_kind_of_subject(scene, warning, expected):
    oak = emission(node("TexImage", image=bpy.data.images.new("Wood", 1, 1)), name="Oak")
    build.cube(oak, name='The "real" one')
    build.cube(name="The ")
    hidden, instancer = build.cube(oak, name="Hidden"), build.add_object(None, name="Instancer")
    instancer.instance_type, instancer.instance_collection = "COLLECTION", bpy.data.collections.new("Props")
    instancer.instance_collection.objects.link(hidden)
    scene.collection.objects.unlink(hidden)
    bulb = build.light("POINT")
    bulb.name = "Bulb"
    bpy.data.collections.new("Lamps").objects.link(bulb)
    build.cube(name="Before").select_set(True)
    assert click(warning) == expected
