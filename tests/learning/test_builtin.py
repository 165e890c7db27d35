"""`--builtin` through the command, with the shipped parser and its encoder. `make test-encoder`."""

import json
import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import depagg
from depagg.conll.write import to_bytes
from depagg.learning import encoder
from scripts.builtin.restyling import NAMED, restyled
from scripts.scoreboard.truth import read_whole
from tests.cli.processes import DEPAGG, environment
from tests.corpus.corpora import contents, use_blocks_of
from tests.support import REPOSITORY, is_tree, row, run, save, words_of
from tests.treebanks import blocks_of

# `make test-encoder` sets this, so that a missing library fails there.
pytestmark = pytest.mark.skipif(
    not find_spec("transformers") and not os.environ.get("DEPAGG_TEST_ENCODER"),
    reason="needs the encoder extra: run `make test-encoder`",
)

EXAMPLE = REPOSITORY / "data" / "example"
SYSTEMS = [EXAMPLE / "systems" / f"{name}.conllu" for name in "abc"]


@pytest.fixture(autouse=True)
def _shared_cache(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEPAGG_CACHE", str(tmp_path_factory.getbasetemp() / "builtin"))


def merge(*arguments):
    done = run("merge", *arguments)
    assert done.exit_code == 0, done.stderr
    return done


def test_it_improves_a_single_parser_and_can_parse_english():
    merge(SYSTEMS[2], "--builtin", "--gold", EXAMPLE / "gold.conllu", "--json", "report.json")
    report = json.loads(Path("report.json").read_text())
    merged, _, parser, builtin = (system["las"] for system in report["scores"]["systems"])
    assert merged > parser
    assert builtin == report["builtin"]["las"] > 60
    assert report["warnings"] == []


@pytest.mark.parametrize("convention", NAMED)
def test_a_good_lone_parser_with_another_convention_is_not_overruled(convention):
    for path in SYSTEMS[0], EXAMPLE / "gold.conllu":
        table = restyled(read_whole(path.read_text("utf-8")), NAMED[convention])
        Path(path.name).write_bytes(to_bytes(table))
    result = depagg.merge([SYSTEMS[0].name], builtin=True, gold="gold.conllu")
    merged, _, parser, _ = (system.las for system in result.scores.systems)
    assert merged > parser - 1


def test_from_the_cache_it_is_quiet_and_loads_no_torch():
    first = merge(*SYSTEMS, "--builtin")
    program = """
import sys
from depagg.cli import main
from depagg.learning import encoder
encoder._FEW_WORDS = encoder._LONG_SECONDS = 0
main(sys.argv[1:], standalone_mode=False)
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""
    command = [sys.executable, "-c", program, "merge", *SYSTEMS, "--builtin"]
    again = subprocess.run(command, capture_output=True, env=environment(), check=True)
    assert again.stdout.decode() == first.stdout
    assert b"Encoding" not in again.stderr


def test_a_long_wait_is_foretold(monkeypatch, folder, caplog):
    monkeypatch.setenv("DEPAGG_CACHE", str(folder / "empty"))
    monkeypatch.setattr(encoder, "_FEW_WORDS", 0)
    monkeypatch.setattr(encoder.Encoder, "_tried_pace", lambda _: 60)
    merge(*save(".", row(1, "Go", 0, "root") + row(2, "home", 1, "obl") + "\n"), "--builtin")
    assert "Encoding 2 words takes about 2 minutes" in caplog.text


def test_shards_in_workers_that_encode_give_the_same_bytes(monkeypatch, folder):
    blocks = blocks_of(SYSTEMS[0].read_text("utf-8"))
    Path("a").mkdir()
    for at in 0, 1:
        text = "".join(f"{block.strip()}\n\n" for block in blocks[at:8:2])
        Path("a", f"{at}.conllu").write_text(text, "utf-8")
    assert run("fit", "a", "--builtin", "-o", "model.json").exit_code == 0
    merge("a", "--builtin", "--confidence", "-o", "here")
    monkeypatch.setenv("DEPAGG_CACHE", str(folder / "empty"))
    merge("a", "--model", "model.json", "--confidence", "-o", "there", "--jobs", 2)
    assert contents("here") == contents("there") != {}


def test_a_cluster_gives_the_same_bytes(monkeypatch):
    distributed = pytest.importorskip("distributed")
    use_blocks_of(monkeypatch, 400)
    expected = merge(*SYSTEMS, "--builtin", "--confidence", "--jobs", 1).stdout
    settings = {"n_workers": 1, "threads_per_worker": 2, "protocol": "tcp://"}
    settings |= {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", processes=False, **settings) as cluster:
        done = merge(
            *SYSTEMS, "--builtin", "--confidence", "--scheduler", cluster.scheduler_address
        )
    assert done.stdout == expected


def test_a_sentence_that_is_parsed_in_parts_is_one_tree():
    forms = ["we", "saw", "the", "cat", "and"] * 70
    rows = (row(at + 1, form, at, "obl" if at else "root") for at, form in enumerate(forms))
    (words,) = words_of(merge(*save(".", "".join(rows) + "\n"), "--builtin").stdout)
    heads = [word.head for word in words]
    assert (is_tree(heads), heads.count("0"), len(heads)) == (True, 1, len(forms))


def test_without_a_network_the_error_says_how_to_get_the_encoder(folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}
        variables |= dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "DEPAGG_CACHE"], str(folder))
        command = [*DEPAGG, "merge", SYSTEMS[0], "--builtin"]
        done = subprocess.run(command, capture_output=True, text=True, env=environment(**variables))
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "--builtin downloads it once" in done.stderr
