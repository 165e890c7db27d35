"""A block is freed as soon as it is written, so that memory stays flat."""

import gc

import pytest

import depagg
from depagg.conll.table import Table
from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "data/example"


@pytest.mark.parametrize(
    "options", [{}, {"valid": True}, {"method": "vote"}, {"corrections": EXAMPLE / "gold.conllu"}]
)
def test_no_table_waits_for_the_cycle_collector(options):
    """The collector seldom runs, since a block is a few large objects."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        depagg.merge(sorted(EXAMPLE.glob("systems/*")), **options)
        gc.collect()
        n_tables = sum(isinstance(each, Table) for each in gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert n_tables == 0
