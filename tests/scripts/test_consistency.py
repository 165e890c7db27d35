"""The changes that `make consistency` plants, and how it counts them."""

import numpy as np

from depagg.conll.sources import read_tables, source_of
from depagg.conll.write import to_bytes
from depagg.options import Reading
from scripts.scoreboard.consistency import claims, in_batches, is_found, planted
from tests.support import GOLD, is_tree, words_of


def test_a_planted_change_keeps_the_trees_and_is_found_only_where_it_is():
    table, batch = in_batches(next(read_tables(source_of(GOLD, "", Reading()))), 240)
    before, found = words_of(to_bytes(table).decode()), {}
    for kind, new, aspect, words in planted(table, batch, "seed"):
        after = words_of(to_bytes(new).decode())
        assert all(is_tree([word.head for word in own]) for own in after)
        differs = [
            x != y for a, b in zip(before, after, strict=True) for x, y in zip(a, b, strict=True)
        ]
        assert np.array_equal(differs, words)
        assert not words[batch == 0].any()
        found[kind] = is_found(claims(new, batch), aspect, words)
        assert not is_found(claims(new, batch), aspect, batch < 0)
    assert len(found) == 9
    assert any(found.values())
