from depagg.report.terminal import *  # noqa: F403 (moved)
