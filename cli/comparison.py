"""Holds a kernel report against one that was saved."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.render.report import FORMAT_VERSION
from ..engine.render.reports.text import UNKNOWN
from .console import print_table
from .errors import CommandError

FIGURES = {
    "registers": "Registers",
    "stack_bytes": "Frame",
    "spill_store_bytes": "Spill stores",
    "spill_load_bytes": "Spill loads",
}

Figures = dict[str, int]


@dataclass(frozen=True)
class Baseline:
    """A saved kernel report, to compare another with."""

    title: str
    kernels: dict[str, Figures]
    functions: dict[tuple[str, str], tuple[str, Figures]]  # by kernel and symbol, with the name

    @staticmethod
    def of(report: Mapping[str, Any]) -> "Baseline":
        def figures(item: Mapping[str, Any]) -> Figures:
            return {key: int(item[key]) for key in FIGURES if item.get(key) is not None}

        return Baseline(
            f"{report['compiler']} for {report['architecture']}",
            {str(kernel["name"]): figures(kernel) for kernel in report["kernels"]},
            {
                (kernel["name"], each["symbol"]): (each["name"], figures(each))
                for kernel in report["kernels"]
                for each in kernel["functions"]
            },
        )


def read_baseline(path: Path) -> Baseline:
    try:
        report = json.loads(path.read_bytes())
        if report["format_version"] != FORMAT_VERSION:
            raise CommandError(f"{path} has format {report['format_version']}, not {FORMAT_VERSION}: save it again")
        return Baseline.of(report)
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CommandError(f"{path} was not written by `warpath kernels --save`") from error


def _change(old: int | None, new: int | None) -> str:
    if old is None or new is None or old == new:
        return UNKNOWN if new is None else str(new)
    return f"{old} -> {new}{' !' if new > old else ''}"


def _row(name: str, old: Figures, new: Figures) -> list[str]:
    return [name, *(_change(old.get(key), new.get(key)) for key in FIGURES)]


def _has_grown(old: Figures, new: Figures) -> bool:
    return any(new[key] > old[key] for key in old.keys() & new.keys())


def compare(before: Baseline, report: Mapping[str, Any]) -> None:
    """Prints every kernel, and the functions that changed. Raises CommandError if any figure has grown."""
    after = Baseline.of(report)
    rows, grown = [["Kernel", *FIGURES.values()]], []
    for kernel, new in after.kernels.items():
        pairs = [(kernel if kernel in before.kernels else f"{kernel} (new)", before.kernels.get(kernel, {}), new)]
        gone = [old for key, (_, old) in before.functions.items() if key[0] == kernel and key not in after.functions]
        for key, (name, figures) in after.functions.items():
            if key[0] == kernel and key not in before.functions and figures in gone:  # it was only renamed
                gone.remove(figures)
                continue
            # A function that used to be inlined had no frame and no spills of its own.
            old = before.functions[key][1] if key in before.functions else dict.fromkeys(figures, 0)
            if key[0] == kernel and kernel in before.kernels and old != figures:
                pairs.append((f"  {name}", old, figures))
        rows += [_row(*pair) for pair in pairs]
        grown += [kernel] if any(_has_grown(old, now) for _, old, now in pairs) else []
    rows += [[f"{kernel} (gone)"] for kernel in before.kernels if kernel not in after.kernels]
    print(f"From {before.title} to {after.title}\n")
    print_table(rows)
    if not any(before.kernels.get(kernel) and figures for kernel, figures in after.kernels.items()):
        raise CommandError("no kernel has figures in both reports, so nothing was compared")
    if grown:
        raise CommandError(f"registers, frames or spills have grown in {', '.join(grown)}")
