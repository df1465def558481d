import json
import random
import time

import numpy as np
import pytest
from hypothesis import given
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QTextCursor, QTextOption
from PySide6.QtWidgets import QApplication
from support import FRAGMENTS, small_corpus, trained

from bpe_explorer.core.base.job import finish
from bpe_explorer.core.encoding.incremental import retrace
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.state import user_text
from bpe_explorer.ui.widgets import theme, true_text_edit
from bpe_explorer.ui.widgets.true_text_edit import utf16_length

AWKWARD = [
    "  lead",
    "trail  ",
    "\t",
    "a\r\nb",
    "\0",
    "\u2028",
    "\u2029",
    "\xa0",
    "a\ufeff",
    "␍\r␀",
    "\ufdd0\ufffc",
]


def clipboard():
    return QGuiApplication.clipboard().text()


def test_awkward_text_survives_the_editor_and_its_ids(user):
    for text in AWKWARD:
        user.paste(text).press("Ctrl+A", "Ctrl+C")
        assert user.window.state.text.data == text.encode()
        assert clipboard() == text
        user.press("Ctrl+Shift+C")
        assert user.workspace.project.tokenizer.decode(map(int, clipboard().split())) == text.encode()
        user.press("Backspace")
        assert (user.window.state.text.data, user.painted()) == (b"", "")
        user.press("Ctrl+Shift+V")
        assert user.window.state.text.data == text.encode()


def test_ids_of_bytes_that_are_not_text_are_kept_as_those_bytes(user):
    user.paste("[64, 187]").press("Ctrl+A", "Ctrl+Shift+V")
    assert (user.window.state.text.data, user.painted()) == (b"a\xff", r"a|\xff")


def test_unknown_id_is_named_and_the_text_stays(user):
    user.paste("1 99999").press("Ctrl+A", "Ctrl+Shift+V")
    assert "Unknown id 99999" in user.error()
    assert user.window.state.text.text == "1 99999"


def test_edits_undo_and_redo_keep_the_true_text(user):
    chance, history = random.Random(0), [user.window.state.text.text]
    for _ in range(150):
        text = history[-1]
        start, end = sorted(chance.choices(range(len(text) + 1), k=2))
        inserted = "".join(chance.choices([*FRAGMENTS, *AWKWARD, "\udcff"], k=3))
        cursor = user.editor.textCursor()
        cursor.setPosition(utf16_length(text[:start]))
        cursor.setPosition(utf16_length(text[:end]), QTextCursor.MoveMode.KeepAnchor)
        user.editor.setTextCursor(cursor)
        user.editor.insert(inserted)
        history.append(text[:start] + inserted + text[end:])
        assert user.window.state.text.text == history[-1]
    for expected in reversed(history[-20:-1]):
        assert user.press("Ctrl+Z").window.state.text.text == expected
    assert user.choose("Redo").window.state.text.text == history[-19]


def test_typing_after_a_stand_in_and_shift_enter_give_ordinary_characters(user):
    user.paste("\r").press("x", "Shift+Return")
    assert user.window.state.text.text == "\rx\n"


def test_input_method_text_counts_once_it_is_committed(user):
    user.paste("b\na")
    QApplication.sendEvent(user.editor, QInputMethodEvent("さけ", []))
    assert (user.settle().window.state.text.text, user.painted()) == ("b\na", "b|↵")
    commit = QInputMethodEvent()
    commit.setCommitString("鮭")
    QApplication.sendEvent(user.editor, commit)
    assert user.settle().painted() == r"b|↵|a|\xe9|\xae|\xad"


def test_colours_follow_bytes_across_wide_characters(user):
    user.paste("a🦊鮭b").press("Alt+Home")
    assert user.window.panels.text.counts.text().startswith("9 tokens · 4 characters · 9 bytes")
    boxes, cursor = user.boxes(), user.editor.textCursor()
    assert user.painted() == r"a|\xf0|\x9f|\xa6|\x8a|\xe9|\xae|\xad|b"
    assert boxes.shared_cells.tolist() == [1, 2]
    cursor.setPosition(4)  # before the b, in UTF-16
    before_b = user.editor.cursorRect(cursor)
    assert abs(boxes.edges[-1, 0] - before_b.left()) <= 1
    picture = user.editor.viewport().grab().toImage()
    assert (
        picture.pixelColor(before_b.left() + 4, before_b.top() + 2)
        == theme.current().tokens[boxes.colours[-1]]
    )


def test_right_to_left_text_is_coloured_from_the_right(user):
    user.paste("ab אב cd").press("Alt+Home")
    assert user.painted() == r"a|b|·|\x91|\xd7|\x90|\xd7|·|c|d"


def test_colours_stay_true_when_scrolled_into_a_long_text(user):
    user.paste("é word\n" * 300 + "wrapped é " * 400 + "\n the end")
    assert user.editor.verticalScrollBar().value() > 300
    assert user.painted().endswith("|·the|·end")
    assert all(
        user.window.state.text.data[cell.start : cell.end] == cell.text.encode()
        for cell in user.editor.layer().cells
    )


def test_hover_gives_id_bytes_step_and_the_part_of_a_character(student):
    student.paste("talk")
    tip = student.editor.tooltip_at(student.cell_at(2).box.center())
    assert all(fact in tip for fact in ("id 16", "bytes 61 6C 6B", "made at step 5"))
    student.choose("Python code").paste("🦊")
    assert "holds 1 of the 4 bytes" in student.editor.tooltip_at(
        student.cell_at(0).box.center() + QPointF(1, 0)
    )


def test_markup_in_a_token_stays_text(user):
    QGuiApplication.clipboard().setText("<b>" * 9)
    user.window.panels.corpus.form.preset.setCurrentText("raw")
    user.choose("Paste as Corpus").paste("<b><").press("Home")
    assert "&lt;b&gt;" in user.editor.tooltip_at(user.cell_at(0).box.center())
    assert "<b>" in user.window.panels.why.sentences.toPlainText()


def test_copy_takes_the_selections_tokens_at_the_current_step(student):
    student.paste("walk singing").press("Alt+Left", *["Shift+Left"] * 3).choose("Copy Tokens")
    assert json.loads(clipboard()) == ["ing", "</w>"]


def test_ids_view_shows_the_tokens_and_a_click_explains_its_word(student):
    panel = student.window.panels.text
    student.paste("walking salt").press("Ctrl+I")
    shown = panel.ids_view.shown()
    assert [token for _, _, token in shown] == [10, 16, 17, 8, 14, 15]
    student.click(panel.ids_view.viewport(), shown[1][0].center().toPoint())
    assert student.workspace.selected == 16
    assert "occurs 11 times" in student.window.panels.why.sentences.toPlainText()


def test_show_ids_is_a_switch_to_which_the_old_keys_lead(student):
    panel = student.window.panels.text
    student.paste("walk").click(panel.show_ids)
    assert panel.ids_view.isVisible() and not student.editor.isVisible()
    student.press("Ctrl+E", "s")
    assert (panel.show_ids.isChecked(), student.window.state.text.text) == (False, "walks")
    student.click_tab("Vocabulary").press("Ctrl+I")
    assert panel.show_ids.isChecked() and panel.ids_view.hasFocus()


def test_the_height_that_the_editor_asks_for_is_just_enough(student, qtbot):
    editor = student.editor
    with qtbot.waitSignal(student.window.panels.text.height_needed_changed):
        student.paste("walking singing " * 6 + "\nsalt")
    height = editor.height_needed(most=1000)
    assert editor.height_needed(most=50) == 50
    for tried, scrolls in ((height, False), (height - editor.fontMetrics().height(), True)):
        editor.resize(editor.width(), tried)
        student.boxes()
        assert (editor.verticalScrollBar().maximum() > 0) == scrolls


def test_special_tokens_can_be_read_as_ordinary_text(user):
    user.click(user.window.panels.corpus.form.advanced).type_in(
        user.window.panels.corpus.form.specials, "<|end|>"
    )
    user.click(user.window.panels.corpus.training.button).paste("a<|end|>")
    assert user.painted() == "a|<|end|>"
    assert "is a special token" in user.window.panels.why.summary.toPlainText()
    user.click(user.window.panels.text.specials, QPoint(6, user.window.panels.text.specials.height() // 2))
    assert len(user.boxes().tokens) > 4


def test_text_past_the_limit_is_refused(user, monkeypatch):
    monkeypatch.setattr(true_text_edit, "MAX_CHARACTERS", 10)
    user.paste("ten chars.").paste("eleven long")
    assert "up to 10 characters" in user.error()
    assert user.window.state.text.text == "ten chars."


@pytest.mark.parametrize("preset", ["gpt2", "raw"])
@given(text=small_corpus)
def test_neighbours_never_share_a_colour_and_scrolling_changes_none(preset, text):
    tokenizer = trained(text, preset, min_count=1).tokenizer
    trace = finish(tokenizer.trace(text.encode()))
    size = len(trace.symbols)
    colours = colours_of(trace, 0, size)
    assert all(np.diff(colours[trace.tokens_at(step)[0]]).all() for step in range(tokenizer.last_step + 1))
    assert colours_of(trace, size // 3, size // 2 + 1).tolist() == colours[size // 3 : size // 2 + 1].tolist()


def test_ids_view_follows_the_step_of_a_project_that_arrives_before_its_trace(student):
    panel, seen = student.window.panels.text, []
    student.paste("walking").press("Alt+Home").press("Ctrl+I")
    student.workspace.loaded.connect(lambda _: seen.append(len(panel.ids_view.shown())))
    student.press("Ctrl+N")
    assert seen == [3]


def test_a_long_text_is_recoloured_before_all_of_it_is_encoded_again(user, monkeypatch):
    def held_back(*given):
        while not released:
            time.sleep(0.002)
            yield None
        return (yield from retrace(*given))

    released, editor = [], user.window.panels.text.editor
    monkeypatch.setattr(user_text, "retrace", held_back)
    user.paste("the reader walked home\n" * 1000 + "the").settle()
    user.qtbot.keyClicks(editor, " reader")
    user.until(lambda: user.window.state.text.glimpse is not None)
    early, cells = editor.layer().boxes_at(user.workspace.step), editor.layer().cells
    assert user.window.state.text.current is None
    assert "".join(cell.text for cell in cells).endswith("home\nthe reader")
    released.append(True)
    user.settle()
    late = user.boxes()
    assert user.window.state.text.glimpse is None
    assert (early.tokens.tolist(), early.colours.tolist()) == (late.tokens.tolist(), late.colours.tolist())


def test_a_very_long_word_is_wrapped_anywhere_until_it_is_gone(user):
    modes = QTextOption.WrapMode
    user.paste("ACGT" * 3000)
    assert user.editor.wordWrapMode() == modes.WrapAnywhere
    user.paste("a few words")
    assert user.editor.wordWrapMode() == modes.WrapAtWordBoundaryOrAnywhere
    user.press("Ctrl+Z")
    assert (user.editor.wordWrapMode(), user.window.state.text.text) == (modes.WrapAnywhere, "ACGT" * 3000)


def test_a_click_on_the_near_half_of_a_space_explains_the_word_after_it(user):
    user.paste("one bookshelf")
    box = user.editor.layer().cells[3].box
    user.click(user.editor.viewport(), QPoint(round(box.left()) + 1, round(box.center().y())))
    word = user.window.state.text.word
    assert (user.editor.textCursor().position(), word.trace.ends[word.stop - 1]) == (3, 13)
