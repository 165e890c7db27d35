"""Files whose names the locale cannot decode, as under LC_ALL=C or from an old archive."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, arcs_of, run, sentence

pytestmark = [
    pytest.mark.usefixtures("folder"),
    pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names in Unicode"),
]

DONE = sentence("Herons/2/nsubj/NOUN wade/0/root/VERB", "sent_id = a-s1", "text = Herons wade")
LATIN_1 = os.fsdecode(b"done/\xe9t\xe9.conllu")


@pytest.fixture
def done():
    Path("done").mkdir()
    Path(LATIN_1).write_text(DONE)


def test_such_corrections_are_held(done):
    Path("parse").write_text(DONE.replace("nsubj", "obj"))
    assert arcs_of(run("merge", "parse", "--corrections", "done").stdout) == arcs_of(DONE)


def test_such_a_file_is_released(done):
    run("release", "done", "-o", "UD", "--name", "en_x")
    assert arcs_of(Path("UD/en_x-ud-test.conllu").read_text()) == arcs_of(DONE)


def test_check_names_such_a_file(done):
    Path(LATIN_1).write_text(DONE.replace("NOUN", "PUNCT"))
    report = json.loads(run("check", "done", "--json", "-").stdout)
    assert report["suspects"][0]["file"] == LATIN_1


def test_an_ascii_locale_changes_no_sentence_id(done):
    Path(name := os.fsdecode("été.txt".encode())).write_text("Herons wade")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "depagg", "parse", name, "--treebank", "done"]
    environment = os.environ | locale | {"PYTHONPATH": str(REPOSITORY)}
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert "# sent_id = été-s1\n" in printed.decode()


def test_a_line_break_in_a_name_stops_no_release(done):
    Path(LATIN_1).rename("done/two\nlines.conllu")
    run("release", "done", "-o", "UD", "--name", "en_x")
    assert arcs_of(Path("UD/en_x-ud-test.conllu").read_text()) == arcs_of(DONE)
