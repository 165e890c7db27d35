from depagg.conll.llm import *  # noqa: F403 (moved)
