"""The docs' `sh` and `python` blocks run, each page's in order, in a folder that holds `data/`.

An `output` block shows what the commands before it print, with `…` where lines are left out.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
_BLOCK = re.compile(r"(?ms)(?<!<!-- not run -->\n)^```(sh|python|output)\n(.*?)^```$")


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def outline(printed):
    """Drop figures, their plurals and layout, since the last bits of weights differ by machine."""
    printed = re.sub(r"(0 [a-z]+)s\b", r"\1", re.sub(r"\d+|─+", "0", printed))
    return "\n".join(" ".join(line.split()) for line in printed.splitlines() if line.strip())


def shows(sample, printed):
    parts = (re.escape(outline(part)) for part in re.split(r"(?m)^…$", sample))
    return re.search(".*".join(parts), outline(printed), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if _BLOCK.search(text_of(p))], ids=lambda p: p.name
)
def test_the_examples_run(page, folder, monkeypatch):
    blocks = _BLOCK.findall(text_of(page))
    has_encoder = find_spec("transformers") or os.environ.get("DEPAGG_TEST_ENCODER")
    if any("--builtin" in code for _, code in blocks) and not has_encoder:
        pytest.skip("needs the encoder extra: run `make test-encoder`")
    monkeypatch.setenv("DEPAGG_CACHE", str(folder / "cache"))
    shutil.copytree(REPOSITORY / "data", folder / "data")
    # The gold's first sentence stands in for the answers that a person saves from the page.
    checked = text_of(folder / "data/example/gold.conllu").partition("\n\n")[0]
    (folder / "corrections.conllu").write_text(checked + "\n\n", encoding="utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names, printed = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "output":
            assert shows(code, printed), printed
        else:
            shell = ["bash", "-e", "-o", "pipefail", "-c", code]
            finished = subprocess.run(shell, capture_output=True, text=True)
            assert finished.returncode == 0, code + finished.stderr
            printed = finished.stdout + finished.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"
