"""True displacement, and the attributes that come from a mesh's topology, against Cycles."""

import bpy

from support import build
from support.cases import Chart
from support.exporting import hidden_collection, instance_of
from support.nodes import emission, material, node

chart = Chart(24, 16)
TILT = (0.5, 0.4, 0.2)
GEOMETRY = node("NewGeometry")


def shown(value):
    return node("Emission", node("VectorMath", value, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD"))


def bumps(scale=0.4, space="OBJECT"):
    noise = node("TexNoise", node("TexCoord")["Object"], Scale=4.0, Detail=0.0)
    return node("Displacement", Height=noise, Scale=scale, space=space)


def displaced(method="DISPLACEMENT", offset=None, value=GEOMETRY["Normal"]):
    surface = material(shown(value), Displacement=offset or bumps())
    surface.displacement_method = method
    return surface


def ball(surface, **keywords):
    return build.sphere(surface, **{"size": 0.65, "segments": 12, "rotation": TILT, **keywords})


@chart.case
def smooth(on):
    ball(displaced("DISPLACEMENT" if on else "BUMP"))


@chart.case
def flat(on):
    build.cube(displaced("DISPLACEMENT" if on else "BUMP", bumps(1.0)), size=0.45, rotation=TILT)


@chart.case
def sharp_edges(on):
    for edge in ball(displaced()).data.edges[:][::2]:
        edge.use_edge_sharp = on


@chart.case
def also_bumped(on):
    ball(displaced("BOTH" if on else "DISPLACEMENT"))


@chart.case
def world_space(on):
    ball(displaced(offset=bumps(0.3, "WORLD" if on else "OBJECT")), scale=(1, -0.5, 0.5))


@chart.case
def vector(on):
    offset = node("VectorDisplacement", node("TexCoord")["UV"], Scale=0.15, space="TANGENT" if on else "OBJECT")
    ball(displaced(offset=offset), size=0.5)


def normal_map_over_it(base, strength):
    def case(on):
        mapped = node("NormalMap", strength, (0.85, 0.3, 0.8), base=base if on else BASES[base == BASES[0]])
        ball(displaced(offset=bumps(0.6), value=mapped))

    return case


BASES = ("DISPLACED", "ORIGINAL")
if bpy.app.version >= (5, 3):
    chart.cases |= {f"normal map, {base}": normal_map_over_it(base, 0.7) for base in BASES}

    @chart.case
    def undisplaced(on):
        ball(displaced(value=node("Attribute", attribute_name="undisplaced" if on else "undeformed")))

    @chart.case
    def undisplaced_normal(on):
        ball(displaced(value=node("Attribute", attribute_name="undisplaced_N") if on else GEOMETRY["Normal"]))

    @chart.case
    def undeformed_is_never_there(on):
        ball(displaced(value=node("Attribute", attribute_name="undeformed" if on else "undisplaced")))


@chart.case
def one_material_of_two(on):
    data = ball(displaced()).data
    data.materials.append(material(shown(GEOMETRY["Normal"])))
    for face in data.polygons:
        face.material_index = on and face.center.x > 0


@chart.case
def instanced(on):
    collection = hidden_collection(ball(displaced("DISPLACEMENT" if on else "BUMP")))
    for x in (-0.22, 0.22):
        instance_of(collection, (x, 0, 0), (0, 0, 4 * x), (0.5,) * 3)


@chart.case
def pointiness(on):
    contrast = node("Math", GEOMETRY["Pointiness"], 6.0 * on, -3.0, operation="MULTIPLY_ADD")
    for point in ball(material(shown(contrast))).data.vertices[:][::5]:
        point.co *= 1.3


@chart.case
def random_per_island(on):
    cube = build.cube(emission(GEOMETRY["Random Per Island"] if on else 0.5), (-0.3, 0, 0), size=0.25)
    cube.modifiers.new("Array", "ARRAY").count = 3


@chart.case
def stretched_normals(on):
    ball(material(shown(GEOMETRY["Normal"])), segments=6, scale=(1.3, 1, 0.2 if on else 1))


for output in ("Index", "Random", "Age", "Lifetime", "Location", "Size", "Velocity"):

    def particle_info(on, output=output):
        value = node("VectorMath", node("ParticleInfo")[output], (0.3 * on,) * 3, operation="MULTIPLY")
        model = build.cube(material(shown(value)))
        hidden_collection(model)
        emitter = build.plane(size=0.6)
        emitter.show_instancer_for_render = False
        settings = {"count": 4, "frame_start": 0, "frame_end": 0, "lifetime": 3, "physics_type": "NO"}
        settings |= {"render_type": "OBJECT", "instance_object": model, "particle_size": 0.3, "size_random": 0.4}
        build.set_properties(emitter.modifiers.new("Dust", "PARTICLE_SYSTEM").particle_system.settings, settings)

    chart.cases[f"particle {output}"] = particle_info


def test_displacement_looks_as_in_cycles():
    chart.check(changed="sharp_edges|also_bumped")
