"""Pieces that the panels share."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..engine.blender.render_engine import ENGINE_ID

CHARACTER_WIDTH = 6.2  # pixels, on average, at an interface scale of 1
MARGINS = 70  # pixels: a panel's own, and an icon
BOX_MARGINS = 10


class Panel:
    """A panel of the Properties editor that shows while Warpath is the engine."""

    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.engine == ENGINE_ID)


def redraw_panels(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in {"PROPERTIES", "PREFERENCES"}:
                area.tag_redraw()


def form(layout: Any) -> Any:
    layout.use_property_split = True
    layout.use_property_decorate = False
    return layout


def paragraph(layout: Any, context: Any, text: str, icon: str = "INFO", boxed: bool = False) -> None:
    """Blender cuts a label short rather than wrap it."""
    region = getattr(context, "region", None)
    width = region.width / (context.preferences.system.ui_scale or 1) - MARGINS - BOX_MARGINS * boxed if region else 400
    column = layout.column(align=True)
    column.alert = icon == "ERROR"
    for index, line in enumerate(textwrap.wrap(text, max(int(width / CHARACTER_WIDTH), 20))):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def cells(layout: Any, widths: Sequence[float]) -> list[Any]:
    """Splits a row in these proportions."""
    parts = []
    for index, width in enumerate(widths[:-1]):
        layout = layout.split(factor=width / sum(widths[index:]), align=True)
        parts.append(layout.row(align=True))
    return [*parts, layout.row(align=True)]


def table(
    layout: Any, rows: Sequence[Sequence[str]], widths: Sequence[float], headed: bool = True, align: str = "RIGHT"
) -> None:
    """The first column is set to the left, and the others as `align` says."""
    body = layout.column(align=True)
    for index, row in enumerate(rows):
        line = body.row(align=True)
        line.active = bool(index) or not headed
        for column, (cell, text) in enumerate(zip(cells(line, widths), row, strict=True)):
            cell.alignment = align if column else "EXPAND"
            cell.label(text=text, translate=False)


def bars(layout: Any, amounts: Mapping[str, float], text: Callable[[float], str]) -> None:
    """A row for each name, with a bar in proportion to the largest amount."""
    body, most = layout.column(align=True), max(amounts.values(), default=0)
    for name, amount in amounts.items():
        label, bar = cells(body.row(align=True), (1, 1))
        label.label(text=name, translate=False)
        bar.progress(factor=amount and amount / most, text=text(amount), translate=False)
