"""A merge breaks a rule of UD only where most of its inputs do, by the official validator."""

import json
import random
import re
from collections import Counter

import pytest

import depagg
from tests.parses import merged, opened
from tests.support import arcs_of, row, save, sentence, words_of
from tests.treebanks import random_heads
from tests.ud.rules import official_report

LABELS = ["nsubj", "obj", "obl", "det", "case", "aux", "conj", "fixed", "nummod", "punct", "advmod"]
TAGS = ["NOUN", "NOUN", "PROPN", "ADJ", "DET", "ADP", "AUX", "NUM", "PUNCT", "ADV"]
FEATS = ["_", "_", "Number=Sing", "Polarity=Neg", "Poss=Yes", "ExtPos=ADV"]


def faults_in(text):
    """The line and the test of each error. Both ways for punctuation to cross are one test."""
    found = re.findall(r"Line (\d+)[^\]]*\]: \[L\d (?!WARNING)\w+ (\S+)\]", official_report(text))
    return {(line, re.sub("punct-.*-nonproj", "nonproj", test)) for line, test in found}


def random_panel(seed, n_parsers, n_sentences=20):
    """Parses of one text, which each differ from a common one in a third of the cells."""
    draw, files = random.Random(seed), [""] * n_parsers
    for number in range(n_sentences):
        size = draw.randint(2, 8)
        heads = random_heads(draw, size)
        common = [[draw.choice(values) for values in (LABELS, TAGS, FEATS)] for _ in heads]
        forms = [f"w{number}x{at}" for at in range(size)]
        for parser in range(n_parsers):
            files[parser] += f"# sent_id = {number}\n# text = {' '.join(forms)}\n"
            own_heads = heads if draw.random() < 0.7 else random_heads(draw, size)
            for at, (form, head, cells) in enumerate(zip(forms, own_heads, common, strict=True)):
                label, tag, feats = (
                    cell if draw.random() < 0.67 else draw.choice(values)
                    for cell, values in zip(cells, (LABELS, TAGS, FEATS), strict=True)
                )
                label = label if head else "root"
                files[parser] += row(at + 1, form, head, label, upos=tag, feats=feats)
            files[parser] += "\n"
    return files


@pytest.mark.parametrize(
    ("n_parsers", "method"), [(2, "trained"), (3, "families"), (4, "vote"), (5, "trained")]
)
def test_most_of_the_inputs_have_each_fault_that_is_left(n_parsers, method):
    panel = random_panel(n_parsers + 2, n_parsers)
    result = merged(*panel, method=method)
    votes = Counter(fault for text in panel for fault in faults_in(text))
    left = faults_in(result.text)
    assert left
    assert [fault for fault in left if 2 * votes[fault] <= n_parsers] == []
    lines = result.text.split("\n")
    assert result.invalid_sentences == len({lines[: int(line)].count("") for line, _ in left})
    assert merged(*panel[::-1], method=method).text == result.text


@pytest.mark.parametrize("copies", [1, 3])
def test_an_input_or_its_copies_come_out_unchanged(copies):
    [text] = random_panel(0, 1)
    assert len(faults_in(text)) > 20
    assert merged(*[text] * copies).text == text


def test_a_copy_has_no_vote_on_a_fault():
    panel = random_panel(1, 2, n_sentences=50)
    alone, copied = (merged(*each, method="trained") for each in (panel, [*panel, panel[0]]))
    assert copied.text == alone.text


def year(tag, label, feats="_"):
    rows = row(1, "1966", 2, label, upos=tag, feats=feats) + row(2, "year", 0, "root", upos="NOUN")
    return rows + "\n"


def first_word(result):
    word = words_of(result.text)[0][0]
    return word.upos, word.deprel, word.feats


# Three of five have ADJ, and three have nummod, but only one has both.
CLASH = [year("ADJ", "amod", "Degree=Pos")] * 2 + [year("NUM", "nummod", "NumType=Card")] * 2
CLASH += [year("ADJ", "nummod", "Degree=Pos")]


def test_the_vote_that_is_less_sure_gives_way():
    sure_of_tag = [year("ADJ", label) for label in ("amod", "amod", "nummod")]
    sure_of_tag += [year(tag, "nummod") for tag in ("NUM", "NOUN")]
    assert first_word(merged(*sure_of_tag, method="vote")) == ("ADJ", "amod", "_")
    sure_of_arc = [year("ADJ", label, "Degree=Pos") for label in ("amod", "nmod", "nummod")]
    sure_of_arc += [year("NUM", "nummod", "NumType=Card")] * 2
    assert first_word(merged(*sure_of_arc, method="vote")) == ("NUM", "nummod", "NumType=Card")


def test_the_confidence_is_that_of_the_arc_that_is_written():
    panel = [year("ADJ", label) for label in ("amod", "amod", "nummod")]
    panel += [year(tag, "nummod") for tag in ("NUM", "NOUN")]
    voted = merged(*panel, method="vote", decode="word").words[0]
    result = merged(*panel, method="vote", confidence=True)
    word = result.words[0]
    assert (voted["deprel"], word["deprel"], word["runner_up_deprel"]) == (
        "nummod",
        "amod",
        "nummod",
    )
    assert 0 < word["confidence"] < voted["confidence"]
    assert f"amod\t_\tConfidence={word['confidence']:.2f}" in result.text


def test_a_fault_that_most_inputs_have_stays():
    panel = [year("ADJ", "nummod"), year("ADJ", "nummod"), year("ADJ", "amod")]
    result = merged(*panel, method="vote")
    assert first_word(result) == ("ADJ", "nummod", "_")
    assert result.invalid_sentences == 1


def test_second_subjects_of_different_predicates_are_different_faults():
    def file(*arcs):
        subjects = " ".join(f"{form}/{arc}/NOUN" for form, arc in zip("abc", arcs, strict=True))
        return sentence(f"{subjects} says/0/root/VERB sings/4/ccomp/VERB", "sent_id = 1")

    # The vote makes a and b the subjects of `says`, which has two only in the first input.
    panel = [
        file("4/nsubj", "4/nsubj", "5/obj"),
        file("5/nsubj", "4/nsubj", "5/nsubj"),
        file("4/nsubj", "5/obl", "5/obj"),
    ]
    assert merged(*panel, method="vote", decode="word").invalid_sentences == 1
    assert merged(*panel, method="vote").invalid_sentences == 0


def test_a_merge_that_is_not_ud_is_left_alone():
    panel = [text.replace("root", "Pred").replace("amod", "Atr") for text in CLASH]
    assert first_word(merged(*panel, method="vote"))[:2] == ("ADJ", "nummod")


def test_kept_columns_and_arcs_stay_and_the_rest_agrees_with_them(tmp_path):
    paths = save(tmp_path, *CLASH)
    kept_tags = depagg.merge(paths, method="vote", keep_columns=paths[0])
    assert first_word(kept_tags) == ("ADJ", "amod", "Degree=Pos")
    given = opened(sentence("1966/2/nummod year/0/root"))
    kept_arcs = depagg.merge(paths, method="vote", segmentation=given, keep_arcs=True)
    assert first_word(kept_arcs) == ("NUM", "nummod", "NumType=Card")


def test_a_tag_that_a_person_changed_on_an_unchecked_word_stays(tmp_path):
    text = sentence("the/2/det/DET cat/0/root/NOUN")
    corrections = opened(sentence("the/_/_/ADJ cat/0/root/NOUN"))
    assert first_word(merged(text, text, valid=True, corrections=corrections))[:2] == (
        "ADJ",
        "amod",
    )


def nouns(label, numbers):
    """Sentences that differ in their letters, since repeats would teach no more than one."""
    forms = ("cat" + "s" * number for number in numbers)
    return "".join(sentence(f"kind/2/{label}/NOUN {x}/3/nsubj/NOUN sat/0/root/VERB") for x in forms)


def test_a_convention_that_annotation_teaches_stays_in_a_saved_model_too(tmp_path):
    paths = save(tmp_path, *(nouns(label, range(60)) for label in ("nmod", "nmod", "det")))
    depagg.fit(paths, corrections=opened(nouns("det", range(30)))).save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())
    assert saved["taught_faults"] == ["tag-and-relation det NOUN"]

    def labels(**changes):
        (tmp_path / "model.json").write_text(json.dumps(saved | changes))
        text = depagg.merge(paths, model=tmp_path / "model.json").text
        return {(words[0].upos, words[0].deprel) for words in words_of(text)}

    assert labels() == {("NOUN", "det")}
    assert labels(taught_faults=None) == {("NOUN", "det")}  # as 0.3.0 saved it
    assert ("NOUN", "det") not in labels(taught_faults=[])


def test_two_odd_sentences_teach_no_kind_of_fault(tmp_path):
    paths = save(tmp_path, *[nouns("nmod", range(10))] * 2)
    depagg.fit(paths, corrections=opened(nouns("det", range(2)))).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["taught_faults"] == []


def test_mending_adds_no_root_and_no_cycle_that_the_inputs_have():
    def file(first, second):
        return sentence(f"a/{first}/NOUN b/{second}/NOUN c/0/root/VERB")

    panel = [file("3/obj", "0/root"), file("0/root", "3/obj"), file("3/obj", "3/obj")]
    panel += [file("2/nmod", "1/nmod")] * 2
    for texts in panel[:3], panel:
        heads = [head for _, head, _ in arcs_of(merged(*texts, method="vote").text)[0]]
        assert heads.count("0") == 1
        assert heads[:2] != ["2", "1"]


def test_a_merge_of_uds_first_version_gets_no_label_of_the_second():
    # By the second version's rules, one of the two objects would have to be something else.
    words = "Give/0/root/VERB them/{}/dobj/PRON books/{}/dobj/NOUN now/1/advmod/ADV"
    files = [sentence(words.format(*heads)) for heads in ((1, 1), (1, 2), (3, 1))]
    result = merged(*files, method="vote")
    assert (result.text, result.invalid_sentences) == (files[0], None)
