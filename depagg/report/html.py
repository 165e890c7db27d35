"""The page for checking words: one HTML file that works offline. Its sources are in `page/`.

The overview is rendered here, so it needs no script. The sentences go in as JSON, and the
browser draws only those on show.
"""

import base64
import hashlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

from depagg._version import __version__
from depagg.errors import count, printable
from depagg.report.bundle import bundle
from depagg.report.command import NextStep, apply_to, merge_again
from depagg.report.overview import overview
from depagg.report.page_data import page_data
from depagg.review.asking import Asking
from depagg.review.sentences import TIERS, ReviewSentence

_STYLES = ("page.css", "overview.css", "sentences.css", "check.css")


def render_page(
    report: Mapping[str, Any],
    sentences: Sequence[ReviewSentence],
    next_step: NextStep | None = None,
    words: int | None = None,
    asking: Asking | None = None,
) -> str:
    """Return the page for a `merge --json` report and its sentences, with `words` questions."""
    names = [parser["name"] for parser in report["parsers"]]
    asking, learnt = asking or Asking(), report.get("learnt")
    data = page_data("merge", names, sentences, next_step or merge_again(None, {}), words, asking)
    only_treebank = learnt and learnt["treebank_words"] and not learnt["annotated_words"]
    data["teacher"] = "treebank" if only_treebank else "answers"
    title = f"A merge of {count(len(names), 'parser')}"
    title += f", part {asking.part} of {asking.parts}" if asking.parts > 1 else ""
    return _render(data, title=title, report=report, **overview(report))


def render_check_page(
    treebank: str,
    parsers: Sequence[str],
    sentences: Sequence[ReviewSentence],
    warnings: Sequence[str] = (),
) -> str:
    """Return the page for a treebank's suspect arcs: the words whose priority is above 0."""
    data = page_data("treebank", parsers, sentences, apply_to(treebank), None, Asking())
    data["teacher"] = "treebank"
    title = f"Suspect arcs in {printable(os.path.basename(treebank))}"
    return _render(data, title=title, report=None, warnings=warnings)


def _render(data: Mapping[str, Any], **values: Any) -> str:
    import jinja2  # late: most runs write no page

    loader = jinja2.PackageLoader("depagg.report", "page")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(printable=printable, counted=count)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}

    def source_of(name: str) -> str:
        return loader.get_source(environment, name)[0]

    script = bundle("main.js", source_of)
    return environment.get_template("page.html").render(
        **values,
        data=data,
        version=__version__,
        tiers=TIERS,
        style="\n".join(map(source_of, _STYLES)),
        script=script,
        # The page's security policy lets this one script run, and nothing else run or load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
