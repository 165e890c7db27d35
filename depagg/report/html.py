"""The page for checking words: one HTML file that works offline. Its sources are in `page/`.

The overview is rendered here, so it needs no script. The sentences go in as JSON, and the
browser draws only those on show.
"""

import base64
import hashlib
import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import Any, Literal

import jinja2

from depagg._version import __version__
from depagg.annotation.versions import names_by_sentence
from depagg.conll.comments import comment_key
from depagg.conll.table import Table
from depagg.errors import count, printable
from depagg.options import Options
from depagg.report.command import NextStep, apply_to
from depagg.report.fingerprint import Fingerprint
from depagg.report.parts import Report
from depagg.report.review import (
    TIERS,
    GoldArc,
    LostWord,
    ReviewSentence,
    ReviewWord,
    rows_of,
    sentences_to_check,
    words_to_check,
)
from depagg.report.summaries import builtin_rows, change_in_words, family_letters
from depagg.ud import labels as ud
from depagg.ud.rules import Rule

_STYLES = ("page.css", "overview.css", "sentences.css", "check.css")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
# Trees with fewer of UD's labels and tags are in another scheme, or in UD's first version.
_UD_SHARE = 0.97


def render_page(
    report: Report,
    sentences: Sequence[ReviewSentence],
    next_step: NextStep,
    options: Options,
    texts: Sequence[Fingerprint],
    corrections: Sequence[Table] = (),
) -> str:
    """Return the page for a `merge --json` report and its doubtful sentences.

    `texts` has a fingerprint for each shard, and `corrections` the files that the merge took in.
    """
    names, learnt = [parser["name"] for parser in report["parsers"]], report.get("learnt")
    builtin = [own["name"] for own in builtin_rows(report)]
    data = _page_data("merge", names + builtin, sentences, next_step, options, texts, corrections)
    only_treebank = learnt and learnt["treebank_words"] and not learnt["annotated_words"]
    data["teacher"] = "treebank" if only_treebank else "answers"
    if builtin:
        data["builtin"] = {"name": builtin[0], "isAlone": not learnt}
    title = (
        " and ".join([f"A merge of {count(len(names), 'parser')}", *builtin])
        if names
        else "A parse"
    )
    part, n_parts = options.share
    if n_parts > 1:
        title += f", part {part} of {n_parts}"
    return _render(data, title=title, report=report, **_overview(report))


def render_check_page(
    treebank: str,
    parsers: Sequence[str],
    sentences: Sequence[ReviewSentence],
    text: Fingerprint,
    warnings: Sequence[str] = (),
) -> str:
    """Return the page for a treebank's suspect arcs: the words whose priority is above 0."""
    data = _page_data("treebank", parsers, sentences, apply_to(treebank), Options(), [text], ())
    data["teacher"] = "treebank"
    title = f"Suspect arcs in {printable(os.path.basename(treebank))}"
    return _render(data, title=title, report=None, warnings=warnings)


def _render(data: Mapping[str, Any], **values: Any) -> str:
    script = _bundle("main.js")
    return _template().render(
        **values,
        data=data,
        version=__version__,
        tiers=TIERS,
        style="\n".join(map(_source, _STYLES)),
        script=script,
        # The page's security policy lets this one script run, and nothing else run or load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(printable=printable, counted=count, in_words=change_in_words)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")


def _source(name: str) -> str:
    return (files("depagg.report") / "page" / name).read_text(encoding="utf-8")


def _bundle(entry: str) -> str:
    """Join `entry` and all that it imports into one script, each module after its imports.

    A page opened from a file cannot import. The modules keep to named imports from their own
    folder and to exported declarations, which eslint.config.js enforces.
    """
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = _source(name)
            imports[name] = [module for _, module in _IMPORT.findall(sources[name])]
            waiting += imports[name]
    order = TopologicalSorter(imports).static_order()
    return "\n".join(["const modules = {};", *(_scoped(name, sources[name]) for name in order)])


def _scoped(name: str, source: str) -> str:
    """Return a module as a function call, whose exports are stored in `modules`."""
    exported = ", ".join(export for _, export in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];\n', source))
    return f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'


def _overview(report: Report) -> dict[str, Any]:
    """Return what the overview's templates say of the parsers."""
    ranking = _ranking(report)
    families: dict[int, list[Report]] = {}
    for parser in ranking:
        families.setdefault(parser["family"], []).append(parser)
    verdict = report["verdict"]
    leaders = verdict["contenders"] if verdict["winner"] is None else [verdict["winner"]]
    return {
        "ranking": ranking,
        "builtin": report.get("builtin"),
        "families": list(families.values()),
        "family_names": family_letters(ranking),
        "agreement_range": _agreement_range(report["agreement"]),
        "warnings": report["warnings"],
        "leaders": [parser for parser in ranking if parser["name"] in leaders],
        "learnt": report.get("learnt"),
    }


def _ranking(report: Report) -> list[Report]:
    """Return the parsers by their estimated accuracy, the highest first.

    Each also has its `rank`, its `place` among the inputs, and its `score` against any gold.
    """
    # The merge and the plain vote are scored before the parsers.
    scores = report["scores"]["systems"][2:] if report["scores"] else None
    parsers = [
        {**parser, "place": place, "score": scores[place] if scores else None}
        for place, parser in enumerate(report["parsers"])
    ]
    parsers.sort(key=lambda parser: (-parser["accuracy"], parser["name"]))
    return [{**parser, "rank": rank} for rank, parser in enumerate(parsers, 1)]


def _agreement_range(agreement: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Return the ends of the heat map's scale.

    It starts at the lowest tenth of the pairs, or one broken parser would leave all the others
    in a single shade.
    """
    pairs = sorted(value for place, row in enumerate(agreement) for value in row[:place])
    return (pairs[len(pairs) // 10], pairs[-1]) if pairs else (0, 100)


def _page_data(
    subject: Literal["merge", "treebank"],
    parsers: Sequence[str],
    sentences: Sequence[ReviewSentence],
    next_step: NextStep,
    options: Options,
    texts: Sequence[Fingerprint],
    corrections: Sequence[Table],
) -> dict[str, Any]:
    """Return the JSON that the script reads; page/data.js and page/sentences.js give its types.

    `subject` is whose trees are shown.
    """
    sentences = [sentence for sentence in sentences if sentence.words]
    shown = list(map(_sentence, sentences))
    # Releases up to 0.3.0 stored answers under this, so what `_sentence` gives must never change.
    old_key = _digest([subject, shown])
    forms = ([word.form for word in sentence.words] for sentence in sentences)
    for entry, (held, replaced) in zip(shown, names_by_sentence(corrections, forms), strict=True):
        if held or replaced:
            entry["earlier"] = {"held": held, "replaced": replaced}
    text = sorted(map(str, texts))
    key = _digest([subject, text, shown])
    for entry, sentence in zip(shown, sentences, strict=True):
        if newpar := [x for x in sentence.conllu.split("\n") if comment_key(x) == "newpar"]:
            entry["newpar"] = newpar[0]
        if checked := [at for at, word in enumerate(sentence.words, 1) if word.is_tag_checked]:
            entry["checkedTags"] = checked
        if any(word.gold for word in sentence.words):
            entry["gold"] = [word.gold and _gold(word.gold) for word in sentence.words]
        if any(word.is_miscut or word.lost for word in sentence.words):
            entry["cuts"] = [[w.is_miscut, list(map(_lost, w.lost))] for w in sentence.words]
    words = [word for sentence in sentences for word in sentence.words]
    is_ud = _is_ud(words)
    tags = {word.upos for word in words} - {"_"}
    limit, (part, n_parts) = options.reviewed or None, options.share
    if options.review_by == "sentence":
        queue = sentences_to_check(sentences)[:limit]
    else:
        queue = words_to_check(sentences, limit)
    return {
        "key": key,
        "oldKey": old_key,
        "text": text,
        "part": f"{part}/{n_parts}",
        "subject": subject,
        "tiers": TIERS,
        "parsers": list(map(printable, parsers)),
        "relations": _relations(words),
        "tags": sorted(ud.UNIVERSAL_TAGS if is_ud else tags),
        "rules": rule_tables() if is_ud else None,
        "next": {
            "before": next_step.before,
            "after": next_step.after,
            "isPython": next_step.is_python,
            "folder": printable(next_step.folder),
            "namesFile": next_step.names_file,
        },
        # Two annotators may save in the same second.
        "fileStem": f"corrections-part{part}" if n_parts > 1 else "corrections",
        "bySentence": options.review_by == "sentence",
        "queue": [[sentence.number, word] for sentence, word in queue],
        "sentences": shown,
    }


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def rule_tables() -> dict[str, Any]:
    """Return UD's rules as page/rules.js takes them."""
    return {
        "descriptions": {rule.title: rule.description for rule in Rule},
        "allowedTags": {name: sorted(tags) for name, tags in ud.ALLOWED_TAGS.items()},
        "allowedChildren": {name: sorted(own) for name, own in ud.ALLOWED_CHILDREN.items()},
        "universalTags": sorted(ud.UNIVERSAL_TAGS),
        "childrenOfPossessive": sorted(ud.CHILDREN_OF_POSSESSIVE),
        "childrenOfPredicate": sorted(ud.CHILDREN_OF_PREDICATE),
        "negationTags": sorted(ud.NEGATION_TAGS),
        "headFirst": sorted(ud.HEAD_FIRST),
        "subjects": sorted(ud.SUBJECTS),
        "nominalTags": sorted(ud.NOMINAL_TAGS),
        "nominalRelations": sorted(ud.NOMINAL_RELATIONS),
    }


def _is_ud(words: Sequence[ReviewWord]) -> bool:
    """Return whether nearly all the words have UD's relations and tags, so its rules apply."""
    fitting = sum(
        word.deprel.partition(":")[0] in ud.RELATIONS
        and (word.upos == "_" or word.upos in ud.UNIVERSAL_TAGS)
        for word in words
    )
    return fitting > _UD_SHARE * len(words)


def _relations(words: Sequence[ReviewWord]) -> list[str]:
    """Return the labels to offer: those on the page, and all of UD's if most words have one."""
    labels = {arc.deprel for word in words for arc in word.candidates}
    labels |= {word.deprel for word in words}
    if 2 * sum(ud.base_relation(word.deprel) in ud.RELATIONS for word in words) > len(words):
        labels |= ud.RELATIONS - {label.lower() for label in labels}
    return sorted(labels - {"_", ""})


def _gold(arc: GoldArc) -> dict[str, Any]:
    return {
        "head": arc.head,
        "deprel": arc.deprel,
        "headForm": arc.head_form,
        "isMerged": arc.is_merged,
        "parsers": arc.parsers,
    }


def _lost(word: LostWord) -> dict[str, Any]:
    return {"form": word.form, "arc": _gold(word.arc), "parsers": word.parsers}


def _sentence(sentence: ReviewSentence) -> dict[str, Any]:
    return {
        "number": sentence.number,
        "id": sentence.sent_id,
        "text": sentence.text,
        "confidence": sentence.confidence,
        "oneRoot": sentence.one_root,
        "rows": ["\t".join(row) for row in rows_of(sentence)],
        "words": list(map(_word, sentence.words)),
    }


def _word(word: ReviewWord) -> list[Any]:
    """Return a word's fields as a list, which page/sentences.js reads by position."""
    return [
        word.form,
        word.upos,
        word.head,
        word.deprel,
        _rounded_down(word.confidence),
        [
            [arc.head, arc.deprel, _rounded_down(arc.probability), arc.supporters]
            for arc in word.candidates
        ],
        word.checked,
        [[remark.kind, remark.detail, remark.parsers] for remark in word.remarks],
        word.breaks_before,
    ]


def _rounded_down(chance: float) -> float:
    """Round down to four places, as the histogram's bins do, so that no word changes its tier."""
    return math.floor(round(chance * 1e4, 6)) / 1e4
