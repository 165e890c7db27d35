"""The page of a merge with `--builtin`."""

import pytest

import depagg
from tests.opinions import stand_in
from tests.report.pages import texts
from tests.support import GOLD, SYSTEMS

pytestmark = pytest.mark.slow


def test_it_is_named_with_its_arcs_its_rating_and_its_score(visit, folder, monkeypatch):
    stand_in(monkeypatch, folder / "cache")
    result = depagg.merge(SYSTEMS[:1], builtin=True, gold=GOLD, html="page.html", review=3)
    page = visit(folder / "page.html")
    assert "builtin" in texts(page, "#stage .supporters .chip")
    assert "learnt" not in page.inner_text("#stage")
    assert "No vote" not in page.inner_text("#stage")
    page = visit(folder / "page.html", "overview")
    assert f"{result.builtin.accuracy:.1f}" in texts(page, "#ranking tbody tr")[-1]
    assert texts(page, "#scores tbody .name") == ["merge", "vote", "a", "builtin"]
