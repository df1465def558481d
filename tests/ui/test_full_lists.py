"""A list that is cut short opens in full. The rows are held to plain counting, and to sets of tokens."""

from collections import Counter

import pytest
import regex
from driver import rows_of, said_in
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication, QTextCursor
from support import PUBLISHED_PATTERNS, sample_text

import bpe_explorer
from bpe_explorer.compare.conversation import Message
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.panels import what_if_panel


def pieces_of(text):
    return Counter(regex.findall(PUBLISHED_PATTERNS["gpt4o"], text))


def open_list(user, view, after):
    """Follows, with the keyboard, the first "Show all" after these words. Returns the dialog and its rows."""
    link = view.document().find("Show all", view.document().find(after))
    assert not link.isNull(), said_in(view)
    view.setFocus()
    view.moveCursor(QTextCursor.MoveOperation.Start)
    for _ in range(200):
        if view.textCursor().selectionStart() == link.selectionStart():
            break
        view.focusNextPrevChild(True)
    assert view.textCursor().selectionStart() == link.selectionStart()
    promised = view.textCursor().selectedText().split()[-1]
    dialog = user.press("Return").dialog()
    rows = rows_of(dialog.table, most=10_000)
    assert f"{len(rows):,}" == promised
    return dialog, rows


def close(user, dialog):
    dialog.reject()
    user.window.activateWindow()
    user.until(user.window.isActiveWindow)


def test_a_tokens_words_and_merges(user):
    tokenizer = user.workspace.project.tokenizer
    user.click_row(user.window.panels.merges.table, 0).click_tab("Token").settle()
    story = user.panel(PanelId.STORY).origin
    dialog, rows = open_list(user, story, "The pair was counted in")
    expected = {
        word.replace(" ", "·"): count * word.count("he")
        for word, count in pieces_of(sample_text("library")).items()
        if "he" in word
    }
    assert {word.replace("|", ""): int(count.replace(",", "")) for count, word in rows} == expected
    user.click(dialog.copy)
    copied = QGuiApplication.clipboard().text().splitlines()
    assert [line.split("\t") for line in copied] == [["Count", "Word"], *rows]
    close(user, dialog)

    dialog, takers = open_list(user, story, "Later merges take")
    taken = regex.search(r"Later merges take ([\d,]+)", said_in(story))[1]
    assert f"{sum(int(row[-1].replace(',', '')) for row in takers):,}" == taken
    close(user, dialog)

    dialog, uses = open_list(user, story, "Tokens built on this one")
    he = tokenizer.id_made_at(1)
    steps = [step for step, pair in enumerate(tokenizer.merges.tolist(), 1) if he in pair]
    assert [int(row[0].replace(",", "")) for row in uses] == steps
    assert sorted(uses) == sorted(takers)  # Both tables have the counts.
    chip = dialog.table.visualRect(dialog.table.model().index(0, 2))
    user.click(dialog.table.viewport(), chip.topLeft() + QPoint(12, chip.height() // 2))
    assert user.workspace.selected == tokenizer.id_made_at(steps[0])


def test_what_a_fork_gained_lost_and_splits_differently(user):
    old = user.workspace.project.tokenizer
    user.click_row(user.window.panels.merges.table, 0).press("Ctrl+B").click_tab("What if").settle()
    new = user.workspace.project.tokenizer
    view = user.panel(PanelId.WHAT_IF).difference

    def texts(tokenizer, ids):
        return [tokenizer.token(token).data for token in ids]

    for title, one, other in (("New tokens", new, old), ("Lost tokens", old, new)):
        dialog, rows = open_list(user, view, title)
        only_here = set(texts(one, range(one.size))) - set(texts(other, range(other.size)))
        assert set(texts(one, [int(row[0]) for row in rows])) == only_here
        close(user, dialog)

    dialog, rows = open_list(user, view, "split differently")
    words = pieces_of(sample_text("library"))
    changed = [word for word in words if texts(old, old.encode(word)) != texts(new, new.encode(word))]
    assert sorted(row[1].replace("|", "").replace("·", " ") for row in rows) == sorted(changed)
    close(user, dialog)


def test_all_the_changes_of_a_fork(student, monkeypatch):
    monkeypatch.setattr(what_if_panel, "_MOST_EDITS", 1)
    for _ in range(2):
        student.click_row(student.window.panels.merges.table, 0).press("Ctrl+B")
    view = student.click_tab("What if").settle().panel(PanelId.WHAT_IF).difference
    dialog, rows = open_list(student, view, "Your changes")
    assert rows == [["1", "Ban “i” + “n”"], ["2", "Ban “n” + “g”"]]
    close(student, dialog)


def test_the_costs_of_every_word_lead_to_why(student):
    text = " ".join(f"{'salt' * (number % 3 + 1)}{chr(0x3B1 + number)}" for number in range(12)) + " saltα"
    student.paste(text).click_section("Costs")
    view = student.panel(PanelId.COSTS).words
    dialog, rows = open_list(student, view, "unknown")
    assert [row[:2] for row in rows] == [["2", "α"], *(["1", chr(0x3B1 + number)] for number in range(1, 12))]
    link = dialog.table.visualRect(dialog.table.model().index(2, 2))
    student.click(dialog.table.viewport(), link.center())
    assert student.window.panels.why.isVisible() and student.window.state.text.word
    assert "saltsaltsaltγ" in student.window.panels.why.title.text()


def test_every_token_of_a_long_chat(student):
    student.choose("Chat Templates").settle()
    page = student.panel(PanelId.COMPARE).chat
    page.messages.show_messages((Message("user", "salt " * 600),))
    page.messages.changed.emit()
    student.until(lambda: "Show all" in said_in(page.tokens))
    dialog, rows = open_list(student.settle(), page.tokens, "These are the first")
    assert [token for _, token, origin in rows if origin == "your content"].count("al") == 600
    close(student, dialog)


@pytest.fixture
def many_specials(tmp_path):
    specials = [f"<special {number}>" for number in range(20)]
    bpe_explorer.train(text="low lower", special_tokens=specials).save(tmp_path / "tokenizer.json")
    return tmp_path / "tokenizer.json"


def test_an_opened_tokenizers_special_tokens(newcomer, many_specials):
    summary = newcomer.drop(many_specials).settle().window.panels.corpus.summary
    dialog, rows = open_list(newcomer, summary, "Special tokens")
    assert rows == [[str(number), f"<special·{number}>"] for number in range(20)]
    close(newcomer, dialog)
