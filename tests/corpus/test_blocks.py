"""A corpus in many blocks gives what it gives in one."""

from functools import partial

import pytest

import depagg
from tests.corpus.corpora import conllu, cut_otherwise, parsers_of, trees, use_blocks_of
from tests.support import save, words_of

pytestmark = pytest.mark.slow

ROWS = 400
GOLD = trees(250)
A, B, C = parsers_of(GOLD)


def recut(parses):
    return [cut_otherwise(parse, seed) for seed, parse in enumerate(parses)]


def rewritten(sentences, line):
    """In a dialect whose rows `line` makes."""
    return "".join(
        "".join(line.format(at, *word) + "\n" for at, word in enumerate(words, 1)) + "\n"
        for words in sentences
    )


def commented(sentences):
    return "".join(f"# sent_id = s{n}\n" + conllu([words]) for n, words in enumerate(sentences))


PANELS = {
    "shared": [A, B, C],
    "differing": recut([A, B, C]),
    "one sentence repeated": parsers_of(GOLD[:1] * 250),
    "a page repeated, differing": recut(parsers_of(GOLD[:10] * 25)),
    "one word repeated, differing": recut(parsers_of(trees(250, vocabulary=["la"]))),
    "a gap of three blocks": [A[:60] + A[160:], B, C],
    "a gap in the worst": [A, B, C[:60] + C[160:]],
    "two gaps": [A[:30] + A[80:], B[:150] + B[200:], C],
    "a late start": [A, B[40:], C],
    "an early stop": [A[:170], B, C],
    "a stop in the first block": [A, B, C[:10]],
    "text that only one has": [A, B[:100] + trees(60, seed=9) + B[100:], C],
    "comments in one": [A, commented(B), C],
    "other dialects": [
        conllu(A).replace("\n", "\r\n"),
        rewritten(B, "{1}\tX\t{2}\t{3}"),
        "# global.columns = ID FORM HEAD DEPREL\n" + rewritten(C, "{0}\t{1}\t{2}\t{3}"),
    ],
    "CoNLL-X": [rewritten(p, "{0}\t{1}\t_\tN\tNN\t_\t{2}\tX{3}\t_\t_") for p in (A, B, C)],
    "no blank lines": [conllu(A).replace("\n\n", "\n"), B, C],
}


def files_of(folder, parses):
    return save(folder, *(each if isinstance(each, str) else conllu(each) for each in parses))


def whole_and_in_blocks(monkeypatch, work, stage):
    whole, stages = work(), []
    use_blocks_of(monkeypatch, ROWS)
    in_blocks = work(progress=lambda stage, *_: stages.append(stage))
    assert stages.count(stage) > 3
    return whole, in_blocks


@pytest.mark.parametrize("name", PANELS)
def test_the_vote_is_the_same_in_blocks(name, folder, monkeypatch):
    work = partial(depagg.merge, files_of(folder, PANELS[name]), method="vote")
    whole, in_blocks = whole_and_in_blocks(monkeypatch, work, "merging")
    assert words_of(in_blocks.text) == words_of(whole.text)
    assert in_blocks.text == whole.text
    assert in_blocks.warnings == whole.warnings
    assert [p.voted for p in in_blocks.parsers] == [p.voted for p in whole.parsers]


@pytest.mark.parametrize("name", ["shared", "differing", "two gaps", "an early stop"])
def test_scores_are_the_same_in_blocks(name, folder, monkeypatch):
    gold, *systems = files_of(folder, [GOLD, *PANELS[name]])
    work = partial(depagg.evaluate, gold, systems, by=["label", "length"])
    whole, in_blocks = whole_and_in_blocks(monkeypatch, work, "scoring")
    assert in_blocks == whole


def test_the_order_of_the_files_does_not_matter_in_blocks(folder, monkeypatch):
    files = files_of(folder, PANELS["differing"])
    use_blocks_of(monkeypatch, ROWS)
    assert len({depagg.merge(files[::step], confidence=True).text for step in (1, -1)}) == 1


def test_a_saved_model_gives_the_plain_merge_in_blocks(folder, monkeypatch):
    files = files_of(folder, PANELS["differing"])
    use_blocks_of(monkeypatch, ROWS)
    depagg.fit(files).save("model.json")
    merge = partial(depagg.merge, confidence=True)
    assert merge(files[::-1], model="model.json").text == merge(files).text


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize("fault", [b"3\tcut short\n", b"3\t\xff\t_\tX\t_\t_\t1\tobj\t_\t_\n"])
def test_a_late_fault_has_its_line_and_spares_the_output(fault, fitted, folder, monkeypatch):
    files = files_of(folder, [A, commented(B), C])
    model = depagg.fit(files) if fitted else None
    lines = files[1].read_bytes().splitlines(keepends=True)
    at = next(at for at in range(2000, len(lines)) if lines[at].startswith(b"3\t"))
    files[1].write_bytes(b"".join([*lines[:at], fault, *lines[at + 1 :]]))
    (folder / "out").write_text("earlier")
    use_blocks_of(monkeypatch, ROWS)
    with pytest.raises(depagg.DepaggError) as raised:
        depagg.merge(files, "out", model=model, jobs=2)
    assert (raised.value.file, raised.value.line) == (str(files[1]), at + 1)
    assert (folder / "out").read_text() == "earlier"


def test_a_file_that_changes_between_the_passes_is_refused(folder, monkeypatch):
    files = files_of(folder, [A, B, C])
    use_blocks_of(monkeypatch, ROWS)

    def grow(stage, done, total):
        if (stage, done) == ("sampling", 1):
            files[0].write_text(conllu(A + trees(5)))

    with pytest.raises(depagg.DepaggError, match="changed while it was read"):
        depagg.merge(files, progress=grow)


@pytest.mark.parametrize("disputed", [None, 0, 120, 249])
def test_deps_are_kept_or_blanked_for_the_whole_file(disputed, folder, monkeypatch):
    other = [list(words) for words in GOLD]
    if disputed is not None:
        other[disputed][1] = (*other[disputed][1][:2], "vocative")
    files = files_of(folder, [conllu(each, deps=True) for each in (GOLD, GOLD, other)])
    use_blocks_of(monkeypatch, ROWS)
    result = depagg.merge(files, method="vote")
    assert words_of(result.text) == words_of(conllu(GOLD, deps=disputed is None))
    assert ("are blanked" in " ".join(result.warnings)) == (disputed is not None)


def test_the_table_and_the_review_number_sentences_across_blocks(folder, monkeypatch):
    use_blocks_of(monkeypatch, ROWS)
    result = depagg.merge(files_of(folder, [A, B, C]), confidence_table="table", review=40)
    rows = [line.split("\t") for line in (folder / "table").read_text().splitlines()[1:]]
    assert [(int(row[0]), row[3]) for row in rows] == [
        (number, form) for number, words in enumerate(GOLD, 1) for form, _, _ in words
    ]
    assert len(result.review) == 40
    for each in result.review:
        assert [word.form for word in each.words] == [word[0] for word in GOLD[each.number - 1]]


@pytest.mark.parametrize("name", ["differing", "comments in one", "no blank lines", "two gaps"])
def test_it_does_not_matter_where_a_read_ends(name, folder, monkeypatch):
    files = files_of(folder, PANELS[name])
    use_blocks_of(monkeypatch, ROWS)
    at_once = depagg.merge(files, method="vote")
    monkeypatch.setattr("depagg.conll.inputs.CHUNK_BYTES", 1500)
    in_bits = depagg.merge(files, method="vote")
    assert (in_bits.text, in_bits.warnings) == (at_once.text, at_once.warnings)
