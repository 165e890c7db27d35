"""(moved)"""

from depagg.report import summaries, terminal


def show_ranking(out, report, *args, **flags):
    terminal.show(out, summaries.rank_summary(report), *args, *flags.values())
