from depagg.annotation.search import *  # noqa: F403 (moved)
