"""A few checked words improve the others, in files, shards and saved models."""

import gzip
import io
import json
from functools import cache
from itertools import chain
from pathlib import Path

import pytest

import depagg
from tests.corpus.corpora import conllu, contents, trees, write_folders
from tests.parses import opened, scored
from tests.released.stored import text_of
from tests.simulated import TRUTH, edited, noisy
from tests.support import arcs_of

SWAPPED = {"nsubj": "obj", "obj": "nsubj", "det": "amod", "amod": "det"}
HABIT = edited(TRUTH, lambda row, _: row._replace(deprel=SWAPPED.get(row.deprel, row.deprel)))
# The first is the best, but the others share a tidy mistake and outvote it.
PARSES = [noisy(TRUTH, 0, 0.12), *(noisy(HABIT, seed, 0.05) for seed in (1, 2, 3))]


def inputs():
    return list(map(opened, PARSES))


def split_truth():
    """The truth on 60 words on which the parsers differ, and on all the other words."""
    words = zip(*(chain(*arcs_of(parse)) for parse in PARSES), strict=True)
    differ = [at for at, arcs in enumerate(words) if len(set(arcs)) > 1]
    asked = set(differ[:: len(differ) // 60])

    def only(wanted):
        number = iter(range(10**6))
        blank = {"head": "_", "deprel": "_"}
        return edited(
            TRUTH, lambda r, _: r if (next(number) in asked) == wanted else r._replace(**blank)
        )

    return only(True), only(False)


CHECKED, OTHERS = split_truth()


@cache
def corrected(method):
    return depagg.merge(inputs(), method=method, corrections=opened(CHECKED), confidence=True)


def las_on_others(result):
    return scored(OTHERS, result.text).systems[0].las


@pytest.mark.parametrize("method", [None, "families"])
def test_checked_words_overturn_a_wrong_consensus_on_the_others(method):
    before = depagg.merge(inputs(), method=method)
    assert las_on_others(corrected(method)) > max(las_on_others(before) + 3, 88)


def test_they_put_the_best_parser_first():
    assert depagg.rank(inputs(), method="families").parsers[-1].name == "input1"
    assert depagg.rank(inputs(), corrections=opened(CHECKED)).parsers[0].name == "input1"


def test_the_order_of_the_inputs_makes_no_difference():
    backwards = depagg.merge(inputs()[::-1], corrections=opened(CHECKED), confidence=True)
    assert backwards.text == corrected(None).text


def test_a_model_holds_the_arcs_and_learns_nothing():
    model = depagg.fit(inputs(), method="families")
    result = depagg.merge(inputs(), model=model, corrections=opened(CHECKED), decode="word")
    assert scored(CHECKED, result.text).systems[0].las == 100
    plain = depagg.merge(inputs(), model=model, decode="word")
    sentences = zip(*map(arcs_of, (CHECKED, plain.text, result.text)), strict=True)
    unchecked = [(old, new) for given, old, new in sentences if {x[1] for x in given} == {"_"}]
    assert (result.learnt, len(unchecked) > 10) == (None, True)
    assert all(old == new for old, new in unchecked)


def test_a_saved_model_of_another_method_keeps_what_it_learnt():
    depagg.fit(inputs(), method="families", corrections=opened(CHECKED)).save(file := io.StringIO())
    model = opened(file.getvalue())
    again = depagg.merge(inputs(), model=model, corrections=opened(CHECKED), confidence=True)
    assert again.text == corrected("families").text


@pytest.mark.slow
def test_in_shards_only_the_shard_with_a_new_correction_is_merged_again(folder):
    folders = write_folders(["1.conllu", "2.conllu.gz", "3.conllu"])
    model = depagg.fit(folders)
    wanted = [
        (form, at, "vocative" if at else "root") for at, (form, *_) in enumerate(trees(25, 1)[7])
    ]
    depagg.merge(folders, "out", model=model, corrections=io.StringIO(conllu(trees(25, 0)[:1])))
    Path("fixed").write_text(conllu([*trees(25, 0)[:1], wanted]), encoding="utf-8")
    depagg.merge(folders, "out", model=model, corrections="fixed", jobs=2)
    written = arcs_of(gzip.decompress(contents("out")["2.conllu.gz"]).decode())
    assert written[7] == [(form, str(head), label) for form, head, label in wanted]
    result = depagg.merge(folders, "out", model=model, corrections="fixed")
    assert (result.skipped_shards, result.corrections.sentences) == (3, 2)
    Path("fixed").write_text(conllu(trees(25, 0)[:1]), encoding="utf-8")
    assert depagg.merge(folders, "out", model=model, corrections="fixed").skipped_shards == 2


@pytest.mark.parametrize("damage", [{"voice": [1.0]}, {"by_feature": {"1": 1e9}}, {"somebody": []}])
def test_damaged_offsets_of_an_old_model_are_refused(damage):
    saved = json.loads(text_of("0.2.0/models/offsets.json"))
    saved["offsets"] |= damage
    with pytest.raises(depagg.DepaggError, match="damaged"):
        depagg.Model.load(opened(json.dumps(saved)))
