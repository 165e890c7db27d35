import gzip
import io
import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import conllu
import pytest

import depagg
from tests.support import GOLD, SYSTEMS, run, sentence

INPUT_KINDS = {
    "str": lambda path, stack: str(path),
    "text file": lambda path, stack: stack.enter_context(path.open(encoding="utf-8")),
    "binary file": lambda path, stack: stack.enter_context(path.open("rb")),
    "StringIO": lambda path, stack: io.StringIO(path.read_text()),
    "compressed": lambda path, stack: io.BytesIO(gzip.compress(path.read_bytes())),
    "TokenLists": lambda path, stack: conllu.parse(path.read_text()),
    "generator": lambda path, stack: conllu.parse_incr(io.StringIO(path.read_text())),
}


@pytest.fixture(scope="module")
def merged():
    return depagg.merge(SYSTEMS, gold=GOLD)


def closed_file():
    with io.StringIO() as file:
        return file


@pytest.mark.slow
@pytest.mark.parametrize("kind", INPUT_KINDS)
def test_every_kind_of_input_gives_the_same_results_and_prints_nothing(kind, merged, capfd):
    with ExitStack() as stack:

        def given(*paths):
            return [INPUT_KINDS[kind](path, stack) for path in paths]

        result = depagg.merge(given(*SYSTEMS), gold=given(GOLD)[0])
        ranking = depagg.rank(given(*SYSTEMS), gold=given(GOLD)[0])
        model = depagg.fit(given(*SYSTEMS))
        (alone,) = depagg.evaluate(*given(GOLD, SYSTEMS[0])).systems
    assert result.text == merged.text
    assert [p.las for p in result.parsers] == [p.las for p in merged.parsers]
    assert [p.accuracy for p in model.parsers] == [p.accuracy for p in merged.parsers]
    assert round(alone.las, 2) == round(ranking.parsers[0].las, 2) == 89.66
    assert capfd.readouterr() == ("", "")


def test_the_command_gives_the_same_text_and_report(merged, folder):
    result = run("merge", *SYSTEMS, "--gold", GOLD, "--json", "report.json")
    assert result.stdout == merged.text
    assert json.loads(Path("report.json").read_text()) == json.loads(json.dumps(merged.to_dict()))


def test_a_result_gives_the_token_lists_that_conllu_would_read(merged):
    assert list(merged) == merged.sentences == conllu.parse(merged.text)
    assert "".join(each.serialize() for each in merged) == merged.text


def test_a_result_can_be_scored_and_merged_again(merged):
    assert depagg.evaluate(GOLD, merged).systems[0].las == merged.scores.systems[0].las
    assert depagg.merge([merged, merged]).text == merged.text


def test_a_result_writes_to_paths_and_to_open_files_which_stay_open(merged, folder):
    text, binary = io.StringIO(), io.BytesIO()
    for target in text, binary, folder / "out.gz":
        merged.write(target)
    assert text.getvalue() == binary.getvalue().decode() == merged.text
    assert gzip.decompress((folder / "out.gz").read_bytes()) == binary.getvalue()


def test_a_result_reads_back_from_its_file_but_not_from_a_stream(merged, folder, monkeypatch):
    on_disk = depagg.merge(SYSTEMS, "out.xz")
    monkeypatch.chdir(folder.parent)
    assert on_disk.text == merged.text
    with pytest.raises(depagg.DepaggError, match="went to a stream"):
        _ = depagg.merge(SYSTEMS, io.StringIO()).sentences


@pytest.mark.parametrize("kind", ["str", "text file"])
def test_nothing_is_written_over_an_input_even_from_another_folder(kind, folder, monkeypatch):
    mine = Path(shutil.copy(SYSTEMS[0], "mine.conllu"))
    with ExitStack() as stack:
        result = depagg.merge([INPUT_KINDS[kind](mine, stack), *SYSTEMS[1:]])
    monkeypatch.chdir(folder.parent)
    for write in result.write, result.model.save:
        with pytest.raises(depagg.DepaggError, match="also an input"):
            write(folder / mine)
    with (folder / mine).open("a") as file, pytest.raises(depagg.DepaggError, match="an input"):
        result.write(file)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["x/stanza.conllu.gz", "x/udpipe-2.1.conllu"], ["stanza", "udpipe-2.1"]),
        (["x/out.conllu", "y/out.conllu", "y/own.conllu"], ["x", "y", "own"]),
        (["x/en/out.conllu", "y/en/out.conllu"], ["x", "y"]),
        (["x/out.conllu", "x/out.conll"], ["x/out.conllu", "x/out.conll"]),
        (["x/out.conllu", "x/out.conllu"], ["input1", "input2"]),
        (["b=x/a.conllu", "y/b.conllu"], ["b", "y"]),
    ],
)
def test_a_parser_is_named_by_what_sets_it_apart(files, names, folder):
    for path in (Path(file.rpartition("=")[2]) for file in files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sentence("Go/0/root"))
    assert [parser.name for parser in depagg.fit(files).parsers] == names


def test_a_dict_names_the_parsers_for_other_arguments():
    tagged = {tag: conllu.parse(sentence(f"Go/0/root/{tag}")) for tag in ("NOUN", "VERB", "X")}
    for tag in tagged:
        assert depagg.merge(tagged, keep_columns=tag).sentences[0][0]["upos"] == tag


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": []}, "no parse to merge"),
        ({"inputs": None}, "input1 is of type NoneType"),
        ({"inputs": [SYSTEMS[0], b"bytes"]}, "input2 is of type bytes"),
        ({"inputs": [SYSTEMS[0], ["a line"]]}, "not a TokenList"),
        ({"inputs": [SYSTEMS[0], []]}, "empty"),
        ({"inputs": [SYSTEMS[0], GOLD.read_text()]}, "io.StringIO"),
        ({"inputs": [SYSTEMS[0], closed_file()]}, "not open for reading"),
        ({"inputs": [SYSTEMS[0]] * 257}, "limit of 256"),
        ({"output": 3}, "an output is of type int"),
        ({"output": closed_file()}, "cannot write"),
        ({"method": "best"}, "unknown method 'best'"),
        ({"decode": None}, "unknown decoding"),
        ({"roots": None}, "unknown roots"),
        ({"encoding": 3}, "unknown encoding"),
        ({"jobs": 1.5}, "whole number"),
        ({"review": 2.5}, "whole number"),
        ({"min_confidence": "high"}, "from 0 to 1"),
        ({"model": {}}, "the model is of type dict"),
        ({"weights": [90, 80]}, "of type list"),
        ({"label_map": {"obj": "two words"}}, "cannot be a label"),
        ({"label_map": {"obj": "dobj "}}, "cannot be a label"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_argument_raises_depagg_error(arguments, message):
    with pytest.raises(depagg.DepaggError, match=message):
        depagg.merge(**{"inputs": SYSTEMS} | arguments)


def test_an_error_has_its_parts_as_attributes():
    broken = io.StringIO(sentence("Go/0/root") + sentence("Go/7/root"))
    with pytest.raises(depagg.DepaggError) as raised:
        depagg.merge([io.StringIO(sentence("Go/0/root") * 2), broken])
    assert (raised.value.file, raised.value.line) == ("input2", 3)
    assert "HEAD is 7" in raised.value.cause
    assert "--skip-invalid" in raised.value.hint


def test_every_public_name_is_what_it_says():
    assert [getattr(depagg, name).__name__ for name in depagg.__all__] == depagg.__all__
    assert not hasattr(depagg, "absent")


def test_messages_call_an_input_in_memory_by_its_key():
    def inputs(head):
        parses = {"sure": "We/2/nsubj left/0/root", "odd": f"We/{head}/nsubj left/0/root"}
        return {name: io.StringIO(sentence(words)) for name, words in parses.items()}

    result = depagg.merge(inputs("_"), method="vote")
    assert any(warning.startswith("odd: abstains on 1 word") for warning in result.warnings)
    assert [parser.file for parser in result.parsers] == ["sure", "odd"]
    with pytest.raises(depagg.DepaggError, match=r"^odd:1: HEAD is 7"):
        depagg.merge(inputs(7))
