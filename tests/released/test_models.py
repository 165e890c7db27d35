"""Version 2 models, saved by release 0.2.0, write the trees that they wrote then."""

import json

import pytest

import depagg
from tests.released.cases import MODELS, model_file, stored_text, trees


def assert_as_released(name, model):
    rows, confidences = trees(MODELS[name], model=model)
    then = json.loads(stored_text(f"models/{name}.trees.json"))
    assert rows == then["rows"]
    assert confidences == pytest.approx(then["confidences"], abs=2e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_writes_the_trees_and_confidences_that_it_did(name):
    assert_as_released(name, model_file(name))


@pytest.mark.parametrize("name", MODELS)
def test_so_it_does_after_being_loaded_and_saved_again(name, tmp_path):
    depagg.Model.load(model_file(name)).save(tmp_path / "again.json")
    assert_as_released(name, tmp_path / "again.json")
