from tests.annotation.ways import *  # noqa: F403 (moved)
