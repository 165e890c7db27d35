"""The features of the learner's regressions. A *view* is a few properties taken together.

`@` stands for each parser in turn. properties.py says what the names mean.
"""

from typing import NamedTuple


class Views(NamedTuple):
    """The views for one task, by what they need to see."""

    words: str  # only the words and their columns
    tree: str = ""  # the present arcs of other words too
    votes: str = ""  # the merge's own answer, and the parsers'


VIEWS = {
    "tag": Views(
        words="any, form, prefix1, prefix2, prefix3, prefix4, prefix5, suffix1, suffix2, suffix3, "
        "suffix4, shape place, shape size, form-1, form+1, form-2, form+2, suffix2-1, suffix2+1, "
        "form form-1, form form+1, shape-1 shape shape+1, suffix2 shape+1",
        votes="tag, tag form, tag suffix2, tag shape, tag tag-1, tag tag+1, tag rel, tag feats, "
        "form rel, xpos, lemma, tag-1, tag+1, tag-1 tag+1, tag-2 tag-1, tag+1 tag+2, form tag-1, "
        "form tag+1, suffix2 tag-1, suffix2 tag+1, tag@",
    ),
    "feats": Views(
        words="any, tag, form, form tag, tag suffix1, tag suffix2, tag suffix3, tag suffix4, "
        "tag prefix2, tag prefix4, tag shape, tag form-1, tag tag-1, tag tag+1, tag suffix2-1, "
        "tag suffix2+1",
        votes="feats tag, feats xpos, feats lemma, feats suffix2, tag rel, feats rel, "
        "tag up.feats, feats tag-1, tag signs, tag feats-1, feats@",
    ),
    "lemma": Views(
        words="any, form, form tag, tag shape, tag suffix1, tag suffix2, suffix3, tag suffix3, "
        "suffix4, suffix5, tag feats, feats suffix2, shape place",
        votes="lemma_edit tag, lemma_edit suffix2, lemma, lemma_edit shape",
    ),
    "head": Views(
        words="reach, tag reach, h.tag reach, tag h.tag side, tag h.tag reach, form reach, "
        "form h.tag side, tag h.form side, h.form reach, form h.form, prefix4 h.prefix4, "
        "suffix2 h.tag side, tag h.suffix2 side, suffix2 h.suffix2 side, tag suffix3 h.tag reach, "
        "tag h.tag tag+1 h.tag-1 side, tag h.tag tag-1 h.tag+1 side, tag h.tag tag-1 side, "
        "tag h.tag tag+1 side, tag h.tag h.tag-1 side, tag h.tag h.tag+1 side, "
        "form h.tag tag+1 side, form h.tag tag-1 side, tag form-1 h.tag side, "
        "tag form+1 h.tag side, tag h.tag h.form-1 side, tag h.tag h.form+1 side, "
        "tag h.tag commas side, tag h.tag verbs side, tag h.tag nouns side, tag h.tag links side, "
        "commas verbs side, tag h.tag skipped side, form skipped side, tag h.tag peers side, "
        "tag h.tag concord rhyme side, tag case h.tag h.case side, "
        "tag verbform h.tag h.verbform side, tag place h.tag h.place, shape h.shape reach",
        tree="crossing, tag crossing side, cycle, tag h.tag cycle, tag gap side, "
        "tag h.tag gap side, tag h.rel side, tag h.tag h.rel side, form h.rel side, "
        "tag h.tag h.way side, tag h.tag sibling_tag side, tag sibling_rel side, "
        "marker h.tag side, marker h.prefix4, marker h.tag gap side, marker h.marker tag h.tag, "
        "tag signs h.tag side, tag h.tag h.signs side, before tag h.tag side, "
        "after tag h.tag side, tag branches h.tag side",
        votes="edit, edit sure, edit rel, edit rel h.rel, edit rel up.rel, edit form, "
        "edit rel h.tag side, edit rel up.form, edit rel tag up.tag, edit rel marker, "
        "rel h.tag reach, has@ rel@, has@ tag",
    ),
    "relation": Views(
        words="side, tag, form, prefix4, tag suffix2, tag suffix3, tag h.tag side, "
        "tag h.tag reach, "
        "form h.tag side, form reach, tag h.prefix4 side, prefix4 h.prefix4, case h.prefix4, "
        "tag case h.tag side, tag feats h.tag, suffix2 h.tag side, tag h.suffix2 side, "
        "tag h.tag concord rhyme, tag tag-1 h.tag side, tag tag+1 h.tag side, form form-1, "
        "form form+1, tag form-1, tag form+1, tag h.tag commas side, tag h.tag links side, "
        "tag h.tag verbs peers side, tag h.tag h.tag-1 side, verbform h.verbform tag h.tag, "
        "shape h.shape reach",
        tree="marker tag h.tag, marker h.prefix4, signs tag h.tag, signs side, h.signs tag side, "
        "tag h.rel, tag sibling_rel side, before tag h.tag, opener h.tag side, "
        "tag branches h.tag side",
        votes="rel, rel edit, rel form, rel tag h.tag, rel marker, rel h.prefix4, rel case, "
        "rel up.rel, rel edit h.rel, rel signs, rel@ has@",
    ),
    "subtype": Views(
        words="rel, rel form, rel tag, rel feats, rel suffix2, rel prefix4, rel tag h.tag side, "
        "rel h.form, rel h.feats, rel case, rel marker, rel signs, rel h.signs, rel h.rel, "
        "rel opener, rel form-1, rel form+1, rel h.suffix2, rel h.form-1",
        votes="label, label form, label tag, label signs, label h.tag side, label@",
    ),
}


def views_for(task: str, seeing: str, n_parsers: int) -> list[str]:
    """Return a task's views in the fields of `Views` that `seeing` names, such as "words votes"."""
    views = []
    for field in seeing.split():
        for view in getattr(VIEWS[task], field).split(", "):
            if "@" in view:
                views += [view.replace("@", f"@{parser}") for parser in range(n_parsers)]
            else:
                views.append(view)
    return views
