from depagg.learning.calibration import *  # noqa: F403 (moved)
