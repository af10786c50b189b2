"""What lowering a node does to the generated code. Needs neither Blender nor a compiler."""

import pytest

from warpath.engine.scene.graph import Animated, Graph, Link, Node
from warpath.engine.scene.material import Material
from warpath.engine.shading.program import compile_material, required_attributes

POSITION = Node("NewGeometry")
NOISE_INPUTS = {"Scale": 5.0, "Detail": 2.0, "Roughness": 0.5, "Lacunarity": 2.0, "Distortion": 0.0}


def material(*nodes):
    """The last node is the shader."""
    output = {"Emission": "Emission", "Convert": "Value"}.get(nodes[-1].kind, "BSDF")
    return Material("Test", Graph(nodes, Link(len(nodes) - 1, output)))


def emitting(output, *nodes):
    return material(*nodes, Node("Emission", inputs={"Color": Link(len(nodes) - 1, output), "Strength": 1.0}))


def body(output, *nodes):
    return compile_material(emitting(output, *nodes)).emission.function.source.body


def convert(source, target, link):
    return Node("Convert", inputs={"Value": link}, properties={"source": source, "target": target})


def number(value):
    return Node("Value", properties={"value": value})


def math(operation, *operands):
    inputs = dict(zip(("Value", "Value_001"), operands, strict=False))
    return Node("Math", inputs=inputs, properties={"operation": operation, "use_clamp": False})


def is_transparent(output, *nodes):
    """Whether a Principled shader with that output for its alpha keeps its transparency."""
    shader = Node("BsdfPrincipled", inputs={"Alpha": Link(len(nodes) - 1, output)}, properties={"distribution": "GGX"})
    return compile_material(material(*nodes, shader)).transparency is not None


def test_numbers_never_change_the_code():
    def code(x):
        inputs = {
            "Vector": Link(0, "Position"),
            "Location": (x, 0.0, 0.0),
            "Rotation": (0.0, x, 0.0),
            "Scale": (x,) * 3,
        }
        return body(
            "Color",
            POSITION,
            Node("Mapping", inputs=inputs, properties={"vector_type": "TEXTURE"}),
            number(x),
            math("DIVIDE", 1.0, Link(2, "Value")),
            math("POWER", Link(3, "Value"), x),
            Node(
                "TexNoise", inputs=NOISE_INPUTS | {"Vector": Link(1, "Vector"), "Detail": x, "Scale": Link(4, "Value")}
            ),
        )

    assert code(0.0) == code(1.0) == code(2.5)


@pytest.mark.parametrize(
    ("distance", "samples", "calls"), [(1.0, 16, 1), (2.0, 16, 2), (1.0, 8, 2), (Animated(1.0), 16, 2)]
)
def test_equal_occlusion_nodes_trace_their_rays_once(distance, samples, calls):
    def occlusion(distance, samples):
        properties = {"samples": samples, "inside": False, "only_local": False}
        return Node("AmbientOcclusion", inputs={"Distance": distance}, properties=properties)

    nodes = occlusion(1.0, 16), occlusion(distance, samples), math("ADD", Link(0, "AO"), Link(1, "AO"))
    assert body("Value", *nodes, convert("FLOAT", "COLOR", Link(2, "Value"))).count("ambient_occlusion(") == calls


@pytest.mark.parametrize(("given", "transparent"), [(0.5, False), (0.25, True)])
def test_a_slider_stays_known_through_simple_math(given, transparent):
    assert is_transparent("Value", number(given), math("MULTIPLY", Link(0, "Value"), 2.0)) == transparent


@pytest.mark.parametrize(("color", "transparent"), [((1.0, 1.0, 1.0), False), ((1.0, 0.5, 1.0), True)])
def test_white_is_known_to_convert_to_one(color, transparent):
    nodes = Node("RGB", properties={"value": color}), convert("COLOR", "FLOAT", Link(0, "Color"))
    assert is_transparent("Value", *nodes) == transparent


@pytest.mark.parametrize(("target", "given", "expected"), [("INT", -2.7, -2), ("BOOLEAN", 0.2, 1), ("BOOLEAN", -3, 0)])
def test_a_constant_is_converted(target, given, expected):
    nodes = number(given), convert("FLOAT", target, Link(0, "Value")), convert(target, "SHADER", Link(1, "Value"))
    assert compile_material(material(*nodes)).emission.resources == ((expected,) * 3,)


def test_a_shader_converts_to_zero():
    shader = Node("BsdfTransparent", inputs={"Color": (1.0, 1.0, 1.0)})
    assert "splat(0)" in body("Value", shader, convert("SHADER", "COLOR", Link(0, "BSDF")))


def test_noise_pays_only_for_what_is_used():
    plain, distorted = (Node("TexNoise", inputs=NOISE_INPUTS | {"Distortion": amount}) for amount in (0.0, 1.0))
    grey = convert("FLOAT", "COLOR", Link(0, "Fac"))
    assert body("Value", plain, grey).count("noise_fbm") == 1
    assert body("Color", plain).count("noise_fbm") == 3
    assert "noise_distorted" in body("Color", distorted) and "noise_distorted" not in body("Color", plain)


def test_only_attributes_that_are_used_are_asked_for():
    assert not required_attributes(emitting("Object", Node("TexCoord")))
    assert len(required_attributes(emitting("UV", Node("TexCoord")))) == 1


@pytest.mark.parametrize(
    ("kind", "output", "properties", "named"),
    [
        ("VectorMath", "Vector", {"operation": "NEWER"}, "operation NEWER"),
        ("TexNoise", "Color", {"noise_type": "NEWER"}, "noise type NEWER"),
        ("Attribute", "Color", {"attribute_type": "VIEW_LAYER", "attribute_name": "NEWER"}, "VIEW_LAYER"),
    ],
)
def test_what_is_left_out_is_named_and_kept_out_of_the_code(kind, output, properties, named):
    program = compile_material(emitting(output, Node(kind, "Mine", properties=properties)))
    (warning,) = program.warnings
    assert named in warning and '"Mine"' in warning
    assert "NEWER" not in program.emission.function.source.body
