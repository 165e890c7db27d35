"""In a review file, only what was changed or marked as read counts as checked."""

import re

import conllu
import pytest

import depagg
from tests.parses import opened
from tests.released.stored import HERE
from tests.support import SYSTEMS, row, run, save, words_of
from tests.treebanks import blocks_of


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A model, and the sentences of its review file."""
    path = tmp_path_factory.mktemp("review") / "review.conllu"
    model = depagg.merge(SYSTEMS, method="vote", review_file=path, review=10).model
    return model, blocks_of(path.read_text())


def resaved(text):
    """As an editor saves it: stamped, renumbered, with MISC in another order and CRLF."""
    sentences = conllu.parse(text)
    for number, each in enumerate(sentences):
        each.metadata |= {"sent_id": f"e{number}", "user_id": "ann", "timestamp": "1"}
        for word in each:
            word["misc"] = word["misc"] and dict(reversed(word["misc"].items()))
    return "".join(each.serialize() for each in sentences).replace("\n", "\r\n")


@pytest.mark.parametrize("role", ["corrections", "labelled", "treebank"])
@pytest.mark.parametrize("saved", [str, resaved, lambda text: text.partition("\n\n")[2]])
def test_one_that_nobody_read_is_refused(first, role, saved):
    with pytest.raises(depagg.DepaggError, match="depagg_read = yes"):
        depagg.merge(SYSTEMS, **{role: opened(saved("".join(first[1])))})


@pytest.mark.parametrize("answer", ["No", "not yet", "no, later", ""])
def test_another_way_to_say_no_is_no_reading(first, answer):
    file = "".join(first[1]).replace("read = no", f"read = {answer}")
    with pytest.raises(depagg.DepaggError, match="nothing is checked"):
        depagg.merge(SYSTEMS, corrections=opened(file))


def test_an_untouched_one_of_release_0_3_0_is_refused():
    with pytest.raises(depagg.DepaggError, match="nothing is checked"):
        depagg.merge(SYSTEMS, corrections=HERE / "0.3.0/review-untouched.conllu")


@pytest.mark.parametrize(
    ("old", "new"),
    [("read = no", "read = yes"), ("\tpunct\t", "\tdep\t"), ("# text", "# note = odd\n# text")],
)
def test_a_sentence_counts_once_it_is_changed_or_marked(first, old, new):
    model, sentences = first
    file = "".join(x.replace(old, new, 1) if at == 2 else x for at, x in enumerate(sentences))
    result = depagg.merge(SYSTEMS, model=model, corrections=opened(file), confidence=True)
    assert result.text.count("Checked=Yes") == len(words_of(sentences[2])[0])
    assert not re.search("depagg_|sentence_number|Doubt|Rivals", result.text)
    assert f"{len(sentences) - 1} sentences of {len(sentences)} left out" in result.warnings[0]


def test_the_expected_las_is_that_of_the_unchecked_words(first, folder):
    model, sentences = first
    (folder / "read.conllu").write_text("".join(sentences).replace("read = no", "read = yes"))
    result = depagg.merge(SYSTEMS, model=model, corrections="read.conllu", confidence=True)
    written = (word for words in words_of(result.text) for word in words)
    pairs = zip(result.words, written, strict=True)
    rest = [record["confidence"] for record, word in pairs if "Checked" not in word.misc]
    assert result.unchecked_words == len(rest) < result.n_words
    assert result.confidence == pytest.approx(sum(rest) / len(rest), abs=1e-4)
    done = run("merge", *SYSTEMS, "--method", "vote", "--corrections", "read.conllu")
    assert f"on the {len(rest):,} unchecked words" in " ".join(done.stderr.split())


def opened_and_edited(block):
    """A review's sentence with its first arc left open, and a page's edit of that word's tag."""
    first, *others = words_of(block)[0]
    review = block.replace("\t".join(first), "\t".join(first._replace(head="_", deprel="_")))
    number = re.search("# sentence_number.*\n", block)[0]
    rows = [row(1, first.form, upos="SYM", misc="Edited=Upos"), *(row(*x[:2]) for x in others)]
    return first, review, f"{number}# depagg_answers = 2\n{''.join(rows)}\n"


def test_a_tag_that_was_left_on_an_open_word_gives_way_to_an_edit(first, folder):
    model, sentences = first
    word, review, download = opened_and_edited(sentences[0])
    (folder / "done").mkdir()
    files = save(folder / "done", download, resaved(review))
    for corrections in "done", files, files[::-1]:
        result = depagg.merge(SYSTEMS, model=model, corrections=corrections)
        assert f"1\t{word.form}\t{word.lemma}\tSYM\t" in result.text
        assert "overruled" not in " ".join(result.warnings)


def test_a_tag_that_was_changed_on_an_open_word_is_an_answer(first, folder):
    model, sentences = first
    word, review, download = opened_and_edited(sentences[0])
    (folder / "done").mkdir()
    files = save(folder / "done", download, review.replace(f"\t{word.upos}\t", "\tINTJ\t", 1))
    with pytest.raises(depagg.DepaggError, match="has the UPOS 'INTJ'"):
        depagg.merge(SYSTEMS, model=model, corrections="done")
    assert "\tINTJ\t" in depagg.merge(SYSTEMS, model=model, corrections=files).text
