"""The command that the page shows for its saved answers."""

import inspect
import io
import shlex
from pathlib import Path

import depagg
from depagg.cli.commands import merge as merge_command
from depagg.options import Options
from depagg.report.command import merge_again


def test_the_command_repeats_the_options_and_adds_the_new_file_last():
    options = {"confidence": True, "keep_arcs": False, "review": 0}
    options |= {"corrections": ["first.conllu"], "roots": "auto", "label_map": "map", "gold": None}
    step = merge_again(["-a.conllu", Path("b c.conllu")], Path("it's $HOME"), Options(**options))
    assert shlex.split(f"{step.before}new{step.after}") == [
        *("depagg", "merge", "./-a.conllu", "b c.conllu", "--label-map", "map"),
        *("--confidence", "--review", "0", "-o", "it's $HOME"),
        *("--corrections", "first.conllu", "--corrections", "new"),
    ]


def test_a_folder_of_corrections_takes_the_new_file_and_it_is_named_only_to_come_last(folder):
    (folder / "my work").mkdir()
    step = merge_again(["a"], "out", Options(corrections=["old.conllu", "my work"]))
    assert (step.folder, step.names_file) == ("my work", False)
    assert step.before == "depagg merge a -o out --corrections old.conllu --corrections 'my work'"
    step = merge_again(["a"], "out", Options(corrections=["my work/", "old.conllu"]))
    assert step.names_file
    assert shlex.split(f"{step.before}new")[-2:] == ["--corrections", "my work/new"]


def test_named_inputs_keep_their_names_and_the_output_goes_to_a_file():
    step = merge_again({"x": "a", "y": "b"}, "-", Options())
    assert step.before == "depagg merge x=a y=b -o corrected.conllu --corrections "


def test_objects_in_memory_get_a_python_call():
    for step in (
        merge_again([io.BytesIO(), "b"], None, Options()),
        merge_again(["a", "b"], None, Options(weights={"a": 1})),
    ):
        assert f"{step.before}new{step.after}" == 'depagg.merge(..., corrections="new")'


def test_each_keyword_of_merge_has_the_flag_that_the_command_would_give_it():
    flags = {flag for option in merge_command.params for flag in option.opts}
    keywords = dict.fromkeys(inspect.signature(depagg.merge).parameters, "x")
    del keywords["inputs"], keywords["output"]
    words = shlex.split(merge_again(["a", "b"], "x", Options(**keywords)).before)
    assert "--method" in words
    assert {word for word in words if word.startswith("-")} <= flags
