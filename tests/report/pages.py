"""Reports and sentences for the page's tests, and ways to read a page."""

from dataclasses import replace

from depagg.conll.column import Column
from depagg.options import Options
from depagg.report.command import merge_again
from depagg.report.fingerprint import Fingerprint
from depagg.report.html import render_page
from depagg.report.review import Candidate, ReviewSentence, ReviewWord
from tests.support import row

MARKUP = '</script><!--<b id="x">&amp;"{{ 1 }}'


def parser(name, accuracy, family, copy_of=None):
    return {
        "name": name,
        "file": f"out/{name}.conllu",
        "accuracy": accuracy,
        "weight": accuracy / 255,
        "family": family,
        "copy_of": copy_of,
        "voted": 100.0,
    }


def score(file, las, official=True):
    return {"file": file, "las": las, "uas": 95.0, "label_accuracy": 96.0, "official": official}


REPORT = {
    "version": "0.1.0",
    "method": "families",
    "words": 1100,
    "sentences": 80,
    "confidence": 0.9,
    "labelled_sentences": 0,
    "checked_words": 0,
    "warnings": [],
    "parsers": [parser("low", 80, 1, "top"), parser("top", 90, 1), parser("mid", 85, 2)],
    "agreement": [[100, 97, 71], [97, 100, 78], [71, 78, 100]],
    "confidence_histogram": [0] * 11 + [25, 75] + [0] * 5 + [100, 900],
    "scores": None,
    "calibration": None,
    "verdict": {"winner": None, "contenders": []},
}
WITH_GOLD = {
    **REPORT,
    "verdict": {"winner": "mid", "contenders": []},
    "scores": {
        "scorer": "ud",
        "oracle": 93.5,
        "systems": [
            score("merge", 88),
            score("vote", 87),
            score("out/low.conllu", 70, official=False),
            score("out/top.conllu", 81),
            score("out/mid.conllu", 82),
        ],
    },
    "calibration": {
        "error": 0.042,
        "auc": None,
        "bins": [
            {"confidence": 0.5, "accuracy": 0.3, "words": 550},
            {"confidence": 0.9, "accuracy": 0.95, "words": 550},
        ],
    },
}


def with_lines(sentence):
    words = enumerate(sentence.words, 1)
    lines = "".join(row(at, each.form, upos=each.upos) for at, each in words)
    return replace(sentence, conllu=sentence.conllu or lines)


def page_of(report, sentences, **options):
    sentences = list(map(with_lines, sentences))
    text = Fingerprint.of(Column.of(word.form for each in sentences for word in each.words))
    next_step = merge_again(None, None, Options())
    return render_page(report, sentences, next_step, Options(**options), [text])


def word(form, head, deprel, confidence=0.99, candidates=None, **more):
    agreed = (Candidate(head, deprel, confidence, (0, 1, 2)),)
    return ReviewWord(form, "X", head, deprel, confidence, candidates or agreed, **more)


def sentence(*words, number=1, sent_id=None):
    return ReviewSentence(number, sent_id, " ".join(w.form for w in words), 0.8, words, "")


def chain(forms):
    return sentence(*(word(form, head, "dep") for head, form in enumerate(forms)))


RIVALS = (Candidate(2, "obl", 0.55, (0, 1)), Candidate(3, "nmod", 0.4, (2,)))
BIRDS = sentence(
    word("She", 2, "nsubj"),
    word("saw", 0, "root"),
    word("birds", 2, "obj", 0.8, priority=0.2),
    word("outside", 2, "obl", 0.55, RIVALS, priority=0.4),
    number=7,
    sent_id="walk-7",
)
CAFE = sentence(
    word("Cafés", 2, "nsubj", 0.7, priority=0.3), word("close", 0, "root"), number=3, sent_id="x-3"
)


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def rows(page, selector):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"{selector} tbody tr").evaluate_all(cells)


def boxes(page, selector):
    return page.locator(selector).evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )


def styles(page, selector, name):
    return page.locator(selector).evaluate_all(
        "(nodes, name) => nodes.map(node => getComputedStyle(node)[name])", name
    )


def selected(page):
    return texts(page, ".word[aria-expanded=true] .form")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def resize(page, width, height):
    """Returns once the page has had its `resize` event, which comes with the next frame."""
    size = {"width": width, "height": height}
    if page.viewport_size != size:
        page.set_viewport_size(size)
        page.evaluate(
            """async ({ width, height }) => {
              do await new Promise(requestAnimationFrame);
              while (innerWidth !== width || innerHeight !== height);
            }""",
            size,
        )


def tree(page):
    """The arcs as they are read out: `obj of saw`, `the root`."""
    labels = page.locator("#stage .word").evaluate_all("words => words.map(word => word.ariaLabel)")
    return [label.split(", ")[2] for label in labels]


def save(page, folder):
    """Gives the downloaded file, and the command that the page shows."""
    with page.expect_download() as download:
        page.click("#save")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    command = page.inner_text("#command")
    page.keyboard.press("Escape")
    return path, command


def load(page, path):
    """Gives what the page says of the file."""
    page.set_input_files("#file", path)
    page.wait_for_selector("#message[open]")
    message = page.inner_text("#message")
    page.keyboard.press("Escape")
    return message
