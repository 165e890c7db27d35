from depagg.votes.paper import dawid_skene_posterior as habit_posterior  # noqa: F401 (moved)

MAX_CATEGORIES = 20
