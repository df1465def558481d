"""The strip under the editor: pasted ids, invisible characters and the end of a prompt. And spellings."""

from driver import rows_of, said_in
from PySide6.QtGui import QGuiApplication

from bpe_explorer.ui.panel_id import PanelId


def paste_ids(user, written):
    user.paste(written).press("Ctrl+A", "Ctrl+Shift+V")
    return user.window.panels.text.findings()


def ids_of(user, *texts):
    tokenizer = user.workspace.project.tokenizer
    return [token for text in texts for token in tokenizer.encode(text).tolist()]


def test_pasted_ids_stay_as_given_until_the_text_changes(user):
    ids = [-100, -100, *ids_of(user, "a", " ", "the", " of")]
    strip = paste_ids(user, f"tensor([{ids}])")
    assert user.window.state.text.text == "a the of"
    said = said_in(strip)
    assert strip.isVisible() and "not canonical" in said and "⟨2 masked⟩|a|·|t|he|·of" in said
    assert "first to join across a given boundary" in said
    rows = rows_of(user.click_link(strip, "List the ids").dialog().table)
    assert [int(row[1]) for row in rows] == ids
    assert [bool(row[3]) for row in rows] == [False] * 3 + [True] * (len(ids) - 4) + [False]
    user.dialog().reject()
    user.editor.insert("x")
    assert not strip.isVisible()


def test_pasted_ids_replace_the_text_which_is_kept(user):
    state = user.paste("my own words").window.state
    QGuiApplication.clipboard().setText(str(ids_of(user, " the")))
    user.press("Ctrl+Shift+V")
    assert state.text.text == " the"
    assert [each.opening for each in state.earlier_texts.newest(5)] == ["my own words"]
    assert user.press("Ctrl+Z").window.state.text.text == "my own words"


def test_two_rows_of_ids_fit_above_a_full_strip(user):
    strip = paste_ids(user, str(ids_of(user, " ", "the") * 6 + ids_of(user, " the", " ")))
    panel = user.window.panels.text
    user.click(panel.show_ids).settle()
    assert len({tile.box.top() for tile in panel.ids_view.shown()}) == 2
    user.qtbot.waitUntil(lambda: strip.height() > 180, timeout=5000)
    user.qtbot.waitUntil(lambda: panel.views.height() >= panel.ids_view.height_needed(), timeout=5000)


def test_a_trap_is_named_while_typing_and_nothing_moves(user):
    panel = user.paste("It is").settle().window.panels.text
    trap = panel.controls.trap
    user.qtbot.wait(50)
    places = [widget.geometry() for widget in (panel.views, panel.controls, panel.show_ids)]
    user.keys(" ").until(trap.isVisible)
    user.qtbot.wait(50)
    assert trap.text() == "Ends in a space" and not panel.findings().isVisible()
    assert places == [widget.geometry() for widget in (panel.views, panel.controls, panel.show_ids)]
    assert not user.keys("a").window.panels.text.controls.trap.isVisible()
    assert "this text ends safely" in said_in(user.click(panel.show_ids).window.panels.text.findings())
    user.click(panel.show_ids).paste("It is ").until(trap.isVisible)
    assert "Warning: the text ends in a space" in said_in(user.click(trap).window.panels.text.findings())


def test_the_rows_of_a_batch_stay_apart(user):
    strip = paste_ids(user, f"tensor({[ids_of(user, 'a', ' '), ids_of(user, 'the')]})")
    assert user.window.state.text.text == "a \nthe"
    assert "in 2 rows, canonical" in said_in(strip) and " a|· t|he " in said_in(strip)


def test_the_warning_on_the_end_is_in_sight_however_many_ids_were_pasted(user):
    strip = paste_ids(user, str(ids_of(user, "a", " ", "the", " ") * 50))
    panel = user.window.panels.text
    user.click(panel.show_ids).settle().settle()
    warning = strip.document().find("More text could change")
    warning.movePosition(warning.MoveOperation.EndOfBlock)
    assert strip.viewport().visibleRegion().boundingRect().contains(strip.cursorRect(warning))
    assert panel.views.height() > 3 * strip.fontMetrics().lineSpacing()


def test_the_strip_takes_its_room_from_the_questions_and_not_from_the_ids(user):
    paste_ids(user, str(ids_of(user, "a", " ", "the", " ", "the", " ")))
    panel = user.window.panels.text
    user.click(panel.show_ids)
    user.qtbot.waitUntil(lambda: panel.views.height() >= panel.ids_view.height_needed(), timeout=5000)
    assert "More text could change" in said_in(panel.findings())


def test_the_error_on_an_unknown_id_goes_with_the_next_paste(user):
    paste_ids(user, "1 99999")
    assert "Unknown id 99999" in user.error()
    paste_ids(user, str(ids_of(user, "fine")))
    assert user.error() is None


def test_the_rest_is_shown_beside_an_unknown_id(user):
    strip = paste_ids(user, str([*ids_of(user, "<b>"), 99999, *ids_of(user, "c")]))
    assert "Unknown id 99999" in user.error()
    assert "<|b|>|⟨unknown id 99999⟩|c" in said_in(strip)
    user.choose("Five words")
    assert "99999" not in said_in(strip)


def test_invisible_characters_are_listed_and_found(user):
    strip = user.paste("one\u200b two\xa0\u200b").window.panels.text.findings()
    user.until(strip.isVisible)
    assert "3 invisible characters" in said_in(strip)
    table = user.settle().click_link(strip, "List them").dialog().table
    assert [row[1] for row in rows_of(table)] == ["U+200B ZERO WIDTH SPACE", "U+00A0 NO-BREAK SPACE"]
    table.activated.emit(table.model().index(1, 0))
    assert user.window.state.text.cursor == 10
    user.editor.replace_all("plain")
    user.until(strip.isHidden)


def test_show_ids_says_how_the_end_could_be_cut_anew(user):
    panel = user.paste("It is ").window.panels.text
    strip = user.click(panel.show_ids).window.panels.text.findings()
    assert "If the comes next, · becomes ·the" in said_in(strip)
    dialog = user.settle().click_link(strip, "Show all").dialog()
    assert "·the" in [row[2] for row in rows_of(dialog.table, most=50)]
    dialog.reject()
    user.click(panel.show_ids)
    assert not strip.isVisible()


def test_contexts_copies_the_ids_of_a_words_spellings(user):
    user.paste("so the end").click_text("the").click_section("Contexts")
    panel = user.panel(PanelId.CONTEXTS)
    user.click_link(panel, "Copy the ids")
    tokenizer = user.workspace.project.tokenizer
    expected = [
        each for each in range(tokenizer.size) if tokenizer.token(each).data.strip().lower() == b"the"
    ]
    assert len(expected) > 1 and QGuiApplication.clipboard().text() == str(expected)
