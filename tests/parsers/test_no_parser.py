"""Text that no parser is run on: its words come from Unicode's rules, its trees from annotation."""

import io
import itertools
from pathlib import Path

import conllu
import pytest

import depagg
from depagg.parsers import texts
from tests.opinions import stand_in
from tests.support import GOLD, arcs_of, is_tree, run, sentence, words_of

NOUNS, VERBS = ["cat", "dog", "heron", "sea-eel", "fox"], ["sees", "bites", "likes"]
CLAUSES = list(itertools.product(NOUNS, VERBS, NOUNS))

pytestmark = pytest.mark.usefixtures("folder")


def gold(clauses):
    return "".join(
        sentence(
            f"The/2/det/DET {a}/3/nsubj/NOUN {verb}/0/root/VERB de'm=2 de/6/case/ADP 'm/6/det/DET "
            f"{b}/3/obl:arg/NOUN/SpaceAfter=No ./3/punct/PUNCT"
        )
        for a, verb, b in clauses
    )


def text(clauses):
    return " ".join(f"The {a} {verb} de'm {b}." for a, verb, b in clauses)


DONE, NEW = CLAUSES[::3], CLAUSES[1::9]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (treebank := tmp_path_factory.mktemp("fit") / "train.conllu").write_text(gold(DONE))
    path = treebank.with_name("model.json")
    assert run("fit", "--treebank", treebank, "-o", path).exit_code == 0
    return path


@pytest.mark.parametrize("option", ["corrections", "labelled", "treebank"])
def test_annotation_of_another_text_is_enough(option):
    result = depagg.parse(io.StringIO(text(NEW)), **{option: io.StringIO(gold(DONE))})
    assert arcs_of(result.text) == arcs_of(gold(NEW))
    assert [word.upos for word in words_of(result.text)[0][:3]] == ["DET", "NOUN", "VERB"]
    assert (result.parsers, result.warnings, result.words[0]["votes"]) == ((), (), {})


def saved(**annotation):
    depagg.fit(**annotation).save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("option", ["corrections", "labelled", "treebank"])
def test_annotation_alone_fits_the_same_model_from_any_kind_of_input(option):
    Path("done").write_text(done := gold(DONE[:6]))
    expected = saved(**{option: "done"})
    for given in io.StringIO(done), conllu.parse(done), conllu.parse_incr(io.StringIO(done)):
        assert saved(**{option: given}) == expected
    assert run("fit", f"--{option}", "-", "-o", "model", stdin=done).exit_code == 0
    assert Path("model").read_bytes() == expected
    with pytest.raises(depagg.DepaggError, match=f"{option}:1: HEAD is 9"):
        saved(**{option: io.StringIO(done.replace("\t2\tdet", "\t9\tdet", 1))})


def test_a_model_does_not_replace_the_open_file_that_it_learnt_from():
    Path("done").write_text(gold(DONE[:6]))
    with open("done") as file, pytest.raises(depagg.DepaggError, match="also an input"):
        depagg.fit(treebank=file).save("done")


def test_batches_are_held_learnt_from_scored_and_shown():
    for folder in "texts", "finished", "gold":
        Path(folder).mkdir()
    for name, clauses in ("1", DONE), ("2", NEW):
        Path(f"texts/{name}.txt").write_text(text(clauses))
        Path(f"gold/{name}.conllu").write_text(gold(clauses))
    Path("finished/1.conllu").write_text(odd := gold(DONE).replace("nsubj", "vocative", 1))
    command = "parse texts -o draft --corrections finished --valid --html page.html --gold gold"
    result = run(*command.split())
    assert arcs_of(Path("draft/1.conllu").read_text()) == arcs_of(odd)
    assert arcs_of(Path("draft/2.conllu").read_text()) == arcs_of(gold(NEW))
    assert result.stderr.startswith("Parsed ")
    assert not {"vote", "weight", "warning:"} & set(result.stderr.split())
    assert "No parser was run" in Path("page.html").read_text(encoding="utf-8")


def test_tokens_that_a_person_cut_are_not_counted_as_learnt(monkeypatch, folder):
    stand_in(monkeypatch, folder / "cache")
    story, done = io.StringIO(text(DONE + NEW[:2])), io.StringIO(gold(DONE))
    learnt = depagg.parse(story, corrections=done, builtin=True).to_dict()["learnt"]
    assert [each["words"] for each in learnt["changes"] if each["column"] == "FORM"] == [2]


@pytest.mark.parametrize("builtin", [False, True])
@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_a_form_gets_the_lemma_that_it_was_given_once(option, builtin, monkeypatch, folder):
    stand_in(monkeypatch, folder / "cache")
    rows = ["1 Mice mouse NOUN _ _ 2 nsubj _ _", "2 went go VERB _ _ 0 root _ SpaceAfter=No"]
    irregular = "".join(
        row.replace(" ", "\t") + "\n" for row in [*rows, "3 . . PUNCT _ _ 2 punct _ _"]
    )
    done = {option: io.StringIO(f"{gold(DONE)}{irregular}\n")}
    story = f"{text(NEW)} The mice went de'm fox."
    depagg.parse(io.StringIO(story), builtin=builtin, **done).model.save("model.json")
    words = words_of(depagg.parse(io.StringIO(story), model="model.json").text)[-1]
    assert [word.lemma for word in words[1:3]] == ["mouse", "go"]


def test_a_saved_model_parses_text_and_given_words(model):
    assert depagg.Model.load(model).parsers == ()
    assert arcs_of(run("parse", "-", "--model", model, stdin=text(NEW)).stdout) == arcs_of(
        gold(NEW)
    )
    words = sentence("The/_/_ fox/_/_ bites/_/_ de'm/_/_")
    for command in "parse", "merge":
        [arcs] = arcs_of(run(command, "-", "--model", model, stdin=words).stdout)
        assert arcs[1] == ("fox", "3", "nsubj")
        assert (len(arcs) == 4) == (command == "parse")  # which takes the tokens as given
    assert (
        "the model is for bare words" in run("merge", "-", "--model", model, stdin=gold(NEW)).stderr
    )


def test_no_character_is_lost_however_the_text_is_cut(model, monkeypatch):
    monkeypatch.setattr(texts, "PIECE_CHARS", 60)
    story = f'"Why?" he asks... at 3,000.5 _ # 🙂\n\n* * *\n\n{text(NEW)} {"x" * 70} {"y " * 40}\n'
    output = depagg.parse(io.StringIO(story), model=model).text
    sentences = [each.metadata["text"] for each in conllu.parse(output)]
    assert "".join("".join(sentences).split()) == "".join(story.split())
    assert sentences[1:4] == ["* * *", text(NEW[:1]), text(NEW[1:2])]
    assert [word.form for word in words_of(output)[0][4:9]] == [
        "he",
        "asks",
        "...",
        "at",
        "3,000.5",
    ]
    assert output.count("# newpar") == 3
    assert all(is_tree([word.head for word in words]) for words in words_of(output))


def flat(*sentences):
    """Return sentences whose words hang on the first. A `+` stands between glued tokens."""
    marked = (each.replace("+", "/SpaceAfter=No ").split() for each in sentences)
    return "".join(
        sentence(
            " ".join(
                f"{form}/{'1/dep' if at else '0/root'}/X{slash}{misc}"
                for at, (form, slash, misc) in enumerate(word.partition("/") for word in words)
            )
        )
        for words in marked
    )


def tokens(story, **options):
    output = depagg.parse(io.StringIO(story), **options).text
    return [" ".join(word.form for word in words) for words in words_of(output)]


@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_annotation_teaches_abbreviations_and_cuts_within_words(option):
    names = "Ash", "Birch", "Cole", "Dunn", "Eve", "Ford"
    done = flat(*(f"We met Dr. {name} and l'+{name.lower()}+." for name in names))
    assert tokens("We met Dr. Gray and l'ibis. We left.", **{option: io.StringIO(done)}) == [
        "We met Dr. Gray and l' ibis .",
        "We left .",
    ]


def test_learnt_breaks_are_saved_and_leave_paragraphs_and_lines_alone():
    done = flat(*(f"so the {a} {verb} the {b} man" for a, verb, b in DONE)).replace("sea-", "")
    first, second = "so the owl sees the ibis man", "so the ibis likes the owl man"
    result = depagg.parse(io.StringIO(f"{first} {second}"), corrections=io.StringIO(done))
    result.model.save("model.json")
    assert tokens(f"{first} {second}", model="model.json") == [first, second]
    assert tokens("so the\n\nowl man", model="model.json") == ["so the", "owl man"]
    lines = [f"{first} {second}", "so the", "owl man"]
    assert tokens("\n".join(lines), model="model.json", lines=True) == lines


def test_a_treebank_that_records_no_spacing_teaches_no_cuts():
    done = flat(*(f"Dr. {noun} left ." for noun in NOUNS))
    assert tokens("We left. It rained.", treebank=io.StringIO(done)) == ["We left .", "It rained ."]


@pytest.mark.parametrize("end", ["man", "."])
def test_a_treebank_that_records_no_spacing_still_teaches_breaks(end):
    done = flat(*(f"so the {a} {verb} the {b} {end}" for a, verb, b in DONE)).replace("sea-", "")
    lines = [f"so the owl sees the ibis {end}", f"so the ibis likes the owl {end}"]
    assert tokens(" ".join(lines), treebank=io.StringIO(done)) == lines


def test_one_annotated_sentence_gives_trees():
    result = depagg.parse(io.StringIO(text(NEW)), corrections=io.StringIO(gold(NEW[:1])))
    assert all(is_tree([word.head for word in words]) for words in words_of(result.text))
    assert result.confidence < 0.9


@pytest.mark.parametrize("story", ["猫が魚を食べた。", "แมวกินปลา"])
def test_a_script_without_spaces_is_told_what_it_needs(story, model):
    result = run("parse", "-", "--model", model, stdin=story)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Add --parser, or give CoNLL-U" in result.stderr


def test_an_empty_folder_of_work_is_no_parser():
    Path("finished").mkdir()
    result = run("parse", "-", "--corrections", "finished", stdin="Herons wade.")
    assert "no annotated arc to learn from" in result.stderr


def test_builtin_needs_nothing_else_and_learns_from_work_that_is_gone(monkeypatch, folder):
    stand_in(monkeypatch, folder / "cache")
    blocks = [f"{block}\n\n" for block in GOLD.read_text(encoding="utf-8").split("\n\n")[:-1]]
    lines = [each.metadata["text"] for each in conllu.parse("".join(blocks[:10]))]
    Path("story.txt").write_text("\n".join(lines), encoding="utf-8")
    Path("gold.conllu").write_text("".join(blocks[:10]), encoding="utf-8")
    Path("done.conllu").write_text("".join(blocks[10:]).replace("\tdet\t", "\tclf\t"), "utf-8")
    options = "--builtin", "--lines"
    shown = run("parse", "story.txt", *options, "--gold", "gold.conllu", "--html", "page.html")
    assert shown.exit_code == 0, shown.stderr
    assert depagg.evaluate("gold.conllu", io.StringIO(shown.stdout)).systems[0].las > 70
    assert "\tclf\t" not in shown.stdout
    run("fit", "story.txt", *options, "--corrections", "done.conllu", "-o", "model.json")
    taught = depagg.parse("story.txt", lines=True, model="model.json").text
    assert taught.count("\tclf\t") > taught.count("\tdet\t")
    assert depagg.evaluate("gold.conllu", io.StringIO(taught)).systems[0].uas > 70
