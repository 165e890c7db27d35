"""The models by the names that users give them."""

from depagg.errors import DepaggError, quote
from depagg.models.aggregator import Aggregator
from depagg.models.exchangeable import fit_exchangeable
from depagg.models.families import fit_families
from depagg.models.independent import fit_independent
from depagg.models.vote import fit_vote
from depagg.models.votes import Votes
from depagg.options import METHODS


def fit_method(method: str, votes: Votes, n_categories: int) -> Aggregator:
    """Fit a model. Only `independent` uses `n_categories`, and only two use the types."""
    match method:
        case "families":
            return fit_families(votes)
        case "vote":
            return fit_vote(votes)
        case "independent":
            return fit_independent(votes, n_categories)
        case "independent-observed":
            return fit_independent(votes, n_categories, observed=True)
        case "exchangeable":
            return fit_exchangeable(votes)
    raise DepaggError(f"unknown method {quote(method)}", f"Choose from {', '.join(METHODS)}.")
