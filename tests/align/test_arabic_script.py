"""Arabic and Persian forms of the same letters and digits are the same text."""

import pytest

from tests.parses import merged, scored
from tests.support import sentence, words_of

# A word as an Arabic keyboard gives it, and as a normaliser leaves it.
RESPELLINGS = {
    "yeh and kaf": ("\u0643\u064a\u0643", "\u06a9\u06cc\u06a9"),
    "alef maksura": ("\u0639\u0644\u0649", "\u0639\u0644\u06cc"),
    "teh marbuta": ("\u062f\u0629", "\u062f\u0647"),
    "heh with hamza": ("\u062f\u06c0", "\u062f\u0647\u0654"),
    "Urdu heh": ("\u0647\u0647", "\u06c1\u06be"),
    "yeh with hamza": ("\u0626\u0626", "\u06cc\u0654\u06cc\u0654"),
    "shaped letters": ("\ufedb\ufef2", "\u06a9\u06cc"),
    "Arabic digits": ("\u0661\u0669\u0664", "\u06f1\u06f9\u06f4"),
    "Latin digits": ("12.5%", "\u06f1\u06f2\u066b\u06f5\u066a"),
    "punctuation": (",;?", "\u060c\u061b\u061f"),
}


def parse(word, head):
    """Eight words in a row are too many to be matched as a respelling."""
    words = [f"{word * size}/{head if size > 2 else size - 1}/dep" for size in range(1, 9)]
    return sentence(" ".join(words))


@pytest.mark.parametrize("kind", RESPELLINGS)
def test_a_normalised_file_votes_on_every_word_and_a_parsers_forms_are_written(kind):
    typed, normalised = RESPELLINGS[kind]
    result = merged(parse(typed, 1), parse(typed, 2), parse(normalised, 2))
    assert [parser.voted for parser in result.parsers] == [100] * 3
    assert [word.form for word in words_of(result.text)[0]] == [typed * n for n in range(1, 9)]
    assert scored(parse(typed, 1), parse(normalised, 1)).systems[0].las == 100


@pytest.mark.parametrize("spelling", RESPELLINGS["yeh and kaf"] + RESPELLINGS["Latin digits"])
def test_the_spelling_that_all_share_is_kept(spelling):
    other_text = parse(spelling, 2) + sentence("more/0/root")
    written = words_of(merged(parse(spelling, 1), other_text, parse(spelling, 2)).text)[0]
    assert [word.form for word in written] == [spelling * n for n in range(1, 9)]
