"""The reports as one HTML page that needs no other file and runs no script. Names enter it only as text."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from ...device.ledger import Category, size_text
from ..report import CheckReport, KernelReport, MemoryReport, Report, TimelineReport, heaviest
from ..timeline import Phase
from . import text
from .treemap import Rectangle, treemap

OPENING = '<!DOCTYPE html>\n<html lang="en" data-generator="Warpath">'
MAP_WIDTH, MAP_HEIGHT = 900, 400  # pixels, in a wide window
LABEL_WIDTH, LABEL_HEIGHT = 64, 36  # of the smallest rectangle that is labelled
OF_OBJECTS = (Category.GEOMETRY.value, Category.BVH.value, Category.VOLUMES.value)
HUES = {"image": 30, "object": 140, "render": 215, "driver": 275}
STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 900px; margin: 2em auto; padding: 0 1em }
.verdict { font-size: 1.25em }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .2em .8em .2em 0; border-bottom: 1px solid #8884; overflow-wrap: anywhere }
.map { position: relative; aspect-ratio: 9 / 4; font-size: 12px; line-height: 1.3; color: #111 }
.map div { position: absolute; box-sizing: border-box; outline: 1px solid Canvas; overflow: hidden }
.map span { display: block; margin: 2px 4px 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
progress { width: 100% }
details { margin-top: 1em }
"""


def report_page(
    scene: str,
    layers: Mapping[str, Report],
    timeline: TimelineReport | None,
    check: CheckReport | None,
    warnings: list[str],
) -> str:
    head, body = Element("head"), Element("body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width")
    _add(head, "title", f"{scene}: Warpath report")
    _add(head, "style", STYLE)
    _add(body, "h1", scene)
    report = heaviest(layers)
    checked = check and (not report or report.memory.estimated)
    if verdict := check.verdict if check and checked else report and text.memory_verdict(report.memory):
        _add(body, "p", verdict, **{"class": "verdict"})
    _advice(body, check)
    if warnings:
        _add(body, "h2", "Warnings")
        items = SubElement(body, "ul")
        for warning in warnings:
            _add(items, "li", warning)
    if report:
        _memory(body, report.memory, layers)
    if timeline:
        _timeline(body, timeline)
    if report:
        _kernels(body, report.kernels)
    return f"{OPENING}{''.join(tostring(part, 'unicode', method='html') for part in (head, body))}</html>\n".encode(
        "utf-8", "backslashreplace"
    ).decode()


def _add(parent: Element, tag: str, content: str, **attributes: str) -> None:
    SubElement(parent, tag, attributes).text = content


def _table(parent: Element, rows: text.Rows) -> None:
    table = SubElement(parent, "table")
    for index, row in enumerate(rows):
        line = SubElement(table, "tr")
        for cell in row:
            _add(line, "td" if index else "th", cell)


def _advice(body: Element, check: CheckReport | None) -> None:
    _add(body, "h2", "Advice")
    if not (check and check.advice):
        _add(body, "p", "Nothing that was tried saves much." if check else "Check the scene to get advice.")
        return
    items = SubElement(body, "ol")
    for advice in check.advice:
        item = SubElement(items, "li")
        item.text = f"{advice.text}. "
        _add(item, "b", text.advice_effect(advice))


def _memory(body: Element, memory: MemoryReport, layers: Mapping[str, Report]) -> None:
    _add(body, "h2", "Memory")
    _add(body, "p", f"{size_text(memory.used)} are in use while samples are taken.")
    area, parts = SubElement(body, "div", {"class": "map"}), _parts(memory)
    groups = {kind: sizes for kind, sizes in parts.items() if sizes}
    totals = [sum(size for _, size in sizes) for sizes in groups.values()]
    for kind, region in zip(groups, treemap(totals, Rectangle(0, 0, MAP_WIDTH, MAP_HEIGHT)), strict=True):
        for (name, size), box in zip(groups[kind], treemap([size for _, size in groups[kind]], region), strict=True):
            place = (
                f"left:{box.x / MAP_WIDTH:.3%};top:{box.y / MAP_HEIGHT:.3%};width:{box.width / MAP_WIDTH:.3%};"
                f"height:{box.height / MAP_HEIGHT:.3%};background:hsl({HUES[kind]} 55% 75%)"
            )
            cell = SubElement(area, "div", style=place, title=f"{name}: {size_text(size)}")
            for line in (name, size_text(size)) if box.width > LABEL_WIDTH and box.height > LABEL_HEIGHT else ():
                _add(cell, "span", line)
    for measure in memory.measures:
        _add(body, "p", f"Memory is short: {measure}.")
    _add(body, "h3", "Largest")
    rows = [[each.name, text.consumer_details(each), size_text(each.bytes)] for each in memory.largest]
    _table(body, [["Object or image", "Contents", "Memory"], *rows])
    if len(layers) > 1:
        _add(body, "h3", "View layers")
        rows = [[name, size_text(each.memory.used), size_text(each.memory.peak)] for name, each in layers.items()]
        _table(body, [["View layer", "While sampling", "Peak"], *rows])


def _parts(memory: MemoryReport) -> dict[str, list[tuple[str, float]]]:
    """They add up to the memory in use. What was moved to the host is taken from each consumer alike."""
    sizes, parts = dict(memory.categories), {}
    for kind, categories in (("image", (Category.TEXTURES.value,)), ("object", OF_OBJECTS)):
        held = sum(sizes.pop(name) for name in categories)
        share = held / max(held + sum(memory.moved_to_host.get(name, 0) for name in categories), 1)
        named = [(each.name, each.bytes * share) for each in memory.largest if each.kind == kind]
        parts[kind] = [*named, (f"Other {kind}s", held - sum(size for _, size in named))]
    of_driver = [each.value for each in (Category.CONTEXT, Category.STACK, Category.CODE)]
    for kind, names in (("render", sizes.keys() - of_driver), ("driver", of_driver)):
        parts[kind] = sorted(((text.sentence_case(name), sizes[name]) for name in names), key=lambda each: -each[1])
    return {kind: [each for each in found if each[1] >= 1] for kind, found in parts.items()}


def _timeline(body: Element, timeline: TimelineReport) -> None:
    _add(body, "h2", "Timeline")
    total = sum(timeline.seconds.values())
    _add(body, "p", f"The last frame took {total:.2f} s.")
    table = SubElement(body, "table")
    for name, seconds in timeline.seconds.items():
        line = SubElement(table, "tr")
        _add(line, "td", Phase[name.upper()].value)
        _add(line, "td", f"{seconds:.2f} s")
        SubElement(SubElement(line, "td", width="60%"), "progress", value=f"{seconds:.4f}", max=f"{total:.4f}")


def _kernels(body: Element, report: KernelReport) -> None:
    _add(body, "h2", "Kernels")
    if verdict := text.kernel_verdict(report):
        _add(body, "p", verdict)
    if len(materials := text.material_rows(report)) > 1:
        _table(body, materials)
    features = [
        [
            text.title(name),
            text.causes_text(causes, text.MOST_CAUSES),
            text.figure(text.feature_cost_text(report, name)),
        ]
        for name, causes in report.feature_causes.items()
    ]
    tables = {
        "Features": [["Feature", "Because of", "Cost"], *features],
        f"Each kernel, for {report.architecture}": text.kernel_rows(report, with_set_up=False),
    }
    for heading, rows in tables.items():
        details = SubElement(body, "details")
        _add(details, "summary", heading)
        _table(details, rows)
