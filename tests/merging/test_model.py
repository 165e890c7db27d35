import io
import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import depagg
from depagg.options import METHODS, TYPED_METHODS, TYPINGS
from tests.support import GOLD, REPOSITORY, SYSTEMS, save, sentence

# Written by the first release. They stay as they are for good: never regenerate them.
VERSION_1 = sorted((REPOSITORY / "tests" / "merging" / "version-1").glob("*.json"))
RECIPES = [
    *({"method": method} for method in METHODS),
    *({"method": method, "types": types} for method in TYPED_METHODS for types in TYPINGS[1:]),
    {"types": "length", "length_threshold": 1},
    {"method": "exchangeable", "type_map": {"nsubj": "core", "obj": "core"}},
    {"label_map": {"obl": "nmod"}},
    {"labelled": GOLD},
    {"weights": {"a": 60, "b": 70, "c": 80, "d": 90, "e": 100}},
]


def saved(model):
    file = io.StringIO()
    model.save(file)
    return file.getvalue()


def assert_same_merge_through_a_file(inputs, **recipe):
    model = io.StringIO(saved(depagg.fit(inputs, **recipe)))
    tables = io.StringIO(), io.StringIO()
    plain = depagg.merge(inputs, confidence_table=tables[0], **recipe)
    applied = depagg.merge(inputs[::-1], confidence_table=tables[1], model=model)
    assert applied.text == plain.text
    assert tables[0].getvalue() == tables[1].getvalue()
    assert {p.name: p.accuracy for p in applied.parsers} == {
        p.name: p.accuracy for p in plain.parsers
    }


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda r: "-".join(map(str, r.values()))[-30:])
@pytest.mark.slow
def test_a_saved_model_gives_the_plain_merge_in_any_order(recipe):
    assert_same_merge_through_a_file(SYSTEMS, **recipe)


@pytest.mark.parametrize("recipe", [*RECIPES[: len(METHODS)], RECIPES[-4]], ids=str)
@pytest.mark.parametrize(
    "parses",
    [
        ["Go/0/root"] * 2,
        ["Go/0/root on/1/obl"] * 3,
        ["Go/0/root on/1/obl", "Go/2/obj on/0/root"],
        ["Go/0/root on/1/obl"] * 4 + ["Go/2/obj on/0/root"],
    ],
    ids=["one word", "all agree", "none agree", "one never agrees"],
)
def test_a_model_at_the_extremes_can_be_read_back(parses, recipe, folder):
    assert_same_merge_through_a_file(save(folder, *(sentence(p) * 50 for p in parses)), **recipe)


def test_the_file_does_not_depend_on_the_order_of_the_inputs():
    assert saved(depagg.fit(SYSTEMS)) == saved(depagg.fit(SYSTEMS[::-1]))


def test_on_new_text_each_parser_has_the_weight_of_its_name():
    model = depagg.fit({"good": SYSTEMS[0], "bad": SYSTEMS[2]}, weights={"good": 95, "bad": 50})
    for first, second in ("obj", "obl"), ("obl", "obj"):
        labels = {"bad": first, "good": second}
        inputs = {name: io.StringIO(sentence(f"Go/0/root on/1/{x}")) for name, x in labels.items()}
        assert depagg.merge(inputs, model=model).sentences[0][1]["deprel"] == second


def test_other_parsers_than_the_models_are_refused_until_they_are_named(folder):
    depagg.fit(SYSTEMS[:3]).save("model.json.gz")
    shutil.copy(SYSTEMS[0], "new.conllu")
    for inputs in SYSTEMS[:2], SYSTEMS, ["new.conllu", *SYSTEMS[1:3]]:
        with pytest.raises(depagg.DepaggError, match=r"is for 'a', 'b', 'c', but .*\n.*NAME=FILE"):
            depagg.merge(inputs, model="model.json.gz")
    named = depagg.merge([*SYSTEMS[1:3], "a=new.conllu"], model="model.json.gz")
    assert named.text == depagg.merge(SYSTEMS[:3]).text


def test_a_model_takes_no_fitting_options():
    with pytest.raises(depagg.DepaggError, match="already fitted"):
        depagg.merge(SYSTEMS, model=VERSION_1[0], method="vote")


@pytest.mark.parametrize("name", ["families.json", "exchangeable-typed.json"])
def test_a_version_1_file_opens_whole_and_merges_well(name):
    path = VERSION_1[0].with_name(name)
    model, original = depagg.Model.load(path), json.loads(path.read_text())
    assert original["version"] == 1
    assert json.loads(saved(model)).items() >= (original | {"version": 4}).items()
    scores = depagg.merge(SYSTEMS, model=model, gold=GOLD).scores.systems
    assert scores[0].las > sorted(system.las for system in scores[2:])[-2]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], r"model\.json:\d+: this model is damaged"),
        (lambda text: "", "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: GOLD.read_text(), "not JSON"),
        (lambda text: "[]", "not a depagg model"),
        (lambda text: '{"version": 1}', "not a depagg model"),
        (lambda text: text.replace('"version": 1', '"version": 5'), "version 5.*\n.*Upgrade"),
        (lambda text: text.replace('"label_map": {}', '"label_map": {"a": "\\t"}'), "label_map"),
    ],
)
def test_a_file_that_is_no_model_of_this_version_is_refused(damage, message, folder):
    Path("model.json").write_text(damage(VERSION_1[0].read_text()))
    with pytest.raises(depagg.DepaggError, match=message):
        depagg.merge(SYSTEMS, model="model.json")


def places(value, path=()):
    """The path to every key, and to the first item of every list."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.slow
@pytest.mark.parametrize("path", VERSION_1, ids=lambda path: path.stem)
def test_any_damaged_value_is_refused_or_harmless(path, folder):
    texts = [sentence(f"Go/0/root on/1/obl now/{head}/advmod") for head in (1, 1, 1, 2, 2)]
    inputs = dict(zip("abcde", save(folder, *texts), strict=True))
    harmless = 0
    for *parents, key in places(json.loads(path.read_text())):
        for value in ("gone", None, "text", [], {}, -1, 0, 1e308, 10**400, float("nan")):
            model = json.loads(path.read_text())
            holder = reduce(getitem, parents, model)
            holder[key] = value
            if value == "gone":
                del holder[key]
            try:
                loaded = depagg.Model.load(io.StringIO(json.dumps(model)))
                result = depagg.merge(inputs, model=loaded)
            except depagg.DepaggError:
                continue
            assert value != "gone", (parents, key)
            assert 0 <= result.confidence <= 1, (parents, key, value)
            json.dumps(result.to_dict(), allow_nan=False)
            harmless += 1
    assert harmless > 5


def test_the_docs_describe_every_key():
    docs = (REPOSITORY / "docs" / "model.md").read_text()
    models = [json.loads(saved(depagg.fit(SYSTEMS, method=method))) for method in METHODS]
    keys = {path[-1] for model in models for path in places(model) if isinstance(path[-1], str)}
    assert {key for key in keys if f"`{key}`" not in docs} == set()
