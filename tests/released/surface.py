"""List the public names, parameters, flags and JSON keys of the depagg that is imported."""

import dataclasses
import inspect
import json
from pathlib import Path

import click

import depagg
from depagg.cli import main
from tests.released.cases import GOLD, STORED, A, B, E
from tests.support import run


def _parameters(function):
    """Each parameter, with its position unless it must be named."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if not parameter.name.startswith("_"):
            yield parameter.name
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{parameter.name} at {place}"
            if parameter.default is not parameter.empty:
                yield f"{parameter.name} is optional"


def python_surface():
    surface = {}
    for name in depagg.__all__:
        public = getattr(depagg, name)
        surface[name] = list(_parameters(public))
        if inspect.isclass(public):
            members = [member for member in vars(public) if not member.startswith("_")]
            if dataclasses.is_dataclass(public):
                members += [f.name for f in dataclasses.fields(public) if f.name[0] != "_"]
            surface[name] += [f".{member}" for member in sorted(set(members))]
            for member in members:
                if inspect.isroutine(method := getattr(public, member, None)) and callable(method):
                    surface[f"{name}.{member}"] = list(_parameters(method))
    return surface


def command_surface():
    surface = {}
    for name, command in main.commands.items():
        flags = surface[f"depagg {name}"] = []
        for option in command.params:
            if isinstance(option, click.Option):
                flags += option.opts
                flags += [f"{option.opts[-1]} {one}" for one in getattr(option.type, "choices", ())]
    return surface


def _keys(value, path=""):
    if isinstance(value, list):
        return {key for each in value for key in _keys(each, path)}
    if not isinstance(value, dict):
        return set()
    named = {f"{path}.{key}".lstrip("."): inner for key, inner in value.items()}
    return set(named).union(*(_keys(inner, key) for key, inner in named.items()))


def json_surface(folder):
    votes, output = Path(folder, "votes.csv"), Path(folder, "output")
    rows = [f"{task},{who},{task * who % 3}\n" for task in range(9) for who in (1, 4, 5)]
    votes.write_text("task,worker,label\n" + "".join(rows))
    checked = "--corrections", STORED / "corrections.conllu"
    commands = {
        "merge": [A, B, E, "--method", "families", "--gold", GOLD, "-o", output, *checked],
        "fit": [A, B, E, "--method", "families", "-o", Path(folder, "model")],
        "rank": [A, B, E, "--gold", GOLD, "--by", "root"],
        "eval": [A, B, "--gold", GOLD, "--by", "root"],
        "aggregate": [votes, "-o", output],
        "check": [GOLD, A, B, E, "--top", 3],
        "apply": [GOLD, STORED / "check-corrections.conllu", "-o", output],
    }
    return {
        f"depagg {name} --json": sorted(_keys(json.loads(run(name, *rest, "--json", "-").stdout)))
        for name, rest in commands.items()
    }
