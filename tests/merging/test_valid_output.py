"""Valid inputs give valid output, also where separate votes could contradict each other."""

import io
import re

import pytest
from udtools.validator import Validator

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


def tagged(tag, root="root", label="obj"):
    others = " ".join(f"w/1/{label}/NOUN" for _ in range(12))
    return sentence(f"Go/0/{root}/{tag} {others}", "sent_id = 1", "text = Go" + " w" * 12)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("PAD PAD VERB", "VERB"),
        ("_ _ VERB", "VERB"),
        ("CONJ CONJ CCONJ", "CCONJ"),
        ("CONJ CONJ ADV", "CONJ"),
        ("PAD PAD <UNK>", "X"),
        ("verb verb verb", "VERB"),
    ],
)
def test_a_ud_merge_has_only_uds_tags(tags, expected):
    assert words_of(merged(*map(tagged, tags.split())).text)[0][0].upos == expected


def test_uds_relations_are_in_lower_case_in_conllu_and_as_written_in_conllx():
    files = tagged("VERB"), *(tagged(tag, "ROOT", "OBJ") for tag in ("VERB", "AUX"))
    assert merged(*files, keep_columns="input1").text == files[0]
    assert words_of(merged(*files[1:], to="conllx").text)[0][0].deprel == "ROOT"


def test_another_scheme_keeps_its_tags_and_labels():
    text = tagged("PAD", "ROOT", "OA").replace("OA", "SB", 6)
    assert merged(text, text).text == text


def coref_errors(text):
    report = io.StringIO()
    validator = Validator(lang="ud", level=2, check_coref=True, output=report)
    state = validator.validate_end(validator.validate_file_handle(io.StringIO(text)))
    return "" if state.passed() else report.getvalue()


DECLARED = "newdoc", "global.Entity = eid-etype-head-other"


def with_mentions(misc, label="obj"):
    """The words a, b and c, with an empty node after a. `misc` has an item for each of the four."""
    a, node, b, c = (x if x == "_" else f"Entity={x}" for x in misc.split())
    comments = "".join(f"# {x}\n" for x in (*DECLARED, "sent_id = 1", "text = a b c"))
    rows = [
        row(1, "a", 0, "root", upos="X", deps="0:root", misc=a),
        row("1.1", "x", upos="X", deps="1:conj", misc=node),
        row(2, "b", 3, "det", upos="X", deps="3:det", misc=b),
        row(3, "c", 1, label, upos="X", deps=f"1:{label}", misc=c),
    ]
    return comments + "".join(rows) + "\n"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("(e1-person-1) (e2-event-1 _ e2)", "(e1-person-1) _ _"),
        ("(e1-person-1|Bridge=e9<e1 e1) (e2-event-2 e2)", "_ (e2-event-2 e2)"),
        ("(e1-person-4 _ _ e1)", "(e1-person-1 _ e1)"),
        ("(e1[1/2]-person-1) _ _ (e1[2/2]-person-1)", "(e1[1/2]-person-1) _ (e1[2/2]-person-1)"),
        ("_ (e1[1/2]-person-1) _ (e1[2/2]-person-1)", "_ _ _"),
        ("_ (e1-person-1 (e2-event-1)e1)(e3-time-1 e3)", "_ (e3-time-1(e2-event-1) e3)"),
    ],
)
@pytest.mark.slow
def test_mentions_are_whole_when_empty_nodes_go(given, expected):
    text = with_mentions(given)
    assert not coref_errors(text)
    assert merged(text, text).text == text
    result = merged(text, text, with_mentions(given, "obl")).text
    assert not coref_errors(result)
    assert [w.misc.removeprefix("Entity=") for w in words_of(result)[0]] == expected.split()


@pytest.mark.slow
def test_mentions_are_whole_when_the_files_disagree_on_them():
    spans = "(e1-person-1 _ e1) _", "(e1-person-1 _ _ e1)", "(e1-person-1 e1) _ _"
    assert not coref_errors(merged(*map(with_mentions, spans, ("obj", "obl", "obl"))).text)


@pytest.mark.parametrize("suffix", ["part", "alt"])
@pytest.mark.parametrize("doubtful", ["a", "b", "ac"])
@pytest.mark.slow
def test_both_files_of_a_filter_keep_declarations_and_count_from_one(suffix, doubtful):
    columns = "global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"

    def file(label):
        return "".join(
            sentence(
                f"{x}/0/root/X/Entity=(e1-person-1) y/1/{label if x in doubtful else 'obj'}/X",
                *([columns, *DECLARED] if x == "a" else []),
                f"sent_id = {x}",
                f"text = {x} y",
                f"parallel_id = pud/1/{suffix}{number}",
            )
            for number, x in enumerate("abcd", 1)
        )

    rejected = io.StringIO()
    files = map(file, ("obj", "obl", "iobj"))
    kept = merged(*files, method="vote", min_confidence=0.8, rejected=rejected).text
    assert "".join(re.findall("sent_id = (.)", rejected.getvalue())) == doubtful
    for text in kept, rejected.getvalue():
        assert not coref_errors(text)
        assert text.startswith(f"# {columns}\n")
