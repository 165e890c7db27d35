from tests.released.record import command_surface, json_surface, python_surface, recorded


def test_every_released_name_parameter_flag_and_json_key_is_still_there(tmp_path):
    now = python_surface() | command_surface() | json_surface(tmp_path)
    then = recorded("surface.json")
    assert then.keys() <= now.keys()
    assert [(name, part) for name in then for part in then[name] if part not in now[name]] == []


def test_a_released_call_needs_no_new_argument():
    then = recorded("surface.json")
    for name, parts in python_surface().items():
        new = [part for part in parts if part.isidentifier() and part not in then.get(name, parts)]
        assert [part for part in new if f"{part} is optional" not in parts] == [], name
