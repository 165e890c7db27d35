"""The doubtful sentences as data: what each parser wrote, and which words are asked about."""

import io
import json
import re
from statistics import mean

import pytest

import depagg
from depagg.report.review import Remark, words_to_check
from tests.corpus.corpora import use_blocks_of
from tests.parses import merged
from tests.support import SYSTEMS, sentence

USUAL = sentence("They/2/nsubj left/0/root last/4/amod night/2/obl:tmod")
MORE = sentence("We/2/nsubj stayed/0/root at/4/case home/2/obl")


def words_of(*parses):
    return min(merged(*parses, review=9).review, key=lambda each: each.number).words


@pytest.mark.parametrize("written", ["obl:npmod", "obl", "OBL:TMOD", "root", "_"])
def test_a_vote_counted_under_another_label_shows_what_was_written(written):
    night = words_of(USUAL, USUAL.replace("obl:tmod", written), USUAL)[3]
    assert [(arc.deprel, arc.supporters) for arc in night.candidates] == [("obl:tmod", (0, 1, 2))]
    assert night.remarks == (Remark("label", written, (1,)),)


def test_a_rival_keeps_its_subtype():
    night = words_of(USUAL, USUAL, USUAL.replace("obl:tmod", "nmod:tmod"))[3]
    assert [arc.deprel for arc in night.candidates] == ["obl:tmod", "nmod:tmod"]
    assert night.remarks == ()


def test_other_tokens_are_said_to_change_a_vote_or_to_leave_none():
    words = words_of(USUAL, USUAL, sentence("They/2/nsubj left/0/root lastnight/2/advmod"))
    assert {remark for word in words for remark in word.remarks} == {
        Remark("tokens", "advmod(left, lastnight)", (2,)),
        Remark("no_word", "", (2,)),
    }


def test_a_word_or_head_that_only_stands_in_the_same_place_is_no_exact_vote():
    usual = sentence("``/2/punct Zenit-2/3/nsubj won/0/root") + MORE * 3
    other = sentence("``Zenit/2/punct -2/3/nsubj won/0/root") + MORE * 3
    assert [
        word.remarks for word in words_of(usual, usual, usual.replace("won", "Won"), other)
    ] == [
        (Remark("tokens", "punct(-2, ``Zenit)", (3,)),),
        (Remark("tokens", "nsubj(won, -2)", (3,)),),
        (),
    ]


def test_other_sentence_breaks_are_named():
    split = sentence("They/2/nsubj left/0/root") + sentence("last/2/amod night/0/root")
    joined = sentence(
        "They/2/nsubj left/6/advcl last/4/amod night/2/obl:tmod "
        "We/6/nsubj stayed/0/root at/8/case home/6/obl"
    )
    words = words_of(split + MORE, USUAL + MORE, USUAL + MORE, USUAL + MORE, joined)
    assert [word.breaks_before for word in words] == [(), (), (0,), ()]
    assert words[1].remarks == (Remark("outside", "stayed", (4,)),)


def test_a_missing_sentence_and_a_missing_head_are_told_apart():
    headless = USUAL.replace("4\tamod", "_\t_")
    last = words_of(USUAL + MORE * 3, headless + MORE * 3, MORE * 3, USUAL + MORE * 3)[2]
    assert last.remarks == (Remark("no_head", "", (1,)), Remark("no_text", "", (2,)))


def page_data(files, limit):
    """A merge, and the JSON in its page."""
    page = io.StringIO()
    result = depagg.merge(files, review=limit, html=page)
    return result, json.loads(
        re.search(r'application/json"[^>]*>(.*?)</script>', page.getvalue())[1]
    )


@pytest.mark.slow
def test_the_page_holds_the_words_most_worth_checking_in_the_whole_corpus(monkeypatch):
    def best(sentences):
        words = [(w.priority, s.number, at) for s in sentences for at, w in enumerate(s.words)]
        return sorted(words, reverse=True)[:8]

    use_blocks_of(monkeypatch, 300)
    whole, (few, page) = depagg.merge(SYSTEMS, review=70), page_data(SYSTEMS, 8)
    on_page = {each["number"] for each in page["sentences"]}
    assert {number for _, number, _ in best(whole.review)} <= on_page
    shown = [each for each in whole.review if each.number in on_page]
    assert page["queue"] == [[each.number, word_id] for each, word_id in words_to_check(shown, 8)]
    assert few.review == whole.review[:8]
    assert best(few.review) != best(whole.review)
    assert len(on_page) == len(page["queue"]) == 8


def test_the_questions_lean_to_doubtful_words_but_are_spread_beyond_the_worst():
    review = depagg.merge(SYSTEMS, method="families", review=70).review
    asked = [each.words[word_id - 1].confidence for each, word_id in words_to_check(review, 40)]
    open_words = sorted(w.confidence for each in review for w in each.words if w.priority)
    assert open_words[120] < max(asked) < 0.9
    assert mean(asked) < mean(open_words) - 0.05


@pytest.mark.slow
def test_the_questions_do_not_hang_on_the_order_of_the_files():
    one, other = (page_data(files, 20)[1]["queue"] for files in (SYSTEMS, SYSTEMS[::-1]))
    assert one == other
    assert len(one) == 20


def test_a_proposal_that_the_tree_cannot_take_keeps_its_chance():
    two_roots = USUAL.replace("2\tobl:tmod", "0\troot") + MORE * 20
    review = merged(*[two_roots] * 3, method="trained", roots="one", review=30).review
    free = merged(*[two_roots] * 3, method="trained", roots="many", review=30).review
    one, many = (min(each, key=lambda s: s.number).words for each in (review, free))
    (moved,) = (at for at in (1, 3) if one[at].head)
    assert one[moved].candidates[0].probability == pytest.approx(many[moved].confidence, rel=0.15)
