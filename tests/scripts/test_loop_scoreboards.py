"""The scoreboards of corrections and of silver data, on the example panel."""

from contextlib import nullcontext

import pytest

import depagg
from scripts.panels import PanelFiles
from scripts.scoreboard import corrections, silver
from tests.support import GOLD, SYSTEMS

pytestmark = pytest.mark.slow
EXAMPLE = PanelFiles("example", GOLD, SYSTEMS)


@pytest.fixture(scope="module")
def scores():
    return [system.las for system in depagg.merge(SYSTEMS, gold=GOLD).scores.systems]


def test_checked_words_count_only_toward_the_whole_lead(monkeypatch, scores):
    monkeypatch.setattr(corrections, "out_of_fold", nullcontext)
    before, after = corrections.measure("example", EXAMPLE, {}, [60], "all").values()
    assert before.lead == pytest.approx(scores[0] - max(scores[2:]))
    assert 0 < after.wrong < 100
    assert after.whole_lead > after.lead + 0.3


def test_the_word_filter_keeps_the_better_words(monkeypatch, scores):
    monkeypatch.setattr(silver, "out_of_fold", nullcontext)
    curves = silver.measure("example", EXAMPLE, {}, "all")
    assert curves[silver.BY_WORD][100] == pytest.approx(scores[0], abs=0.3)
    assert curves[silver.BY_WORD][70] > curves[silver.BY_SENTENCE][70]
