"""Compare loses no conversation, and hides neither a note on a row nor a damaged autosave."""

from dataclasses import replace

from driver import said_in
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QMessageBox
from support import trained

from bpe_explorer.compare.pricing import Terms
from bpe_explorer.project.project import Project
from bpe_explorer.ui.compare.row_choice import RowKind
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.panel_id import PanelId


def chat_page(user):
    return user.choose("Chat Templates").settle().panel(PanelId.COMPARE).chat


def write(page, text):
    page.messages.editors[-1].content.show_text(text)


def earlier_conversations(user):
    menu = user.menu("Earlier Texts")
    menu.aboutToShow.emit()
    return {entry.text(): entry for entry in menu.actions() if entry.text().startswith("Chat")}


def test_a_conversation_that_another_window_writes_over_comes_back_whole(true_launch):
    first, second = true_launch(), true_launch()
    one = chat_page(first)
    write(one, "ON")
    write(one, "ONE\né")
    one.arguments.show_text('{"tools": ')
    one.asks_for_reply.setChecked(False)
    two = chat_page(second)  # It starts with the first window's conversation.
    write(two, "TWO")
    two.arguments.show_text("")
    two.asks_for_reply.setChecked(True)
    first.window.close()
    second.window.close()

    user = true_launch()
    (title,) = earlier_conversations(user)
    assert title == "Chat conversation: ONE é"
    text = user.window.state.text.text
    earlier_conversations(user)[title].trigger()
    page = user.settle().panel(PanelId.COMPARE).chat
    assert page.isVisible() and page.messages.messages[-1].content == "ONE\né"
    assert page.arguments.true_text() == '{"tools": ' and not page.asks_for_reply.isChecked()
    assert set(earlier_conversations(user)) == {title, "Chat conversation: TWO"}
    assert user.window.state.text.text == text


def test_two_windows_that_type_in_turn_keep_each_others_conversations_and_prices(true_launch):
    first, second = true_launch(), true_launch()
    one, two = chat_page(first), chat_page(second)
    for page, text in ((one, "A"), (two, "B"), (one, "C")):
        write(page, text)
    for page, kind in ((one, RowKind.FIXED), (two, RowKind.SPACES)):
        page.comparison.set_terms(page.comparison.add(kind, None), Terms(2, 100))
    first.window.close()
    second.window.close()
    user = true_launch()
    assert set(earlier_conversations(user)) == {"Chat conversation: A", "Chat conversation: B"}
    comparison = chat_page(user).comparison
    for kind in (RowKind.FIXED, RowKind.SPACES):
        assert comparison.terms_of(comparison.add(kind, None)) == Terms(2, 100)


def test_a_text_that_only_starts_like_a_conversation_goes_to_the_editor(newcomer):
    newcomer.window.state.earlier_texts.bring_back("Chat conversation: mine\n[]")
    assert newcomer.settle().window.state.text.text == "Chat conversation: mine\n[]"


def test_every_page_has_the_notes_of_the_ticked_rows_by_name(newcomer):
    project = trained("ab ab abc abc")
    details = replace(project.tokenizer.details, notes=("Its <b>ids</b> may be wrong.",))
    tokenizers = newcomer.window.state.tokenizers
    tokenizers.add_aside(Project.of("Odd", replace(project.tokenizer, details=details)))
    compare = newcomer.panel(PanelId.COMPARE)
    comparison = compare.comparison
    choices = [comparison.choices[-1]]
    choices += [
        comparison.add(kind, tokenizers.all[-1]) for kind in (RowKind.STEP, RowKind.DROPOUT, RowKind.DYNAMIC)
    ]
    names = ", ".join(choice.row.name for choice in choices)
    for entry in newcomer.window.panels.compare.page_actions:
        entry.trigger()
        newcomer.settle()
        assert compare.notes.isVisible() and compare.notes.verticalScrollBar().maximum() == 0
        assert said_in(compare.notes) == f"{names}: Its <b>ids</b> may be wrong."
    for choice in choices:
        choice.is_ticked = False
    comparison.refresh()
    assert not compare.notes.isVisible()


def test_the_key_for_the_editor_focuses_it_from_every_page(newcomer):
    for entry in newcomer.window.panels.compare.page_actions:
        entry.trigger()
        newcomer.settle().press("Ctrl+E")
        assert QApplication.focusWidget() is newcomer.editor, entry.text()
    assert "xyz" in newcomer.keys("xyz").window.state.text.text


def test_every_damaged_autosave_that_is_tried_is_named_and_moved(newcomer, true_launch, tmp_path):
    for number in range(4):
        QGuiApplication.clipboard().setText(f"corpus {number}")
        newcomer.choose("Paste as Corpus").window.state.tokenizers.rename(
            f"{number} " + "long name " * 16 + "end"
        )
    titles = [opened.title for opened in newcomer.settle().window.state.tokenizers.all]
    newcomer.window.close()
    damaged = list((tmp_path / "state" / "open").iterdir())
    for file in damaged:
        file.write_bytes(file.read_bytes()[:100])
    user = true_launch()
    chat_page(user)
    assert len(titles) == len(damaged) == 5 and "5 tokenizers could not be opened" in user.error()
    assert all(title in user.error() for title in titles)
    assert not any(file.exists() for file in damaged)
    assert len(list((tmp_path / "state").glob("unreadable-*.bpex"))) == 5


def test_a_short_question_leaves_room_for_its_title_and_the_title_bars_buttons(newcomer, monkeypatch):
    def spare_width(box):
        box.show()
        box.hide()
        return box.width() - box.fontMetrics().horizontalAdvance(box.windowTitle())

    monkeypatch.setattr(QMessageBox, "exec", spare_width)
    assert ask(newcomer.window, "Open a Conversation", "Replace it?", Button.Yes) > 150
