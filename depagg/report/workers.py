"""(moved)"""

from depagg.report import summaries, terminal


def show_workers(out, report, *args, **flags):
    terminal.show(out, summaries.aggregate_summary(report))
