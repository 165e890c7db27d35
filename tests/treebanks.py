"""Seeded random treebanks, and the official UD tools as oracles."""

import io
import random
import re

from udtools import udeval
from udtools.validator import Validator

from tests.support import row, rows_of

LABELS = ("nsubj", "obj", "obl", "nmod", "nmod:poss", "case", "det", "amod", "punct")
TAGS = ("NOUN", "VERB", "ADP", "DET")
FEATURES = ("_", "Case=Nom", "Case=Acc|Number=Sing", "Case=Nom|Style=Rare")
OFFICIAL_NAMES = {
    "las": "LAS",
    "uas": "UAS",
    "clas": "CLAS",
    "tokens": "Tokens",
    "sentences": "Sentences",
    "words": "Words",
    "upos": "UPOS",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
    "mlas": "MLAS",
    "blex": "BLEX",
    "xpos": "XPOS",
    "alltags": "AllTags",
}


def random_text(seed, n_sentences, letters="abcdeéfghiklmnoprstuя語"):
    """Sentences, each a list of what stands between spaces."""
    draw = random.Random(seed)

    def chunk():
        return "".join(draw.choices(letters, k=draw.randint(1, 7)))

    return [[chunk() for _ in range(draw.randint(2, 12))] for _ in range(n_sentences)]


def random_heads(draw, size):
    order = draw.sample(range(1, size + 1), size)
    heads = {word: draw.choice(order[:at]) if at else 0 for at, word in enumerate(order)}
    return [heads[word] for word in range(1, size + 1)]


def random_parse(text, seed, recut=0.0):
    """Valid CoNLL-U for a text. `recut` is how often tokens and sentences depart from it."""
    draw = random.Random(seed)
    sentences = [[]]
    for chunks in text:
        for at, chunk in enumerate(chunks, 1):
            cuts = [cut for cut in range(1, len(chunk)) if draw.random() < recut / 3]
            for start, end in zip([0, *cuts], [*cuts, len(chunk)], strict=True):
                sentences[-1].append((chunk[start:end], end < len(chunk)))
            if draw.random() < (1 - recut if at == len(chunks) else recut / 4):
                sentences.append([])
    numbered = enumerate(filter(None, sentences), 1)
    return "".join(_sentence(draw, number, tokens, recut) for number, tokens in numbered)


def _words(draw, form, recut):
    if draw.random() >= recut:
        return [form]
    cut = draw.randint(1, len(form))
    return draw.choice([[form[:cut], form[cut:] or "a"], [form.upper(), "a"], ["a", form, "b"]])


def _sentence(draw, number, tokens, recut):
    words = [_words(draw, form, recut) for form, _ in tokens]
    size = sum(map(len, words))
    # Chains are frequent, so that two random parses agree on a fair share of their arcs.
    heads = random_heads(draw, size) if draw.random() < 0.5 else list(range(size))
    text = "".join(form + ("" if glued else " ") for form, glued in tokens).strip()
    lines, at = [f"# sent_id = {number}\n# text = {text}\n"], 1
    for (token, glued), forms in zip(tokens, words, strict=True):
        misc = "SpaceAfter=No" if glued else "_"
        if len(forms) > 1:
            lines.append(row(f"{at}-{at + len(forms) - 1}", token, misc=misc))
            misc = "_"
        for form in forms:
            label = draw.choice(LABELS[: draw.choice([1, 9])]) if heads[at - 1] else "root"
            columns = {"upos": draw.choice(TAGS), "feats": draw.choice(FEATURES), "misc": misc}
            lines.append(row(at, form, heads[at - 1], label, lemma=draw.choice("_xy"), **columns))
            at += 1
    return "".join(lines) + "\n"


def blocks_of(text):
    """Each sentence's lines, with the blank one after them."""
    return re.findall(r"(?:.+\n)+\n", text)


def characters_of(text):
    """The tokens' forms end to end, without spaces."""
    forms = []
    for rows in rows_of(text):
        covered = 0
        for each in rows:
            if "." not in each.id and int(each.id.partition("-")[0]) > covered:
                forms.append(each.form)
                covered = int(each.id.rpartition("-")[2])
    return "".join(forms).replace(" ", "")


def official_scores(gold, system):
    """The official scorer's F1 in percent, under depagg's names."""
    loaded = (udeval.load_conllu(io.StringIO(text), "file", {}) for text in (gold, system))
    scores = udeval.evaluate(*loaded)
    return {ours: 100 * scores[theirs].f1 for ours, theirs in OFFICIAL_NAMES.items()}


def validation_errors(text, level=2):
    """What `udvalidate` prints, if it fails."""
    report = io.StringIO()
    validator = Validator(lang="ud", level=level, output=report)
    state = validator.validate_end(validator.validate_file_handle(io.StringIO(text)))
    return "" if state.passed() else report.getvalue()
