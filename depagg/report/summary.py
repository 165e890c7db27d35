"""(moved)"""

from depagg.report import summaries, terminal


def show_fit(out, report, *args, **flags):
    terminal.show(out, summaries.fit_summary(report))


def show_merge(out, report, *args, **flags):
    terminal.show(out, summaries.merge_summary(report, *args, **flags))
