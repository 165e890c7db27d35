"""What many tests share: the example panel, the real panels, the CLI, and small CoNLL files."""

from collections import namedtuple
from pathlib import Path

import pytest
from click.testing import CliRunner

from depagg.cli import main

REPOSITORY = Path(__file__).resolve().parent.parent
EXAMPLE = REPOSITORY / "tests" / "released" / "example"  # frozen, unlike data/example
GOLD = EXAMPLE / "gold.conllu"
SYSTEMS = sorted((EXAMPLE / "systems").glob("*.conllu"))
PANELS = REPOSITORY.parent / "shared" / "panels"

needs_panels = pytest.mark.skipif(
    not PANELS.is_dir(), reason="the real panels are not in ../shared/panels"
)

Row = namedtuple("Row", "id form lemma upos xpos feats head deprel deps misc")


def panel(name):
    """The gold and the systems of a real panel, such as `conll2018/en_ewt`."""
    return next((PANELS / name).glob("gold.*")), sorted((PANELS / name / "systems").iterdir())


def run(*arguments, stdin=None):
    """Run the command in this process. Gives `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


def row(id, form, head="_", deprel="_", **columns):
    """One line of ten columns, blank unless given."""
    cells = dict.fromkeys(Row._fields, "_") | columns
    cells |= {"id": id, "form": form, "head": head, "deprel": deprel}
    return "\t".join(map(str, Row(**cells))) + "\n"


def sentence(words, *comments):
    """A sentence from `form/head/deprel[/upos[/misc]]` items; `del=2` opens a token of two words.

    >>> sentence("Go/0/root/VERB del=2 de/1/case el/1/det", "sent_id = 1")
    """
    lines, number = [f"# {comment}\n" for comment in comments], 1
    for item in words.split():
        if "/" in item:
            cells = dict(zip(["form", "head", "deprel", "upos", "misc"], item.split("/")))  # noqa: B905
            lines.append(row(number, **cells))
            number += 1
        else:
            form, _, size = item.rpartition("=")
            lines.append(row(f"{number}-{number + int(size) - 1}", form))
    return "".join(lines) + "\n"


def save(folder, *contents, suffix=".conllu"):
    """Write texts or bytes as p0.conllu, p1.conllu and so on, and give the paths."""
    paths = [Path(folder) / f"p{number}{suffix}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return paths


def rows_of(text):
    """Each sentence's rows, ranges and empty nodes included, read without depagg."""
    blocks = [block.split("\n") for block in text.split("\n\n") if block.strip()]
    return [
        [Row(*line.split("\t")) for line in block if line and not line.startswith("#")]
        for block in blocks
    ]


def words_of(text):
    """Each sentence's words."""
    return [[row for row in rows if row.id.isdecimal()] for rows in rows_of(text)]


def arcs_of(text):
    """Each sentence's (form, head, deprel) triples."""
    return [[(w.form, w.head, w.deprel) for w in words] for words in words_of(text)]


def is_tree(heads):
    """Whether every word, numbered from 1, reaches the root, 0."""
    reached = {0}
    for word in range(1, len(heads) + 1):
        path = set()
        while word not in reached:
            if word in path or not 0 < word <= len(heads):
                return False
            path.add(word)
            word = int(heads[word - 1])
        reached |= path
    return True
