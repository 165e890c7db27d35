"""Results as Python objects: a record for each word, a short repr, and a table in a notebook."""

import csv
import io
import re

import pytest

import depagg
from tests.corpus.corpora import use_blocks_of
from tests.parses import merged, opened
from tests.support import SYSTEMS, arcs_of, sentence

HOSTILE = "<script>$x$ & y"


def test_words_are_the_rows_of_the_confidence_table(monkeypatch):
    use_blocks_of(monkeypatch, 400)
    table = io.BytesIO()
    result = depagg.merge(SYSTEMS[:3], confidence_table=table)
    rows = list(csv.DictReader(io.StringIO(table.getvalue().decode()), delimiter="\t"))
    assert len(result.words) == len(rows) == result.n_words
    for word, row in zip(result.words, rows, strict=True):
        assert list(word)[: len(row)] == list(row)
        for key in row.keys() - {"form"}:
            cell = None if row[key] == "_" else type(word[key])(row[key])
            assert word[key] == cell
    written = [arc for arcs in arcs_of(result.text) for arc in arcs]
    assert [(w["form"], str(w["head"]), w["deprel"]) for w in result.words] == written


def test_words_keep_forms_as_they_are():
    assert merged(*[sentence("=SUM(1)/0/root")] * 2).words[0]["form"] == "=SUM(1)"


def test_beside_an_output_only_a_short_text_keeps_its_words(monkeypatch):
    assert depagg.merge(SYSTEMS[:2], io.BytesIO()).words == depagg.merge(SYSTEMS[:2]).words
    use_blocks_of(monkeypatch, 100)
    with pytest.raises(depagg.DepaggError, match="confidence_table"):
        _ = depagg.merge(SYSTEMS[:2], io.BytesIO()).words


def named(name):
    file = opened(sentence(f"{HOSTILE.split()[0]}/0/root b/1/{name}"))
    file.name = HOSTILE + name
    return file


@pytest.mark.parametrize(
    "make",
    [
        lambda: depagg.merge([named("obj"), named("obl")]),
        lambda: depagg.fit([named("obj"), named("obl")]),
        lambda: depagg.rank([named("obj"), named("obl")]),
        lambda: depagg.evaluate(named("obj"), [named("obl")]),
        lambda: depagg.check(named("nsubj"), [named("obj"), named("obl")]),
        lambda: depagg.aggregate([("task", HOSTILE, "a"), ("task", "w", "a")]),
    ],
)
def test_a_result_has_a_short_repr_and_a_table_in_which_text_stays_text(make):
    result = make()
    assert re.fullmatch(rf"<{type(result).__name__}: .{{10,90}}>", repr(result))
    assert "<table>" in (html := result._repr_html_())
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
