"""A busy browser handles keys before its queued tasks, so no answer may wait for one."""

import pytest

from tests.report.pages import BIRDS, CAFE, load, press, save, texts, tree

pytestmark = pytest.mark.slow
# Sends a key in the task of what came before it, which is the worst case.
PRESS = """(key) => document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }))"""


def test_a_key_that_follows_a_dialog_at_once_is_for_the_word(show):
    page = show(BIRDS, view="check")
    page.click("#keys")
    close = "async () => { await document.querySelector('dialog[open]').close(); "
    assert page.evaluate(close + "return document.activeElement.matches('.word'); }")


def test_keys_that_follow_a_link_at_once_are_for_its_view(show):
    page = show(BIRDS, CAFE, view="check")
    page.evaluate(f"""() => new Promise((done) => {{
      addEventListener("hashchange", () => done(), {{ once: true }});
      document.getElementById("tab-sentences").click();
      ["j", "r"].forEach({PRESS});
    }})""")
    press(page, "o b j Enter")
    assert texts(page, "#sentences .chosen .relation") == ["obj"]
    page.evaluate("""() => new Promise((done) => {
      addEventListener("hashchange", () => done(), { once: true });
      history.back();
    })""")
    assert page.is_visible("#stage")
    assert texts(page, "#count") == ["1 of 3 checked · 1 changed"]  # J skipped no sentence


def test_a_key_that_follows_a_drag_at_once_is_for_its_arc(show):
    page = show(BIRDS, view="check")
    page.hover(".word:has-text('birds')")
    page.mouse.down()
    page.hover(".word:has-text('She')")
    page.evaluate(f"addEventListener('pointerup', () => ({PRESS})('c'), {{ once: true }})")
    page.mouse.up()
    assert texts(page, "#count") == ["0 of 2 checked"]
    press(page, "d e t Enter")
    assert tree(page)[0] == "det of birds"


@pytest.mark.parametrize("by_key", [True, False])
def test_an_answer_keeps_those_of_another_tab_that_it_has_not_heard_of(show, by_key):
    page = show(BIRDS, view="check")
    press(page, "Home r o b j Enter")
    stored = page.evaluate("({ ...localStorage })")
    press(page, "u End")
    # No `storage` event comes to the tab that writes.
    page.evaluate("stored => void Object.assign(localStorage, stored)", stored)
    if by_key:
        press(page, "1")
    else:
        page.click(".pick")
    page.reload()
    assert tree(page)[0] == "obj of saw"
    assert page.inner_text("#count").startswith("1 of 2 checked")


def test_what_is_typed_while_a_file_is_read_stays(show, tmp_path):
    page = show(BIRDS, view="check")
    press(page, "Enter")
    file, _ = save(page, tmp_path)
    press(page, "l b a")
    load(page, file)
    press(page, "r Enter")
    assert texts(page, ".lemma") == ["_", "_", "bar", "_"]
