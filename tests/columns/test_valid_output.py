"""Valid inputs give valid output, also where separate votes could contradict each other."""

import re

import pytest

from tests.parses import comments_of, merged
from tests.support import row, sentence, words_of
from tests.treebanks import validation_errors


def chain(number, forms, *comments):
    words = " ".join(f"{x}/{at}/{'obj' if at else 'root'}/X" for at, x in enumerate(forms.split()))
    return sentence(words, f"sent_id = {number}", *comments, f"text = {forms}")


def valid_merge(*files, level=2, **options):
    assert not any(validation_errors(file, level) for file in files)
    text = merged(*files, **options).text
    assert not validation_errors(text, level)
    return text


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["1/part1", "1/part2", "1/part3"], ["1/part1", "1/part2"]),
        (["1", "2/part1", "2/part2"], ["1", "2/part1"]),
        (["1/alt1", "1/alt2", "1/alt3"], ["1/alt1", "1/alt2"]),
        (["1", "2", "3"], ["1", "3"]),
    ],
)
@pytest.mark.slow
def test_parallel_ids_have_no_gap_after_sentences_are_joined(ids, expected):
    parts = "".join(
        chain(x, x, f"parallel_id = pud/{id}") for x, id in zip("abc", ids, strict=True)
    )
    joined = chain(1, "a b") + chain(2, "c")
    assert re.findall("pud/(.*)", valid_merge(parts, joined, joined)) == expected
    assert merged(parts, parts).text == parts


def test_the_parts_of_a_word_typed_with_a_space_are_tagged_as_ud_asks():
    def file(first, label, **second):
        rows = row(1, "some", 0, "root", upos="PRON", lemma="some", feats=first)
        return (
            "# sent_id = 1\n# text = some one\n" + rows + row(2, "one", 1, label, **second) + "\n"
        )

    noun = {"upos": "NOUN", "lemma": "one", "feats": "Number=Sing"}
    files = [file("Typo=Yes", "goeswith", upos="X")] * 2
    files += [file("PronType=Ind", label, **noun) for label in ("nmod", "compound", "conj")]
    first, second = words_of(valid_merge(*files, level=3))[0]
    assert first.feats == "PronType=Ind|Typo=Yes"
    assert (second.deprel, second.lemma, second.upos, second.feats) == ("goeswith", "_", "X", "_")


def test_parsers_that_tag_every_part_keep_their_tags():
    file = sentence("some/0/root/DET one/1/goeswith/NOUN")
    assert merged(file, file).text == file


@pytest.mark.parametrize(
    ("text", "spacing"),
    [("Hi , you", ["_", "_", "_"]), ("Hi ,you", ["_", "SpaceAfter=No", "_"])],
)
def test_the_text_of_a_given_segmentation_settles_the_spacing(text, spacing):
    given = sentence("Hi/_/_ ,/_/_ you/_/_", "sent_id = 1", f"text = {text}")
    words = "Hi/0/root/X/SpaceAfter=No ,/3/punct/X you/1/obj/X"
    file = sentence(words, "sent_id = 1", "text = Hi, you")
    result = valid_merge(file, file, segmentation=given)
    assert [word.misc for word in words_of(result)[0]] == spacing
    assert comments_of(result) == comments_of(given)


def test_a_paragraph_of_a_given_segmentation_follows_a_space():
    given = chain(1, "a") + chain(2, "b", "newpar")
    file = sentence("a/0/root/X/SpaceAfter=No", "sent_id = 1", "text = a") + chain(2, "b")
    valid_merge(file, file, segmentation=given)
