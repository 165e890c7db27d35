from depagg.machine import *  # noqa: F403 (moved)
