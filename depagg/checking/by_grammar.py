"""(moved)"""

from depagg.conll.table import Table
from depagg.report import witnesses


def Grammar(blocks, **more):
    return witnesses.Grammar(Table.chain(blocks), **more)
