"""What is true of a whole file holds in each block, however late it first shows."""

import re

import pytest

import depagg
from tests.conll.samples import with_running_ids
from tests.corpus.corpora import conllu, trees, use_blocks_of
from tests.parses import merged, opened
from tests.support import arcs_of, row, save, words_of
from tests.treebanks import blocks_of

SENTENCES = trees(120)
PLAIN = blocks_of(conllu(SENTENCES))


@pytest.fixture(autouse=True)
def _short_openings(monkeypatch):
    """A small file then takes the way of a long one."""
    monkeypatch.setattr("depagg.conll.inputs.CHUNK_BYTES", 2000)
    monkeypatch.setattr("depagg.conll.stream.OPENING_BYTES", 2000)
    for module in "stream", "facts":
        monkeypatch.setattr(f"depagg.conll.{module}.COUNTED_LABELS", 50)


@pytest.fixture
def merge_in_any_blocks(monkeypatch, tmp_path):
    def merge(*files):
        paths = save(tmp_path, *map("".join, files))
        whole = depagg.merge(paths, method="vote").text
        use_blocks_of(monkeypatch, 100)
        assert depagg.merge(paths[::-1], method="vote").text == whole
        return whole

    return merge


def with_cell(blocks, at, column, value):
    """The same sentences, with one cell of sentence `at`'s second word changed."""
    lines = [line.split("\t") for line in blocks[at].split("\n")]
    lines[1][column] = value
    return [*blocks[:at], "\n".join(map("\t".join, lines)), *blocks[at + 1 :]]


@pytest.mark.parametrize(
    ("column", "value"), [(2, "x"), (4, "NN"), (5, "A=b"), (9, "SpaceAfter=No"), (9, "NE=PER")]
)
@pytest.mark.slow
def test_files_that_fill_a_column_late_vote_on_it_early(merge_in_any_blocks, column, value):
    late = with_cell(PLAIN, 110, column, value)
    words = words_of(merge_in_any_blocks(with_cell(PLAIN, 3, column, value), late, late))
    assert (words[3][1][column], words[110][1][column]) == ("_", value)


def test_files_that_use_a_subtype_late_vote_on_subtypes_early(merge_in_any_blocks):
    base = with_cell(PLAIN, 3, 7, "obl")
    late = with_cell(base, 110, 7, "nmod:poss")
    words = words_of(merge_in_any_blocks(with_cell(base, 3, 7, "obl:agent"), late, late))
    assert (words[3][1].deprel, words[110][1].deprel) == ("obl", "nmod:poss")


@pytest.mark.parametrize("mark", ["# newdoc\n", "# newpar\n"])
def test_files_that_mark_a_start_late_vote_on_marks_early(merge_in_any_blocks, mark):
    early, late = ([*PLAIN[:at], mark, *PLAIN[at:]] for at in (3, 110))
    assert merge_in_any_blocks(early, late, late) == "".join(late)


def test_a_lone_document_mark_does_not_split_what_others_join(merge_in_any_blocks):
    joined = [*SENTENCES[3], *((form, 1, "dep") for form, _, _ in SENTENCES[4])]
    late = [*PLAIN[:3], conllu([joined]), *PLAIN[5:110], "# newdoc\n", *PLAIN[110:]]
    text = merge_in_any_blocks([*PLAIN[:4], "# newdoc\n", *PLAIN[4:]], late, late)
    assert len(words_of(text)) == len(PLAIN) - 1


def test_a_file_may_be_unparsed_at_first(merge_in_any_blocks):
    unparsed = conllu([[(form, "_", "_") for form, _, _ in words] for words in SENTENCES[:60]])
    assert merge_in_any_blocks(PLAIN, [unparsed, *PLAIN[60:]]) == "".join(PLAIN)


def test_a_conll09_column_may_be_first_filled_late():
    def file(predicted_from):
        return "".join(
            "".join(
                row(at, form).replace("\t_\t_\n", f"\t_\t{head}\t_\t{label}\t_\t_\n")
                if number >= predicted_from
                else row(at, form).replace("\t_\t_\n", "\t0\t_\tgold\t_\t_\t_\n")
                for at, (form, head, label) in enumerate(words, 1)
            )
            + "\n"
            for number, words in enumerate(SENTENCES)
        )

    text = merged(file(110), file(110), "".join(PLAIN)).text
    assert arcs_of(text) == arcs_of("".join(PLAIN))
    with pytest.raises(depagg.DepaggError, match="PHEAD is first filled here"):
        merged(
            file(110),
            "".join(PLAIN),
            method=None,
            model=depagg.fit(map(opened, ["".join(PLAIN)] * 2)),
        )


def named(numbers, counting=False, prefix="s"):
    return [
        f"# sent_id = {prefix}{place if counting else number}\n{PLAIN[number]}"
        for place, number in enumerate(numbers)
    ]


def ids_of(text):
    return re.findall("# sent_id = (.*)", text)


def test_one_file_gives_all_the_ids(merge_in_any_blocks):
    upwards = named(range(120), prefix="")
    downwards = [f"# sent_id = {119 - at}\n{block}" for at, block in enumerate(PLAIN)]
    text = merge_in_any_blocks(upwards, downwards, PLAIN)
    assert text in ("".join(upwards), "".join(downwards))


def test_files_that_agree_on_ids_fill_each_others_gaps(merge_in_any_blocks):
    files = [named(n for n in range(120) if n // 15 != gap) for gap in (0, 3, 5)]
    assert ids_of(merge_in_any_blocks(*files)) == [f"s{n}" for n in range(120)]


@pytest.mark.parametrize("gaps", [(0, 3, 5), (7, 6, 1)])
def test_files_that_each_count_their_sentences_give_no_id_twice(monkeypatch, gaps):
    use_blocks_of(monkeypatch, 100)
    files = [named((n for n in range(120) if n // 15 != gap), counting=True) for gap in gaps]
    assert len(set(ids_of(merged(*map("".join, files)).text))) == 120


def test_sentences_keep_getting_ids_after_the_only_file_with_ids_stops(monkeypatch):
    use_blocks_of(monkeypatch, 100)
    text = merged("".join(named(range(70))), *["".join(PLAIN)] * 2).text
    assert len(set(ids_of(text))) == 120


def test_a_capital_late_in_the_gold_counts_from_the_start(monkeypatch, tmp_path):
    upper = [block.replace("root", "ROOT") for block in PLAIN]
    paths = save(tmp_path, "".join(with_cell(PLAIN, 110, 7, "DEP")), "".join(upper))
    use_blocks_of(monkeypatch, 100)
    assert depagg.evaluate(*paths).systems[0].las > 99


def test_ids_may_first_run_on_late(merge_in_any_blocks):
    running = [*PLAIN[:60], with_running_ids("".join(PLAIN[60:]))]
    assert merge_in_any_blocks(running, running) == "".join(PLAIN)


@pytest.mark.parametrize("mark", ["", "# newpar\n"])
def test_a_space_before_a_paragraph_wins_at_the_end_of_a_block_too(merge_in_any_blocks, mark):
    unspaced = [block.removesuffix("_\n\n") + "SpaceAfter=No\n\n" for block in PLAIN]
    marking = ["# newpar\n", unspaced[0], *(mark + block for block in PLAIN[1:])]
    text = merge_in_any_blocks(marking, unspaced, unspaced)
    assert text.count("SpaceAfter=No") == (2 if mark else 120)
