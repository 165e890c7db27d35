"""The whole way round: merge, answer, save, run the command shown, and find the answers."""

import os
import re
import shlex
import shutil

import conllu
import pytest

import depagg
from tests.report.pages import load, press, save, texts
from tests.support import GOLD, SYSTEMS, arcs_of, is_tree, run, words_of
from tests.treebanks import validation_errors

pytestmark = pytest.mark.slow
SMALL_PAGE = "--html", "page.html", "--review", 5, "--method", "vote"


def asked(page):
    """The sentence's number, and the word's ID."""
    places = ("#stage h3", "#stage .word[aria-expanded=true] b")
    return tuple(int(page.inner_text(place).split()[-1]) for place in places)


def answer(page, head, deprel):
    press(page, "o")
    page.fill("[name=head]", head)
    page.fill("[name=relation]", deprel)
    page.press("[name=relation]", "Enter")


def save_and_run(page, folder):
    program, *arguments = shlex.split(save(page, folder)[1])
    result = run(*arguments)
    assert (program, result.exit_code) == ("depagg", 0), result.stderr


def test_answers_reach_the_merge_and_are_not_asked_again(visit, folder):
    options = "--html", "page.html", "--review", 12, "--method", "families"
    run("merge", *SYSTEMS, "-o", "my merge.conllu", *options)
    page, given = visit(folder / "page.html"), {}
    for _ in range(2):
        # A new root moves the old one, which is then asked about.
        for head, deprel in ("0", "root"), (None, "orphan"):
            number, word = asked(page)
            assert (number, word) not in given
            head = head or current_head(page)
            given[number, word] = head, deprel if head != "0" else "root"
            answer(page, head, deprel)
        page.reload()
        save_and_run(page, folder)
        merged = arcs_of((folder / "my merge.conllu").read_text())
        assert {(n, word): merged[n - 1][word - 1][1:] for n, word in given} == given
        assert all(is_tree([int(head) for _, head, _ in words]) for words in merged)
        page.reload()
        assert texts(page, "#count") == ["0 of 12 checked"]
        queue = page.evaluate("JSON.parse(document.getElementById('data').textContent).queue")
        assert not given.keys() & set(map(tuple, queue))
    assert len(given) == 4


def current_head(page):
    return "".join(texts(page, ".chosen th .note")) or "0"


def test_answers_reach_the_treebank(visit, folder):
    shutil.copy(SYSTEMS[3], "bank.conllu")
    run("check", "bank.conllu", GOLD, *SYSTEMS[:2], "--top", 5, "--html", "page.html")
    page = visit(folder / "page.html")
    if current_head(page) == "0":
        press(page, "End")
    number, word = asked(page)
    answer(page, "0", "root")
    save_and_run(page, folder)
    before, after = (
        (folder / name).read_text() for name in ("bank.conllu", "corrected-bank.conllu")
    )
    assert arcs_of(after)[number - 1][word - 1][1:] == ("0", "root")
    changed = [old != new for old, new in zip(before.split("\n"), after.split("\n"), strict=True)]
    assert sum(changed) == 2  # the old root too
    assert validation_errors(after) == ""


@pytest.mark.parametrize("command", ["merge", "check"])
def test_edited_tags_and_no_others_are_written(visit, folder, command):
    shutil.copy(SYSTEMS[3], "bank.conllu")
    if command == "merge":
        run("merge", *SYSTEMS, "-o", "out.conllu", *SMALL_PAGE)
    else:
        run("check", "bank.conllu", *SYSTEMS[:2], "--top", 5, "--html", "page.html")
    names = {"merge": ["out.conllu"] * 2, "check": ["bank.conllu", "corrected-bank.conllu"]}
    before, page = words_of((folder / names[command][0]).read_text()), visit(folder / "page.html")
    number, word = asked(page)
    press(page, "t i n t Tab o h Tab Backspace Enter")
    save_and_run(page, folder)
    after = words_of((folder / names[command][1]).read_text())
    own = before[number - 1]
    own[word - 1] = own[word - 1]._replace(lemma="oh", upos="INTJ", feats="_")
    assert [each[2:6] for each in after[number - 1]] == [each[2:6] for each in own]


@pytest.mark.parametrize("to", ["conllu", "conllx"])
def test_the_review_file_is_valid_and_once_edited_corrects_the_merge(folder, to):
    first = depagg.merge(
        SYSTEMS, review_file="doubts.conllu", review=10, to=to, confidence=to == "conllu"
    )
    text = (folder / "doubts.conllu").read_text()
    assert validation_errors(text) == ""
    sentences = conllu.parse(text)
    doubtful = [(s, word) for s in sentences for word in s if "Doubt" in (word["misc"] or {})]
    assert len(sentences) == len({id(each) for each, _ in doubtful}) == 10
    sentence, word = next(
        each for each in doubtful if each[1]["head"] and "Rivals" in each[1]["misc"]
    )
    number = int(sentence.metadata["sentence_number"])
    assert arcs_of(first.text)[number - 1][word["id"] - 1][2] == word["deprel"]
    assert re.fullmatch(r"(\d+:[a-z:]+:0\.\d\d,?)+", word["misc"]["Rivals"])
    word["deprel"] = "orphan"
    (folder / "doubts.conllu").write_text("".join(each.serialize() for each in sentences))
    second = depagg.merge(SYSTEMS, corrections="doubts.conllu")
    assert arcs_of(second.text)[number - 1][word["id"] - 1][2] == "orphan"
    assert "Rivals" not in second.text


def test_shards_that_repeat_ids_and_text_give_a_valid_review_file_that_finds_its_way_back(folder):
    parsers = [folder / path.stem for path in SYSTEMS[2:4]]
    for parser, path in zip(parsers, SYSTEMS[2:4], strict=True):
        parser.mkdir()
        for shard in "12":
            opening = path.read_text().split("\n\n")[:8]
            (parser / f"{shard}.conllu").write_text("\n\n".join(opening) + "\n\n")
    depagg.merge(parsers, "out", review_file="doubts.conllu")
    text = (folder / "doubts.conllu").read_text()
    assert validation_errors(text) == ""
    later = next(each for each in conllu.parse(text) if int(each.metadata["sentence_number"]) > 8)
    later[-1]["deprel"] = "orphan"
    (folder / "one.conllu").write_text(later.serialize())
    depagg.merge(parsers, "out", corrections="one.conllu")
    assert ["orphan" in (folder / "out" / f"{n}.conllu").read_text() for n in "12"] == [False, True]


def test_a_saved_file_is_not_taken_for_a_parser(visit, folder):
    run("merge", *SYSTEMS, "-o", "merged.conllu", *SMALL_PAGE)
    page = visit(folder / "page.html")
    press(page, "c")  # so that it has tags, as a parser's file does
    saved, _ = save(page, folder)
    result = run("merge", *SYSTEMS, "--corrections", saved, saved)
    assert "this is a corrections file" in result.stderr


def test_a_reviewer_loads_another_part_and_has_the_last_word(visit, folder):
    (done := folder / "done").mkdir()
    run("merge", *SYSTEMS, "-o", "out.conllu", *SMALL_PAGE, "--part", "1/2")
    page = visit(folder / "page.html")
    number, word = asked(page)
    press(page, "t i n t Enter")
    first, _ = save(page, done)
    page.evaluate("localStorage.clear()")
    run("merge", *SYSTEMS, "-o", "out.conllu", *SMALL_PAGE, "--part", "2/2")
    page.reload()
    assert "Loaded 1 answer" in load(page, first)

    page.evaluate("localStorage.clear()")
    options = "-o", "out.conllu", *SMALL_PAGE, "--part", "1/2", "--corrections", "done"
    run("merge", *SYSTEMS, *options)
    first.rename(done / "z.conllu")
    page.reload()
    assert asked(page) == (number, word)
    tags = []
    for keys in "t s y m Enter", "u":  # The earlier answer comes back with the undo.
        press(page, keys)
        assert save(page, done)[1].endswith(" --corrections done")
        assert "to your corrections folder, done, and" in page.text_content("#message")
        merged = depagg.merge(SYSTEMS, corrections=done, method="vote")
        tags.append(words_of(merged.text)[number - 1][word - 1].upos)
    assert tags == ["SYM", "INTJ"]


def test_an_applied_answer_that_is_undone_in_an_editor_is_not_saved_again(visit, folder):
    shutil.copy(SYSTEMS[3], "bank.conllu")
    run("check", "bank.conllu", SYSTEMS[0], "--top", 5, "--html", "page.html")
    page = visit(folder / "page.html")
    press(page, "t i n t Enter")
    save(page, folder)
    # With the treebank as it was, a later `check` writes the same bytes.
    os.utime("page.html", (0, os.path.getmtime("page.html") + 60))
    page.reload()
    assert "The treebank differs from 1 answer" in page.inner_text("#notices")
    press(page, "Enter")
    assert "INTJ" not in save(page, folder)[0].read_text(encoding="utf-8")
