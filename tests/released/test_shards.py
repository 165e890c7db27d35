"""A merge carries on in a folder of shards that a release left."""

import json
import os
import shutil
from pathlib import Path

import pytest

import depagg
from tests.released.stored import HERE

PARSERS, SHARDS = ["a", "b", "e"], ["1.conllu", "2.conllu", "3.conllu"]
# Each is as its release left it when killed on the last of the three shards.
STOPPED = {"0.1.0": "half-merged/out", "0.2.0": "0.2.0/half-merged/out"}


@pytest.fixture(autouse=True)
def _parses(folder):
    for parser in PARSERS:
        shutil.copytree(HERE / "half-merged" / parser, parser)


def restore(release):
    """Copy a stopped run, with the times that Git drops: these records have no checksum."""
    shutil.copytree(HERE / STOPPED[release], "out")
    for record in (json.loads(path.read_text()) for path in Path("out/.depagg").glob("*.json")):
        time = record["outputs"][0][1]
        os.utime(Path("out", record["shard"]), ns=(time, time))


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("method", ["families", None])
@pytest.mark.parametrize("release", STOPPED)
def test_a_stopped_run_is_finished(release, method):
    restore(release)
    assert len(files_in("out").keys() - set(SHARDS)) == 1  # the partial file
    resumed = depagg.merge(PARSERS, "out", method=method, review=1)
    fresh = depagg.merge(PARSERS, "fresh", method=method, review=1)
    assert sorted(files_in("out")) == SHARDS
    assert files_in("out") == files_in("fresh")
    assert resumed.to_dict() | {"skipped_shards": 0} == fresh.to_dict()
    assert resumed.review == fresh.review
    assert depagg.merge(PARSERS, "out", method=method, review=1).skipped_shards == 3


@pytest.mark.parametrize("release", STOPPED)
def test_an_old_record_is_not_misread_even_if_its_fingerprint_matches(release):
    restore(release)
    old = {path: json.loads(path.read_text()) for path in Path("out/.depagg").glob("*.json")}
    assert len(old) == 2
    first = depagg.merge(PARSERS, "out", method="families", review=1)
    for path, record in old.items():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"tally": record["tally"]}))
    again = depagg.merge(PARSERS, "out", method="families", review=1)
    assert again.to_dict() | {"skipped_shards": 0} == first.to_dict()


def test_the_one_output_that_a_person_edited_is_kept():
    shutil.copytree(HERE / "0.3.0/edited-shards", "out")
    # The edit left the file's size as it was, so only the record's checksum shows it.
    edited = Path("out/2.conllu").read_bytes()
    depagg.merge(PARSERS, "out")
    depagg.merge(PARSERS, "fresh")
    assert files_in("out") == files_in("fresh") | {"2.conllu.~1~": edited}


@pytest.mark.parametrize("release", STOPPED)
def test_an_edit_that_keeps_the_size_is_kept_where_the_record_has_no_checksum(release):
    restore(release)
    edited = Path("out/1.conllu").read_bytes().replace(b"\tobl\t", b"\tobj\t", 1)
    Path("out/1.conllu").write_bytes(edited)
    depagg.merge(PARSERS, "out", method="vote")
    assert files_in("out")["1.conllu.~1~"] == edited
