"""The docs' `sh` and `python` blocks run, each page's in order, in a folder that holds `data/`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
_BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if _BLOCK.search(text_of(p))], ids=lambda p: p.name
)
def test_the_examples_run(page, folder, monkeypatch):
    shutil.copytree(REPOSITORY / "data", folder / "data")
    # The gold's first sentence stands in for the answers that a person saves from the page.
    checked = text_of(folder / "data/example/gold.conllu").partition("\n\n")[0]
    (folder / "corrections.conllu").write_text(checked + "\n\n", encoding="utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in _BLOCK.findall(text_of(page)):
        if language == "python":
            exec(code, names)
        else:
            shell = ["bash", "-e", "-o", "pipefail", "-c", code]
            finished = subprocess.run(shell, capture_output=True, text=True)
            assert finished.returncode == 0, code + finished.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"
