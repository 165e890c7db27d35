"""The merges that are compared with those of the releases, through the public API alone."""

import gzip
import hashlib
import io
import json
from pathlib import Path

import depagg
from tests.support import rows_of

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


def recorded(name):
    return json.loads((HERE / name).read_text())


STORED = HERE / "0.2.0"


def stored_text(name):
    return gzip.decompress((STORED / f"{name}.gz").read_bytes()).decode()


def stored_panel(name):
    return sorted((STORED / "panels" / name).iterdir())


# For each saved model, the parses that it was fitted to.
MODELS = {
    "plain": stored_panel("disputed"),
    "offsets": SYSTEMS,
    "labelled": [A, B, E],
    "converted": stored_panel("converted"),
    "roots": stored_panel("roots"),
}


def model_file(name):
    return STORED / "models" / f"{name}.json"


def trees(inputs, **options):
    """Merge, and return the first eight columns of each row, and each word's confidence."""
    table = io.BytesIO()
    text = depagg.merge(inputs, confidence_table=table, **options).text
    confidences = [float(row.split(b"\t")[6]) for row in table.getvalue().splitlines()[1:]]
    return [["\t".join(row[:8]) for row in rows] for rows in rows_of(text)], confidences
