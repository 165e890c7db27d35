"""A release into an earlier release's folder keeps its split."""

import re
import shutil
from pathlib import Path

import depagg
from tests.released.stored import HERE
from tests.support import GOLD


def sets_in(folder):
    """Each `sent_id` with its set, or with the one that it was withdrawn from."""
    return [
        (sent_id, path.stem.rpartition("-")[2])
        for path in Path(folder).rglob("*.conllu")
        for sent_id in re.findall("# sent_id = (.*)", path.read_text(encoding="utf-8"))
    ]


def test_each_sentence_that_0_4_0_released_or_withdrew_stays_in_its_set(folder, monkeypatch):
    monkeypatch.setattr("depagg.ud.validator.is_installed", lambda: False)
    then = sets_in(shutil.copytree(HERE / "0.4.0/release", "UD"))
    assert {name for _, name in then} == {"train", "dev", "test"}
    result = depagg.release(GOLD, "UD", "en_example")  # Alone, so small a treebank is all test.
    now = sets_in("UD")
    assert set(then) < set(now)
    assert len(now) == sum(each.sentences for each in result.sets.values()) == 70
