"""Each release's `out` folder is as it left it when killed on the last of three shards."""

import json
import shutil
from pathlib import Path

import pytest

import depagg
from tests.released.cases import HERE, STORED

SHARDS = ["1.conllu", "2.conllu", "3.conllu"]


def texts(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture(params=[HERE, STORED], ids=["0.1.0", "0.2.0"])
def half_merged(request, folder):
    for parser in "abe":
        shutil.copytree(HERE / "half-merged" / parser, parser)
    shutil.copytree(request.param / "half-merged/out", "out")


@pytest.mark.parametrize("method", ["families", None])
def test_shards_half_merged_by_the_release_are_finished(half_merged, method):
    before = texts("out")
    assert len(before.keys() - set(SHARDS)) == 1  # the partial file
    resumed = depagg.merge(["a", "b", "e"], "out", method=method, review=1)
    fresh = depagg.merge(["a", "b", "e"], "fresh", method=method, review=1)
    assert sorted(texts("out")) == SHARDS
    assert texts("out") == texts("fresh")
    assert resumed.to_dict() | {"skipped_shards": 0} == fresh.to_dict()
    assert resumed.review == fresh.review
    assert depagg.merge(["a", "b", "e"], "out", method=method, review=1).skipped_shards == 3
    if method == "families":
        assert [texts("out")[name] for name in SHARDS[:2]] == [before[name] for name in SHARDS[:2]]


def test_a_record_of_the_release_is_not_misread_even_if_its_fingerprint_matches(half_merged):
    old = {path: json.loads(path.read_text()) for path in Path("out/.depagg").glob("*.json")}
    first = depagg.merge(["a", "b", "e"], "out", method="families", review=1)
    for path, record in old.items():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"tally": record["tally"]}))
    again = depagg.merge(["a", "b", "e"], "out", method="families", review=1)
    assert len(old) == 2
    assert again.to_dict() | {"skipped_shards": 0} == first.to_dict()
