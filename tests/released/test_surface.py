import pytest

from tests.released.cases import recorded
from tests.released.surface import command_surface, json_surface, python_surface

RELEASES = {"0.1.0": recorded("surface.json"), "0.2.0": recorded("0.2.0/surface.json")}


def test_every_released_name_parameter_flag_and_json_key_is_still_there(tmp_path):
    now = python_surface() | command_surface() | json_surface(tmp_path)
    for then in RELEASES.values():
        assert then.keys() <= now.keys()
        assert [(x, part) for x in then for part in then[x] if part not in now[x]] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_call_needs_no_new_argument(release):
    then = RELEASES[release]
    for name, parts in python_surface().items():
        new = [part for part in parts if part.isidentifier() and part not in then.get(name, parts)]
        assert [part for part in new if f"{part} is optional" not in parts] == [], name
