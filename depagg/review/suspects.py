from depagg.report.suspects import *  # noqa: F403 (moved)
