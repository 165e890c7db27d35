"""(moved)"""

from depagg.report import summaries, terminal


def as_html(command, report):
    return terminal.as_html(getattr(summaries, f"{command}_summary")(report), report["warnings"])
