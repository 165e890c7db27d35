import io
import os
import tempfile
from pathlib import Path

import pytest

import depagg
from tests.corpus.corpora import conllu, parsers_of, trees, use_blocks_of

pytestmark = pytest.mark.slow

TEXTS = {name: conllu(parse) for name, parse in zip("abc", parsers_of(trees(150)), strict=True)}


class Pipe(io.RawIOBase):
    """Can be read only once, and gives a little at a time."""

    def __init__(self, text):
        self._data = io.BytesIO(text.encode())

    def readable(self):
        return True

    def read(self, size):
        return self._data.read(min(size, 777))


def pipes():
    return {name: Pipe(text) for name, text in TEXTS.items()}


@pytest.fixture
def files(folder, monkeypatch):
    use_blocks_of(monkeypatch, 500)
    (folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    for name, text in TEXTS.items():
        Path(name).write_text(text)
    return list(TEXTS)


def spools():
    """The files that this process holds open under TMPDIR."""
    links = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())
    return [link for link in links if link.startswith(os.environ["TMPDIR"])]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="open files cannot be listed")
@pytest.mark.parametrize(("fitted", "spooled"), [(False, 3), (True, 0)])
def test_pipes_are_spooled_under_tmpdir_unless_there_is_a_model(files, fitted, spooled):
    seen = set()
    result = depagg.merge(
        pipes(),
        model=depagg.fit(files) if fitted else None,
        confidence=True,
        progress=lambda *_: seen.update(spools()),
    )
    assert result.text == depagg.merge(files, confidence=True).text
    assert len(seen) == spooled
    assert spools() == os.listdir("tmp") == []


def test_labelled_and_gold_may_be_pipes_too(files):
    truth = conllu(trees(150))
    Path("gold").write_text(truth)
    piped = depagg.merge(pipes(), labelled=Pipe(truth), gold=Pipe(truth))
    plain = depagg.merge(files, labelled="gold", gold="gold")
    assert piped.text == plain.text
    assert [p.las for p in piped.parsers] == [p.las for p in plain.parsers]
