from depagg.ud.tidy import *  # noqa: F403 (moved)
