"""Scenes with a few thousand instances, one for each way in which Blender makes or hides them."""

import bpy

from . import build
from .exporting import geometry_nodes, hidden_collection, instance_of
from .nodes import emission, joining, node


def geometry(kind, *arguments, **keywords):
    return node(f"GeometryNode{kind}", *arguments, **keywords)


def scattered(shown, side, pick=False):
    points = geometry("MeshGrid", 5, 7, side, side)
    turn = node("FunctionNodeRandomValue", data_type="FLOAT_VECTOR")
    return geometry("InstanceOnPoints", points, Instance=shown, Pick_Instance=pick, Rotation=turn, Scale=turn)


def holder(shown, material=None):
    return geometry_nodes(build.cube(material, location=(1, 2, 3), rotation=(0.3, 0.2, 0.1), scale=(1, 2, -1)), shown)


def figure():
    members = [build.cube(location=(1, 0, 0)), build.sphere(rotation=(1, 0, 0), segments=4), build.light("POINT")]
    hidden = build.cube()
    hidden.hide_viewport = hidden.hide_render = True
    collection = hidden_collection(hidden, *members)
    collection.instance_offset = (0.5, 0, 1)
    return collection


def meshes_on_points():
    return holder(lambda own: scattered(own, 40))


def objects_on_points():
    model = build.sphere(location=(0, 1, 0), segments=4)
    holder(lambda _: scattered(geometry("ObjectInfo", model, True)["Geometry"], 40))


def picked_from_a_collection():
    holder(lambda _: scattered(geometry("CollectionInfo", figure(), True), 40, pick=True))


def whole_collections():
    holder(lambda _: scattered(geometry("CollectionInfo", figure()), 25))


def nested_in_nodes():
    holder(lambda own: scattered(scattered(scattered(own, 3), 4), 4))


def with_ids_that_repeat():
    ids = node("Math", geometry("InputIndex"), 1590, operation="MODULO")
    holder(lambda own: geometry("SetID", scattered(own, 40), ID=ids))


def many_collection_instances():
    inner = hidden_collection(instance_of(figure(), (0, 0, 2)), holder(lambda own: scattered(own, 3)), build.cube())
    for index in range(150):
        instance_of(inner, (index, 0, 0), (0, 0, index))


def on_points(model):
    return holder(lambda _: scattered(geometry("ObjectInfo", model, True)["Geometry"], 40))


def joined(*parts):
    return geometry("JoinGeometry", configure=joining(parts))


def painted(shown, color):
    return geometry("SetMaterial", shown, Material=emission(color))


def with_one_id():
    holder(lambda own: geometry("SetID", scattered(own, 40), ID=node("FunctionNodeInputInt", integer=-7)))


def with_ids_that_blender_would_draw():
    """The second instance's first draw is the third one's own id."""
    with_one_id()
    ids = [item.persistent_id[1] for item in bpy.context.evaluated_depsgraph_get().object_instances if item.is_instance]
    index, shown = geometry("InputIndex"), geometry("MeshCube")
    is_third = node("FunctionNodeCompare", index, 2, data_type="INT", operation="EQUAL")
    holder(
        lambda _: geometry("SetID", scattered(shown, 3), ID=geometry("Switch", is_third, -7, ids[1], input_type="INT"))
    )


def repeats_within_repeats():
    def numbered(shown, count):
        return geometry("SetID", shown, ID=node("Math", geometry("InputIndex"), count, operation="MODULO"))

    holder(lambda own: numbered(scattered(numbered(scattered(own, 25), 300), 2), 3))


def meshes_beside_instances():
    def shown(own):
        return joined(own, scattered(joined(geometry("MeshCone"), scattered(geometry("MeshIcoSphere"), 3)), 14))

    holder(shown)


def picked_meshes_of_which_some_are_unused():
    def shown(own):
        parts = [own, geometry("MeshCone"), geometry("MeshIcoSphere"), geometry("MeshLine", 0), geometry("MeshCircle")]
        choice = joined(*(geometry("GeometryToInstance", part) for part in parts))
        points, index = (
            geometry("MeshGrid", 5, 7, 50, 50),
            node("Math", geometry("InputIndex"), -2, operation="MULTIPLY"),
        )
        index = node("Math", index, 8, operation="FLOORED_MODULO")
        return geometry("InstanceOnPoints", points, Instance=choice, Pick_Instance=True, Instance_Index=index)

    holder(shown)


def the_geometry_of_one_object_twice():
    model = build.sphere(emission(node("ObjectInfo")["Random"]), segments=4)
    model.modifiers.new("Smooth", "SUBSURF")
    model.hide_render = True
    for _ in range(2):
        holder(lambda _: scattered(geometry("ObjectInfo", model)["Geometry"], 30))


def lamps_on_points():
    on_points(build.light("SPOT"))


def instancers_on_points():
    on_points(holder(lambda own: joined(own, scattered(geometry("MeshCone"), 2))))
    on_points(instance_of(figure(), (1, 2, 3), (3, 2, 1)))


def hidden_instancers_on_points():
    for switch in ("hide_render", "hide_viewport"):
        for model in (holder(lambda own: joined(own, scattered(own, 2))), instance_of(figure())):
            setattr(model, switch, True)
            on_points(model)


def hidden_things_in_collections():
    outer = figure()
    for switch in ("hide_render", "hide_viewport"):
        shared, single = build.cube(), build.cube()
        setattr(single, switch, True)
        outer.children.link(child := hidden_collection(shared, build.cube()))
        child.children.link(hidden_collection(build.plane()))
        setattr(child, switch, True)
        outer.children.link(hidden_collection(single, instance_of(None)))
        outer.objects.link(shared)
    holder(lambda _: scattered(geometry("CollectionInfo", outer), 20))
    instance_of(outer, (4, 0, 0))


def hidden_things_in_the_scene():
    meshes_on_points()
    meshes_on_points().hide_render = True
    meshes_on_points().hide_viewport = True
    meshes_on_points().hide_set(True)
    meshes_on_points().visible_shadow = False
    meshes_on_points().modifiers[0].show_render = False
    bpy.context.scene.collection.children.link(excluded := hidden_collection(meshes_on_points()))
    bpy.context.view_layer.layer_collection.children[excluded.name].exclude = True


def a_background_scene():
    background = bpy.context.scene.background_set = bpy.data.scenes.new("Background")
    background.collection.children.link(hidden_collection(meshes_on_points(), build.cube()))
    objects_on_points()


def slots_of_the_object():
    for count in (1, 4):
        made = holder(lambda _: scattered(painted(painted(geometry("MeshCone"), (1, 0, 0)), (0, 1, 0)), 30))
        for _ in range(count):
            made.data.materials.append(emission((0, 0, 1)))
        for slot, material in zip(list(made.material_slots)[::-1], (emission((1, 1, 0)), None, None), strict=False):
            slot.link, slot.material = "OBJECT", material


def a_material_override():
    slots_of_the_object()
    bpy.context.view_layer.material_override = emission(node("TexCoord")["Generated"])


def attributes_of_meshes_and_instances():
    def attribute(name, kind):
        return node("Attribute", attribute_name=name, attribute_type=kind)["Vector"]

    color = node("VectorMath", attribute("inner", "GEOMETRY"), attribute("outer", "INSTANCER"))
    color = node("VectorMath", node("VectorMath", color, attribute("own", "OBJECT")), node("TexCoord")["UV"])

    def stored(shown, name, domain):
        return geometry("StoreNamedAttribute", shown, Name=name, Value=geometry("InputIndex"), domain=domain)

    made = holder(
        lambda own: stored(scattered(stored(own, "inner", "POINT"), 40), "outer", "INSTANCE"), emission(color)
    )
    made.data["own"] = 0.5


def an_instancer_that_hides_itself():
    objects_on_points()
    made = meshes_on_points()
    made.show_instancer_for_render = made.show_instancer_for_viewport = False


def vertex_instancers():
    meshes_on_points().parent = parent = build.plane()
    parent.instance_type = "VERTS"
    objects_on_points()


def text_and_metaballs():
    meshes_on_points()
    build.add_object(bpy.data.curves.new("Text", "FONT")).data.body = "a"
    build.add_object(bpy.data.metaballs.new("Ball")).data.elements.new()


def curves_and_points_on_points():
    holder(lambda _: scattered(joined(geometry("CurvePrimitiveLine"), geometry("Points", 3)), 30))


def a_flat_instancer_on_points():
    model = holder(lambda own: scattered(own, 2))
    model.scale.z = 0
    on_points(model)


def vertex_groups_on_points():
    meshes_on_points().vertex_groups.new().add([0], 0.5, "REPLACE")


def a_large_mesh_in_many_references():
    large = geometry("MeshGrid", 1, 1, 50, 50)
    holder(lambda _: joined(*(scattered(joined(scattered(large, 2), geometry("MeshLine", n)), 11) for n in (1, 2, 3))))


def very_deep_nesting():
    def shown(own):
        for _ in range(6):
            own = scattered(own, 2)
        return own

    holder(shown)


def particles_among_others():
    meshes_on_points()
    emitter = build.plane()
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 100, "OBJECT"
    settings.instance_object = build.cube()


ORDINARY = [
    meshes_on_points,
    objects_on_points,
    picked_from_a_collection,
    whole_collections,
    nested_in_nodes,
    with_ids_that_repeat,
    with_one_id,
    with_ids_that_blender_would_draw,
    repeats_within_repeats,
    many_collection_instances,
    meshes_beside_instances,
    picked_meshes_of_which_some_are_unused,
    the_geometry_of_one_object_twice,
    lamps_on_points,
    instancers_on_points,
    hidden_instancers_on_points,
    hidden_things_in_collections,
    hidden_things_in_the_scene,
    a_background_scene,
    slots_of_the_object,
    a_material_override,
    attributes_of_meshes_and_instances,
]
DOUBTFUL = [
    particles_among_others,
    an_instancer_that_hides_itself,
    vertex_instancers,
    text_and_metaballs,
    curves_and_points_on_points,
    a_flat_instancer_on_points,
    vertex_groups_on_points,
    a_large_mesh_in_many_references,
    very_deep_nesting,
]
