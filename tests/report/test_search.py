"""Finding sentences on the page."""

from dataclasses import replace

import pytest

from tests.report.pages import (
    BIRDS,
    CAFE,
    chain,
    sentence,
    texts,
    word,
)

pytestmark = pytest.mark.slow


def numbered(*lines):
    return [
        replace(chain(line.split()), number=n, sent_id=f"s{n}") for n, line in enumerate(lines, 1)
    ]


def found(page, query):
    page.fill("#search", query)
    return texts(page, ".sentence .id")


def test_whole_words_come_first_and_parts_of_words_wait(show):
    page = show(*numbered("the end", "He left", "then"))
    assert found(page, "he") == ["s2"]
    page.click("#parts")
    assert texts(page, ".sentence .id") == ["s2", "s1", "s3"]
    assert texts(page, ".group") == [
        "As a whole word: 1 sentence",
        "Inside a word or a sent_id: 2 sentences",
    ]
    assert found(page, "hen") == ["s3"]


def test_ids_and_numbers_come_first_and_an_absent_one_is_said_to_be(show):
    page = show(*numbered("page 1 of 9"), replace(BIRDS, number=1200), replace(CAFE, sent_id="1"))
    assert found(page, "1") == ["1", "s1"]
    assert found(page, "Sentence 1,200") == found(page, "1200") == ["walk-7"]
    assert found(page, "9") == ["s1"]
    assert texts(page, "#status") == ["1 sentence, the least certain match first."]
    assert found(page, "20") == []
    assert texts(page, "#status") == [
        "No sentence on this page has the word, number or sent_id 20."
    ]
    assert found(page, "mp3") == []
    assert texts(page, "#status") == ["No sentence on this page has the word or sent_id mp3."]


def test_matches_with_other_accents_are_counted_apart(show):
    page = show(*numbered("él", "el", "El", "élan", "help"))
    assert found(page, "él") == ["s1", "s2", "s3"]
    assert page.inner_text("#status").startswith("1 sentence as typed and 2 with other accents,")
    page.click("#parts")
    assert page.inner_text("#status").startswith("2 sentences as typed and 3 with other accents,")


def test_spelling_that_makes_no_other_letter_is_ignored(show):
    lines = [
        "мой",
        "мои",
        "إن",
        "أَن",
        "कल",
        "कुल",
        "Cafés",
        "cafes",
        "do n't go",
        "доро́га",
        "かき",
        "かぎ",
    ]
    sentences = numbered(*lines)
    sentences[8] = replace(sentences[8], text="don't go")
    page = show(*sentences)
    for query, expected in [
        ("мои", ["s2"]),
        ("МОЙ", ["s1"]),
        ("أن", ["s4"]),
        ("कल", ["s5"]),
        ("CAFES", ["s8", "s7"]),
        ("don’t", ["s9"]),
        (" don't  go", ["s9"]),
        ("дорога", ["s10"]),
        ("かき", ["s11"]),
        (".*", []),
    ]:
        assert found(page, query) == expected, query


def test_word_and_relation_apply_to_the_same_word_and_survive_a_reload(show):
    owner = sentence(word("her", 2, "nmod:poss"), word("birds", 0, "root"), number=2, sent_id="own")
    page = show(BIRDS, CAFE, owner)
    page.select_option("#relation", "nsubj")
    assert texts(page, ".match .form") == ["Cafés", "She"]
    page.select_option("#relation", "nmod")
    assert texts(page, ".match .form") == ["her"]
    page.select_option("#relation", "root")
    assert found(page, "birds") == ["own"]
    page.reload()
    assert texts(page, ".sentence .id") == ["own"]
    assert (page.input_value("#search"), page.input_value("#relation")) == ("birds", "root")


def test_sentences_come_a_few_at_a_time_and_all_are_searched(show):
    page = show(*(replace(CAFE, number=number + 1, sent_id=f"s{number}") for number in range(20)))
    assert page.locator(".sentence").count() < 20
    page.fill("#search", "s19")
    assert texts(page, ".sentence .id") == ["s19"]
    page.fill("#search", "")
    page.click("#more")
    assert texts(page, ".sentence .id") == [f"s{number}" for number in range(20)]
    assert page.is_hidden("#more")
