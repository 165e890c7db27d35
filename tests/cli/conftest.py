import shutil

import pytest

from tests.support import GOLD, SYSTEMS


@pytest.fixture
def example(folder):
    """The working directory, holding a.conllu to e.conllu and gold.conllu."""
    for path in (*SYSTEMS, GOLD):
        shutil.copy(path, folder)
    return folder
