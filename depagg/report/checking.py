"""(moved)"""

from depagg.report import summaries, terminal


def show_suspects(out, report, *args, **flags):
    terminal.show(out, summaries.check_summary(report))


def show_applied(out, report, *args, **flags):
    terminal.show(out, summaries.apply_summary(report))
