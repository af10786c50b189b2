"""A small clean scene in Blender, and problems to plant in it."""

import bpy
import numpy as np


def clean_scene(scene):
    """A camera ten units from the origin, and one plain ball."""
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location.z = 10
    scene.warpath.scheduler, scene.cycles.samples = "SPLIT", 1
    return ball("Plain")


def ball(name):
    """Returns its material's tree and Principled BSDF."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=8, ring_count=4)
    return _with_material(name)


def _with_material(name):
    material, bpy.context.object.name = bpy.data.materials.new(name), name
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    bpy.context.object.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"]


def label(name="sidewall.jpg", side=2048, size=1):
    """A plane with a large image. Returns the tree and the image's node."""
    bpy.ops.mesh.primitive_plane_add(size=size, location=(0, 0, 1.5))
    tree, shader = _with_material("Label")
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.get(name) or bpy.data.images.new(name, side, side)
    node.image.generated_color = (0.8, 0.3, 0.1, 1)
    tree.links.new(node.outputs[0], shader.inputs["Base Color"])
    return tree, node


def rocks(count=40, subdivisions=6):
    """Copies that are not linked."""
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=subdivisions, radius=0.2)
    first = bpy.context.object
    first.name = "Rock"
    for place in np.linspace(1, 20, count - 1):
        copy = first.copy()
        copy.data, copy.location.x = first.data.copy(), place
        bpy.context.scene.collection.objects.link(copy)


def occluded(name="Costly"):
    tree, shader = ball(name)
    tree.links.new(tree.nodes.new("ShaderNodeAmbientOcclusion").outputs[0], shader.inputs["Base Color"])
    return tree, shader
