"""Exported SVG and HTML in a real Chromium: hostile text stays text, and is drawn inside its box."""

import os
import shutil

import pytest
import regex
from playwright.sync_api import sync_playwright
from support import sample_text

import bpe_explorer

SCRIPT = "<script>alert(1)</script>"
ARABIC = "مرحبا"
TEXT = f'{SCRIPT} a&b &amp; "]]>" 🐟 👩‍🔬 {ARABIC} بالعالم'
PARTS = """svg => [...svg.querySelectorAll('text')].map(each => {
    const box = each.getBoundingClientRect(), all = svg.getBoundingClientRect();
    const {left, right, top, bottom} = box;
    const inside = left >= all.left && right <= all.right && top >= all.top && bottom <= all.bottom;
    return {text: each.textContent, left, right, top, bottom, inside};
})"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program and not os.environ.get("BPE_EXPLORER_EVERY_TOOL"):
        pytest.skip("install Chromium to run this")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Fails the test if what is shown runs an alert, errs, or fetches anything."""
    page, events = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))

    def show(name, content):
        (tmp_path / name).write_text(content, "utf-8")
        page.goto((tmp_path / name).as_uri())
        return page

    yield show
    page.close()
    assert events == []


@pytest.fixture(scope="module")
def whole():
    """Uncut, and trained until the script is one token."""
    return bpe_explorer.train(text=f"{SCRIPT}\n" * 9 + f"{TEXT}\n", preset="raw")


@pytest.fixture(scope="module")
def bytewise():
    return bpe_explorer.train(text=sample_text("languages", "code"))


def plain(text):
    return regex.sub(r"[\u200c-\u200f\u202a-\u202e\u2066-\u2069]", "", text)


def parts_of(svg):
    parts = [part | {"text": plain(part["text"])} for part in svg.evaluate(PARTS)]
    assert [part["text"] for part in parts if not part["inside"]] == []
    for at, one in enumerate(parts):
        for other in parts[:at]:
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert across < 2 or down < 4, (one, other)
    return parts


def test_the_page_that_checks_would_notice_a_script(browser):
    page, alerts = browser.new_page(), []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    page.set_content(SCRIPT)
    page.close()
    assert alerts == ["1"]


@pytest.mark.parametrize("tokenizer", ["whole", "bytewise"])
def test_the_coloured_text_reads_as_it_was_typed(show, request, tokenizer):
    page = show("text.svg", request.getfixturevalue(tokenizer).split(TEXT).svg())
    assert page.locator("script, parsererror").count() == 0
    # Less the bytes that are written under a character that several tokens share.
    parts = [
        part
        for part in parts_of(page.locator("svg"))
        if not regex.fullmatch(r"[0-9A-F]{2}( [0-9A-F]{2})*", part["text"])
    ]
    written = "".join(part["text"] for part in parts).replace("·", " ")
    assert written.startswith(f'{SCRIPT} a&b &amp; "]]>" 🐟 👩')
    arabic = sorted(
        (part for part in parts if regex.search(r"\p{Arabic}", part["text"])),
        key=lambda part: (part["top"] // 30, -part["left"]),
    )
    assert regex.sub(r"\P{Arabic}", "", "".join(part["text"] for part in arabic)) == f"{ARABIC}بالعالم"


def test_the_diagram_has_each_symbol_as_text(show, whole):
    page = show("diagram.svg", whole.explain(TEXT).svg())
    assert page.locator("script, parsererror").count() == 0
    symbols = [part["text"] for part in parts_of(page.locator("svg"))]
    assert set(f"{SCRIPT}&🐟{ARABIC}") <= set(symbols)


def test_the_page_steps_by_buttons_and_keys(show, whole):
    word = whole.explain(f"{SCRIPT}&🐟{ARABIC}")
    page = show("word.html", word.html())
    frame = page.locator("section:visible")
    assert page.locator("script").count() == 1 and SCRIPT in plain(page.inner_text("h1"))
    assert frame.locator("h2").inner_text() == f"Step 0 is before any merge: {len(SCRIPT) + 7} tokens"
    page.click("#next")
    assert frame.locator("h2").inner_text().startswith(f"Step {word.merges[0].step} joins")
    page.keyboard.press("End")
    assert frame.locator("h2").inner_text().endswith(f": {len(word.tokens)} tokens")
    assert f"→ {SCRIPT}:" in plain(page.text_content("main"))
    assert {"&", "🐟", *ARABIC} <= {part["text"] for part in parts_of(frame.locator("svg"))}
    page.keyboard.press("Home")
    page.click("#play")
    page.wait_for_selector("section:nth-of-type(2):visible")


def test_a_notebook_shows_the_same_text(show, whole):
    page = show(
        "cell.html",
        f"<meta charset=utf-8>{whole.split(TEXT)._repr_html_()}{whole.explain(TEXT)._repr_html_()}",
    )
    assert page.locator("script").count() == 0 and page.locator("svg").count() == 3
    assert SCRIPT in "".join(part["text"] for part in parts_of(page.locator("svg").first))
