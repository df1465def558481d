import pytest
from driver import rows_of, said_in
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMessageBox, QToolButton
from support import FIVE_WORDS, history

from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.ui.panel_id import PanelId


def pairs(user):
    return [row[1] for row in rows_of(user.window.panels.merges.table)]


def click_button(user, panel, text):
    (button,) = (each for each in panel.findChildren(QToolButton) if each.text() == text)
    return user.click(button)


def test_a_ban_retrains_shows_the_difference_and_is_undone(student):
    original, panel = student.workspace.project, student.panel(PanelId.WHAT_IF)
    click_button(
        student.click_row(student.window.panels.merges.table, 0), student.window.panels.merges, "Ban"
    )
    assert rows_of(student.window.panels.merges.table, 1)[0][1:5] == ["n+g", "ng", "12", "22"]
    assert student.window.panels.chart.isVisible()  # The ban has left the tabs alone.
    assert "Fork 1, which has 1 change. The What if tab says" in student.window.statusBar().currentMessage()
    student.click_tab("What if")
    said = said_in(panel.difference)
    assert panel.isVisible() and "First change at step 1: n + g , in place of i + n" in said
    assert (
        "New tokens ng Lost tokens in 1 word" in said
        and "1 word of the corpus splits differently 6 p | a | in" in said
    )
    assert pairs(student.press("Ctrl+Z"))[0] == "i+n"
    assert pairs(click_button(student, panel, "Redo"))[0] == "n+g"
    QTest.keyClick(panel.forks, Qt.Key.Key_Up)
    assert student.settle().workspace.project.tokenizer is original.tokenizer


def test_a_fork_whose_changes_are_undone_has_a_worksheet(student):
    student.press("Ctrl+B").choose("Export a Worksheet…")
    assert "Choose Original at the top of the What if tab" in student.error()
    student.press("Ctrl+Z").choose("Export a Worksheet…")
    assert student.workspace.project.fork and student.dialog().windowTitle() == "Export a Worksheet"
    student.dialog().reject()


@pytest.mark.parametrize("before_presenting", [(), ("Ctrl+B",)])
def test_a_ban_in_a_presentation_leaves_the_focus_on_no_button(student, before_presenting):
    student.click_text("alk").press(*before_presenting, "F5", "Ctrl+B")
    assert not student.window.panels.chart.isVisible()
    changes = "2 changes" if before_presenting else "1 change"
    assert student.window.statusBar().currentMessage() == f"You are in Fork 1, which has {changes}."
    student.press("Ctrl+Z")
    changes = "1 change" if before_presenting else "no changes"
    assert student.window.statusBar().currentMessage() == f"You are in Fork 1, which has {changes}."
    student.press("Esc")
    assert not isinstance(QApplication.focusWidget(), QAbstractButton)
    assert len(student.press("Space").workspace.project.fork.edits) == len(before_presenting)


def test_advanced_opens_only_for_a_tokenizer_that_arrives_with_such_settings(user):
    advanced = user.window.panels.corpus.form.advanced
    dialog = user.choose("Pattern Workbench…").dialog()
    user.type_in(dialog.pattern, r"\d|\p{L}+").click(dialog.main_button)
    assert user.workspace.project.fork and not advanced.isChecked()
    user.window.state.tokenizers.arrived.emit(user.workspace.project)
    assert advanced.isChecked()
    user.window.state.tokenizers.arrived.emit(user.workspace.project.original)
    assert not advanced.isChecked()
    user.click(advanced).window.state.tokenizers.arrived.emit(user.workspace.project.original)
    assert advanced.isChecked()


def test_no_line_ends_inside_the_mark_of_a_words_end(student):
    view = student.click_tab("What if").panel(PanelId.WHAT_IF).difference
    view.say(Sentence.of("It joins {token}, in “t” + “</w>”.", token=Quote("t</w>")))
    for width in range(100, 300, 4):
        view.document().setTextWidth(width)
        view.document().size()  # This lays the text out.
        block = view.document().firstBlock()
        for number in range(1, block.layout().lineCount()):
            assert not block.text()[block.layout().lineAt(number).textStart() :].startswith("w>")


def test_ban_takes_the_merge_of_the_token_that_was_clicked(student):
    student.click_text("alk").press("Ctrl+B")
    assert str(student.workspace.project.fork.edits[0]) == "Ban “al” + “k”"
    why = student.press("Alt+End").click_text("walking").click_tab("Why").window.panels.why
    # "walking" is 3 tokens with the ban and without it, but "talking" now needs one more.
    assert "You banned al + k" in said_in(why.sentences) and "banned" not in said_in(why.summary)
    student.paste("talking")
    assert "4 tokens here, and 3 in the original. You banned al + k" in said_in(why.summary)
    assert "al+k" in pairs(student.click_link(why.summary, "Lift the ban"))


def test_a_move_ahead_of_its_parts_is_refused_and_another_is_made(student):
    dialog = student.click_row(student.window.panels.merges.table, 4).press("Ctrl+M").dialog()
    student.type_in(dialog.step, "2")
    assert "“al”, which is made only at step 3" in dialog.notice.text() and not dialog.main_button.isEnabled()
    student.type_in(dialog.step, "4").press("Return")
    assert rows_of(student.window.panels.merges.table)[3] == ["4", "al+k", "alk", "15", "13", "you"]


def test_a_merge_is_forced(student):
    dialog = student.press("Alt+Home").choose("Force a Merge…").dialog()
    student.type_in(dialog.rule, "p+a").click(dialog.main_button)
    assert pairs(student)[:2] == ["p+a", "i+n"]


def test_a_table_of_counts_has_the_size_of_its_text(student):
    table = "".join(f"{word} {count}\n" for word, count in FIVE_WORDS.items())
    corpus = Corpus("counts", text=table.encode(), is_count_table=True)
    student.window.state.what_if.train(student.workspace.project.training.settings, corpus)
    click_button(student.settle(), student.click_tab("Step").panel(PanelId.NEXT_PAIRS), "By hand")
    labels = student.window.panels.corpus.findChildren(QLabel)
    assert "counts: 227 bytes, 227 tokens." in [label.text() for label in labels]


def test_merges_are_picked_by_hand_from_next_pairs(student):
    panel = student.click_tab("Step").panel(PanelId.NEXT_PAIRS)
    click_button(student, panel, "By hand")
    for row in (2, 0):
        click_button(student.click_row(panel.table, row), panel, "Merge next")
    assert pairs(student) == ["a+l", "i+n"]
    assert student.painted().startswith("w|al|k|in|g|</w>|")


def test_a_typed_rule_list_is_checked_and_applied(user):
    dialog = user.paste("ram").choose("Write the Rules…").dialog()
    user.type_in(dialog.rules, "a+m, ra+m")
    assert (
        dialog.notice.text().startswith("Line 1: “ra” + “m” uses “ra”") and not dialog.main_button.isEnabled()
    )
    user.type_in(dialog.rules, "a+m, r+a, ra+m")
    assert dialog.preview.toPlainText().replace("\u200e", "").split("\u200b")[:2] == ["r", "am"]
    assert user.click(dialog.main_button).painted() == "r|am"


def test_an_opened_tokenizer_is_extended_and_the_fork_comes_back_at_the_next_launch(
    launch, model_files, tmp_path
):
    (corpus := tmp_path / "new.txt").write_text("quokka\n" * 5)
    user = launch(model_files["gpt2"])
    last, dialog = user.workspace.last_step, user.paste("quokka").choose("Extend from a Corpus…").dialog()
    user.answer_dialogs(corpus).click(dialog.choose).type_in(dialog.merges, "50").click(dialog.main_button)
    assert user.painted() == "quokka" and "Every old id is kept. Then the pairs ran out" in user.error()
    user.window.close()
    again = launch()
    assert again.painted() == "quokka"
    assert again.choose("Undo Change").workspace.last_step == last


def test_the_workbench_cuts_live_and_forks(user):
    dialog = user.paste("pay 12345").choose("Pattern Workbench…").dialog()
    assert said_in(dialog.pieces) == "pay(1) ·(7) 123(3) 45(3)" and not dialog.main_button.isEnabled()
    user.type_in(dialog.pattern, "(")
    assert "not a valid regular expression" in dialog.notice.text()
    user.type_in(dialog.pattern, r"\d|\p{L}+")
    assert said_in(dialog.pieces) == "pay(2) ·(–) 1(1) 2(1) 3(1) 4(1) 5(1)"
    assert user.click(dialog.main_button).workspace.project.training.settings.pattern == r"\d|\p{L}+"
    assert user.workspace.project.original.training.settings.pattern == "gpt4o"


def test_the_tie_rule_and_the_train_button_edit_the_fork(user, monkeypatch):
    original = user.paste("cd\ncd\nab\nab\nef\nef").choose("Paste as Corpus").workspace.project
    assert pairs(user.choose("lexicographic")) == ["e+f", "c+d", "a+b"]
    user.type_in(user.window.panels.corpus.form.vocabulary_size, "257").click(
        user.window.panels.corpus.training.button
    )
    assert pairs(user) == ["e+f"]
    monkeypatch.setattr(QMessageBox, "exec", lambda *_: QMessageBox.StandardButton.Yes)
    project = user.choose("Delete This Fork").workspace.project
    assert history(project) == history(original) and not project.forks


def test_a_ban_keeps_the_users_place(user):
    step = user.click_text("lighthouse").workspace.merge_in_view
    assert user.press("Ctrl+B").workspace.merge_in_view == step < user.workspace.step


def test_typed_rules_outlast_escape_and_start_a_fork_of_their_own(student):
    dialog = student.press("Ctrl+B").choose("Write the Rules…").dialog()
    student.type_in(dialog.rules, "w+a").press("Esc")
    student.click(student.choose("Write the Rules…").dialog().main_button)
    assert (pairs(student), student.workspace.project.fork.name) == (["w+a"], "Fork 2")


def test_space_clicks_no_button_that_had_the_focus_before_a_presentation(student):
    show_ids = student.window.panels.text.show_ids
    student.click(show_ids).click(show_ids)
    assert show_ids.hasFocus()
    student.press("F5", "Space")
    assert not show_ids.isChecked()
    student.press("Esc")
