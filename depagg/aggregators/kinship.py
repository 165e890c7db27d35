from depagg.votes.counting import *  # noqa: F403 (moved)
from depagg.votes.families import *  # noqa: F403 (moved)
