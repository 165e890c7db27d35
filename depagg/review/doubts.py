from depagg.merging.valid.block import table_of
from depagg.report import doubts
from depagg.report.doubts import *  # noqa: F403 (moved)


def table_rows(merged, assembled):
    return doubts.table_rows(merged, table_of(merged, assembled))
