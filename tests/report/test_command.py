"""The command that the page shows for its saved answers."""

import io
import shlex
from pathlib import Path

from depagg.report.command import merge_again


def test_the_command_repeats_the_options_and_adds_the_new_file_last():
    options = {"output": Path("it's $HOME"), "confidence": True, "keep_arcs": False, "review": 0}
    options |= {"corrections": ["first.conllu"], "roots": "auto", "label_map": "map", "gold": None}
    step = merge_again(["-a.conllu", Path("b c.conllu")], options)
    assert shlex.split(f"{step.before}new{step.after}") == [
        *("depagg", "merge", "./-a.conllu", "b c.conllu", "--confidence", "--review", "0"),
        *("--label-map", "map", "-o", "it's $HOME"),
        *("--corrections", "first.conllu", "--corrections", "new"),
    ]


def test_named_inputs_keep_their_names_and_the_output_goes_to_a_file():
    step = merge_again({"x": "a", "y": "b"}, {"output": "-"})
    assert step.before == "depagg merge x=a y=b -o corrected.conllu --corrections "


def test_objects_in_memory_get_a_python_call():
    for step in (
        merge_again([io.BytesIO(), "b"], {}),
        merge_again(["a", "b"], {"weights": {"a": 1}}),
    ):
        assert f"{step.before}new{step.after}" == 'depagg.merge(..., corrections="new")'
