"""(moved)"""

from depagg.report import summaries, terminal


def show_scores(out, report, *args, **flags):
    terminal.show(out, summaries.eval_summary(report, *args, **flags), *args, **flags)
