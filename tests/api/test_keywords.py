"""A function's keywords and its command's flags, as `help`, mypy and click see them."""

import inspect
import io
import os
import pydoc
import re
import subprocess
import sys
import typing

import pytest

import depagg
from tests.support import REPOSITORY, SYSTEMS, run, sentence

COMMANDS = {name: name for name in ("parse", "merge", "fit", "rank", "check", "apply", "aggregate")}
COMMANDS |= {"evaluate": "eval", "release": "release"}
ONLY_IN_PYTHON = {"progress", "tasks", "workers", "labels", "matrix"}
OTHER_FLAGS = {
    "other_treebank": "--treebank",
    "ignore_columns": "--ignore-column",
    "n_categories": "--categories",
}

# Reading the whole package, and numpy, would take mypy far longer.
ONLY_THE_API = f"""\
[mypy]
cache_dir = {os.devnull}
[mypy-depagg.*,numpy.*,conllu.*]
follow_imports = skip
follow_imports_for_stubs = True
[mypy-depagg,depagg.options,depagg.api.*]
follow_imports = silent
"""
RIGHT_CALLS = """\
import io, pathlib, depagg
files = ["a.conllu", "b.conllu"]
result = depagg.merge(files, "out", min_confidence=0.9, corrections=files, jobs=None)
text: str = depagg.merge(inputs={"a": io.StringIO()}, output=pathlib.Path("out")).text
depagg.merge(files, model=depagg.fit(files, weights={"a": 90.0}))
las: float = depagg.evaluate("gold", result, by="label").systems[0].las
name: str = depagg.rank(files, agreement=True).parsers[0].name
depagg.check("treebank", top=3)
depagg.apply("treebank", files, "out", encoding="latin-1")
depagg.aggregate(matrix=[[1]], n_categories=3)
"""
WRONG_CALLS = {
    "depagg.merge(files, confidense=True)": "call-arg",
    "depagg.merge(files, min_confidence='high')": "arg-type",
    "depagg.merge(files, 'out', 'vote')": "misc|call-arg",
    "depagg.merge()": "call-arg",
    "depagg.merge(files, renames={})": "call-arg",
    "depagg.fit(files, confidence=True)": "call-arg",
    "depagg.rank(files, agreement='yes')": "arg-type",
    "depagg.evaluate('gold', files, method='vote')": "call-arg",
    "depagg.check('treebank', top='3')": "arg-type",
    "depagg.apply('treebank', files)": "call-arg",
    "depagg.aggregate('votes', wide=1)": "arg-type",
    "depagg.merge(files).absent": "attr-defined",
}


def keywords_of(name):
    parameters = inspect.signature(getattr(depagg, name)).parameters.values()
    return {each.name for each in parameters if each.kind is each.KEYWORD_ONLY} - ONLY_IN_PYTHON


def test_help_shows_each_keyword_with_its_type_default_and_meaning():
    shown = pydoc.render_doc(depagg.merge, renderer=pydoc.plaintext)
    assert re.search(r"merge\(\s*inputs: 'Inputs',\s+output: 'Writable \| None' = None,", shown)
    assert "min_confidence: 'float | None' = None" in shown
    assert "min_confidence: Keep only the sentences with at least this confidence" in shown
    assert "relations that the `segmentation` file has" in shown
    assert "-> 'MergeResult'" in shown
    assert "agreement" not in shown
    assert typing.get_type_hints(depagg.merge)["min_confidence"] == float | None


@pytest.mark.parametrize("name", COMMANDS)
def test_each_keyword_is_described_and_is_a_flag(name):
    described = re.findall(r"^    (\w+): ", getattr(depagg, name).__doc__, re.MULTILINE)
    flags = re.findall(r"^  (?:-\w, )?(--[a-z-]+)", run(COMMANDS[name], "-h").stdout, re.MULTILINE)
    assert keywords_of(name)
    for keyword in keywords_of(name):
        assert keyword in described
        assert OTHER_FLAGS.get(keyword, "--" + keyword.replace("_", "-")) in flags


def test_another_functions_keyword_is_refused_as_python_would():
    with pytest.raises(TypeError, match=r"fit\(\) got an unexpected keyword argument 'valid'"):
        depagg.fit(SYSTEMS, valid=True)


def test_none_asks_for_the_default():
    def merged(**keywords):
        return depagg.merge([io.StringIO(sentence("Go/0/root"))], **keywords).to_dict()

    assert merged(method=None, types=None, length_threshold=None, part=None) == merged()


def test_a_switch_may_be_a_number_and_breakdowns_any_collection():
    def parse():
        return io.StringIO(sentence("Go/0/root"))

    assert "Confidence=" in depagg.merge([parse()], confidence=1, keep_arcs=0).text
    for by in {"root"}, iter(["root"]):
        assert list(depagg.evaluate(parse(), parse(), by=by).systems[0].by) == ["root"]


def test_a_large_limit_is_spelt_out():
    with pytest.raises(depagg.DepaggError, match="from 0 to 9,223,372,036,854,775,808"):
        depagg.evaluate("gold", SYSTEMS, seed=-1)


@pytest.mark.slow
def test_mypy_takes_right_calls_and_refuses_wrong_ones(tmp_path):
    (script := tmp_path / "user.py").write_text(RIGHT_CALLS + "\n".join(WRONG_CALLS))
    (settings := tmp_path / "mypy.ini").write_text(ONLY_THE_API)
    command = [sys.executable, "-m", "mypy", "--config-file", settings, script]
    said = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True).stdout
    lines = script.read_text().splitlines()
    errors = {}
    for number, code in re.findall(r"user\.py:(\d+): error: .*\[([a-z-]+)\]$", said, re.MULTILINE):
        errors.setdefault(lines[int(number) - 1], code)
    assert errors.keys() == WRONG_CALLS.keys(), said
    for call, code in errors.items():
        assert re.fullmatch(WRONG_CALLS[call], code), call
