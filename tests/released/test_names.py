"""The functions, flags and members that a release's manual showed are still there."""

import inspect
import json

import pytest

import depagg
from tests.released.stored import HERE, text_of
from tests.support import GOLD, SYSTEMS, run

NAMES = json.loads(text_of("0.3.0/names.json"))


@pytest.mark.parametrize("command", NAMES["flags"])
def test_a_command_has_its_flags(command):
    shown = run(command, "--help").stdout.replace(",", " ").split()
    assert [flag for flag in NAMES["flags"][command].split() if flag not in shown] == []


@pytest.mark.parametrize("function", NAMES["keywords"])
def test_a_function_has_its_keywords(function):
    taken = inspect.signature(getattr(depagg, function)).parameters
    assert [name for name in NAMES["keywords"][function].split() if name not in taken] == []


def test_the_results_have_their_members():
    checked = HERE / "0.3.0/corrections.conllu"
    merged = depagg.merge(SYSTEMS, corrections=checked, gold=GOLD, review=1)
    reviewed = merged.review[0].words[0]
    found = {
        "merge": merged,
        "merge.parsers": merged.parsers[0],
        "merge.corrections": merged.corrections,
        "merge.learnt": merged.learnt,
        "merge.review.words": reviewed,
        "merge.review.words.candidates": reviewed.candidates[0],
        "merge.model": merged.model,
        "merge.scores.systems": merged.scores.systems[0],
        "check.suspects": depagg.check(SYSTEMS[0], SYSTEMS[2:4], top=1).suspects[0],
        "aggregate": depagg.aggregate(matrix=[[3, 3, 7]]),
        "error": depagg.DepaggError("a cause"),
    }
    for name, members in NAMES["members"].items():
        assert [each for each in members.split() if not hasattr(found[name], each)] == [], name
    assert merged.to_dict()["verdict"].keys() >= {"winner", "contenders", "chance_of_trailing"}
