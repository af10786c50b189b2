"""The results as Markdown. Its own words are ASCII, which survives any console, clipboard and redirection."""

import re
from collections.abc import Iterator

from .engines import TITLES, WARPATH
from .results import MEASURES, Machine, Results, Run, SceneResult, Settings

LABELS = dict(zip(MEASURES, ("First, s", "Again, s", "GPU MiB", "Noise"), strict=True))
FORMATS = dict(zip(MEASURES, (".2f", ".2f", ",.0f", ".2e"), strict=True))
MEAN_LABELS = dict(zip(MEASURES, ("First", "Again", "GPU memory", "Noise"), strict=True))
NONE = "-"
LEGEND = """\
First is the wait for the first picture, with Warpath's kernel cache empty. Again is the wait for the next.
Each ratio is Cycles' figure over Warpath's, so above 1x Warpath is faster, smaller or less noisy.
Only scenes whose pictures match have ratios."""


def markdown(results: Results) -> str:
    measures = [each for each in MEASURES if results.machine.gpu or each != "gpu_mib"]
    engines = [WARPATH, *results.rivals]
    figures = [["Scene", "", *(TITLES[engine] for engine in engines)]]
    for scene in results.scenes:
        figures += _scene_rows(scene, engines, measures)
    means = [["Geometric mean", "Scenes", *(MEAN_LABELS[each] for each in measures)]]
    for engine in results.rivals:
        count = f"{len(results.matching(engine))} of {len(results.scenes)}"
        means.append([TITLES[engine], count, *(_ratio(results.mean(engine, each)) for each in measures)])
    facts = "\n".join(f"- {fact}" for fact in (*_machine_facts(results.machine), _settings_fact(results.settings)))
    title = f"### Warpath against Cycles on the {'GPU' if results.machine.gpu else 'CPU'}"
    return "\n\n".join([title, facts, _table(figures, 2), _table(means, 1), LEGEND])


def _machine_facts(machine: Machine) -> Iterator[str]:
    versions = f"Versions: Warpath {machine.warpath}, Blender {machine.blender}, Python {machine.python}"
    if gpu := machine.gpu:
        used = "" if gpu.used_mib is None else f", of which {gpu.used_mib:,} were in use"
        yield f"GPU: {gpu.name}, sm_{gpu.architecture}, {gpu.memory_mib:,} MiB{used}"
        yield f"Driver: {gpu.driver}"
        versions += f", {gpu.compiler}"
    else:
        yield f"GPU: none, so **both engines rendered on the CPU** ({_text(str(machine.why_no_gpu))})"
    yield f"CPU: {machine.processor}, {machine.threads} threads, {machine.memory_mib / 1024:.0f} GiB"
    yield f"System: {machine.system}"
    yield versions
    if gpu:
        state = "built" if gpu.general_kernels else "**not built**, so first pictures waited for the compiler"
        yield f"General kernels: {state}"


def _settings_fact(settings: Settings) -> str:
    size = f"{settings.size} px" if isinstance(settings.size, int) else "{} x {} px".format(*settings.size)
    samples = f"{settings.samples} samples, each scene's" if settings.samples else "each scene's samples,"
    return f"Settings: {size}, {samples} noise threshold and denoising"


def _scene_rows(scene: SceneResult, engines: list[str], measures: list[str]) -> list[list[str]]:
    rows = [["", LABELS[each], *(_figure(scene, engine, each) for engine in engines)] for each in measures]
    rows.append(["", "Picture", *(_verdict(scene.runs[engine]) for engine in engines)])
    rows[0][0] = _text(scene.name)
    for column, engine in enumerate(engines, 2):
        if error := scene.runs[engine].error:
            rows[0][column] = _text(error)
    return rows


def _figure(scene: SceneResult, engine: str, measure: str) -> str:
    if (value := getattr(scene.runs[engine], measure)) is None:
        return NONE
    ratio = scene.ratio(engine, measure)
    return format(value, FORMATS[measure]) + (f" ({_ratio(ratio)})" if ratio else "")


def _verdict(run: Run) -> str:
    return {None: NONE, True: "matches", False: "**differs**"}[run.matches]


def _ratio(value: float | None) -> str:
    return NONE if value is None else f"{value:.2f}x"


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@#]", r"\\\g<0>", text)


def _table(rows: list[list[str]], left_columns: int) -> str:
    """Padded, so that it also reads as plain text."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + "-:"[column >= left_columns] for column, width in enumerate(widths)]
    padded = (
        [f"{cell:{'<>'[column >= left_columns]}{widths[column]}}" for column, cell in enumerate(row)]
        for row in (rows[0], rule, *rows[1:])
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
