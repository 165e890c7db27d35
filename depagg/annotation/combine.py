"""Make one sentence of its versions, by the rule in `versions.py`. No parse is needed."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from depagg.annotation.answers import Answer
from depagg.annotation.clashes import Clashes, Said, arc_said, tag_said
from depagg.annotation.extras import add_clashing_extras, add_clashing_ids
from depagg.annotation.history import ARC, Cell, in_order
from depagg.annotation.recuts import covers, disagreements
from depagg.annotation.versions import Standing, Version, standing
from depagg.conll.column import BLANK, FEATS, TAG_COLUMNS


class Joint(NamedTuple):
    """All the versions of a sentence, as one."""

    versions: list[Version]  # the weakest first
    answers: list[Answer]  # none if the only version stands as it is written
    no_feats: frozenset[int] = frozenset()  # the places of those whose empty FEATS is an answer

    @property
    def main(self) -> Version:
        """The last version that is no download, since a download holds little but answers."""
        return max(reversed(self.versions), key=lambda version: not version.is_download)


def settle(
    versions: Iterable[Version], one_root: bool, merged_ids: Mapping[int, str] | None = None
) -> tuple[list[Joint], list[str]]:
    """Return the sentences in the order of the text, and warnings; or refuse a clash.

    Versions with the same tokens are combined. Where two overlap in any other way, one gives way.
    Given the text's `merged_ids`, by where a version starts, the IDs that people chose can clash.
    """
    by_start: defaultdict[int, list[Version]] = defaultdict(list)
    for version in versions:
        by_start[version.start].append(version)
    cuts = [cut for own in by_start.values() for cut in _cuts(own)]
    cuts.sort(key=lambda x: (not x.is_idle, x.last.rank, bool(x.edited), x.last.span), reverse=True)
    clashes, kept = Clashes(), list[_Cut]()
    for cut in cuts:
        low = bisect_right(kept, cut.last.start, key=lambda each: each.last.end)
        high = bisect_left(kept, cut.last.end, key=lambda each: each.last.start)
        if low >= high:
            kept.insert(low, cut)
        elif not cut.is_idle:
            _add_recut(cut, kept[low:high], clashes)
    joints = [
        combined(cut.left, one_root, clashes) if cut.left else Joint([cut.last], []) for cut in kept
    ]
    for joint in joints:
        if merged_ids and len(joint.versions) > 1:
            add_clashing_ids(joint.versions[::-1], merged_ids.get(joint.main.start, ""), clashes)
    return joints, clashes.warnings()


class _Cut(NamedTuple):
    """The versions that cut a stretch of the text into the same tokens."""

    left: Standing  # empty for one version that has no history, as most of a large file's are
    last: Version  # of those that are not idle, if there are any
    is_idle: bool  # they are downloads with no answer of their own, so nobody asks for this cut
    edited: Version | None  # the last whose tokens and breaks a person could change


def _add_recut(loser: _Cut, winners: Sequence[_Cut], clashes: Clashes) -> None:
    """Note that a cut gives way. In one turn, that of downloads does unless an answer is lost."""
    winner = max((each.last for each in winners), key=lambda each: each.rank)
    edited = [each.edited for each in winners if each.edited]
    downloads = {} if loser.edited or loser.last.rank != winner.rank else loser.left
    if downloads and all(covers(edited, *each) for each in downloads.items()):
        for download, answers in downloads.items():
            for pair in disagreements(edited, download, answers):
                clashes.add(*pair)
    else:
        clashes.add_recut(loser.last, winner)


def _cuts(versions: Sequence[Version]) -> Iterator[_Cut]:
    """Group the versions that start at one place by their tokens."""
    if len(versions) == 1 and not versions[0].is_download:
        yield _Cut({}, versions[0], is_idle=False, edited=versions[0])
        return
    left = standing(versions)
    names = {version: set(chain(*left[version].values())) for version in versions}
    # A download that was recut by hand still has the answers of its original.
    recut = {name for x in versions if not x.history.is_as_cut for name in names[x]}
    by_shape: defaultdict[tuple[tuple[str, int], ...], Standing] = defaultdict(dict)
    for version in versions:
        by_shape[tuple(version.sentence.shape)][version] = left[version]
    for _, own in sorted(by_shape.items(), key=lambda item: item[0]):
        active = [x for x in own if not x.history.is_as_cut or names[x] - recut]
        last = max(active or own, key=lambda version: version.rank)
        edited = [x for x in own if not x.history.is_as_cut]
        yield _Cut(own, last, not active, max(edited, key=lambda x: x.rank, default=None))


def combined(left: Standing, one_root: bool, clashes: Clashes) -> Joint:
    """Return versions with the same words as one, losing none of the answers that are `left`."""

    def strength(version: Version) -> tuple[object, ...]:
        """Within a turn, this picks whose moved arcs count: those made for most answers."""
        n_arcs = sum(column == ARC for _, column in left[version])
        is_whole = len(left[version]) == len(version.history.names)
        return version.rank, n_arcs, is_whole, version.own_text

    strongest_first = sorted(left, key=strength, reverse=True)
    arcs = _Arcs(strongest_first[0].words, one_root)
    for version in strongest_first:
        arcs.add(version, [at for at, column in left[version] if column == ARC], clashes)
    words, no_feats = _with_tags(arcs.with_moves(), strongest_first, left, clashes)
    _add_revivals(left, clashes)
    add_clashing_extras(strongest_first, clashes)
    return Joint(strongest_first[::-1], words, no_feats)


class _Arcs:
    """A sentence's arcs, gathered from the strongest version on, while they can be a tree's."""

    def __init__(self, words: Sequence[Answer], one_root: bool) -> None:
        self._words = [word._replace(head=None, deprel=None, is_moved=False) for word in words]
        self._one_root = one_root
        self._head_from: dict[int, Version] = {}
        self._deprel_from: dict[int, Version] = {}
        self._givers: list[Version] = []

    def add(self, version: Version, places: Sequence[int], clashes: Clashes) -> None:
        """Add those halves of the version's arcs that are still open, and note what clashes."""
        n_halves = len(self._head_from) + len(self._deprel_from)
        # Where a page has moved a word, it has already chosen which arc of a cycle gives way.
        for at in sorted(places, key=lambda at: any(x.words[at].is_moved for x in self._givers)):
            word, held = version.words[at], self._words[at]
            in_the_way = self._against_tree(at, word) if self._givers else []
            rivals = [(rival, place) for rival, place in in_the_way if rival is not version]
            if not rivals:
                self._fill(at, word._replace(is_moved=False), version)
            if held.head is not None and word.head not in (None, held.head):
                rivals = [(self._head_from[at], at)]
            if held.deprel is not None and word.deprel not in (None, held.deprel):
                rivals.append((self._deprel_from[at], at))
            if rivals:
                rival, place = min(rivals, key=lambda each: each[0].rank)
                fault = "a second root" if word.head == 0 else "a cycle"
                remark = "" if place == at else f", which would make {fault}"
                clashes.add(arc_said(version, at, remark), arc_said(rival, place))
        if len(self._head_from) + len(self._deprel_from) > n_halves:
            self._givers.append(version)

    def _fill(self, at: int, word: Answer, version: Version) -> None:
        held = self._words[at]
        if word.head is not None:
            self._head_from.setdefault(at, version)
        if word.deprel is not None:
            self._deprel_from.setdefault(at, version)
        head = word.head if held.head is None else held.head
        source = word if held.arc == (None, None) else held
        self._words[at] = source._replace(head=head, deprel=held.deprel or word.deprel)

    def _against_tree(self, at: int, word: Answer) -> list[tuple[Version, int]]:
        """Return the arcs with which this one would make a cycle, a second root or half a root."""
        held = self._words[at]
        if _disagree_on_root(held, word):
            return [(self._head_from.get(at) or self._deprel_from[at], at)]
        if held.head is not None or word.head is None:
            return []
        if word.head == 0:
            places = [n for n, each in enumerate(self._words) if self._one_root and each.head == 0]
        else:
            places = self._path(word.head - 1, at)
        return [(self._head_from[place], place) for place in places]

    def _path(self, start: int, goal: int) -> list[int]:
        """Return the words from `start` up to below `goal`; none if their heads lead elsewhere."""
        path = []
        while start != goal:
            path.append(start)
            if not (head := self._words[start].head):
                return []
            start = head - 1
        return path

    def with_moves(self) -> list[Answer]:
        """Return the words, with the arcs that pages moved for the answers that stand."""
        for version in self._givers:
            for at, word in enumerate(version.words):
                is_open = self._words[at].arc == (None, None)
                if word.is_moved and is_open and not self._against_tree(at, word):
                    self._fill(at, word, version)
        return self._words


def _disagree_on_root(old: Answer, new: Answer) -> bool:
    """Whether one word is the root and the other has a head, or just another relation."""
    return any(
        a.head == 0 and (bool(b.head) or (b.head is None and b.deprel not in (None, a.deprel)))
        for a, b in ((old, new), (new, old))
    )


def _with_tags(
    words: Sequence[Answer],
    strongest_first: Sequence[Version],
    left: Standing,
    clashes: Clashes,
) -> tuple[list[Answer], frozenset[int]]:
    """Return the words with the winning tags, and the places of those that have no features.

    A cell that any version edited counts as edited, whichever wins, so that `apply` writes it.
    """
    won: dict[Cell, Version] = {}
    edited: defaultdict[int, set[int]] = defaultdict(set)
    leftovers: dict[Cell, Version] = {}
    for version in strongest_first:
        for at, column in (cell for cell in left[version] if cell[1] != ARC):
            if at in version.history.leftovers:
                leftovers.setdefault((at, column), version)
                continue
            winner = won.setdefault((at, column), version)
            if in_order(winner.tag(at, column)) != in_order(version.tag(at, column)):
                clashes.add(tag_said(version, at, column), tag_said(winner, at, column))
            if column in version.words[at].edited or (at, column) in version.history.retyped:
                edited[at].add(column)
    won = leftovers | won
    joint = []
    for at, word in enumerate(words):
        givers = {column: won[at, column] for column in TAG_COLUMNS if (at, column) in won}
        tags = [givers[x].tag(at, x) if x in givers else BLANK for x in TAG_COLUMNS]
        if givers and not word.is_checked:
            tagged = next(iter(givers.values())).words[at]
            word = word._replace(file=tagged.file, line=tagged.line)
        joint.append(word._replace(tags=tuple(tags), edited=frozenset(edited[at])))
    no_feats = (at for (at, x), own in won.items() if x == FEATS and own.tag(at, x) == BLANK)
    return joint, frozenset(no_feats)


def _add_revivals(left: Standing, clashes: Clashes) -> None:
    """Note the answers that stand only because they come after the download that replaces them."""
    for download in (each for each in left if each.history.replaces):
        for later in (each for each in left if each.turn > download.turn):
            unreplaced = later.history.without(download.history.replaces)
            for at, _ in left[later].keys() - unreplaced.keys():
                if at not in later.history.leftovers:
                    clashes.add(Said(download, at, ""), Said(later, at, ""))


def without_moved(words: Sequence[Answer]) -> list[Answer]:
    """Return the words with the arcs that nobody checked left open."""
    return [word._replace(head=None, deprel=None) if word.is_moved else word for word in words]
