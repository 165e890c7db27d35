"""Teach a fitted model from corrections, labelled sentences and a treebank."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.annotation.answers import Annotation
from depagg.annotation.overlay import Overlay
from depagg.conll.column import BLANK, DEPREL, UPOS
from depagg.conll.sources import source_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.corpus.blocks import Block, read_panel
from depagg.corpus.fitting import SampleFit, nothing_to_parse_with
from depagg.corpus.locating import (
    Found,
    MergedCorpus,
    ShardAnnotation,
    annotated_blocks,
    find_sentences,
)
from depagg.errors import DepaggError, quote
from depagg.learning.alone import learn_parser
from depagg.learning.analysis import Lesson
from depagg.learning.encoder import Encoder
from depagg.learning.gate import sentence_keys
from depagg.learning.learner import Learner
from depagg.learning.lexicon import lexicon_of
from depagg.learning.likeness import coverage, has_one_language
from depagg.learning.parser import Parser, prepare_builtin
from depagg.learning.teacher import learn_from_lessons
from depagg.learning.token_rules import Token, learn_tokenisation, tokens_beside_merge, tokens_of
from depagg.learning.treebank import learn_from_treebank
from depagg.merging.model import Fitted
from depagg.merging.pipeline import score, segmented, writes_conllu
from depagg.merging.teaching import lesson_of, with_ratings
from depagg.options import Options, Progress
from depagg.ud.labels import RELATIONS, UNIVERSAL_TAGS
from depagg.ud.schemes import FOREIGN, Scheme, relation_counts, renamed_counts, scheme_of

# Of a treebank's words, those that may have a label outside UD, or one that no parser uses.
_STRAY_SHARE, _UNUSED_SHARE = 0.03, 1 / 3


class _InText(NamedTuple):
    """The annotation of the text itself, beside the merge."""

    found: Found | None
    corrected: list[Lesson]
    labelled: list[Lesson]
    tokens: list[Token]


def teach(
    fit: SampleFit,
    corpus: MergedCorpus,
    corrections: Sequence[Table],
    treebank: Table | None,
    encoder: Encoder | None,
    options: Options,
) -> SampleFit:
    """Return the fit with a learner in its model, and with the places of the corrections.

    Tokens are learnt first, since all else is about words. Then the treebank teaches, and last the
    text's own annotation, which corrects what the treebank leaves wrong.
    """
    model, panel, progress, warnings = fit.model, fit.sample, options.progress, list(fit.warnings)
    strange = _of_other_scheme(treebank, panel, options) if treebank else []
    if strange and not options.takes_treebanks_scheme:
        raise _other_scheme_error(strange, options)
    sample = fit.scored or score(panel, segmented(panel, model), model, corpus.options)
    text = sample.analysis(model)
    is_alone = not (model.has_parsers or model.builtin)  # Then nothing else knows the language.
    has_language = treebank is None or is_alone or has_one_language(text.table, treebank)
    if treebank and not has_language:
        warnings.append(
            f"the treebank has only {coverage(text.table, treebank):.0%} of the text's words, so "
            "it is too small or in another language, and teaches no tokens, lemmas or features"
        )

    in_text = _in_text(corpus, corrections, fit.labelled, progress)
    elsewhere = tokens_of(treebank, sentence_keys(treebank)) if treebank and has_language else []
    rules = learn_tokenisation(in_text.tokens, elsewhere, panel, sample.alignment.segmentation)
    learner = Learner(tokenisation=rules, encoder=encoder)
    if rules:  # They may change the words.
        model = replace(model, learner=learner)
        sample = score(panel, segmented(panel, model), model, corpus.options)
        text = sample.analysis(model)
        in_text = _in_text(corpus._replace(model=model), corrections, fit.labelled, progress)
    found, corrected, labelled, _ = in_text
    warnings += found.warnings if found else []
    if encoder and not (treebank or corrected or labelled):
        hint = "Check some words first, or give --treebank."
        raise DepaggError("--encoder has nothing to learn from: no word is annotated", hint)

    fit = replace(fit, warnings=warnings, found=found, scored=sample if fit.is_whole else None)
    if not model.has_parsers:
        own = _own_sentences(found)
        lexicon = lexicon_of(treebank) if treebank and has_language else {}
        learner = replace(learner, lexicon=lexicon | (lexicon_of(Table.chain(own)) if own else {}))
        if is_alone:
            if not (treebank or any((table.head != NO_HEAD).any() for table in own)):
                raise nothing_to_parse_with()
            model = replace(model, learner=learn_parser(learner, own, treebank, progress))
            return replace(fit, model=model, uncorrected=model)
    pupil = Parser.shipped() if model.builtin else encoder
    if treebank and isinstance(pupil, Parser):
        prepare_builtin(pupil.count_new(treebank))
    if treebank:
        # With no parser to differ from, a treebank of the text's language has the last word.
        overrules = bool(strange) or (has_language and not text.voters)
        learner, remarks = learn_from_treebank(
            learner, treebank, text, pupil, progress, has_language, overrules
        )
        fit = replace(fit, warnings=[*warnings, *remarks])
    # The report tells what the corrections changed, against a model that has all but them.
    final = without = learn_from_lessons(learner, labelled, text, pupil, progress)
    if corrected:
        final = learn_from_lessons(learner, corrected + labelled, text, pupil, progress)
    model, uncorrected = replace(model, learner=final), replace(model, learner=without)
    if final.parser:
        final.parser.opinion(text.table, progress)  # into the cache, while there is a progress bar
    model = with_ratings(model, sample, writes_conllu(panel, corpus.options))
    return replace(fit, model=model, uncorrected=uncorrected)


def _own_sentences(found: Found | None) -> list[Table]:
    """Return the text's annotated sentences, on the words that people gave them."""
    shards = [*found.corrections, *found.labelled] if found else []
    annotations = [each for shard in shards for each in shard.by_block.values()]
    return [x.table.take(np.flatnonzero(~x.is_echo)) for x in annotations if not x.is_echo.all()]


def _of_other_scheme(treebank: Table, sample: Panel, options: Options) -> list[str]:
    """Return a treebank's commonest labels or tags that show another scheme than the merge's.

    A parser's stray labels are outvoted, but a treebank's would be learnt, so few are borne.
    """
    voters = [parse for parse in sample.voters if parse.dialect.role != FOREIGN]
    labels = renamed_counts(_counts(voters, DEPREL), options.renames)
    if options.builtin and not labels:
        labels = Counter(RELATIONS)
    relations, tags = set(relation_counts(labels)), set(_counts(voters, UPOS))
    is_ud = scheme_of(labels) == Scheme.UD
    has_ud_tags = any(x.dialect.ud_tags for x in voters if not x.columns[UPOS].blank.all())
    own_relations = relation_counts(_counts([treebank], DEPREL))
    for own, used, standard in (
        (own_relations, relations, RELATIONS if is_ud else ()),
        (_counts([treebank], UPOS), tags, UNIVERSAL_TAGS if has_ud_tags else ()),
    ):
        strange = Counter({x: n for x, n in own.items() if x not in used and x not in standard})
        # Without a list of the scheme's values, the parsers may just not have used some.
        borne = _STRAY_SHARE if standard else _UNUSED_SHARE
        if used and strange.total() > borne * own.total():
            return [value for value, _ in strange.most_common(3)]
    return []


def _counts(tables: Sequence[Table], column: int) -> Counter[str]:
    counts = sum((Counter(table.columns[column].counts()) for table in tables), Counter[str]())
    del counts[BLANK]
    return counts


def _other_scheme_error(strange: Sequence[str], options: Options) -> DepaggError:
    shown = ", ".join(map(quote, strange))
    cause = f"the treebank has another annotation scheme ({shown}) than the merge"
    hint = "Give one in the parsers' scheme, or take its scheme by giving it as --scheme too."
    return DepaggError(
        cause, hint, source_of(options.treebank_files[0], "treebank", options.reading).file
    )


def _in_text(
    corpus: MergedCorpus,
    corrections: Sequence[Table],
    labelled: Table | None,
    progress: Progress | None,
) -> _InText:
    """Find the annotated sentences in the merged text, and set them beside it."""
    if not (corrections or labelled):
        return _InText(None, [], [], [])
    found, tokens = find_sentences(corpus, corrections, labelled, progress), []

    def lessons(annotations: Sequence[ShardAnnotation]) -> list[Lesson]:
        blocks, kept = annotated_blocks(corpus.shards, corpus.order, annotations), []
        work = partial(_lesson_in_block, corpus.model, corpus.options)
        for lesson, own_tokens in corpus.workers.run(work, blocks):
            tokens.extend(own_tokens)
            if lesson.analysis.n_words:
                kept.append(lesson)
        return kept

    return _InText(found, lessons(found.corrections), lessons(found.labelled), tokens)


def _lesson_in_block(
    model: Fitted, options: Options, task: tuple[Block, Annotation]
) -> tuple[Lesson, list[Token]]:
    block, annotation = task
    panel = read_panel(block, len(model.names))
    overlay = Overlay(panel, segmented(panel, model), annotation)
    scored = score(panel, overlay.voted, model, options)
    return lesson_of(scored, overlay, model), tokens_beside_merge(panel, overlay)
