"""What the tests here compare with release 0.1.0, through the public API and the CLI alone.

`python -m tests.released.record` rewrites the JSON files from whichever depagg is imported. Do that
only for a fault that was in them.
"""

import dataclasses
import hashlib
import inspect
import io
import json
import tempfile
from pathlib import Path

import click

import depagg
from depagg.cli import main
from tests.support import run

HERE = Path(__file__).parent
GOLD, SYSTEMS = HERE / "example/gold.conllu", sorted(HERE.glob("example/systems/*.conllu"))
# b differs from the rest in sentences, and e in tokens.
A, B, C, D, E = SYSTEMS
TYPES = ("root", "length", "root,length", "label", "upos", "auto")
METHODS = ("families", "vote", "independent", "independent-observed", "exchangeable")
FAMILIES = {"method": "families"}
CASES = {
    **{method: (SYSTEMS, {"method": method}) for method in METHODS},
    **{
        f"{method}, types {types}": (SYSTEMS, {"method": method, "types": types})
        for method in ("families", "exchangeable")
        for types in TYPES
    },
    "families, same words": ([A, C, D], FAMILIES),
    "families, two that differ in words": ([B, E], FAMILIES),
    "families, a copy": ([A, f"copy={C}", C, E], FAMILIES),
    "families, by word": (SYSTEMS, FAMILIES | {"decode": "word", "roots": "many"}),
    "families, CoNLL-X": (SYSTEMS, FAMILIES | {"to": "conllx"}),
    "families, segmentation": ([A, B, C], FAMILIES | {"segmentation": E}),
    "families, weights": ([A, B, E], FAMILIES | {"weights": {"a": 70, "b": 80, "e": 90}}),
    "families, labelled": (SYSTEMS, FAMILIES | {"labelled": GOLD}),
}


def outcome(case):
    inputs, options = CASES[case]
    table = io.BytesIO()
    result = depagg.merge(inputs, confidence_table=table, **options)
    confidences = [float(row.split(b"\t")[6]) for row in table.getvalue().splitlines()[1:]]
    return {
        "text": hashlib.sha256(result.as_bytes()).hexdigest()[:16],
        "weights": [round(parser.weight, 6) for parser in result.parsers],
        # Sums over interleaved words are short, and still show one word's change.
        "confidences": [round(sum(confidences[start::10]), 4) for start in range(10)],
        "ratings": [round(parser.accuracy, 4) for parser in result.parsers],
    }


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
    commands = {
        "merge": [A, B, E, "--method", "families", "--gold", GOLD, "-o", output],
        "fit": [A, B, E, "--method", "families", "-o", Path(folder, "model")],
        "rank": [A, B, E, "--gold", GOLD, "--by", "root"],
        "eval": [A, B, "--gold", GOLD, "--by", "root"],
        "aggregate": [votes, "-o", output],
    }
    return {
        f"depagg {name} --json": sorted(_keys(json.loads(run(name, *rest, "--json", "-").stdout)))
        for name, rest in commands.items()
    }


def recorded(name):
    return json.loads((HERE / name).read_text())


def _save(name, entries):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (HERE / name).write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    _save("goldens.json", {case: outcome(case) for case in CASES})
    with tempfile.TemporaryDirectory() as scratch:
        _save("surface.json", python_surface() | command_surface() | json_surface(scratch))
