"""Slips in annotation are named with their line, by one rule for `merge` and `apply`."""

import pytest

import depagg
from tests.annotation.ways import answered, both_ways, by_apply, by_merge, parsed, rows
from tests.parses import merged, opened
from tests.support import arcs_of, sentence


@both_ways
@pytest.mark.parametrize(
    ("typed", "read"),
    [("nmod:", "nmod"), ("NMOD", "nmod"), (":nmod", "nmod"), ("Nmod::Poss", "nmod:poss")],
)
def test_a_relation_whose_meaning_is_plain_is_mended(way, typed, read):
    text, [warning] = way(parsed(), answered(hats={"head": 3, "deprel": typed}))
    assert rows(text) == rows(parsed(hats={"head": 3, "deprel": read}))
    assert warning == f"corrections:5: '{typed}' is read as '{read}'"


@both_ways
def test_root_is_spelt_as_the_text_spells_it(way):
    text, [warning] = way(parsed(), answered(saw={"head": 0, "deprel": "ROOT"}))
    assert (rows(text), warning[:14]) == (rows(parsed()), "corrections:2:")
    other = sentence("We/2/SB left/0/ROOT it/2/OA now/2/MO")
    assert way(other, other)[1] == []
    assert arcs_of(way(other, other.replace("ROOT", "root"))[0]) == arcs_of(other)


@both_ways
@pytest.mark.parametrize("typed", ["null", "None", "undefined", "NaN", "-", "?"])
def test_an_editors_word_for_nothing_leaves_the_relation_open(way, typed):
    text, [warning] = way(parsed(), answered(men={"head": 2, "deprel": typed}))
    assert rows(text) == rows(parsed())
    assert warning.startswith(f"corrections:3: '{typed}' is read as _")


@both_ways
@pytest.mark.parametrize(
    ("typed", "like"), [("nsbuj", "nsubj"), ("obl:wiht", "obl:with"), ("mine", None), ("щид", None)]
)
def test_an_unknown_relation_is_kept_and_named(way, typed, like):
    text, [warning] = way(parsed(), answered(hats={"head": 2, "deprel": typed}))
    assert rows(text) == rows(parsed(hats={"deprel": typed}))
    assert warning.startswith(f"corrections:5: '{typed}' is ")
    assert warning.endswith(f"is '{like}' meant?" if like else "and is kept")


@both_ways
@pytest.mark.parametrize("typed", ["vocative", "nmod:unmarked", "own"])
def test_relations_of_ud_or_of_the_text_and_new_subtypes_pass_in_silence(way, typed):
    assert way(parsed(I={"deprel": "own"}), answered(hats={"head": 2, "deprel": typed}))[1] == []


@both_ways
@pytest.mark.parametrize(
    ("column", "typed", "read"),
    [
        ("feats", "Number= Sing", "Number=Sing"),
        ("feats", "Case =Acc, Nom | Number=Sing|", "Case=Acc,Nom|Number=Sing"),
        ("feats", "Case=Acc\u00a0Number=Sing", "Case=Acc|Number=Sing"),
        ("feats", "Case=Acc;Number=Sing", "Case=Acc|Number=Sing"),
        ("feats", "Sing", "Sing"),
        ("feats", "null", "Number=Plur"),
        ("upos", "propn", "PROPN"),
        ("upos", "NUON", "NUON"),
        ("upos", "undefined", "NOUN"),
    ],
)
def test_slips_in_tags(way, column, typed, read):
    cells = {column: typed, "misc": f"Edited={column.title()}", "head": 2, "deprel": "obj"}
    text, [warning] = way(parsed(), answered(men=cells))
    assert rows(text) == rows(parsed(men={column: read}))
    assert warning.startswith("corrections:3: ")


@both_ways
@pytest.mark.parametrize("arc", [(0, "parataxis"), (0, "rot"), (3, "root"), (3, "ROOT")])
def test_head_0_and_root_go_together(way, arc):
    with pytest.raises(depagg.DepaggError) as raised:
        way(
            parsed(),
            answered(saw={"head": arc[0], "deprel": arc[1]}, men={"head": 1 if arc[0] else "_"}),
        )
    assert (raised.value.file, raised.value.line) == ("corrections", 2)


@both_ways
def test_head_0_alone_is_labelled_root(way):
    cells = {"saw": {"head": 3, "deprel": "acl"}, "men": {"head": 0}}
    text, _ = way(parsed(), answered(**cells))
    assert rows(text) == rows(parsed(**cells | {"men": {"head": 0, "deprel": "root"}}))


def test_many_slips_make_few_warnings():
    text = "".join(sentence(f"w{n}/0/root x/1/obj") for n in range(60))
    file = "".join(sentence(f"w{n}/0/ROOT x/1/mine{n}") for n in range(60))
    warnings = by_apply(text, file)[1]
    assert len(warnings) == 21
    assert warnings[0].endswith("(also on lines 4, 7, 10, 13, 16 and 54 more)")
    assert "further slips" in warnings[-1]


def test_labelled_sentences_are_mended_too():
    result = merged(parsed(), parsed(), method=None, labelled=opened(parsed(I={"deprel": "null"})))
    assert "labelled:1: 'null' is read as _" in " ".join(result.warnings)
    assert "null" not in result.text


@pytest.mark.parametrize(("head", "lines"), [(4, "4"), (5, "5")])
def test_a_cycle_in_labelled_sentences_is_named_and_left_open(head, lines):
    labelled = opened(parsed(hats={"head": head}) * 2)
    result = merged(parsed(), parsed(), method=None, labelled=labelled)
    assert f"labelled:{lines}: this head is part of a cycle" in " ".join(result.warnings)
    assert rows(result.text) == rows(parsed())


@both_ways
def test_an_empty_file_blames_no_parser(way):
    with pytest.raises(depagg.DepaggError, match="is empty") as raised:
        way(parsed(), "\n")
    assert "parser" not in str(raised.value)


class TestDroppedRanges:
    ZUM = "Geh/0/root zum=2 zu/4/case dem/4/det See/1/obl"
    CANT = "I/4/nsubj can't=2 ca/4/aux n't/4/advmod go/0/root"

    @both_ways
    @pytest.mark.parametrize(("words", "token"), [(ZUM, "zum=2"), (CANT, "can't=2")])
    def test_the_sentence_matches_and_keeps_its_token(self, way, words, token):
        fixed = words.replace("det", "amod").replace("aux", "cop")
        text, warnings = way(sentence(words), sentence(fixed.replace(token, "")))
        assert (rows(text), warnings) == (rows(sentence(fixed)), [])

    @both_ways
    def test_one_of_two_ranges_may_be_gone(self, way):
        words = f"{self.ZUM} am=2 an/7/case dem/7/det Tag/1/obl"
        text, _ = way(sentence(words), sentence(words.replace("am=2", "").replace("obl", "obj")))
        assert rows(text) == rows(sentence(words.replace("obl", "obj")))

    @both_ways
    @pytest.mark.parametrize("name", "ab")
    def test_the_id_picks_between_a_contraction_and_the_words_apart(self, way, name):
        apart = self.ZUM.replace("zum=2", "")
        text = sentence(self.ZUM, "sent_id = a") + sentence(apart, "sent_id = b")
        text, _ = way(text, sentence(apart.replace("obl", "obj"), f"sent_id = {name}"))
        assert [arcs[-1][2] == "obj" for arcs in arcs_of(text)] == [name == "a", name == "b"]
        assert text.count("2-3\tzum") == 1

    def test_the_rest_may_be_cut_otherwise(self):
        given = "Geh/0/root zu/4/case dem/4/det S/1/obl ee/4/flat"
        text, _ = by_merge(sentence(self.ZUM), sentence(given))
        assert [line.split("\t")[1] for line in rows(text)] == [
            "Geh",
            "zum",
            "zu",
            "dem",
            "S",
            "ee",
        ]

    def test_a_token_that_was_parted_on_purpose_stays_parted(self):
        parted = "I/4/nsubj ca/4/aux/_/SpaceAfter=No n't/4/advmod go/0/root"
        assert "2-3" not in by_merge(sentence(self.CANT), sentence(parted))[0]


@both_ways
def test_many_repeats_are_told_apart_by_their_ids(way):
    def text(order, deprel):
        return "".join(
            sentence(f"Thank/0/root you/1/{deprel(n)}", f"sent_id = s{n}") for n in order
        )

    def wanted(n):
        return "iobj" if n % 3 else "obj"

    result, _ = way(text(range(1000), lambda _: "obj"), text(range(1000)[::-1], wanted))
    assert arcs_of(result) == arcs_of(text(range(1000), wanted))


def test_a_deep_sentence_can_be_turned_round():
    ids = range(1, 3001)
    before = sentence(" ".join(f"w/{n - 1}/{'dep' if n > 1 else 'root'}" for n in ids))
    after = sentence(" ".join(f"w/{n + 1}/dep" for n in ids[:-1]) + " w/0/root")
    assert by_apply(before, after)[0] == after
