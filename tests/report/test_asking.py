"""Whole sentences, annotators' parts, punctuation's share, and the gold beside the questions."""

import io
import json
import random
import re
from dataclasses import replace

import pytest

import depagg
from depagg.report.review import words_to_check
from tests.corpus.corpora import use_blocks_of
from tests.support import GOLD, SYSTEMS, run, save, sentence, words_of


def page_of(**options):
    depagg.merge(SYSTEMS, method="families", html=(page := io.BytesIO()), **options)
    return json.loads(re.search(r'id="data">(.*)</script>', page.getvalue().decode())[1])


def numbers(data):
    return {sentence["number"] for sentence in data["sentences"]}


def first_sentences(count):
    return io.StringIO("\n\n".join(GOLD.read_text().split("\n\n")[:count]) + "\n\n")


def test_parts_share_no_sentence_leave_none_out_and_stay_after_corrections(monkeypatch):
    parts = [numbers(page_of(part=f"{part}/3")) for part in (1, 2, 3)]
    assert sorted(number for part in parts for number in part) == list(range(1, 71))
    assert min(map(len, parts)) > 10
    use_blocks_of(monkeypatch, 300)
    later = page_of(part="2/3", review=12, corrections=first_sentences(20))
    assert len(later["queue"]) == 12
    assert numbers(later) < parts[1]


def test_by_sentence_every_unfinished_sentence_is_asked_once(monkeypatch):
    use_blocks_of(monkeypatch, 300)
    every, few = (
        page_of(review_by="sentence", review=limit, corrections=first_sentences(20))["queue"]
        for limit in (70, 9)
    )
    assert sorted(number for number, _ in every) == list(range(21, 71))
    assert few == every[:9]


def without_tags(text):
    return re.sub(r"(?m)^(\d+\t[^\t]+)(\t[^\t]+){4}", r"\1\t_\t_\t_\t_", text)


def test_by_sentence_checked_arcs_with_unconfirmed_tags_are_asked_first(monkeypatch):
    use_blocks_of(monkeypatch, 300)
    checked = first_sentences(20).read().split("\n\n")
    checked[17] = without_tags(checked[17])
    data = page_of(review_by="sentence", review=3, corrections=io.StringIO("\n\n".join(checked)))
    assert [number if number <= 20 else "new" for number, _ in data["queue"]] == [18, "new", "new"]


def test_by_sentence_checked_arcs_are_enough_where_the_output_has_no_tags():
    parses = [io.StringIO(without_tags(path.read_text())) for path in SYSTEMS]
    checked = io.StringIO(without_tags(first_sentences(20).read()))
    merged = depagg.merge(
        parses, method="vote", review=70, review_by="sentence", corrections=checked
    )
    assert min(each.number for each, _ in words_to_check(merged.review)) == 21


@pytest.mark.parametrize("part", ["0/3", "4/3", "2", "1/0", "a/b", "1/2/3", ""])
def test_an_impossible_part_is_refused(folder, part):
    result = run("merge", *SYSTEMS, "--html", "page.html", "--part", part)
    assert result.exit_code != 0
    assert "1/3, 2/3 or 3/3" in result.stderr
    assert not (folder / "page.html").exists()


def test_punctuation_gets_one_question_in_ten_however_doubtful_it_is():
    def doubting_punctuation(sentence):
        words = (replace(w, priority=9) if w.upos == "PUNCT" else w for w in sentence.words)
        return replace(sentence, words=tuple(words))

    review = list(map(doubting_punctuation, depagg.merge(SYSTEMS, method="vote", review=70).review))
    for limit in (9, 30, 100):
        tags = [each.words[word - 1].upos for each, word in words_to_check(review, limit)]
        assert (len(tags), tags.count("PUNCT")) == (limit, limit // 10)


def test_the_gold_changes_nothing_on_the_page_but_the_gold_arcs():
    plain, scored = page_of(review=15), page_of(review=15, gold=GOLD)
    assert all(sentence.pop("gold") for sentence in scored["sentences"])
    assert scored | {"next": None} == plain | {"next": None}


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_each_word_gets_its_own_gold_arc(monkeypatch, is_shuffled):
    use_blocks_of(monkeypatch, 300)
    blocks = GOLD.read_text().strip().split("\n\n")
    kept = random.Random(0).sample(range(70), 50) if is_shuffled else range(70)
    gold = io.StringIO("".join(f"{blocks[at]}\n\n" for at in kept))
    result = depagg.merge(SYSTEMS, method="vote", review=70, gold=gold)
    truths, parse = words_of(GOLD.read_text()), words_of(SYSTEMS[0].read_text())
    assert len(result.review) == 70
    for shown in result.review:
        at = shown.number - 1
        for word, true, own in zip(shown.words, truths[at], parse[at], strict=True):
            if at not in kept:
                assert word.gold is None
                continue
            arcs = (true.head, true.deprel), (word.head, word.deprel), (own.head, own.deprel)
            right, merged, first = ((int(head), label.split(":")[0]) for head, label in arcs)
            assert (word.gold.head, word.gold.deprel) == (int(true.head), true.deprel)
            assert (word.gold.is_merged, 0 in word.gold.parsers) == (
                merged == right,
                first == right,
            )


def test_each_error_of_the_scorer_is_on_one_word_though_the_tokens_and_breaks_differ(tmp_path):
    true = sentence("ab/2/nsubj c/0/root d/2/obj e/2/obl fg/2/punct") + sentence("h/0/root i/1/obj")
    cut = sentence("a/3/nsubj b/1/flat c/0/root de/3/obj f/3/punct") + sentence("gh/0/root i/1/obj")
    gold, *parses = save(tmp_path, true, cut, cut, true)
    result = depagg.merge(parses, tmp_path / "out", gold=gold, review=5, method="vote")
    words = [x for each in sorted(result.review, key=lambda x: x.number) for x in each.words]
    assert {x.form: [lost.form for lost in x.lost] for x in words if x.is_miscut} == {
        "a": ["ab"],
        "b": [],
        "de": ["d", "e"],
        "f": ["fg"],
        "gh": ["h"],
    }
    assert {(lost.parsers, lost.arc.parsers) for x in words for lost in x.lost} == {((2,), (2,))}
    errors = sum(len(x.lost) + bool(x.gold and not x.gold.is_merged) for x in words)
    scored = depagg.evaluate(gold, [tmp_path / "out"], confusions=True).systems[0].confusions
    assert errors == scored.head + scored.label + scored.both + scored.unmatched == 6
