from depagg.ud.schemes import *  # noqa: F403 (moved)
