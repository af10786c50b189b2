"""Export the current scene, and build the less common things that export must handle."""

from contextlib import closing

import bpy
import numpy as np
import pytest

from warpath.engine.blender.export.scene import export_scene
from warpath.engine.blender.export.util.bundled import bundled_module
from warpath.engine.render.codegen.modules import meshes_unit
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.tessellation.finishing import finished
from warpath.engine.render.upload.module_store import ModuleRequest, ModuleStore

from . import build, nodes


class Recorder(Monitor):
    def __init__(self):
        self.warnings = []

    def warn(self, message):
        self.warnings.append(message)


def export(monitor=None):
    if bpy.context.scene.camera is None:
        build.camera()
    bpy.context.scene.update_tag()  # not every Cycles setting does so itself
    return export_scene(bpy.context.evaluated_depsgraph_get(), monitor or Monitor())


def export_warnings():
    export(recorder := Recorder())
    return recorder.warnings


def in_a_render(read):
    """Only a render engine is given a render's depsgraph."""
    found = []

    class Reader(bpy.types.RenderEngine):
        bl_idname = bl_label = "READER"

        def render(self, depsgraph):
            found.append(read(depsgraph))

    build.camera()
    bpy.utils.register_class(Reader)
    try:
        bpy.context.scene.render.engine = Reader.bl_idname
        bpy.ops.render.render()
    finally:
        bpy.utils.unregister_class(Reader)
    return found[0]


def hidden_collection(*members):
    """Moves objects out of the scene, into a collection for instancing."""
    collection = bpy.data.collections.new("Collection")
    for member in members:
        bpy.context.scene.collection.objects.unlink(member)
        collection.objects.link(member)
    return collection


def instance_of(collection, *placement, **keywords):
    empty = build.add_object(None, *placement, **keywords)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    return empty


def group(body, inputs=(), output="Color", kind="ShaderNodeTree"):
    """A node group with one output. `body` maps the Group Input node to it; `inputs` are socket types."""
    tree = bpy.data.node_groups.new("Group", kind)
    for number, socket_type in enumerate(inputs):
        tree.interface.new_socket(f"In {number}", in_out="INPUT", socket_type=f"NodeSocket{socket_type}")
    tree.interface.new_socket("Out", in_out="OUTPUT", socket_type=f"NodeSocket{output}")
    nodes.build(tree, nodes.node("NodeGroupOutput", body(nodes.node("NodeGroupInput"))), {})
    return tree


def through(socket_type, value=None):
    """`value` after a group that only passes it on."""
    return nodes.node("Group", value, node_tree=group(lambda given: given, [socket_type], socket_type))


def geometry_nodes(holder, body):
    """Adds a modifier whose result is `body(the holder's geometry)`."""
    holder.modifiers.new("Nodes", "NODES").node_group = group(body, ["Geometry"], "Geometry", "GeometryNodeTree")
    return holder


def write_image(path, pixels, storage="uint8"):
    """Saves (height, width, channels) values, bottom row first, exactly as they are."""
    oiio = bundled_module("OpenImageIO") or pytest.skip("needs OpenImageIO")
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, storage)
    spec.attribute("oiio:UnassociatedAlpha", 1)
    if channels == 2:
        spec.channelnames, spec.alpha_channel = ("Y", "A"), 1
    writer = oiio.ImageOutput.create(str(path))
    assert writer.open(str(path), spec)
    assert writer.write_image(np.ascontiguousarray(pixels[::-1], np.float32))
    writer.close()
    return str(path)


def on_device(device, meshes):
    """As a render finishes them."""
    with closing(ModuleRequest(ModuleStore(device), device.compiler, [meshes_unit()])) as request:
        return finished(device, lambda: request.wait(Monitor())[0].module, meshes, Monitor())
