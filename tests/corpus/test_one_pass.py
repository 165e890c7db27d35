"""A long corpus is merged as it is first read, and begun again if it is not what it seemed."""

import gzip
import io
import random
from pathlib import Path

import pytest

import depagg
from tests.corpus.corpora import (
    conllu,
    cut_otherwise,
    parsers_of,
    trees,
    use_blocks_of,
    with_errors,
)
from tests.support import save, sentence, words_of
from tests.treebanks import blocks_of

pytestmark = pytest.mark.slow

GOLD = trees(250)
A, B, C = (blocks_of(conllu(each)) for each in parsers_of(GOLD))
LATE = 245


@pytest.fixture(autouse=True)
def _all_in_miniature(monkeypatch):
    """Two thousand words then take the way of a million."""
    use_blocks_of(monkeypatch, 600)
    monkeypatch.setattr("depagg.corpus.sample.SAMPLE_ROWS", 600)
    monkeypatch.setattr("depagg.corpus.sample._EXCERPT_WORDS", 100)
    monkeypatch.setattr("depagg.conll.inputs.CHUNK_BYTES", 2000)
    monkeypatch.setattr("depagg.conll.stream.OPENING_BYTES", 2000)
    for module in "stream", "facts":
        monkeypatch.setattr(f"depagg.conll.{module}.COUNTED_LABELS", 50)


def with_cell(blocks, at, column, value):
    """The same sentences, with one cell of sentence `at`'s second word changed."""
    lines = [line.split("\t") for line in blocks[at].split("\n")]
    lines[1][column] = value
    return [*blocks[:at], "\n".join(map("\t".join, lines)), *blocks[at + 1 :]]


def shown_late(column, early, late):
    """One file has a value early on; the others only show near their end that they could."""
    return [with_cell(A, 3, column, early), *(with_cell(x, LATE, column, late) for x in (B, C))]


def numbered(blocks, skipped_from):
    return [f"# sent_id = {n + (n >= skipped_from)}\n{block}" for n, block in enumerate(blocks)]


TIDY = {
    "shared": [A, B, C],
    "differing": [conllu(cut_otherwise(each, n)) for n, each in enumerate(parsers_of(GOLD))],
    "a few sentences missing": [A[:100] + A[103:], B, C[:200] + C[201:]],
}
UNTIDY = {
    "a late column": shown_late(2, "early", "late"),
    "a late key": shown_late(9, "NE=PER", "NE=LOC"),
    "a late subtype": shown_late(7, "obl:agent", "nmod:poss"),
    "IDs that clash late": [numbered(A[:240], 150), numbered(B, 999), C],
    "a moved sentence": [[*A[:70], *A[71:], A[70]], B, C],
    "one shuffled": [A, random.Random(0).sample(B, len(B)), C],
}


def files_of(folder, name):
    return save(folder, *map("".join, (TIDY | UNTIDY)[name]))


@pytest.mark.parametrize("name", [*TIDY, *UNTIDY])
def test_every_way_of_merging_gives_the_same_bytes(name, folder):
    files = files_of(folder, name)
    stream = io.BytesIO()  # which, like stdout, is not begun again
    options = {"confidence": True, "method": None if name in TIDY else "families"}
    first = depagg.merge(files, stream, **options)

    packed = [file.with_suffix(".conllu.gz") for file in files]
    for file, path in zip(files, packed, strict=True):
        path.write_bytes(gzip.compress(file.read_bytes()))
    depagg.merge(packed[::-1], "packed.gz", jobs=2, **options)
    assert gzip.decompress(Path("packed.gz").read_bytes()) == stream.getvalue()

    model = depagg.fit(files, method=options["method"])
    saved = depagg.merge(files, model=model, confidence=True)
    assert saved.as_bytes() == stream.getvalue()
    assert (saved.n_words, saved.confidence) == (first.n_words, first.confidence)


@pytest.mark.parametrize("name", [*TIDY, *sorted(UNTIDY.keys() - {"one shuffled"})])
def test_only_files_that_change_their_ways_are_gone_through_twice(name, folder):
    steps = []
    depagg.merge(files_of(folder, name), "out", method="vote", progress=lambda *x: steps.append(x))
    passes = [stage for stage, done, _ in steps if done == 1 and stage != "sampling"]
    assert passes == ["merging"] * (1 if name in TIDY else 2)


@pytest.mark.parametrize(("column", "value"), [(2, "late"), (5, "Case=Nom"), (9, "NE=LOC")])
def test_a_column_that_the_sample_does_not_show_is_not_lost(column, value, folder):
    depagg.merge(save(folder, *map("".join, [A, B, with_cell(C, LATE, column, value)])), "out")
    assert words_of(Path("out").read_text())[LATE][1][column] == value


def test_a_file_that_grows_during_its_only_reading_is_refused(folder):
    files = files_of(folder, "shared")
    model = depagg.fit(files, method="vote")

    def grow(stage, done, total):
        if done == 1:
            with open(files[0], "a") as file:
                file.write(conllu(trees(5, seed=1)))

    with pytest.raises(depagg.DepaggError, match="changed while it was read"):
        depagg.merge(files, "out", model=model, progress=grow)
    assert not Path("out").exists()


def test_side_files_are_begun_again_too(folder):
    files = files_of(folder, "a late column")
    options = {"method": "vote", "min_confidence": 0.8}
    streams = {"rejected": io.BytesIO(), "confidence_table": io.BytesIO()}
    depagg.merge(files, "out", **options, **streams)
    depagg.merge(files, "out", **options, **{side: side for side in streams})
    assert all(Path(side).read_bytes() == each.getvalue() != b"" for side, each in streams.items())


@pytest.mark.parametrize("poor_half", [0, 1])
def test_the_sample_is_spread_over_the_whole_text(poor_half, folder):
    halves = [GOLD[:125], GOLD[125:]]
    halves[poor_half] = with_errors(halves[poor_half], 0, 0.9)
    parses = [halves[0] + halves[1], *(with_errors(GOLD, seed, 0.05) for seed in (1, 2))]
    steps = {}
    model = depagg.fit(
        save(folder, *map(conllu, parses)),
        method="families",
        progress=lambda x, *_: steps.setdefault(x),
    )
    assert list(steps) == ["sampling", "reading"]  # The sample needs no pass through the files.
    assert model.to_dict()["sample_words"] < 600
    assert 50 < model.parsers[0].accuracy < 80


@pytest.mark.parametrize("rows", [600, 30_000])
def test_gold_in_any_order_scores_the_merge_as_its_file_is_scored(rows, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    files = files_of(folder, "differing")
    Path("gold").write_text(conllu(random.Random(0).sample(GOLD, 200)))
    result = depagg.merge(files, "out", method="families", gold="gold", review=250)
    merge, _, *parsers = result.scores.systems
    apart = depagg.evaluate("gold", ["out", *files]).systems
    assert [(x.las, x.coverage) for x in (merge, *parsers)] == [(x.las, x.coverage) for x in apart]
    labels = {form: label for words in GOLD for form, _, label in words if len(form) > 4}
    shown = [word for each in result.review for word in each.words if word.gold]
    assert len(shown) > 100
    assert all(labels.get(word.form, word.gold.deprel) == word.gold.deprel for word in shown)


@pytest.mark.parametrize("command", [depagg.fit, depagg.rank])
def test_a_fault_outside_the_sample_is_refused(command, folder, monkeypatch):
    use_blocks_of(monkeypatch, 200)
    monkeypatch.setattr("depagg.corpus.sample.SAMPLE_ROWS", 300)
    texts = [conllu(parse) for parse in parsers_of(trees(300))]
    texts = [text + sentence(f"The/{head}/det end/0/root") for text, head in zip(texts, "229")]  # noqa: B905
    with pytest.raises(depagg.DepaggError, match="HEAD is 9"):
        command(save(folder, *texts))
