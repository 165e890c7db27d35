"""`check` finds errors planted in a treebank, and reports them on the treebank's own words."""

import io
import json
import random

import conllu
import pytest

import depagg
from tests.support import GOLD, SYSTEMS, run, save, sentence, words_of
from tests.ud.constructions import clearnlp, ud


def with_errors(text, n_errors=8):
    """The text with some subjects and determiners relabelled, and their true labels by place."""
    sentences = conllu.parse(text)
    places = [
        (number, word)
        for number, words in enumerate(sentences, 1)
        for word in words
        if word["deprel"] in ("nsubj", "det")
    ]
    truth = {}
    for number, word in random.Random(0).sample(places, n_errors):
        truth[number, word["id"]], word["deprel"] = word["deprel"], "xcomp"
    return "".join(words.serialize() for words in sentences), truth


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    text, truth = with_errors(GOLD.read_text())
    return save(tmp_path_factory.mktemp("planted"), text)[0], truth


def test_planted_errors_come_first_with_their_true_labels(planted):
    treebank, truth = planted
    # The example's parsers all share a few mistakes, and those are as suspect.
    suspects = depagg.check(treebank, SYSTEMS, top=2 * len(truth)).suspects
    found = {(each.sentence, each.id): each.suggested_deprel for each in suspects}
    assert truth.items() <= found.items()
    assert list(found)[: len(truth) // 2] == [x for x in found if x in truth][: len(truth) // 2]


def assert_on_the_treebanks_words(suspects, text):
    sentences, lines = words_of(text), text.split("\n")
    ids = [each.metadata.get("sent_id") for each in conllu.parse(text)]
    assert suspects
    for each in suspects:
        words = sentences[each.sentence - 1]
        word, forms = words[each.id - 1], [None, *(word.form for word in words)]
        assert (each.form, str(each.head), each.deprel) == (word.form, word.head, word.deprel)
        assert lines[each.line - 1] == "\t".join(word)
        assert each.sent_id == ids[each.sentence - 1]
        assert each.suggested_head_form == forms[each.suggested_head]
        assert (each.head, each.deprel) != (each.suggested_head, each.suggested_deprel)
        assert each.suggested_by
        assert not {*each.suggested_by} & {*each.confirmed_by}
    assert [each.score for each in suspects] == sorted((s.score for s in suspects), reverse=True)


@pytest.mark.parametrize("rows", [30_000, 150])
@pytest.mark.slow
def test_suspects_are_the_treebanks_words_in_any_block(planted, monkeypatch, rows):
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", rows)
    text = planted[0].read_text()
    every = depagg.check(planted[0], SYSTEMS, top=10_000)
    assert_on_the_treebanks_words(every.suspects, text)
    assert (every.n_sentences, every.n_disputed) == (len(words_of(text)), len(every.suspects))
    assert depagg.check(planted[0], SYSTEMS, top=7).suspects == every.suspects[:7]


@pytest.mark.slow
def test_neither_the_order_of_the_parses_nor_their_form_matters(planted):
    def arcs(result):
        return [(s.sentence, s.id, s.score, {*s.suggested_by}) for s in result.suspects]

    expected = arcs(depagg.check(planted[0], SYSTEMS, top=20))
    objects = {path.stem: iter(conllu.parse(path.read_text())) for path in SYSTEMS[::-1]}
    assert (
        arcs(depagg.check(iter(conllu.parse(planted[0].read_text())), objects, top=20)) == expected
    )


def test_the_text_orders_disputes_with_equal_votes():
    def text(of_the, of_it):
        return io.StringIO(
            ud() * 3
            + sentence(f"it/2/{of_it}/PRON sleeps/0/root/VERB")
            + sentence(f"the/2/{of_the}/DET mat/0/root/NOUN")
        )

    treebank, parse = text("advcl", "nsubj"), text("det", "advcl")
    assert [each.form for each in depagg.check(treebank, parse).suspects] == ["the", "it"]


def test_a_copy_of_a_parse_adds_no_vote():
    def scores(*texts):
        result = depagg.check(io.StringIO(with_errors(ud())[0]), list(map(io.StringIO, texts)))
        return [each.score for each in result.suspects]

    assert scores(ud(), ud(), ud()) == pytest.approx(scores(ud()), abs=0.3)


def test_one_parser_is_enough_and_spacy_is_converted():
    text, truth = with_errors(ud(), 3)
    result = depagg.check(io.StringIO(text), io.StringIO(clearnlp()))
    assert {(s.sentence, s.id): s.suggested_deprel for s in result.suspects} == truth
    assert "converted" in result.warnings[0]


def test_the_treebank_sets_the_scheme():
    wrong = clearnlp().replace("\tpobj\t", "\tdobj\t", 1)
    result = depagg.check(io.StringIO(wrong), [io.StringIO(clearnlp()), io.StringIO(ud())])
    assert [(s.form, s.suggested_deprel) for s in result.suspects] == [("hats", "pobj")]
    assert "input2: has another annotation scheme" in result.warnings[0]
    with pytest.raises(depagg.DepaggError, match="another annotation scheme than the treebank"):
        depagg.check(io.StringIO(wrong), io.StringIO(ud()))


def test_a_repeated_sentence_keeps_its_own_number():
    right, wrong = sentence("it/2/nsubj works/0/root"), sentence("it/2/obj works/0/root")
    parse = ud() + right * 3
    result = depagg.check(io.StringIO(ud() + right + wrong + right), io.StringIO(parse))
    assert [s.sentence for s in result.suspects] == [len(words_of(ud())) + 2]


def test_cycles_and_unannotated_words_do_not_stop_it():
    faulty = sentence("it/2/nsubj works/1/conj well/_/_")
    parse = sentence("it/2/nsubj works/0/root well/2/advmod")
    result = depagg.check(io.StringIO(ud() + faulty), io.StringIO(ud() + parse), html=io.BytesIO())
    assert {(s.form, s.head, s.suggested_head, s.rule) for s in result.suspects} == {
        ("works", 1, 0, "cycle"),
        ("it", 2, 2, "cycle"),
        ("well", None, 2, "missing-head"),
    }


def test_a_parser_that_knows_the_treebank_by_heart_is_named():
    result = depagg.check(GOLD, {"trained": GOLD, "other": SYSTEMS[0]})
    assert [line for line in result.warnings if "was trained on these" in line] == [
        f"{GOLD}: has the treebank's arc for 100.0% of the words; "
        "a parser that was trained on these sentences repeats their errors"
    ]


@pytest.mark.slow
def test_the_command_gives_a_table_json_and_a_page(planted, tmp_path):
    page, report = tmp_path / "check.html", tmp_path / "check.json"
    done = run("check", planted[0], *SYSTEMS, "--top", 3, "--html", page, "--json", report)
    suspects = json.loads(report.read_text())["suspects"]
    assert suspects == depagg.check(planted[0], SYSTEMS, top=3).to_dict()["suspects"]
    for line, suspect in zip(done.stdout.split("\n")[2:5], suspects, strict=True):
        assert f"[{suspect['form']}]" in line
        assert f"{suspect['suggested_deprel']} of {suspect['suggested_head']}" in line
    assert suspects[0]["sent_id"] in page.read_text()


def test_a_treebank_that_all_agree_with_has_no_suspects(tmp_path):
    done = run("check", *save(tmp_path, ud(), ud()), "--html", tmp_path / "page.html")
    assert done.exit_code == 0
    assert done.stdout.startswith("No parser has another arc")


def test_the_table_shows_control_characters_as_text(tmp_path):
    texts = [ud() + sentence(f"[red]\x1b[2J/2/{label} went/0/root") for label in ("obj", "nsubj")]
    assert "[[red]\\x1b[2J]" in run("check", *save(tmp_path, *texts)).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["p0.conllu", "p1.conllu", "--top", "0"], "--top is 0"),
        (["p0.conllu", "."], "this is a folder"),
        (["-", "-"], "standard input is named twice"),
        (["p2.conllu", "p1.conllu"], "p2.conllu: this treebank has no arcs"),
        (["p0.conllu", "p1.conllu", "--html", "p0.conllu"], "also an input"),
        (["p0.conllu", "p1.conllu", "--html", "x", "--json", "x"], "two outputs have this path"),
    ],
)
def test_bad_arguments_are_refused(folder, arguments, cause):
    save(folder, ud(), ud(), sentence("Cats/_/_ sleep/_/_"))
    done = run("check", *arguments)
    assert done.exit_code == 1
    assert cause in done.stderr
