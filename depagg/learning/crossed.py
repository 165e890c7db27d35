from depagg.learning.treebank import *  # noqa: F403 (moved)
