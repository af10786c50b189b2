"""Integers, booleans, switches, zones and bundles, under an output that is for Cycles alone."""

from functools import partial

import bpy

from support.exporting import group
from support.nodes import joining, node

from .chart import Cell, node_type, options, outputs, showing, variants
from .inputs import A, B, C, U, V, W, math, slope, vector_math

# Cycles renders none of these, unless it is set to run scripts.
IGNORED = (
    *("Script", "Squeeze", "UVAlongStroke"),
    *("ShaderToRGB", "EeveeSpecular", "LightAccumulation", "LightEvaluation", "LightInfo", "ShadowRaycast"),
)


def _for_cycles(value):
    return showing(value, target="CYCLES")


def _items(**collections):
    """Fills a node's lists of sockets, which are given as {name: type}."""

    def configure(made):
        for collection, items in collections.items():
            getattr(made, collection).clear()
            for name, kind in items.items():
                getattr(made, collection).new(kind, name)

    return configure


def _zone(start_kind, end_kind, start_inputs, body, **collections):
    ends = []

    def configure_end(made):
        ends.append(made)
        _items(**collections)(made)

    start = node(start_kind, *start_inputs, configure=lambda made: made.pair_with_output(ends[-1]))
    return node(end_kind, body(start), configure=configure_end)


def repeated(turns, first, body):
    kinds = ("GeometryNodeRepeatInput", "GeometryNodeRepeatOutput")
    return _zone(*kinds, (turns, first), lambda start: body(start[1], start[0]), repeat_items={"Carried": "VECTOR"})


SIGNATURE = {"input_items": {"Given": "VECTOR"}, "output_items": {"Result": "VECTOR"}}


def closure(body):
    return _zone("NodeClosureInput", "NodeClosureOutput", (), body, **SIGNATURE)


def evaluated(function, argument):
    return node("NodeEvaluateClosure", function, argument, configure=_items(**SIGNATURE))


def bundle(**vectors):
    return node("NodeCombineBundle", *vectors.values(), configure=_items(bundle_items=dict.fromkeys(vectors, "VECTOR")))


def item(source, name):
    return node("NodeSeparateBundle", source, configure=_items(bundle_items={name: "VECTOR"}))


def _joined(*bundles):
    return node("NodeJoinBundle", configure=joining(bundles))


def _step(carried, turn):
    return vector_math("MULTIPLY_ADD", carried, (0.8, -0.7, 0.6), vector_math("SCALE", V, Scale=turn))


def _zones():
    yield from variants("repeat", lambda turns: repeated(turns, U, _step), (0, 1, 3))
    yield Cell("computed turns", repeated(math("MULTIPLY", 1.3, 2), U, _step), repeated(3, U, _step))
    nested = repeated(
        3, U, lambda carried, turn: repeated(turn, W, lambda inner, _: _step(vector_math("ADD", inner, carried), 1))
    )
    yield Cell("nested repeats", nested, U)
    function = closure(lambda given: vector_math("MULTIPLY_ADD", given, given, W))
    yield Cell("closure called twice", evaluated(function, evaluated(function, U)), evaluated(function, U))
    yield Cell("closure in a repeat", repeated(2, V, lambda carried, _: evaluated(function, carried)), V)
    calling = group(lambda given: evaluated(given[0], given[1]), ["Closure", "Vector"], "Vector")
    yield Cell("closure given to a group", node("Group", function, V, node_tree=calling), V)
    yield Cell("no closure", evaluated(None, U), U)
    yield from variants(
        "bundle item", lambda name: item(bundle(first=U, second=V), name), ("first", "second", "absent")
    )
    menu = partial(node, "GeometryNodeMenuSwitch", data_type="VECTOR")
    yield from variants("menu", lambda choice: menu(choice, U, V), "AB")
    yield from variants("menu flag", lambda choice: menu(choice)["B"], "AB")


def _function_nodes():
    many, few = slope(19, 1.3, 0.4), slope(0.3, 8, 0.2)
    for operation in options("FunctionNodeIntegerMath", "operation"):
        integer = partial(node, "FunctionNodeIntegerMath", operation=operation)
        count = {"ABSOLUTE": 1, "NEGATE": 1, "SIGN": 1, "MULTIPLY_ADD": 3}.get(operation, 2)
        fixed = (integer(*operands[:count]) for operands in ((-7, 2, 3), (9, -6, 1)))
        yield Cell(f"integer {operation}", node("CombineXYZ", integer(*(many, few, A)[:count]), *fixed), U)
    for operation in options("FunctionNodeBooleanMath", "operation"):
        boolean, count = partial(node, "FunctionNodeBooleanMath", operation=operation), 1 if operation == "NOT" else 2
        whole = (math("GREATER_THAN", each, 0) for each in (A, B)[:count])
        yield Cell(f"boolean {operation}", node("CombineXYZ", boolean(*whole), boolean(*(True, False)[:count])), U)
    yield from variants("component", partial(node, "FunctionNodeGetVectorComponent", U), (0, 2))
    yield Cell("varying component", node("FunctionNodeGetVectorComponent", U, few), U)
    switch = partial(node, "GeometryNodeSwitch", input_type="VECTOR")
    yield from variants("switch", lambda choice: switch(choice, U, V), (False, True))
    yield Cell("varying switch", switch(math("GREATER_THAN", A, 0), U, V), U)
    indexed = partial(node, "GeometryNodeIndexSwitch", data_type="FLOAT")
    yield from variants("index", lambda index: indexed(index, B, C), (0, 1, 2))
    yield Cell("varying index", indexed(A, B, C), B)
    yield from variants("enabled", lambda on: node("NodeEnableOutput", on, A), (False, True))
    warnings = {"fixed": node("GeometryNodeWarning", True), "varying": node("GeometryNodeWarning", A)}
    yield from variants("warning,", warnings.get, warnings)
    yield from variants("menu input", _menu_with_input, "AB")
    conversion = partial(node, "NodeImplicitConversion", data_type="INT")
    yield from variants(
        "conversion of",
        {"a constant": conversion(math("ADD", 1.2, 1.5)), "a field": conversion(U)}.get,
        ("a constant", "a field"),
    )
    yield Cell("joined bundles", item(_joined(bundle(first=U), bundle(first=V, second=W)), "first"), W)
    yield from variants("constant", lambda on: node("FunctionNodeInputBool", boolean=on), (False, True))
    constants = (node("FunctionNodeInputInt", integer=3), node("FunctionNodeInputBool", boolean=True))
    yield Cell(
        "constants",
        vector_math("ADD", node("CombineXYZ", *constants), node("FunctionNodeInputVector", vector=(1, 2, 3))),
        U,
    )
    bpy.context.scene.frame_set(31)
    yield from outputs("time", node("GeometryNodeInputSceneTime"), ("Seconds", "Frame"))


def _texts():
    word = node("FunctionNodeInputString", string=" A word ")
    edits = {
        "special": node("FunctionNodeInputSpecialCharacters"),
        "format": node("FunctionNodeFormatString", word),
        "replace": node("FunctionNodeReplaceString", word, "word", "w"),
        "reverse": node("FunctionNodeReverseString", word),
        "case": node("FunctionNodeSetStringCase", word),
        "slice": node("FunctionNodeSliceString", word, 1, 3),
        "trim": node("FunctionNodeTrimString", word),
        "number": node("FunctionNodeValueToString", 123.0),
    }
    for name, text in edits.items():
        yield Cell(f"{name} text", node("FunctionNodeStringLength", text), (0, 0, 0))
    yield Cell("find text", node("FunctionNodeFindInString", word, "word"), (0, 0, 0))
    yield Cell("match text", node("FunctionNodeMatchString", word, Key=" A"), (0, 0, 0))
    yield Cell("text as a number", node("FunctionNodeStringToValue", "2.5"), (0, 0, 0))


def _menu_with_input(choice):
    def configure(made):
        source = made.id_data.nodes.new("FunctionNodeInputMenu")
        made.id_data.links.new(source.outputs[0], made.inputs[0])
        source.value = choice

    return node("GeometryNodeMenuSwitch", None, U, V, data_type="VECTOR", configure=configure)


def ignored():
    """What these nodes feed keeps its own value."""

    def keeping_its_value(made):
        made.inputs[0].default_value = (0.3, 0.4, 0.5)

    for kind in sorted(filter(node_type, IGNORED)):
        source = node(kind, configure=with_an_output)
        yield Cell(kind, node("VectorMath", source, U, configure=keeping_its_value), U)


def with_an_output(made):
    if made.type == "SCRIPT":
        made.outputs.new("NodeSocketFloat", "Result")


def logic():
    yield Cell("plain", U, V, material=_for_cycles)
    for cells, version in ((_zones, (5, 0)), (_function_nodes, (5, 3))):
        for cell in cells() if bpy.app.version >= version else ():
            cell.material = _for_cycles
            yield cell
    if bpy.app.version >= (5, 3):
        yield from _texts()
