from depagg.report.gold import *  # noqa: F403 (moved)
