from functools import cache

import pytest

from tests.released.cases import CASES, outcome, recorded

GOLDENS = recorded("goldens.json")
outcome = cache(outcome)


@pytest.mark.parametrize("case", CASES)
def test_a_released_method_gives_the_text_weights_and_confidences_that_it_did(case):
    now, then = outcome(case), GOLDENS[case]
    assert now["text"] == then["text"]
    assert now["weights"] == pytest.approx(then["weights"], abs=2e-6)
    assert now["confidences"] == pytest.approx(then["confidences"], abs=5e-4)


# The vote has no ratings of its own, so those shown beside it are free to improve.
@pytest.mark.parametrize("case", [case for case in CASES if case != "vote"])
def test_a_released_method_rates_the_parsers_as_it_did(case):
    assert outcome(case)["ratings"] == pytest.approx(GOLDENS[case]["ratings"], abs=2e-4)
