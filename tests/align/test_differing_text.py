"""Files that cut the text otherwise, or do not hold quite the same characters."""

import pytest

from depagg import DepaggError
from tests.parses import merged, warnings_on
from tests.support import GOLD, arcs_of, sentence, words_of
from tests.treebanks import blocks_of, characters_of, random_parse, random_text

WHOLE = GOLD.read_text()
SENTENCES = blocks_of(WHOLE)
EXTRA = sentence("Nobody/2/nsubj wrote/0/root this/4/det line/2/obj ./2/punct")


def without(*numbers):
    return "".join(each for at, each in enumerate(SENTENCES) if at not in numbers)


def n_words(text):
    return sum(map(len, words_of(text)))


def test_tokens_go_by_vote_and_arcs_are_carried_over():
    def whole(label):
        return sentence(f"Send/0/root e-mail/1/{label} now/1/advmod")

    split = sentence("Send/0/root e/4/compound -/4/punct mail/1/obj now/1/advmod")
    assert arcs_of(merged(whole("obj"), whole("iobj"), split).text) == arcs_of(whole("obj"))
    assert arcs_of(merged(whole("obj"), whole("obl"), split).text) == arcs_of(whole("obj"))


def test_a_word_inside_a_multiword_token_is_the_same_as_one_outside():
    inside = sentence("can't=2 ca/3/aux n't/3/advmod go/0/root")
    outside = sentence("ca/3/aux n't/1/advmod go/0/root")
    result = merged(inside, inside, outside)
    assert result.text == inside
    assert result.parsers[2].voted == 100


def test_sentence_breaks_go_by_vote_and_arcs_across_them_abstain():
    two = sentence("Go/0/root home/1/obj") + sentence("Stay/0/root there/1/advmod")
    one = sentence("Go/0/root home/1/obj Stay/1/parataxis there/3/advmod")
    result = merged(two, two, one)
    assert (result.text, result.parsers[2].voted) == (two, 75)
    assert merged(two, one, one).text == one


@pytest.mark.parametrize("form", ["colour", "COLOR", "c0l0r"])
def test_a_respelt_word_still_votes(form):
    file = sentence("The/2/det color/3/nsubj faded/0/root fast/3/advmod")
    result = merged(file, file.replace("color", form), file)
    assert (result.text, result.parsers[1].voted) == (file, 100)


def test_a_dropped_word_costs_only_its_own_vote():
    file = sentence("The/3/det old/3/amod roof/4/nsubj leaks/0/root")
    result = merged(file, sentence("The/2/det roof/3/nsubj leaks/0/root"), file)
    assert (result.text, result.parsers[1].voted) == (file, 75)
    assert "lacks 1 token" in warnings_on("input2", result)[0]


@pytest.mark.parametrize("lacking", [[0], [7], [20, 21, 40], range(5, 60)], ids=str)
def test_a_file_abstains_on_just_the_sentences_that_it_lacks(lacking):
    result = merged(WHOLE, without(*lacking), WHOLE)
    assert result.text == WHOLE
    assert result.parsers[1].voted == pytest.approx(100 * n_words(without(*lacking)) / 986)


@pytest.mark.parametrize("first", range(0, 66, 13))
def test_files_that_lack_neighbouring_sentences_lose_none(first):
    result = merged(without(first), without(first + 1), without(first + 2))
    assert arcs_of(result.text) == arcs_of(WHOLE)


def test_files_that_stop_early_abstain_even_as_a_majority():
    short = "".join(SENTENCES[:10])
    result = merged(short, short, WHOLE)
    assert arcs_of(result.text) == arcs_of(WHOLE)
    assert "stops early" in warnings_on("input1", result)[0]


@pytest.mark.parametrize("at", [0, 30])
def test_an_extra_sentence_goes_by_vote_and_is_never_dropped_silently(at):
    longer = "".join([*SENTENCES[:at], EXTRA, *SENTENCES[at:]])
    result = merged(WHOLE, WHOLE, longer)
    assert result.text == WHOLE
    assert "5 words left out" in warnings_on("input3", result)[0]
    assert not warnings_on("input1", result)
    assert arcs_of(merged(WHOLE, longer, longer).text) == arcs_of(longer)
    assert arcs_of(merged(WHOLE, longer).text) == arcs_of(longer)


@pytest.mark.slow
def test_reading_resumes_after_a_gap_of_ten_thousand_words():
    sentences = blocks_of(random_parse(random_text(0, 1900), 0))
    whole, gappy = "".join(sentences), "".join(sentences[:100] + sentences[1700:])
    assert n_words(whole) - n_words(gappy) > 10_000
    result = merged(whole, gappy, whole)
    assert characters_of(result.text) == characters_of(whole)
    assert result.parsers[1].voted == pytest.approx(100 * n_words(gappy) / n_words(whole))


OTHER_TEXTS = {
    "same-language": "".join(SENTENCES[35:]),
    "common-words": sentence("It/2/nsubj was/0/root in/5/case the/5/det box/2/obl ./2/punct"),
    "same-opening": SENTENCES[0] + "".join(SENTENCES[35:]),
}


@pytest.mark.parametrize("name", OTHER_TEXTS)
def test_another_text_is_refused_with_both_places(name):
    file = "".join(SENTENCES[:35])
    with pytest.raises(DepaggError, match=r"input2:\d+: this is another text.* input[13]:\d+ "):
        merged(file, OTHER_TEXTS[name], file)


def test_a_short_sentence_between_gaps_is_not_lost_to_a_like_ending():
    def ending_alike(*forms):
        return sentence(" ".join(f"{form}/4/obl" for form in forms) + " yesterday/0/root ./4/punct")

    wanted = ending_alike("Someone", "unexpected", "telephoned")
    decoy = ending_alike("Nothing", "remarkable", "occurred").replace("obl", "obj")
    parse = "".join([*SENTENCES[:3], decoy, *SENTENCES[3:9], wanted, *SENTENCES[9:20]])
    given = "".join([*SENTENCES[:3], wanted, *SENTENCES[15:20]])
    assert arcs_of(merged(parse, parse, segmentation=given).text) == arcs_of(given)


PLAIN = "Open/0/root كَتَبَ/1/obj New York/1/obl وبها/1/obl café/1/obl etc/1/conj ./1/punct"


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [
        ("كَتَبَ", "كتب"),
        ("New York", "New_York"),
        ("café", "cafe"),
        ("etc", "etc."),
        ("Open", "<UNK>"),
    ],
)
def test_a_word_that_a_pipeline_rewrites_keeps_every_vote(written, rewritten):
    file = sentence(PLAIN.replace("New York", "NY")).replace("NY", "New York")
    result = merged(file + EXTRA, file.replace(written, rewritten) + EXTRA, file + EXTRA)
    assert (result.text, result.parsers[1].voted, result.warnings) == (file + EXTRA, 100, ())


@pytest.mark.parametrize("mark", "+_")
def test_marked_clitics_are_the_words_of_a_multiword_token(mark):
    words = "ف{0}/2/cc حملوا/0/root {0}ها/2/obj ب{0}/5/case أيدي/2/obl {0}هم/5/nmod"
    file = sentence(words.format("").replace("ف", "فحملوها=3 ف").replace("ب/", "بأيديهم=3 ب/"))
    result = merged(file, sentence(words.format(mark)), file)
    assert (result.text, result.parsers[1].voted) == (file, 100)


@pytest.mark.parametrize("size", [100, 3000])
def test_a_long_token_replaced_by_a_placeholder_keeps_the_sentences_votes(size):
    file = sentence(f"Paste/0/root the/3/det key/1/obj {'x7Q' * size}/3/appos here/1/advmod")
    result = merged(file + EXTRA, file.replace("x7Q" * size, "<UNK>") + EXTRA, file + EXTRA)
    assert (result.text, result.parsers[1].voted) == (file + EXTRA, 100)


SPELT_OUT = "ראה/0/root אחיהם=3 אח_/1/obj _של_/4/case _הם/2/nmod"
WITH_ARTICLE = "ראה/0/root לאחיו=5 ל/4/case ה_/4/det אח_/1/obj _של_/6/case _הוא/4/nmod"


@pytest.mark.parametrize(
    ("majority", "other"),
    [
        ("ראה/0/root אחיהם=2 אחי/1/{} הם/2/nmod", SPELT_OUT),
        ("ראה/0/root לאחיו=3 ל/3/case אחי/1/{} ו/3/nmod", WITH_ARTICLE),
        (SPELT_OUT.replace("obj", "{}"), "ראה/0/root אחיהם=2 אחי/1/obj הם/2/nmod"),
    ],
    ids=["stem", "article", "reversed"],
)
@pytest.mark.parametrize("wrong", ["acl", "iobj", "nsubj"])
def test_a_hebrew_stem_votes_among_words_that_are_only_implied(majority, other, wrong):
    right = sentence(majority.format("obj"))
    files = right, sentence(majority.format(wrong)), sentence(other)
    assert arcs_of(merged(*files, method="vote").text) == arcs_of(right)
