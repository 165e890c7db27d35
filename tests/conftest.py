import inspect
import uuid

import pytest

from tests import parses

_UNDER_BOTH_METHODS = ("align", "columns")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder that is also the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True, scope="session")
def _shared_state(tmp_path_factory):
    """Keep the fixtures that outlive a test out of the user's own state folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEPAGG_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """A state folder for this test alone, which the first output makes."""
    path = tmp_path_factory.getbasetemp() / "states" / uuid.uuid4().hex
    monkeypatch.setenv("DEPAGG_STATE", str(path))
    return path


def pytest_generate_tests(metafunc):
    """Run the tests of alignment and columns under the vote and the default, if they name none."""
    if (
        metafunc.definition.path.parent.name in _UNDER_BOTH_METHODS
        and getattr(metafunc.module, "merged", None) is parses.merged
        and "method=" not in inspect.getsource(metafunc.function)
    ):
        metafunc.parametrize(
            "_usual_method", ["vote", None], ids=["vote", "default"], indirect=True
        )


@pytest.fixture(autouse=True)
def _usual_method(request, monkeypatch):
    monkeypatch.setattr(parses, "METHOD", getattr(request, "param", parses.METHOD))
