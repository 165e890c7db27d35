"""(moved): the lists are in depagg.options, and the models in depagg.votes.paper."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from depagg.options import check_choice

if TYPE_CHECKING:
    from depagg.aggregators.aggregator import Aggregator
    from depagg.aggregators.votes import Votes


class Method(NamedTuple):
    # Holds the class `Module` and the function `fit_module`, for methods that need only votes.
    module: str = ""
    has_types: bool = False
    is_papers: bool = True  # from Titov et al. (2010)
    observed: bool | None = None  # for the independent experts: see `Independent`

    def load(self, name: str) -> Any:
        return getattr(import_module(f"depagg.aggregators.{self.module}"), name)


# The trained scorer reads words and trees, so it is not for tables of votes.
TRAINED = "trained"
METHODS = {
    TRAINED: Method(has_types=True, is_papers=False),
    "families": Method("families", has_types=True, is_papers=False),
    "vote": Method("vote"),
    "independent": Method("independent", observed=False),
    "independent-observed": Method("independent", observed=True),
    "exchangeable": Method("exchangeable", has_types=True),
}
DEFAULT_METHOD = next(iter(METHODS))
TABLE_METHODS = tuple(name for name in METHODS if name != TRAINED)
TYPED_METHODS = tuple(name for name, method in METHODS.items() if method.has_types)


def fit_method(name: str, votes: "Votes", n_categories: int, **options: Any) -> "Aggregator":
    """Fit a model. Only the independent experts use `n_categories`."""
    check_choice("method", str(name), TABLE_METHODS)
    method = METHODS[name]
    extra = () if method.observed is None else (n_categories, method.observed)
    model: Aggregator = method.load(f"fit_{method.module}")(votes, *extra, **options)
    return model
