"""Tokens and sentence breaks that the annotation has consistently."""

import pytest

from tests.learning.dialect import merged
from tests.support import rows_of, sentence
from tests.treebanks import validation_errors

HOSTS = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
GLUED = "X/SpaceAfter=No"


def text(pattern, hosts=HOSTS):
    return "".join(sentence(pattern.replace("@", host)) for host in hosts)


def forms(result):
    return [" ".join(f"{row.id}:{row.form}" for row in rows) for rows in rows_of(result.text)]


def learnt(parsed, annotated, option="corrections", **options):
    return merged([text(parsed)] * 2, **{option: text(annotated, HOSTS[:5])}, **options)


@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_a_token_is_split_and_its_words_get_tags_and_arcs(option):
    annotated = "Del=2 De/3/case/ADP el/3/det/DET @/0/root/PROPN"
    result = learnt("Del/2/case/ADP @/0/root/PROPN", annotated, option)
    assert forms(result)[-1] == "1-2:Del 1:De 2:el 3:Hal"
    last = [(x.upos, x.head, x.deprel) for x in rows_of(result.text)[-1][1:]]
    assert last == [("ADP", "3", "case"), ("DET", "3", "det"), ("PROPN", "0", "root")]
    assert ("FORM", "Del", "De + el") in [(x.column, x.old, x.new) for x in result.learnt.changes]


def test_a_clitic_makes_a_multiword_token_with_a_new_host_unless_a_space_parts_them():
    annotated = "@'s=2 @/3/nsubj/X 's/3/cop/AUX here/0/root/ADV"
    parsed = text(f"@/3/nsubj/{GLUED} 's/3/cop/AUX here/0/root/ADV")
    parsed += sentence("Ivy/3/nsubj/X 's/3/cop/AUX here/0/root/ADV")
    result = merged([parsed] * 2, corrections=text(annotated, HOSTS[:5]), valid=True)
    assert forms(result)[-2:] == ["1-2:Hal's 1:Hal 2:'s 3:here", "1:Ivy 2:'s 3:here"]
    assert "# text = Hal's here\n" in result.text
    assert not validation_errors(result.text)


def test_a_token_that_is_split_only_sometimes_stays():
    whole = "des/2/det/DET @/0/root/PROPN"
    annotated = text("des=2 de/3/case/ADP les/3/det/DET @/0/root/PROPN", HOSTS[:3])
    result = merged([text(whole)] * 2, corrections=annotated + text(whole, HOSTS[3:5]))
    assert forms(result)[-1] == "1:des 2:Hal"


def test_a_given_segmentation_beats_the_rules():
    parsed, annotated = "Del/2/case/ADP @/0/root/X", "Del=2 De/3/case/ADP el/3/det/DET @/0/root/X"
    assert forms(learnt(parsed, annotated, segmentation=text(parsed)))[-1] == "1:Del 2:Hal"


def test_tokens_are_joined_and_sentences_broken_where_every_parser_fails_to():
    hosts = [host + ending for ending in "ab" for host in HOSTS]
    words = [
        f"{host}/{int(at > 0)}/{'parataxis' if at else 'root'}/X |/1/punct/{GLUED} |/1/punct/X"
        for at, host in enumerate(hosts)
    ]
    annotated = text("@/0/root/X ||/1/punct/PUNCT", hosts[:6])
    result = merged([sentence(" ".join(words))] * 2, corrections=annotated)
    assert forms(result) == [f"1:{host} 2:||" for host in hosts]


def test_the_words_of_a_learnt_split_have_a_tag_even_if_none_was_taught():
    result = learnt("Del/2/case/ADP @/0/root/PROPN", "Del=2 De/3/case el/3/case @/0/root")
    assert [x.upos for x in rows_of(result.text)[-1][1:]] == ["ADP", "ADP", "PROPN"]


@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_two_sentences_make_no_rule(option):
    annotated = "Del=2 De/3/case/ADP el/3/det/DET @/0/root/PROPN"
    parses = [text("Del/2/case/ADP @/0/root/PROPN")] * 2
    assert forms(merged(parses, **{option: text(annotated, HOSTS[:2])}))[-1] == "1:Del 2:Hal"


GREETING, LIST = "Dear/2/amod @/0/root ,/2/punct", "@/0/root ,/3/punct too/1/advmod"


@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_breaks_that_the_parsers_have_right_split_no_other_sentence(option):
    parses = [text(GREETING, HOSTS[:5]) + text(LIST)] * 2
    assert merged(parses, **{option: text(GREETING, HOSTS[:5])}).n_sentences == 5 + len(HOSTS)


def test_a_mended_break_is_made_only_before_words_that_start_as_those_did():
    letter = GREETING + " Hello/2/discourse"
    corrections = "".join(text(GREETING, [host]) for host in HOSTS[:5])
    result = merged([text(letter) + text(LIST)] * 2, corrections=corrections)
    assert forms(result)[14:17] == ["1:Dear 2:Hal 3:,", "1:Hello", "1:Ann 2:, 3:too"]


def test_splits_that_the_parsers_made_themselves_teach_nothing():
    split, whole = "its=2 it/3/nsubj s/3/cop @/0/root", "its/2/nmod @/0/root"
    parses = [text(split, HOSTS[:5]) + text(whole, HOSTS[5:])] * 2
    assert merged(parses, corrections=text(split, HOSTS[:5])).text.count("1-2\tits") == 5


def test_a_recut_token_is_one_change_whatever_its_new_words_are_given():
    annotated = "@/2/nsubj/X dime=2 di/0/root/VERB me/2/obj/PRON !/2/punct/PUNCT"
    result = learnt("@/2/nsubj/X dime/0/root/VERB !/2/punct/PUNCT", annotated)
    assert [(x.column, x.words) for x in result.learnt.changes] == [("FORM", 3)]  # the unchecked


def test_one_list_that_is_cut_into_its_items_ends_no_other_sentence():
    items = [f"{host}s/{int(at > 0)}/conj ,/1/punct" for at, host in enumerate(HOSTS)]
    parses = [sentence(" ".join(items)) + text("@/0/root ,/3/punct Too/1/conj")] * 2
    result = merged(parses, corrections=text("@s/0/root ,/1/punct"))
    assert result.n_sentences == 2 * len(HOSTS)
