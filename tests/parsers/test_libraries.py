"""Real parsers: a tiny UDPipe model, and spaCy's English one. `make test-parsers` runs them all."""

import io
import os
import shlex
import sys
from importlib import metadata, util
from pathlib import Path

import conllu
import pytest

import depagg
from depagg.parsers import texts
from scripts import udpipe
from tests.support import GOLD, arcs_of, run, sentence

SPACY = "spacy:en_core_web_sm"
STORY = "A short title\n\nShe gave the dog a bone. He didn't\nsee it.\n"

pytestmark = pytest.mark.usefixtures("folder")
needs_spacy = pytest.mark.skipif(
    not (os.environ.get("DEPAGG_TEST_PARSERS") or util.find_spec("en_core_web_sm")),
    reason="needs spaCy's English model: run `make test-parsers`",
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    some = "\n\n".join(GOLD.read_text(encoding="utf-8").split("\n\n")[:12]) + "\n\n"
    path = tmp_path_factory.mktemp("udpipe") / "tiny.udpipe"
    path.write_bytes(udpipe.trained(some, 1, 1, tokenizer_epochs=1))
    return f"udpipe:{path}"


@pytest.fixture(params=["udpipe", pytest.param("spacy", marks=needs_spacy)])
def parser(request):
    return request.getfixturevalue("tiny") if request.param == "udpipe" else SPACY


def test_lines_are_sentences_in_every_piece(parser, monkeypatch):
    monkeypatch.setattr(texts, "PIECE_CHARS", 40)
    lines = ["It rained. We left", "and so did they", "Nobody stayed . Not one", "The end ."]
    result = depagg.parse(io.StringIO("\n".join(lines)), parser=parser, lines=True)
    assert [each.metadata["text"] for each in result] == lines
    assert result.parsers[0].voted == 100


def test_given_words_are_what_the_parser_sees(parser):
    words = sentence("We/_/_ won't=2 will/_/_ not/_/_ e-mail/_/_ New_York/_/_").replace(
        "w_Y", "w Y"
    )
    result = depagg.parse(io.StringIO(words), parser=parser)
    assert [word["form"] for word in result.words] == ["We", "will", "not", "e-mail", "New York"]
    assert result.parsers[0].voted == 100


@needs_spacy
def test_spacy_and_udpipe_are_merged_and_not_run_again(tiny):
    Path("texts").mkdir()
    Path("texts/story.txt").write_text(STORY)
    command = "parse", "texts", "-o", "merged", "--parser", SPACY, "--parser", tiny
    assert run(*command).exit_code == 0
    merged = conllu.parse(Path("merged/story.conllu").read_text())
    assert " ".join(each.metadata["text"] for each in merged).split() == STORY.split()
    own = Path("merged.parses/spacy-en_core_web_sm/story.conllu").read_text()
    assert arcs_of(own)[1][:2] == [("She", "2", "nsubj"), ("gave", "0", "ROOT")]
    assert "had finished 1 of the 1 file" in run(*command).stderr


@needs_spacy
def test_a_missing_model_gets_its_command():
    result = run("parse", "-", "--parser", "spacy:xx_absent_sm", stdin=STORY)
    assert shlex.join([sys.executable, "-m", "spacy", "download", "xx_absent_sm"]) in result.stderr


@pytest.mark.parametrize(("kind", "package"), [("stanza", "stanza"), ("udpipe", "ufal.udpipe")])
def test_a_missing_package_gets_its_command(kind, package, monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", absent)
    result = run("parse", "-", "--parser", f"{kind}:en", stdin=STORY)
    assert shlex.join([sys.executable, "-m", "pip", "install", package]) in result.stderr


def test_a_damaged_model_is_named():
    Path("bad.udpipe").write_text("no model")
    result = run("parse", "-", "--parser", "udpipe:bad.udpipe", stdin=STORY)
    assert "bad.udpipe: this is no model of UDPipe 1" in result.stderr
