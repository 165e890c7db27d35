"""`Column` and `Table` against lists of strings and plain text."""

import pickle
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from depagg.conll.column import UPOS, Column
from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece, read_piece
from depagg.conll.table import Table
from depagg.conll.write import sentence_texts, to_bytes
from tests.conll.samples import CLEAN
from tests.support import row

# Short strings collide often; long ones take the hash's other paths.
STRINGS = st.lists(
    st.text("a_é=", max_size=3) | st.text("ab語", max_size=4).map(lambda end: "x" * 45 + end),
    max_size=12,
)
WITH_EMPTY_NODES = (
    row("0.1", "is")
    + row(1, "Sue", 0, "root", deps="0.1:nsubj")
    + row("2-3", "too's", feats="Typo=Yes", misc="SpaceAfter=No")
    + row(2, "too", 1, "advmod")
    + row(3, "'s")
    + row("3.1", "here")
    + "\n"
)
SENTENCES = [f"{each}\n\n" for each in (CLEAN + WITH_EMPTY_NODES).split("\n\n")[:-1]]
CHOICES = st.lists(st.integers(0, len(SENTENCES) - 1), max_size=6)
quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def stored(strings):
    return [string or "_" for string in strings]


def table_of(sentences):
    return read_piece(Piece("file", Dialect(), "".join(sentences).encode()))


@quick
@given(STRINGS, STRINGS)
def test_chained_columns_have_equal_codes_for_equal_strings_only(first, second):
    column, strings = Column.chain([Column.of(first), Column.of(second)]), stored(first + second)
    assert column.strings() == strings
    assert column.counts() == Counter(strings)
    assert len(set(zip(column.codes, strings, strict=True))) == len(set(column.codes))
    assert column.codes.tolist() == Column.of(strings[::-1]).codes[::-1].tolist()
    assert column.is_in("a", "_").tolist() == [string in ("a", "_") for string in strings]
    assert column.through_equals().strings() == ["".join(x.partition("=")[:2]) for x in strings]
    assert column[1:].map(str.upper).strings() == [string.upper() for string in strings[1:]]


@quick
@given(STRINGS, st.text("az", max_size=2))
def test_an_assignment_changes_those_cells_of_that_column_alone(strings, new):
    column, expected = Column.of(strings), stored(strings)
    earlier = column[:]
    column[::2] = new
    expected[::2] = stored([new]) * len(expected[::2])
    assert (column.strings(), earlier.strings()) == (expected, stored(strings))


@quick
@given(CHOICES, CHOICES)
def test_taken_and_chained_sentences_are_written_as_they_were_read(first, second):
    table = table_of(SENTENCES)
    parts = [table.take(np.array(chosen, dtype=int)) for chosen in (first, second)]
    assert sentence_texts(parts[0]) == [SENTENCES[at] for at in first]
    chained = Table.chain(parts)
    assert to_bytes(chained).decode() == "".join(SENTENCES[at] for at in first + second)
    lines = "".join(SENTENCES).split("\n")
    ids = [lines[line - 1].partition("\t")[0] for line in chained.word_line]
    assert ids == list(map(str, chained.word_id))


def test_an_opening_is_the_first_sentences():
    table = table_of(SENTENCES * 2)
    for size in range(table.n_sentences + 1):
        assert sentence_texts(table.first_sentences(size)) == (SENTENCES * 2)[:size]


def test_a_changed_table_survives_the_way_to_a_worker():
    table = table_of(SENTENCES)
    changed = table.with_columns({UPOS: table.columns[UPOS].replaced(0, "X")})
    expected = "".join(SENTENCES).replace("PROPN", "X", 1)
    assert to_bytes(pickle.loads(pickle.dumps(changed))).decode() == expected
    assert to_bytes(table).decode() == "".join(SENTENCES)
