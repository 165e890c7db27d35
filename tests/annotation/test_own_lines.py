"""A finished sentence is written with all that the person gave it, and with none of our marks."""

import random
import re

import conllu
import pytest

import depagg
from depagg.annotation.finished import read_finished
from depagg.conll.write import to_bytes
from tests.annotation.ways import held
from tests.corpus.corpora import use_blocks_of
from tests.parses import comments_of, merged, opened, warnings_on
from tests.support import row, rows_of, run, save, sentence, words_of
from tests.treebanks import blocks_of, random_parse, random_text, validation_errors

TEN = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
GO = "Go/0/root/VERB/{} home/1/advmod/ADV/{} ./1/punct/PUNCT/{}"
PARSED_GO = sentence(
    GO.format("NER=O", "NER=O|SpaceAfter=No", "NER=O"), "newdoc", "sent_id = 1", "text = Go home."
)
PARSED_NO = sentence("No/0/root/INTJ/NER=O", "sent_id = 2", "text = No")
PARSE = PARSED_GO + PARSED_NO


def corrected(*files, parse=PARSE, **options):
    return held(parse, parse, corrections=list(map(opened, files)), **options)


def misc_of(result):
    return [word.misc for word in words_of(result.text)[0]]


def ids_of(text):
    return re.findall("# sent_id = (.*)", text)


def enriched(text, deps=True, extra=False):
    """A parse as a linguist finishes it: own IDs, translations, glosses, DEPS, an empty node."""
    lines = [f"{TEN} MY:NE"] * extra
    for line in text.split("\n")[:-1]:
        cells = line.split("\t")
        if line.startswith("# sent_id"):
            lines += [line.replace("= ", "= mine-"), f"# text_fr = la phrase {line[12:]}"]
            continue
        if cells[0].isdecimal():
            cells[2], cells[8] = cells[1], f"{cells[6]}:{cells[7]}" if deps else "_"
        if cells[1:]:
            cells[9] = f"Gloss={cells[0]}|{cells[9]}".removesuffix("|_")
            cells += [f"ne{cells[0]}"] * extra
        lines.append("\t".join(cells))
        if cells[0] == "2" and deps:
            lines.append(row("2.1", "e", deps="2:conj")[:-1] + "\tnode" * extra)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "options", [{}, {"min_confidence": 0.9}, {"min_word_confidence": 0.9}, {"jobs": 2}]
)
def test_a_text_that_is_all_finished_comes_out_byte_for_byte(monkeypatch, options):
    use_blocks_of(monkeypatch, 90)
    text = random_text(len(str(options)), 25)
    parses = [random_parse(text, seed, 0.05) for seed in range(2)]
    mine = enriched(random_parse(text, 99, 0.2), extra=True)
    result = held(*parses, corrections=opened(mine), **options)
    assert result.text == mine
    assert (result.unchecked_words, result.confidence) == (0, 1)


@pytest.mark.parametrize("options", [{}, {"valid": True}, {"confidence": True}])
def test_some_finished_sentences_keep_all_but_their_deps(monkeypatch, options):
    use_blocks_of(monkeypatch, 90)
    text = random_text(1, 25)
    parses = [random_parse(text, seed, 0.05) for seed in range(2)]
    person = random_parse(text, 99, 0.2)
    pairs = zip(blocks_of(enriched(person)), blocks_of(enriched(person, deps=False)), strict=True)
    given, wanted = zip(*random.Random(0).sample(list(pairs), 12), strict=True)
    result = held(*parses, corrections=opened("".join(given)), **options)
    written = re.sub(r"\|Confidence=1.00\|Checked=Yes|# confidence.*\n", "", result.text)
    assert set(wanted) <= set(blocks_of(written))
    assert validation_errors(result.text) == ""
    assert warnings_on("DEPS and empty nodes are blanked", result)


def test_a_filter_that_keeps_only_finished_sentences_keeps_their_deps(folder):
    mine = enriched(sentence(GO.format(*"___"), "sent_id = 1", "text = Go home ."))
    parses = PARSED_GO + sentence("a/0/root b/1/obj"), PARSED_GO + sentence("a/2/obj b/0/root")
    result = merged(*parses, corrections=opened(mine), min_confidence=1, rejected="rest.conllu")
    assert result.text == "# newdoc\n" + mine
    assert not warnings_on("DEPS", result)


def test_deps_are_not_written_beside_an_arc_that_was_changed_later():
    later = sentence("Go/_/_ home/1/obl ./_/_")
    assert "1:advmod" in corrected(enriched(PARSE)).text
    assert "1:advmod" not in corrected(enriched(PARSE), later).text


def test_the_parsers_fill_misc_only_where_it_is_open():
    finished = sentence(GO.format("Gloss=go", "_", "_"))
    assert misc_of(corrected(finished)) == ["Gloss=go", "SpaceAfter=No", "_"]
    assert misc_of(corrected(finished.replace("1\tpunct", "_\t_")))[0] == "Gloss=go|NER=O"
    assert corrected(sentence(GO.format(*"___"))).text == PARSE


@pytest.mark.parametrize(
    ("misc", "text", "spaced"),
    [
        (("SpaceAfter=No", "_", "_"), [], "Gohome ."),
        (("_", "_", "_"), ["text = Go home ."], "Go home ."),
        (("SpaceAfter=No", "SpaceAfter=No", "_"), ["text = Go home."], "Gohome."),
    ],
)
def test_their_spacing_stands_and_the_text_agrees(misc, text, spaced):
    result = corrected(sentence(GO.format(*misc), *text))
    assert f"# text = {spaced}\n" in result.text
    assert validation_errors(result.text) == ""


def test_a_text_in_their_own_words_is_not_respelt():
    assert (
        "Go [laughs] home."
        in corrected(sentence(GO.format(*"___"), "text = Go [laughs] home.")).text
    )


@pytest.mark.parametrize("role", ["corrections", "segmentation"])
def test_our_marks_stay_out_and_their_lookalikes_stay_in(role):
    ours = "Doubt=0.40|Rivals=2:obl:0.30|Confidence=0.60|Checked=Yes|Edited=Upos|Answer=Skipped"
    comments = "sentence_number = 1", "confidence = 0.600", "depagg_read = yes", "confidence = low"
    file = sentence(GO.format(ours, "Checked=Ann|Answer=yes", "_"), *comments)
    result = corrected(file) if role == "corrections" else merged(PARSE, PARSE, segmentation=file)
    assert [x.removesuffix("|SpaceAfter=No") for x in misc_of(result)[:2]] == [
        "_",
        "Checked=Ann|Answer=yes",
    ]
    assert [x for x in comments if f"# {x}" in comments_of(result.text)] == ["confidence = low"]


def test_of_several_files_the_last_decides_each_key_that_it_uses():
    first = sentence(GO.format("Gloss=a|Lang=en", "Gloss=b", "_"), "speaker = A", "note = 1")
    last = sentence(GO.format("_", "Gloss=c", "_"), "speaker = B")
    result = corrected(first, last)
    assert misc_of(result) == ["Lang=en", "Gloss=c|SpaceAfter=No", "_"]
    assert comments_of(result.text)[3:5] == ["# speaker = B", "# note = 1"]


@pytest.mark.parametrize(
    ("marks", "misc", "typed"),
    [
        ([], "NER=OLD|SpaceAfter=No", ""),
        (["depagg_page = p"], "SpaceAfter=No|Gloss=go", "Gloss=go|"),
    ],
)
def test_the_copies_in_a_download_are_not_the_persons(marks, misc, typed):
    comments = "sent_id = old", "sentence_number = 1", "depagg_answers = 2", *marks
    download = sentence(f"GO/0/root/_/{misc} home/1/advmod ./1/punct", *comments, "text = GOhome .")
    assert corrected(download).text == PARSE.replace("NER=O", f"{typed}NER=O", 1)
    finished = sentence(GO.format("Gloss=go", "SpaceAfter=No", "_"), "sent_id = mine")
    assert corrected(finished, download).text == corrected(finished).text


def test_finished_work_is_read_without_any_parse():
    mine = sentence("Go/0/root/VERB/Gloss=go|Doubt=0.40 home/_/_", "sent_id = 1", "speaker = A")
    saved = sentence("Go/_/_ home/1/obl", "sent_id = 1", "depagg_answers = 2")
    begun = sentence("No/0/root way/_/_", "sent_id = 2", "depagg_answers = 2")
    work = read_finished([opened(mine), opened(saved + begun)])
    wanted = sentence("Go/0/root/VERB/Gloss=go home/1/obl", "sent_id = 1", "speaker = A")
    assert to_bytes(work.table.take(work.is_whole.nonzero()[0])).decode() == wanted
    assert work.places(~work.is_whole) == ["corrections2:6"]


@pytest.mark.parametrize("deps", [False, True])
def test_their_mentions_stand_even_across_sentences(deps):
    first = sentence(GO.format("_", "_", "Entity=(e1-event"), "sent_id = 1")
    first = first.replace("advmod\t_", "advmod\t1:advmod") if deps else first
    text = corrected(first + sentence("No/0/root/INTJ/Entity=e1)")).text
    assert re.findall("Entity=.*", text) == ["Entity=(e1-event", "Entity=e1)"]


def test_a_mention_goes_with_the_empty_node_that_it_ends_on():
    node = row("1.1", "e", deps="1:conj", misc="Entity=e1)")
    mine = row(1, "No", 0, "root", deps="0:root", misc="Entity=(e1-event") + node + "\n"
    assert corrected(mine).text.endswith(sentence("No/0/root/INTJ", "sent_id = 2", "text = No"))


def test_a_checked_goeswith_word_takes_no_lemma_or_features_from_the_parsers():
    tags = {"lemma": "w", "upos": "X", "feats": "Foreign=Yes"}
    parse = row(1, "with", 0, "root", **tags) + row(2, "out", 1, "goeswith", **tags) + "\n"
    [words] = words_of(corrected(sentence("with/0/root out/1/goeswith"), parse=parse).text)
    assert [(word.lemma, word.feats) for word in words] == [("w", "Foreign=Yes"), ("_", "_")]


def test_a_remark_below_the_last_word_stays_with_its_sentence():
    result = corrected(PARSED_GO[:-1] + "# ask Ann\n\n" + PARSED_NO[:-1] + "# ask Bo")
    remarks = [re.findall("# ask.*", block) for block in blocks_of(result.text)]
    assert remarks == [["# ask Ann"], ["# ask Bo"]]


def test_an_editors_trailing_blanks_do_not_make_the_output_invalid():
    mine = PARSE.replace("sent_id = ", "sent_id = s")
    assert corrected(mine.replace("\n", "  \n")).text == mine


def test_a_comment_in_a_review_file_does_not_remove_those_that_it_never_showed():
    finished = PARSE.replace("# text", "# text_fr = first\n# text")
    review = PARSE.replace("# text", "# depagg_review = 0\n# text")
    review = review.replace("# text", "# text_fr = better\n# text", 1)
    assert re.findall("text_fr = (.*)", corrected(finished, review).text) == ["better", "first"]


def test_valid_keeps_their_extra_columns_and_says_how_to_pass_the_validator():
    mine = enriched(PARSE, extra=True)
    result = corrected(mine, valid=True)
    assert "\tne1\n" in result.text
    assert warnings_on("your extra columns", result)
    for ten in corrected(mine, valid=True, to="conllu"), merged(mine, mine, valid=True):
        assert (validation_errors(ten.text), warnings_on("your extra columns", ten)) == ("", [])


class TestIds:
    @pytest.mark.parametrize("valid", [False, True])
    def test_the_second_half_of_a_split_sentence_may_keep_the_id(self, valid):
        result = corrected(sentence("home/0/root ./1/punct", "sent_id = 1"), valid=valid)
        assert ids_of(result.text) == ["1-1", "1", "2"]

    def test_a_number_of_their_own_is_no_mark(self):
        mine = sentence("No/0/root", "sentence_number = 17b")
        assert "# sentence_number = 17b" in comments_of(corrected(mine).text)

    def test_the_merges_id_gives_way(self):
        assert ids_of(corrected(sentence("No/0/root", "sent_id = 1")).text) == ["1-1", "1"]

    def test_one_that_people_used_twice_gets_a_number(self):
        result = corrected(re.sub("sent_id = .", "sent_id = x", PARSE))
        assert ids_of(result.text) == ["x", "x.2"]
        assert "same sent_id" in " ".join(result.warnings)

    @pytest.mark.parametrize("segmentation", [None, PARSE])
    def test_the_halves_of_a_split_sentence_get_their_own_id_and_text(self, segmentation):
        halves = [
            sentence(x, "sent_id = 1", "text = Go home.") for x in ("Go/0/root", "home/0/root")
        ]
        result = corrected("".join(halves), segmentation=segmentation)
        assert ids_of(result.text) == ["1", "1-2", "1-3", "2"]
        assert validation_errors(result.text) == ""

    def test_joined_sentences_keep_one_id_and_text(self):
        comments = "sent_id = a", "text = Go home.", "sent_id = b", "text = No", "speaker = B"
        result = corrected(sentence("Go/0/root home/1/obl ./1/punct No/1/dep", *comments))
        wanted = ["# newdoc", "# sent_id = a", "# text = Go home. No", "# speaker = B"]
        assert comments_of(result.text) == wanted

    def test_a_repeat_that_takes_the_arcs_does_not_take_the_comments(self):
        parse = PARSED_NO + PARSED_NO.replace("= 2", "= 3")
        result = corrected(sentence("No/0/root", "sent_id = x", "speaker = A"), parse=parse)
        assert (ids_of(result.text), result.text.count("speaker")) == (["x", "3"], 1)

    def test_valid_shards_keep_them_unless_an_earlier_shard_has_them(self, folder):
        for name, text in (
            ("1", PARSE),
            ("2", PARSE.replace("No\t", "Yes\t").replace("= No", "= Yes")),
        ):
            for parser in "ab":
                (folder / parser).mkdir(exist_ok=True)
                (folder / parser / f"{name}.conllu").write_text(text)
        for given in "s7", "s8":  # The second run must not take the shards for finished.
            mine = "".join(sentence(f"{x}/0/root", f"sent_id = {given}") for x in ("No", "Yes"))
            depagg.merge(["a", "b"], "out", corrections=opened(mine), valid=True, method="vote")
            written = [ids_of((folder / "out" / f"{name}.conllu").read_text()) for name in "12"]
            assert written == [["1:1", given], ["2:1", f"2:{given}"]]


class TestSegmentationAndParsers:
    GIVEN = enriched(PARSE, extra=True)

    def test_a_segmentation_whose_trees_are_written_comes_out_whole(self):
        assert merged(PARSE, PARSE, segmentation=self.GIVEN).text == self.GIVEN

    def test_deps_need_its_trees_and_extra_columns_do_not(self):
        other = PARSE.replace("advmod", "obl")
        result = merged(other, other, segmentation=self.GIVEN)
        assert warnings_on("DEPS and empty nodes are blanked", result)
        assert "1:advmod" not in result.text
        assert [word["my:ne"] for word in result.sentences[0]] == ["ne1", "ne2", "ne3"]
        kept = merged(other, other, segmentation=self.GIVEN, keep_arcs=True)
        assert "\n2.1\te\t" in kept.text

    def test_token_lists_bring_their_extra_columns(self):
        result = depagg.merge([opened(PARSE)], segmentation=conllu.parse(self.GIVEN), method="vote")
        assert result.text.count("\tne1\n") == 2

    def test_to_conllu_writes_ten_columns(self):
        assert len(rows_of(merged(PARSE, segmentation=self.GIVEN, to="conllu").text)) == 2

    def test_a_column_that_every_parser_declares_is_taken_whole_from_the_most_typical(self):
        def parse(tags, name="NE"):
            rows = (f"{n}\t{tag}\tw{n}\t{n - 1}\tdep\n" for n, tag in enumerate(tags, 1))
            return f"# global.columns = ID {name} FORM HEAD DEPREL\n{''.join(rows)}\n"

        parses = [parse("BIOO"), parse("BIIO"), parse("OBIO"), parse("BIIB")]
        for each in parses, parses[::-1]:
            text = merged(*each).text
            assert text.startswith(f"{TEN} NE\n")
            assert "".join(line[-1] for line in text.split("\n")[1:5]) == "BIIO"
        assert "global" not in merged(*parses, parse("BIIO", "OTHER")).text

    def test_both_files_of_a_filter_declare_their_columns(self, folder):
        *parses, given = save(folder, PARSE, PARSE.replace("advmod", "obl"), self.GIVEN)
        options = "--method", "vote", "--min-confidence", 0.7, "--rejected", "rest.conllu"
        done = run("merge", *parses, "--segmentation", given, *options)
        for text in done.stdout, (folder / "rest.conllu").read_text():
            assert text.startswith(f"{TEN} MY:NE\n")
            assert (text.count("global"), len(conllu.parse(text))) == (1, 1)

    @pytest.mark.parametrize("is_given", [False, True])
    def test_no_parser_is_named_as_the_maker(self, is_given):
        made = "# generator = UDPipe 2\n# udpipe_model = x\n# udpipe_model_licence = CC\n"
        file = f"{made}# Generated by Stanza\n# stanza = 4\n{PARSE}"
        result = merged(file, PARSE, segmentation=file if is_given else None)
        assert set(comments_of(result.text)) - set(comments_of(PARSE)) == {"# stanza = 4"}

    def test_other_ways_to_name_a_parser_are_known_from_the_texts_own_comments(self):
        made = [
            *("Stanza version: 1.4", "Parsed with spaCy 3.8", "udpipe = 1.2", "tagger = x"),
            *("nametag_model = x", "meta::generator = x", "Model: en_ewt", "score = -3.2"),
            *("tool = Trankit", "annotator = stanza", "created_by = UDPipe"),
        ]
        own = ["tool = ELAN", "annotator = Ann", "model_year = 1999", "stanza_id = 4"]
        file = "".join(f"# {comment}\n" for comment in made + own) + PARSE
        new = set(comments_of(merged(file, PARSE).text)) - set(comments_of(PARSE))
        assert new == {f"# {comment}" for comment in own}
        assert "# score = -3.2" in comments_of(merged(file, file).text)
