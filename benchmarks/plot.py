"""Plots the results of a race or of a sweep. It needs matplotlib.

python benchmarks/plot.py race OUT.png RACE.json ...
python benchmarks/plot.py sweep OUT.png SWEEP.json
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

Rows = list[dict[str, Any]]


def race(rows: Rows) -> Any:
    scenes, engines = (list(dict.fromkeys(row[key] for row in rows)) for key in ("scene", "engine"))
    panels = {"frame": "Frame, s", "speed": "Speed at equal noise, times Cycles", "mib": "Peak GPU memory, MiB"}
    figure, axes = pyplot.subplots(1, len(panels), figsize=(11, 4.5), sharey=True, layout="constrained")
    for panel, (key, title) in zip(axes, panels.items(), strict=True):
        for index, engine in enumerate(engines):
            values = {row["scene"]: row[key] or 1 for row in rows if row["engine"] == engine}
            places = np.array([scenes.index(scene) for scene in values]) + (index + 0.5) * 0.8 / len(engines) - 0.4
            panel.barh(places, list(values.values()), 0.8 / len(engines), label=engine)
        panel.set_xlabel(title)
    axes[0].set_yticks(range(len(scenes)), scenes)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(engines), frameon=False)
    return figure


def sweep(rows: Rows) -> Any:
    panels = {"seconds": "Sampling, s", "spill_bytes": "Spill stores, bytes", "stack_mib": "Stack reservation, MiB"}
    figure, axes = pyplot.subplots(1, len(panels), figsize=(11, 3.2), layout="constrained")
    for panel, (key, title) in zip(axes, panels.items(), strict=True):
        for integrator in dict.fromkeys(row["integrator"] for row in rows):
            own = [row for row in rows if row["integrator"] == integrator]
            panel.plot([str(row["limit"]) for row in own], [row[key] for row in own], marker="o", label=integrator)
        panel.set(xlabel="Register limit of every kernel", title=title, ylim=0)
    axes[0].legend(frameon=False)
    return figure


if __name__ == "__main__":
    plots = {"race": race, "sweep": sweep}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=plots)
    parser.add_argument("output", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    arguments = parser.parse_args()
    results = [row for path in arguments.results for row in json.loads(path.read_text())]
    plots[arguments.kind](results).savefig(arguments.output, dpi=100)
