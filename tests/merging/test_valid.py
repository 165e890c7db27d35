"""`merge --valid`, against the official validator and brute force."""

import itertools
import json
import math
import random
import re
from collections import Counter

import pytest

import depagg
from depagg.corpus import blocks
from depagg.ud import mending
from depagg.ud.labels import RELATIONS, UNIVERSAL_TAGS
from tests.parses import comments_of, merged, opened
from tests.support import GOLD, SYSTEMS, arcs_of, row, run, save, sentence, words_of
from tests.treebanks import (
    blocks_of,
    characters_of,
    random_heads,
    random_parse,
    random_text,
)
from tests.ud.rules import broken_in, official_report

LABELS = [*sorted(RELATIONS), "nsubj:pass", "nmod:a:b", "dobj", "junk", *["punct", "goeswith"] * 4]
TAGS = [*sorted(UNIVERSAL_TAGS), "CONJ", "NN", "_", *["PUNCT", "NOUN"] * 3]
FEATS = ["_", "_", "Number=Sing|Case=Nom", "Polarity=Neg", "Poss=Yes", "ExtPos=ADV", "sg|a=b"]
TWO_SUBJECTS = "Ann/3/nsubj/PROPN Bo/3/nsubj/PROPN sings/0/root/VERB"


def faults_in(text):
    """The (sent_id, test) of each error that the validator finds."""
    return re.findall(r"(?:Sent (\S+))?\]: \[L\d (?!WARNING)\w+ (\S+)\]", official_report(text))


def valid(*texts, **options):
    """The merge, which the validator must pass."""
    result = merged(*texts, valid=True, **options)
    assert faults_in(result.text) == []
    assert result.invalid_sentences == 0
    return result


def scrambled(text, seed, share=0.5):
    """With any labels, tags and features on this share of the words."""
    draw, lines = random.Random(seed), []
    for cells in (line.split("\t") for line in text.split("\n")):
        if cells[0].isdecimal() and draw.random() < share:
            cells[3], cells[5], cells[7] = map(draw.choice, (TAGS, FEATS, LABELS))
        lines.append("\t".join(cells))
    return "\n".join(lines)


def random_panel(seed, n_sentences=25):
    text = random_text(seed, n_sentences)
    return [scrambled(random_parse(text, 9 * seed + k, 0.1), seed + k) for k in range(1 + seed % 4)]


@pytest.mark.parametrize("seed", range(6))
def test_any_panel_merges_to_a_valid_file(seed):
    panel = random_panel(seed)
    result = valid(*panel, method=("vote", "families", "trained")[seed % 3], confidence=True)
    assert characters_of(result.text) == characters_of(panel[0])
    assert merged(*panel, decode="word").invalid_sentences > 10


@pytest.mark.parametrize("seed", range(3))
def test_sentences_too_long_to_search_are_valid_too(seed, monkeypatch):
    monkeypatch.setattr(mending, "MAX_WORK", 0)
    valid(*random_panel(seed))


def test_a_long_tangled_sentence():
    heads = enumerate(random_heads(random.Random(0), 400), 1)
    text = "".join(row(at, "w", head, "obj" if head else "root", upos="X") for at, head in heads)
    assert valid(scrambled(text + "\n", 0)).n_sentences == 1


def test_a_long_chain_of_punctuation_stays_but_for_the_word_below_it():
    marks = " ".join(f"./{at}/punct/PUNCT" for at in range(1, 300))
    text = sentence(f"go/0/root/VERB {marks} home/300/obj/NOUN")
    result = merged(text, text, valid=True)
    assert (result.mended_arcs, result.invalid_sentences) == (1, 0)


def test_five_inputs_with_one_subject_each():
    # Three make Ann the subject. Two make Bo, and the others disagree on Bo.
    relations = [("nsubj", "obj"), ("nsubj", "obl"), ("nsubj", "iobj"), *[("obl", "nsubj")] * 2]
    panel = [sentence(f"Ann/3/{a}/PROPN Bo/3/{b}/PROPN sings/0/root/VERB") for a, b in relations]
    plain, result = merged(*panel, decode="word"), valid(*panel)
    assert [word["deprel"] for word in plain.words] == ["nsubj", "nsubj", "root"]
    assert (plain.invalid_sentences, plain.mended_arcs) == (1, 0)
    # Two votes for three is a smaller loss than one for two.
    assert [word["deprel"] for word in result.words] == ["obl", "nsubj", "root"]
    assert (result.mended_arcs, result.mended_tags) == (1, 0)
    before, after = ([word["confidence"] for word in each.words] for each in (plain, result))
    assert before[0] * 2 / 3 <= after[0] < 0.7
    assert after[1:] == before[1:]
    assert result.words[0]["runner_up_deprel"] == "nsubj"


def is_valid(words):
    text = "".join(row(at, "w", *arc, upos="NOUN") for at, arc in enumerate(words, 1)) + "\n"
    return not broken_in(text)[1]


def test_no_valid_choice_among_the_proposed_arcs_has_more_votes():
    draw, trees = random.Random(0), []
    for _ in range(40):
        heads, labels = random_heads(draw, 4), ["nsubj", "nsubj", "obj", "obj", "obl", "conj"]
        trees.append([[(h, draw.choice(labels) if h else "root") for h in heads] for _ in range(7)])
    panel = [
        "".join(
            sentence(" ".join(f"w{at}/{head}/{label}/NOUN" for head, label in own[parser]))
            for at, own in enumerate(trees)
        )
        for parser in range(7)
    ]
    plain, result = arcs_of(merged(*panel, decode="word").text), arcs_of(valid(*panel).text)
    mended = 0
    for own, before, after in zip(trees, plain, result, strict=True):
        votes = [Counter(arcs) for arcs in zip(*own, strict=True)]
        before, after = ([(int(head), label) for _, head, label in x] for x in (before, after))

        def merit(arcs, votes=votes):
            return math.prod(map(Counter.__getitem__, votes, arcs))

        ranked = sorted(itertools.product(*votes), key=merit, reverse=True)
        if merit(after) and (best := next(filter(is_valid, ranked), None)):
            assert merit(after) == pytest.approx(merit(best), rel=0.03)
            mended += after != before
    assert mended > 15


def test_valid_sentences_stay_as_they_are():
    shared = opened(SYSTEMS[0].read_text())  # It makes a majority for that parser's faults.
    inputs = [*SYSTEMS[:2], shared]
    plain = depagg.merge(inputs)
    shared.seek(0)
    result = depagg.merge(inputs, valid=True)
    assert faults_in(result.text) == []
    faulty = {sent_id for sent_id, _ in faults_in(plain.text)}
    changed = set(blocks_of(plain.text)) - set(blocks_of(result.text))
    assert set(ids_in("".join(changed))) == faulty
    assert plain.invalid_sentences == len(faulty) > 0


def test_what_is_learnt_is_made_valid_too():
    taught = "".join(blocks_of(GOLD.read_text())[::2]).replace("\tDET\t", "\tADJ\t")
    plain, result = (
        depagg.merge(SYSTEMS, labelled=opened(taught), valid=flag) for flag in (False, True)
    )
    assert plain.invalid_sentences > 10
    assert faults_in(result.text) == []
    assert all(0 <= word["confidence"] <= 1 for word in result.words)


def test_an_edited_tag_stays():
    text = sentence("my/2/det/DET cat/0/root/NOUN")
    edited = sentence("my/_/_/ADJ/Edited=Upos cat/_/_", "depagg_answers = 2")
    word = words_of(valid(text, text, corrections=opened(edited)).text)[0][0]
    assert (word.upos, word.deprel) == ("ADJ", "amod")


def test_the_order_of_the_inputs_does_not_matter():
    panel = random_panel(3)
    assert merged(*panel, valid=True).text == merged(*panel[::-1], valid=True).text


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Ann/3/conj/PROPN and/3/cc/CCONJ Bo/0/root/PROPN", "0/root 3/cc 1/conj"),
        (
            "cats/4/nsubj/NOUN Rome/1/obl/PROPN do/4/aux/AUX go/0/root/VERB",
            "4/nsubj 1/nmod 4/aux 0/root",
        ),
        (
            "it/4/nsubj/PRON is/4/cop/AUX I/4/nsubj/PRON go/0/root/VERB",
            "4/nsubj:outer 4/cop 4/nsubj 0/root",
        ),
        (
            "go/0/root/VERB big/4/amod/ADJ ,/1/punct/PUNCT cats/1/obj/NOUN",
            "0/root 4/amod 2/punct 1/obj",
        ),
        ("I/3/nsubjpass/PRON am/3/auxpass/AUX seen/0/root/VERB", "3/nsubj:pass 3/aux:pass 0/root"),
    ],
)
def test_what_no_parser_proposed(words, expected):
    result = valid(sentence(words), sentence(words))
    assert " ".join(f"{word['head']}/{word['deprel']}" for word in result.words) == expected


def test_a_split_word_gets_its_marks():
    text = sentence("go/0/root/VERB in/1/obl/NOUN doors/2/goeswith/NOUN")
    text = text.replace("VERB\t_\t_", "VERB\t_\tMood=Imp")
    words = words_of(valid(text, text).text)[0]
    assert [(word.upos, word.feats) for word in words[1:]] == [("NOUN", "Typo=Yes"), ("X", "_")]


@pytest.mark.parametrize("feats", ["ExtPos=ADV", "_"])
def test_extpos_is_added_only_if_an_input_uses_it(feats):
    text = sentence("of/3/advmod/ADP course/1/fixed/NOUN go/0/root/VERB")
    panel = [text + row(1, "so", 0, "root", upos="ADV", feats=x) + "\n" for x in ("_", "_", feats)]
    word = words_of(valid(*panel).text)[0][0]
    assert (word.upos, word.feats) == ("ADP", feats)
    assert (word.deprel == "advmod") == (feats != "_")


def test_a_tag_that_no_parser_gave_has_no_features():
    text = row(1, "go", 0, "root", upos="VERB")
    text += row(2, "&", 1, "punct", upos="X", feats="Foreign=Yes") + "\n"
    word = words_of(valid(text, text).text)[0][1]
    assert (word.upos, word.feats) == ("PUNCT", "_")


@pytest.mark.parametrize(
    ("words", "comment", "line", "where"),
    [
        ("a/0/root/X b\ufffd/1/dep/X", "note", 3, "in its FORM"),
        ("a/0/root/X/Gloss=\ufffd b/1/dep/X", "note", 2, "in its MISC"),
        ("a/0/root/X b/1/dep/X", "note = \ufffd", 2, "in a comment above"),
    ],
)
def test_a_replacement_character_is_named(tmp_path, words, comment, line, where):
    [path] = save(tmp_path, sentence(words, comment))
    result = depagg.merge([path], valid=True)
    [warning] = [each for each in result.warnings if "U+FFFD" in each]
    assert warning.startswith(f"{path}:{line}: ")
    assert where in warning
    assert result.invalid_sentences == 1


def test_many_faults_in_one_file_do_not_hide_those_of_another(tmp_path):
    texts = [sentence(TWO_SUBJECTS.replace("Bo", f"Bo{number}")) for number in range(103)]
    whole, many, few = save(tmp_path, "".join(texts), "".join(texts[:102]), texts[102])
    warnings = depagg.merge([whole], valid=True, corrections=[many, few]).warnings
    named = Counter(each.partition(":")[0] for each in warnings if "not valid" in each)
    assert named == {str(many): 100, str(few): 1}
    assert f"{many}: 2 more faults that --valid cannot mend" in warnings


def test_an_outvoted_tag_comes_with_its_features():
    noun = row(2, "home", 1, "advmod", upos="NOUN", feats="Number=Sing")
    adverb = row(2, "home", 1, "advmod", upos="ADV", feats="Degree=Pos")
    panel = [row(1, "go", 0, "root", upos="VERB") + each + "\n" for each in (noun, noun, adverb)]
    assert adverb in valid(*panel).text


def test_words_without_tags_get_what_their_relations_need():
    text = sentence("the/2/det cat/0/root ./2/punct")
    result = valid(text, text)
    assert [word.upos for word in words_of(result.text)[0]] == ["DET", "X", "PUNCT"]
    assert any("no parser has a universal tag for 3 words" in each for each in result.warnings)


@pytest.mark.parametrize(
    ("column", "written", "expected"),
    [
        ("feats", "Number=Sing|Case=Nom,Acc|Case=Nom", "Case=Acc,Nom|Number=Sing"),
        ("feats", "NumType=Card|Number=Sing", "Number=Sing|NumType=Card"),
        ("feats", "case=nom|sg", "Case=Nom"),
        ("lemma", "e\u0301  e", "é e"),
        ("xpos", "N N", "N_N"),
        ("misc", "SpaceAfter=Yes|A=b", "A=b"),
        ("misc", "Lang=de|Lang=en", "Lang=de"),
        ("misc", "NoSpaceAfter=Yes", "SpaceAfter=No"),
        ("deps", "7:junk", "_"),
    ],
)
def test_cells_are_written_as_the_format_asks(column, written, expected):
    text = row(1, "e\u0301", 0, "root", upos="X", **{column: written}) + "\n"
    result = valid(text, text)
    assert getattr(words_of(result.text)[0][0], column) == expected
    assert any("features left out" in each for each in result.warnings) == ("sg" in written)


@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        ([], ["sent_id = 1", "text = a b"]),
        (["text = a  b", "note"], ["sent_id = 1", "text = a  b", "note"]),
        (["text = ab"], ["sent_id = 1", "text = ab"]),
        (["sent_id = my id", "text = other"], ["sent_id = my_id", "text = a b"]),
        (["sent_id = story/1"], ["sent_id = story-1", "text = a b"]),
        (["sent_id a/b/c", "note"], ["sent_id = a-b-c", "text = a b", "note"]),
        (["sent_id_old = 4"], ["original_sent_id_old = 4", "sent_id = 1", "text = a b"]),
        (["parallel_id = A"], ["original_parallel_id = A", "sent_id = 1", "text = a b"]),
    ],
)
def test_comments(comments, expected):
    text = sentence("a/0/root/X b/1/dep/X", *comments)
    assert comments_of(valid(text, text).text) == [f"# {each}" for each in expected]


def test_a_space_comes_before_a_new_paragraph():
    text = sentence("a/0/root/X/SpaceAfter=No") + sentence("b/0/root/X", "newpar")
    assert "SpaceAfter" not in valid(text, text).text


def ids_in(text):
    return re.findall("# sent_id = (.*)", text)


def test_ids_are_unique_across_blocks_on_any_number_of_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 60)
    panel = [re.sub("# sent_id.*\n", "", text) for text in random_panel(1, 40)]
    table, steps = tmp_path / "table.tsv", []
    result = valid(*panel, confidence_table=table, progress=lambda *step: steps.append(step))
    assert sum(stage == "merging" for stage, *_ in steps) > 2
    assert ids_in(result.text) == [str(number + 1) for number in range(result.n_sentences)]
    assert all(word["sent_id"] == str(word["sentence"]) for word in result.words)
    assert all(re.match(r"(\d+)\t\1\t", line) for line in table.read_text().splitlines()[1:])
    assert merged(*panel, valid=True, jobs=2).text == result.text


def test_a_repeated_id_gets_a_number():
    names = ["7", "7", "7.2", "7"]
    text = "".join(sentence(f"w{at}/0/root/X", f"sent_id = {x}") for at, x in enumerate(names))
    assert ids_in(valid(text, text).text) == ["7", "7.2", "7.2.2", "7.3"]


def test_ids_are_unique_across_shards(tmp_path):
    shards = {"a": [], "b c": [], "d": ["sent_id = 1"], "e": ["sent_id = news-1"]}
    for parser in "pq":
        (tmp_path / parser).mkdir()
        for name, comments in shards.items():
            (tmp_path / parser / f"{name}.conllu").write_text(sentence(TWO_SUBJECTS, *comments))
    for skipped in 0, 4:
        result = depagg.merge([tmp_path / "p", tmp_path / "q"], tmp_path / "out", valid=True)
        assert (result.skipped_shards, result.mended_arcs) == (skipped, 4)
    text = "".join(path.read_text() for path in sorted((tmp_path / "out").glob("*.conllu")))
    assert ids_in(text) == ["a:1", "b%20c:1", "d:1", "news-1"]
    assert faults_in(text) == []


@pytest.mark.parametrize("checked", [0, 1])
def test_a_checked_arc_stays_and_the_other_moves(checked):
    words = ["Ann/_/_", "Bo/_/_", "sings/_/_"]
    words[checked] = words[checked].replace("_/_", "3/nsubj")
    text = sentence(TWO_SUBJECTS)
    result = valid(text, text, corrections=opened(sentence(" ".join(words))))
    assert [at for at, word in enumerate(result.words) if word["deprel"] == "nsubj"] == [checked]


def test_a_checked_tag_stays_and_a_free_one_moves():
    text = sentence("my/2/nmod/NOUN cat/0/root/NOUN")
    free = valid(text, text, corrections=opened(sentence("my/2/det cat/_/_")))
    assert words_of(free.text)[0][0].upos == "DET"
    held = merged(text, text, valid=True, corrections=opened(sentence("my/2/det/ADJ cat/_/_")))
    assert words_of(held.text)[0][0].upos == "ADJ"
    assert held.invalid_sentences == 1


@pytest.mark.parametrize("option", ["corrections", "segmentation"])
def test_a_given_fault_is_named_and_the_others_are_mended(tmp_path, option):
    text = sentence(f"{TWO_SUBJECTS} and/5/cc/CCONJ dances/3/punct/VERB")
    [path] = save(tmp_path, sentence(f"{TWO_SUBJECTS} and/_/_ dances/_/_", "sent_id = 1"))
    options = {option: path, "keep_arcs": option == "segmentation"}
    result = depagg.merge([opened(text), opened(text)], valid=True, **options)
    assert faults_in(result.text) == [("1", "too-many-subjects")]
    assert [each for each in result.warnings if "not valid" in each] == [
        f"{path}:3: 'Bo' stays as given, and is not valid: a predicate has one subject, "
        "and word 1 is its subject too (second-subject)"
    ]


def test_kept_columns_stay(tmp_path):
    text = sentence("go/0/root/VERB home/1/advmod/NOUN now/1/advmod/RB")
    paths = save(tmp_path, text, text)
    result = depagg.merge(paths, valid=True, keep_columns=paths[1])
    words = words_of(result.text)[0]
    assert [word.upos for word in words] == ["VERB", "NOUN", "RB"]
    assert words[1].deprel == "obl"
    assert any(each.startswith(f"{paths[1]}:3: 'now' stays") for each in result.warnings)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_given_stays_and_every_fault_left_is_named(tmp_path, seed):
    text, draw = random_text(seed, 20), random.Random(seed)
    paths = save(tmp_path, *(scrambled(random_parse(text, k), k) for k in range(3)))
    rows = [line.split("\t") for line in paths[0].read_text().split("\n")]
    for cells in filter(lambda cells: cells[0].isdecimal(), rows):
        if cells[7] not in RELATIONS - {"root"} or cells[6] == "0" or draw.random() < 0.6:
            cells[6:8] = "__"
    (given := tmp_path / "given.conllu").write_text("\n".join(map("\t".join, rows)))
    result = depagg.merge(paths[1:], valid=True, segmentation=given, keep_arcs=True)
    before, after = (itertools.chain(*arcs_of(x)) for x in (given.read_text(), result.text))
    for old, new in zip(before, after, strict=True):
        assert old[1] == "_" or old == new
    named = [each for each in result.warnings if "not valid" in each]
    assert len(named) >= result.invalid_sentences > 0
    assert all(each.startswith(f"{given}:") for each in named)
    assert len(dict(faults_in(result.text))) == result.invalid_sentences


@pytest.mark.parametrize(
    "option",
    ["--to conllx", "--decode word", "--roots many", "--min-word-confidence 0.5"],
)
def test_options_that_rule_out_a_valid_file(option):
    result = run("merge", *SYSTEMS, "--valid", *option.split())
    assert result.exit_code != 0
    assert f"--valid cannot go with {option.removesuffix(' 0.5')}" in result.stderr


def test_another_scheme_is_refused_and_not_counted():
    text = sentence("Ann/2/Sb/N sings/0/Pred/V songs/2/Obj/N ./0/AuxK/Z")
    assert merged(text, text).invalid_sentences is None
    with pytest.raises(depagg.DepaggError, match="needs UD's relations"):
        merged(text, text, valid=True)


def test_the_summary(tmp_path):
    paths = save(tmp_path, *[sentence(TWO_SUBJECTS)] * 2)
    plain = run("merge", *paths, "--json", tmp_path / "report.json")
    assert "break a universal rule of UD: 1; --valid mends them" in plain.stderr
    assert json.loads((tmp_path / "report.json").read_text())["invalid_sentences"] == 1
    result = run("merge", *paths, "--valid")
    assert "Changed 1 arc and 0 tags" in result.stderr
    assert "break a" not in result.stderr
