"""(moved)"""

from depagg.merging.valid.block import table_of
from depagg.options import Options
from depagg.report import questions


class Wanted(list):
    pass


def block_shortlist(merged, limit, cutoffs, asking):
    from dataclasses import replace

    options = replace(asking or Options(), review=limit)
    wanted = Wanted(questions.worth_reviewing(merged, options, cutoffs))
    wanted.given = options, cutoffs
    return wanted


def review_sentences(merged, assembled, wanted, order, asking):
    return questions.review_sentences(merged, table_of(merged, assembled), order, *wanted.given)
