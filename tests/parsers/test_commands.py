"""`depagg parse` with a program as the parser: texts, marks, reruns and failures."""

import gzip
import io
import shlex
import sys
from pathlib import Path

import conllu
import pytest

import depagg
from tests.support import arcs_of, run, sentence, words_of

TOY = f"toy={shlex.join([sys.executable, '-S', str(Path(__file__).with_name('toy.py'))])}"
STORY = 'A title\n\nHerons wade. Égrets,\ntoo, wade "here".\n\n\nThe end.\n'

pytestmark = pytest.mark.usefixtures("folder")


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def texts(output):
    return [each.metadata["text"] for each in conllu.parse(output)]


def runs():
    """The first word of each text that was parsed since this was last asked."""
    log = Path("runs.log")
    words = log.read_text(encoding="utf-8").split() if log.exists() else []
    log.unlink(missing_ok=True)
    return words


@pytest.mark.parametrize("habit", ["", "quoting"])
def test_documents_and_paragraphs_are_marked_though_the_parser_knows_neither(habit):
    write({"my story.txt": STORY})
    assert (
        run("parse", "my story.txt", "-o", "out.conllu", "--parser", f"{TOY} {habit}").exit_code
        == 0
    )
    output = Path("out.conllu").read_text(encoding="utf-8")
    sentences = conllu.parse(output)
    assert texts(output)[:2] + texts(output)[3:] == ["A title", "Herons wade.", "The end."]
    assert texts(output)[2].startswith("Égrets, too, wade ")
    assert ["newpar" in each.metadata for each in sentences] == [True, True, False, True]
    assert [each.metadata.get("newdoc id") for each in sentences] == ["my-story", None, None, None]
    assert [each.metadata["sent_id"] for each in sentences] == [f"my-story-s{n}" for n in "1234"]
    assert "generator" not in output
    assert Path("out.parses/toy/my story.conllu").is_file()


def test_each_line_is_one_sentence_whatever_the_parser_thinks():
    result = run("parse", "-", "--lines", "--parser", TOY, stdin="Dr. Who left\nSo did I\n\nBye\n")
    assert texts(result.stdout) == ["Dr. Who left", "So did I", "Bye"]
    assert result.stdout.count("# newpar") == 2
    assert [[w.head for w in words].count("0") for words in words_of(result.stdout)] == [1, 1, 1]
    assert sorted(path.name for path in Path().iterdir()) == ["runs.log"]


def test_a_text_as_people_save_it_gives_the_same_result():
    crlf = STORY.replace("\n", "\r\n")
    saved = STORY, "\ufeff" + crlf, crlf.encode("utf-16"), gzip.compress(STORY.encode())
    saved += (STORY.replace("É", "E\u0301"), STORY.encode("utf-16-le"))
    outputs = {run("parse", "-", "--parser", TOY, stdin=each).stdout for each in saved}
    assert outputs == {depagg.parse(io.StringIO(STORY), parser=TOY).text}


def test_backups_and_a_systems_files_beside_the_texts_are_not_parsed():
    copies = "a.txt~", "#a.txt#", "a.txt.bak", "a.txt.orig", "~$a.docx", "desktop.ini", "Thumbs.db"
    write({f"texts/{name}": "Old fish." for name in copies} | {"texts/a.txt": "New fish."})
    depagg.parse("texts", "merged", parser=TOY)
    assert runs() == ["New"]


def test_given_words_as_people_save_them_give_the_same_result():
    words = sentence("Égrets/_/_ wade/_/_", "sent_id = own", "text = Égrets wade")
    saved = words, words.replace("É", "E\u0301"), words.replace("\n", " \r\n")
    assert len({depagg.parse(io.StringIO(each), parser=TOY).text for each in saved}) == 1


def test_a_stray_nul_is_not_taken_for_utf_16():
    result = run("parse", "-", "--parser", TOY, stdin="So the herons wade\0\n")
    assert "-:1: this line holds a NUL byte" in result.stderr


def test_a_rerun_parses_only_what_has_changed():
    write({"texts/1.txt": "One fish.", "texts/2.txt": "Two fish.", "texts/blank.txt": " \n"})
    first = depagg.parse("texts", "merged", parser=TOY)
    assert (runs(), first.warnings) == (
        ["One", "Two"],
        ("texts/blank.txt: has no text, and is left out",),
    )
    assert (depagg.parse("texts", "merged", parser=TOY).skipped_shards, runs()) == (2, [])
    write({"texts/2.txt": "Red fish.", "texts/3.txt": "Blue fish."})
    Path("texts/1.txt").unlink()
    assert (depagg.parse("texts", "merged", parser=TOY).shards, runs()) == (2, ["Red", "Blue"])
    depagg.parse("texts", "merged", parser=f"{TOY} immune")
    assert runs() == ["Red", "Blue"]
    assert texts(Path("merged/2.conllu").read_text()) == ["Red fish."]


def test_a_failing_parser_says_why_and_loses_nothing():
    write({"texts/1.txt": "One fish.", "texts/2.txt": "Two poison fish."})
    failed = run("parse", "texts", "-o", "merged", "--parser", TOY)
    assert failed.exit_code == 1
    assert "texts/2.txt: toy failed with status 1\n  | cannot swallow that" in failed.stderr
    assert [path.name for path in Path("merged.parses/toy").iterdir()] == ["1.conllu"]
    write({"texts/2.txt": "Red fish."})
    assert run("parse", "texts", "-o", "merged", "--parser", TOY).exit_code == 0
    assert runs() == ["One", "Two", "Red"]


def test_output_that_cannot_be_read_is_not_paid_for_twice():
    write({"story.txt": STORY})
    command = "parse", "story.txt", "-o", "out.conllu", "--parser", f"{TOY} chatty"
    assert ".printed for story.txt" in run(*command).stderr
    assert run(*command, "--skip-invalid").exit_code == 0
    assert runs() == ["A"]


def test_a_parse_that_lacks_some_of_the_text_is_not_merged_unasked():
    write({"story.txt": STORY})
    command = "parse", "story.txt", "-o", "out.conllu", "--parser", f"{TOY} tired"
    message = "story.txt: toy left out some of the text, first at 'Égrets, too,"
    assert message in run(*command).stderr
    assert not Path("out.conllu").exists()
    assert f"warning: {message}" in run(*command, "--skip-invalid").stderr
    assert f"error: {message}" in run(*command).stderr
    assert runs() == ["A"]


@pytest.mark.parametrize(
    "habit",
    [
        "tired",
        "'without=A title.'",
        "'without=Herons wade.'",
        "'without=Herons fly.'",
        "'without=Herons fly.' quoting respelling",
        "without=too",
        "without=,",
        "without=End",
    ],
)
def test_the_words_that_a_parser_leaves_out_are_written_too(habit):
    story = 'A title.\n\nHerons wade. Herons fly. Herons, too, say "hi".\n\nEnd of it.\n'
    result = depagg.parse(io.StringIO(story), parser=f"{TOY} {habit}", skip_invalid=True)
    text = result.text.replace("``", '"').replace("wave", "wade")
    assert [x.replace(" ", "") for x in texts(text)] == [
        "Atitle.",
        "Heronswade.",
        "Heronsfly.",
        'Herons,too,say"hi".',
        "Endofit.",
    ]
    assert result.text.count("# newpar") == 3


@pytest.mark.parametrize("n_tired", [1, 2])
def test_what_only_one_parser_returns_is_written_as_it_parsed_it(n_tired):
    story = "Herons wade. Well-known egrets don't fly.\n"
    tired = [f"tired{n}{TOY.removeprefix('toy')} tired" for n in range(n_tired)]
    merged = depagg.parse(io.StringIO(story), parser=[TOY, *tired], skip_invalid=True)
    assert arcs_of(merged.text) == arcs_of(depagg.parse(io.StringIO(story), parser=TOY).text)


def test_a_message_names_no_file_that_is_not_kept():
    said = run("parse", "-", "--parser", f"{TOY} chatty", stdin=STORY).stderr
    assert said.startswith("error: toy:1: ")
    assert "add --parses DIR" in said


def test_a_parser_that_respells_the_text_gets_a_warning():
    result = depagg.parse(io.StringIO("The herons wade."), parser=f"{TOY} respelling")
    assert any("toy changed the text, first at 'wade.'" in x for x in result.warnings)


def test_piped_batches_are_named_after_their_outputs():
    run("parse", "-", "-o", "batch 2.conllu.gz", "--parser", TOY, stdin="Herons wade.")
    assert b"# sent_id = batch-2-s1\n" in gzip.decompress(Path("batch 2.conllu.gz").read_bytes())


def test_given_tokens_stay_with_their_comments():
    write(
        {"words.conllu": sentence("Go/_/_ del=2 de/_/_ el/_/_ a.b/_/_", "sent_id = own", "x = y")}
    )
    [own] = depagg.parse("words.conllu", parser=TOY).sentences
    assert [token["form"] for token in own] == ["Go", "del", "de", "el", "a.b"]
    assert own.metadata == {"newdoc id": "words", "sent_id": "own", "x": "y", "text": "Go del a.b"}


def test_finished_work_on_a_text_that_is_gone_teaches_as_if_it_were_there():
    names = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
    work = "".join(sentence(f"{x}/0/root/NOUN wades/1/acl/VERB ./1/punct/PUNCT") for x in names)
    old = " ".join(f"{x} wades." for x in names)
    write(
        {
            "texts/new.txt": "Kim wades. Kim and Ann wades.",
            "texts/old.txt": old,
            "done/old.conllu": work,
        }
    )
    depagg.parse("texts", "both", parser=TOY, corrections="done")
    alone = depagg.parse("texts/new.txt", parser=TOY, corrections="done")
    assert texts(alone.text) == ["Kim wades.", "Kim and Ann wades."]
    assert (words_of(alone.text)[0][1].upos, words_of(alone.text)[0][1].deprel) == ("VERB", "acl")
    assert words_of(alone.text)[0] == words_of(Path("both/new.conllu").read_text())[0]


def test_the_page_shows_this_command_as_the_next_one():
    write({"story.txt": STORY})
    run("parse", "story.txt", "-o", "out.conllu", "--parser", TOY, "--html", "page.html")
    assert "depagg parse story.txt --parser" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["merge", "story.txt"], "For plain text, use `depagg parse`"),
        (["parse", "story.txt"], "there is no parser"),
        (["parse", "story.txt", "--parser", "stanza"], "unknown parser 'stanza'"),
        (
            ["parse", "story.txt", "--parser", "x=no-such-program -v"],
            "no program 'no-such-program'",
        ),
        (
            ["parse", "story.txt", "--parser", f"x={shlex.quote(sys.executable)} -Sc ''"],
            "x printed nothing",
        ),
        (["parse", "story.txt", "--parser", TOY, "--parser", TOY], "two parsers are named 'toy'"),
        (["parse", "story.txt", "--parser", TOY, "-o", "story.txt"], "also an input"),
        (["parse", "story.txt", "--parser", TOY, "--corrections", "typo"], "typo: no such file"),
        (["parse", "parsed.conllu", "--parser", TOY], "parsed already"),
        (["parse", "twins", "--parser", TOY, "-o", "out"], "has the same name as"),
        (["parse", "twins", "--parser", TOY], "merged into a folder"),
        (
            ["parse", "twins", "--parser", TOY, "-o", "out", "--parses", "twins/p"],
            "inside an input",
        ),
    ],
)
def test_mistakes_are_refused_before_any_parser_runs(arguments, message):
    write({"story.txt": STORY, "parsed.conllu": sentence("Go/0/root on/1/advmod")})
    write({"twins/a.txt": "One.", "twins/a.md": "Two."})
    result = run(*arguments)
    assert (result.exit_code, runs()) == (1, [])
    assert message in result.stderr
