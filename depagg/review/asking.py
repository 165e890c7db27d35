from depagg.report.review import *  # noqa: F403 (moved)
