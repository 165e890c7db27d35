"""The filters on words and on sentences."""

import io
import json
import random
import re
from itertools import chain

import pytest

import depagg
from tests.corpus.corpora import conllu, trees, use_blocks_of
from tests.parses import merged, opened
from tests.support import GOLD, SYSTEMS, run, sentence, words_of
from tests.treebanks import blocks_of, validation_errors


def words(text):
    return list(chain(*words_of(text)))


def sureness(word):
    return float(re.search(r"Confidence=([\d.]+)", word.misc)[1])


def test_words_below_the_threshold_lose_their_arcs_and_nothing_else_changes():
    whole = words(depagg.merge(SYSTEMS, confidence=True).text)
    result = depagg.merge(SYSTEMS, confidence=True, min_word_confidence=0.9)
    kept = [word for word in whole if sureness(word) >= 0.9]
    assert 0 < result.kept_words == len(kept) < len(whole)
    assert words(result.text) == [
        word if sureness(word) >= 0.9 else word._replace(head="_", deprel="_") for word in whole
    ]
    assert result.kept_confidence == pytest.approx(sum(map(sureness, kept)) / len(kept), abs=0.005)


@pytest.mark.parametrize("option", ["min_word_confidence", "min_confidence"])
def test_gold_scores_the_kept_part(option):
    options = {"segmentation": GOLD, "gold": GOLD, "confidence": True, "method": "families"}
    result, whole = (depagg.merge(SYSTEMS, **options, **{option: x}) for x in (0.9, None))
    truth = zip(blocks_of(whole.text), words_of(GOLD.read_text(encoding="utf-8")), strict=True)
    right = [
        (word.head, word.deprel.split(":")[0]) == (true.head, true.deprel.split(":")[0])
        for block, gold in truth
        for word, true in zip(words(block), gold, strict=True)
        if (block in result.text if option == "min_confidence" else sureness(word) >= 0.9)
    ]
    assert result.kept_las == pytest.approx(100 * sum(right) / len(right))
    assert result.kept_las > result.scores.systems[0].las == whole.scores.systems[0].las


def test_the_summary_gives_the_share_kept(tmp_path):
    done = run("merge", *SYSTEMS, "--min-word-confidence", 0.9, "--json", tmp_path / "report")
    report = json.loads((tmp_path / "report").read_text())
    assert (
        f"({report['kept_share']:.1%}), expected LAS {100 * report['kept_confidence']:.1f}"
        in done.stderr
    )
    assert run("merge", *SYSTEMS, "--min-word-confidence", 90).exit_code != 0


def test_a_checked_head_outlasts_the_filter_and_deps_do_not():
    parse = conllu([[("a", 0, "root"), ("b", 1, "obj"), ("c", 1, "obl")]], deps=True)
    checked = opened(sentence("a/_/_ b/1/_ c/1/obl"))
    result = merged(parse, parse, corrections=checked, min_word_confidence=1)
    assert [w[6:9] for w in words(result.text)] == [("_",) * 3, ("1", "_", "_"), ("1", "obl", "_")]


def homes(text):
    """Each sentence's document and paragraph."""
    document = paragraph = None
    for block in blocks_of(text):
        if mark := re.search(r"# newdoc id = (.*)", block):
            document, paragraph = mark[1], None
        if mark := re.search(r"# newpar id = (.*)", block):
            paragraph = mark[1]
        yield re.search(r"# sent_id = (.*)", block)[1], (document, paragraph)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [40, 10_000])
def test_every_sentence_stays_in_its_document_and_paragraph(monkeypatch, rows):
    use_blocks_of(monkeypatch, rows)
    draw, parses = random.Random(0), ["", "", ""]
    for number, (first, second, *_) in enumerate(trees(150)):
        marks = [f"newdoc id = d{number}"] * (number % 11 == 0)
        marks += [f"newpar id = p{number}"] * (number % 3 == 0)
        misc = "SpaceAfter=No" if (number + 1) % 3 and (number + 1) % 11 else "_"
        comments = *marks, f"sent_id = {number}", f"text = {first[0]} {second[0]}"
        labels = ["obj", "obl", "nsubj"] if draw.random() < 0.6 else ["obj"] * 3
        for at, label in enumerate(labels):
            parses[at] += sentence(f"{first[0]}/0/root/X {second[0]}/1/{label}/X/{misc}", *comments)
    threshold = sorted(
        map(float, re.findall(r"# confidence = (.*)", merged(*parses, confidence=True).text))
    )[100]
    rejected = io.BytesIO()
    kept = merged(*parses, min_confidence=threshold, rejected=rejected).text
    texts = kept, rejected.getvalue().decode()
    assert min(len(blocks_of(text)) for text in texts) > 30
    assert sorted(chain(*map(homes, texts))) == sorted(homes(parses[0]))
    assert list(map(validation_errors, texts)) == ["", ""]
