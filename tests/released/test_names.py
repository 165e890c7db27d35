"""The functions, flags and members that a release's manual showed are still there."""

import inspect
import io
import json

import pytest

import depagg
from tests.opinions import stand_in
from tests.released.stored import HERE, text_of
from tests.support import GOLD, SYSTEMS, run, save
from tests.treebanks import blocks_of

RELEASES = [json.loads(text_of(f"{release}/names.json")) for release in ("0.3.0", "0.4.0")]


def listed(kind):
    """Each owner with its names of this kind, in any release."""
    names = {}
    for release in RELEASES:
        for owner, own in release[kind].items():
            names.setdefault(owner, []).extend(own.split())
    return names


@pytest.mark.parametrize("command", listed("flags"))
def test_a_command_has_its_flags(command):
    shown = run(command, "--help").stdout.replace(",", " ").split()
    assert [flag for flag in listed("flags")[command] if flag not in shown] == []


@pytest.mark.parametrize("function", listed("keywords"))
def test_a_function_has_its_keywords(function):
    taken = inspect.signature(getattr(depagg, function)).parameters
    assert [name for name in listed("keywords")[function] if name not in taken] == []


def test_the_results_have_their_members(folder, monkeypatch):
    stand_in(monkeypatch, folder / "cache")
    monkeypatch.setattr("depagg.ud.validator.is_installed", lambda: False)
    merged = depagg.merge(
        SYSTEMS, corrections=HERE / "0.3.0/corrections.conllu", gold=GOLD, review=1
    )
    reviewed = merged.review[0].words[0]
    (folder / "work").mkdir()
    blocks = blocks_of(text_of(GOLD))
    save("work", "".join(blocks[:30]), "".join(blocks[30:]).replace("\tobl\t", "\tnmod\t"))
    checked = depagg.check("work", top=1)
    released = depagg.release(SYSTEMS[3], "UD", name="en_example")
    found = {
        "merge": merged,
        "merge.parsers": merged.parsers[0],
        "merge.builtin": depagg.merge(SYSTEMS[:1], builtin=True).builtin,
        "merge.corrections": merged.corrections,
        "merge.learnt": merged.learnt,
        "merge.review.words": reviewed,
        "merge.review.words.candidates": reviewed.candidates[0],
        "merge.model": merged.model,
        "merge.scores.systems": merged.scores.systems[0],
        "parse": depagg.parse(io.StringIO("Go."), model=HERE / "0.4.0/models/alone.json.gz"),
        "rank": depagg.rank(SYSTEMS[:2], method="vote"),
        "check": checked,
        "check.suspects": checked.suspects[0],
        "check.differences": checked.differences[0],
        "check.differences.usages": checked.differences[0].usages[0],
        "release": released,
        "release.sets": released.sets["test"],
        "release.faults": released.faults[0],
        "aggregate": depagg.aggregate(matrix=[[3, 3, 7]]),
        "error": depagg.DepaggError("a cause"),
    }
    for name, members in listed("members").items():
        assert [each for each in members if not hasattr(found[name], each)] == [], name
    assert merged.to_dict()["verdict"].keys() >= {"winner", "contenders", "chance_of_trailing"}
