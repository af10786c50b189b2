"""Compiles one material."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ..scene.cryptomatte import matte_id
from ..scene.geometry import AttributeKey
from ..scene.graph import Graph, Link, Node
from ..scene.image import AnyImage, Texture
from ..scene.material import Material
from . import effects
from .bounds.cutout import Cutout, find_cutout
from .closure import Closure, Output, Role
from .context import LOWERINGS, NodeContext, Outputs
from .function import Shader, make_shader
from .nodes.bump import displaced_normal
from .nodes.displacement import before_displacement
from .value import BLACK, POINT, Value, declare, dependencies, evaluated_at, parameter

VOLUME_NODES = {"Emission", "VolumeAbsorption", "VolumeScatter", "VolumeCoefficients", "VolumePrincipled"}
WITH_NORMAL = declare("ShadingPoint point_with_normal(ShadingPoint, float3)")


@dataclass(frozen=True)
class Program:
    """A compiled material.

    Shadow rays and light samples need only part of a graph, so those parts are compiled apart.
    """

    surface: Shader
    transparency: Shader | None
    cutout: Cutout | None
    emission: Shader | None
    emission_varies: bool
    volume: Shader | None
    medium: Closure  # that `volume` evaluates
    volume_varies: bool  # other than through grids
    only_volume: bool  # its faces only bound the volume
    displacement: Shader | None
    aovs: Shader | None
    warnings: tuple[str, ...]


_programs: WeakKeyDictionary[Material, Program] = WeakKeyDictionary()


def compile_material(material: Material) -> Program:
    if material not in _programs:
        program = _compile(material, ())
        whole = _paged_outside_surface(program)
        _programs[material] = _compile(material, whole) if whole else program
    return _programs[material]


def required_attributes(material: Material) -> frozenset[AttributeKey]:
    program = compile_material(material)
    resources = (
        each
        for part in (program.surface, program.volume, program.displacement, program.aovs)
        if part
        for each in part.resources
    )
    return frozenset(resource for resource in resources if isinstance(resource, AttributeKey))


def node_outputs(material: Material) -> Sequence[Outputs]:
    return _lower(material, []).upstream


def _paged_outside_surface(program: Program) -> set[AnyImage]:
    """Only a surface can be shaded again when a page is missing, so these images have to be whole."""
    parts = filter(None, (program.transparency, program.emission, program.volume, program.displacement, program.aovs))
    return {each.image for part in parts for each in part.resources if isinstance(each, Texture) and each.paged}


def _compile(material: Material, whole_images: Container[AnyImage]) -> Program:
    warnings: list[str] = []
    output = _lower(material, warnings, whole_images)
    closure = output.shader("Surface").under(Output.SURFACE)
    method = material.displacement_method if output.linked("Displacement") else None
    normal = displaced_normal(output.vector("Displacement")) if method in ("BUMP", "BOTH") else None
    if normal and method == "BOTH":
        normal = before_displacement(normal)

    def bumped(statements: Sequence[Value]) -> Sequence[Value]:
        if normal is None:
            return statements
        return evaluated_at(WITH_NORMAL(POINT, normal), *statements)

    def returning(color: Value) -> Shader | None:
        return None if color is BLACK else make_shader(bumped([effects.RETURN(color)]))

    lobes = closure.terms(Role.LOBE)
    scattering = frozenset(part for term in closure.weights for part in term.scattering)
    emission = closure.total(Role.EMISSION)
    medium = output.shader("Volume").under(Output.VOLUME)
    medium_statements = _medium_statements(medium)
    moved = effects.RETURN(output.vector("Displacement"))
    return Program(
        surface=make_shader(bumped(_surface_statements(closure)), len(lobes), scattering, is_surface=True),
        transparency=returning(closure.total(Role.TRANSPARENCY)),
        cutout=find_cutout(closure),
        emission=returning(emission),
        emission_varies=POINT in dependencies([emission]),
        volume=make_shader(medium_statements) if medium.weights else None,
        medium=medium,
        volume_varies=POINT in dependencies(medium_statements),
        only_volume=output.linked("Volume") and not output.linked("Surface"),
        displacement=make_shader([moved]) if method in ("DISPLACEMENT", "BOTH") else None,
        aovs=make_shader(bumped(_aov_statements(output))) if material.graph.aovs else None,
        warnings=tuple(warnings),
    )


def _lower(material: Material, warnings: list[str], whole_images: Container[AnyImage] = ()) -> NodeContext:
    """Lower every node, and return the context of the graph's output."""
    graph = material.graph
    # Cycles cuts every link from a socket that feeds the Volume output with nothing for a volume.
    cut = graph.volume if graph.volume and not _has_volume_node(graph, graph.volume) else None
    lowered: list[Outputs] = []
    for index, node in enumerate(graph.nodes):
        context = NodeContext(node, material, lowered, warnings, whole_images)
        if node.kind not in LOWERINGS:
            context.unsupported(f"the {node.kind} node")
        is_cut = cut is not None and cut.node == index
        lowered.append(LOWERINGS[node.kind](context) if node.kind in LOWERINGS and not is_cut else {})
    surface = None if graph.surface == cut else graph.surface
    inputs = {"Surface": surface, "Volume": graph.volume, "Displacement": graph.displacement}
    return NodeContext(Node("Output", inputs=inputs), material, lowered, warnings)


def _has_volume_node(graph: Graph, link: Link) -> bool:
    """Whether a volume shader or an Emission node, which also stands in for a bare colour, feeds the link."""
    feeding = {link.node}
    for index in range(link.node, -1, -1):
        if index in feeding:
            node = graph.nodes[index]
            if node.kind in VOLUME_NODES or node.properties.get("target") == "SHADER":
                return True
            feeding.update(each.node for each in node.inputs.values() if isinstance(each, Link))
    return False


def _surface_statements(closure: Closure) -> list[Value]:
    return [
        effects.BEGIN_SURFACE(POINT, closure.total(Role.EMISSION), closure.total(Role.TRANSPARENCY)),
        *(effects.ADD_LOBE(term.value, closure.weights[term]) for term in closure.terms(Role.LOBE)),
        *(effects.DISPERSE(term.value, closure.weights[term]) for term in closure.terms(Role.DISPERSION)),
    ]


def _aov_statements(output: NodeContext) -> list[Value]:
    statements = []
    for name, color, value in output.material.graph.aovs:
        node = replace(output, node=Node("AOV Output", inputs={"Color": color, "Value": value}))
        statements.append(effects.WRITE_AOV(parameter(matte_id(name)), node.vector("Color"), node.scalar("Value")))
    return statements


def _medium_statements(closure: Closure) -> list[Value]:
    return [
        effects.BEGIN_MEDIUM(closure.total(Role.EMISSION), closure.total(Role.ABSORPTION)),
        *(effects.ADD_SCATTERER(term.value, closure.weights[term]) for term in closure.terms(Role.SCATTERER)),
    ]
