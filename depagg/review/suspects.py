from depagg.report.suspects import *  # noqa: F403 (moved)


def Shortlist(top, names):
    return top, names
