"""The timeline of a frame."""

import itertools

import pytest

from warpath.engine.render import timeline
from warpath.engine.render.timeline import Phase, Timeline


def test_each_second_counts_once_and_for_the_innermost_phase(monkeypatch):
    monkeypatch.setattr(timeline.time, "perf_counter", itertools.accumulate([0, 1, 2, 4, 8, 16]).__next__)
    clock = Timeline()
    with pytest.raises(KeyError), clock.phase(Phase.UPLOAD), clock.phase(Phase.BUILD):
        raise KeyError
    seconds = clock.report().seconds
    monkeypatch.undo()
    assert {name: each for name, each in seconds.items() if each} == {"evaluation": 17, "upload": 10, "build": 4}
