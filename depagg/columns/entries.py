"""Vote key by key on `key=value` entries: the items of MISC, and comments."""

from collections.abc import Sequence

import numpy as np

from depagg.aggregators.plurality import chosen, plurality
from depagg.arrays import Bools, Floats, Ints, combine, occurrence
from depagg.conll.entries import Entries


def vote_entries(
    entries: Entries, group: Ints, present: Bools, omits: Bools, weights: Floats
) -> tuple[Ints, Ints]:
    """The winning entries and their positions, in order. Those in group -1 take no part.

    A file that is `present` (K, groups) and has no entry for a key votes to leave the key out if
    `omits` (K, keys) says so. An entry beats its absence on a tie.
    """
    entry = np.flatnonzero(group >= 0)
    slot_key = group[entry] * omits.shape[1] + entries.key[entry]
    repeat = occurrence(slot_key * len(weights) + entries.file[entry])
    _, example, slot = np.unique(
        slot_key * (repeat.max(initial=0) + 1) + repeat, return_index=True, return_inverse=True
    )
    slot_group, key = group[entry[example]], entries.key[entry[example]]
    table = np.full((len(weights), len(example)), -1)
    table[entries.file[entry], slot] = entry
    held = table >= 0
    values = np.zeros(table.shape, dtype=np.uint64)
    values[entries.file[entry], slot] = combine(entries.text[entry].hashes) | np.uint64(1)
    kept = weights @ held >= weights @ (~held & present[:, slot_group] & omits[:, key])
    winner = chosen(table, plurality(values, held, weights))
    position = np.where(held, entries.position[table], 0).max(axis=0, initial=0)
    order = np.lexsort((position, slot_group))
    order = order[kept[order]]
    return winner[order], position[order]


def keys_used(entries: Entries, keys: Sequence[str], known: Sequence[frozenset[str]]) -> Bools:
    """(files, keys) what each file has among these entries, or is `known` to have elsewhere."""
    used = np.array([[key in of_file for key in keys] for of_file in known], dtype=bool)
    used[entries.file, entries.key] = True
    return used
