"""Typing a corpus in the left panel, editing a sample, the two goals, and renaming."""

from driver import rows_of
from layout_faults import faults_in
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bpe_explorer.core.settings import Settings
from bpe_explorer.ui.panels.count_model import DELETE

FIVE_WORDS = (("walk", "11"), ("singing", "10"), ("salt", "8"), ("paint", "6"), ("talking", "2"))


def titles(user):
    return [opened.title for opened in user.window.state.tokenizers.all]


def counts(user):
    pieces = user.workspace.project.training.pieces
    return list(zip([piece.decode() for piece in pieces.pieces], pieces.counts.tolist(), strict=True))


def notice(user):
    notice = user.window.panels.corpus.training.notice
    return notice.text() if notice.isVisible() else None


def test_text_trains_quietly_as_it_is_typed(newcomer, tmp_path):
    panel, workspace = newcomer.window.panels.corpus, newcomer.workspace
    disturbances = []
    workspace.progress_changed.connect(lambda: disturbances.append(workspace.progress))
    newcomer.click(panel.type_button)
    assert panel.training.status.text().startswith("Type some words")
    assert titles(newcomer.keys("low")) == ["Five words · classic", "My corpus · classic"]
    assert (workspace.step, workspace.last_step) == (3, 3)
    newcomer.keys(" lower lowest")
    assert (workspace.step, workspace.last_step) == (6, 6)
    assert counts(newcomer) == [("low", 1), ("lower", 1), ("lowest", 1)]

    newcomer.press("Alt+Left", "Alt+Left", "Ctrl+A", "Backspace")
    assert panel.training.status.text().startswith("Type some words")
    assert newcomer.keys("a").workspace.step == 1  # It has only one merge.
    assert newcomer.keys("bcdefgh").workspace.step == 4
    assert (disturbances, newcomer.error(), len(titles(newcomer))) == ([], None, 2)
    assert QApplication.focusWidget() is panel.box.text and faults_in(newcomer.window) == []

    (tmp_path / "real.txt").write_text("the cat sat on the mat")
    newcomer.drop(tmp_path / "real.txt").settle()
    assert workspace.project.training.settings == Settings.of() and not panel.box.isVisible()


def test_faulty_rows_are_named_and_come_back_with_the_last_keys(true_launch):
    first = true_launch()
    box = first.window.panels.corpus.box
    first.press("Ctrl+Shift+N").click(box.table_mode).keys("zoo 3,000,000,000\nbee\tmany\nzoo\t2\nant\t4\n")
    assert counts(first) == [("zoo", 3_000_000_000), ("ant", 4)]
    assert list(box.table.counts.faults) == [1, 2]
    assert box.faults.text().startswith("Row 2 is left out: “many” is not a whole number")
    first.click(box.text_mode)
    assert box.table_mode.isChecked() and notice(first).startswith("Correct or delete")
    QTest.keyClicks(QApplication.focusWidget(), "cow")
    first.window.close()  # The training on those keys has not even started.

    second = true_launch()
    box = second.window.panels.corpus.box
    rows = (("zoo", "3,000,000,000"), ("bee", "many"), ("zoo", "2"), ("ant", "4"), ("cow", "1"))
    assert box.table.isVisible() and box.table.counts.rows == rows
    second.click(box.table.viewport(), box.table.visualRect(box.table.counts.index(0, DELETE)).center())
    assert counts(second) == [("zoo", 2), ("ant", 4), ("cow", 1)]


def test_an_edited_sample_is_a_table_that_keeps_its_goal_and_its_forks(newcomer):
    panel, workspace = newcomer.window.panels.corpus, newcomer.workspace
    form = panel.form
    newcomer.click(panel.edit_button)
    assert titles(newcomer) == ["Five words · classic", "Five words (edited) · classic"]
    assert (panel.box.table.counts.rows, workspace.step) == (FIVE_WORDS, 0)
    newcomer.keys("zz\t50\n")  # The alphabet gains a z.
    assert (form.merges.value(), form.vocabulary_size.value(), workspace.last_step) == (6, 19, 6)
    newcomer.type_in(form.vocabulary_size, "20")
    assert (form.merges.value(), workspace.last_step) == (7, 7)
    panel.box.start_typing()
    newcomer.keys("q\t1\n")
    assert (form.merges.value(), form.vocabulary_size.value(), workspace.last_step) == (6, 20, 6)

    newcomer.press("Alt+Right", "Ctrl+B")
    panel.box.start_typing()
    newcomer.keys("bcdefhjm\t1\n")  # Now the alphabet alone is over 20 tokens, but the word must be kept.
    assert "smaller than the alphabet" in notice(newcomer) and counts(newcomer)[-1] == ("bcdefhjm", 1)
    newcomer.type_in(form.merges, "3")
    assert (notice(newcomer), workspace.last_step, len(workspace.project.forks)) == (None, 3, 1)
    form.model.setCurrentText("Unigram")
    assert len(titles(newcomer.settle())) == 3 and not form.merges.isVisible()


def test_train_offers_the_editors_text_and_a_switch_of_mode_loses_nothing(newcomer):
    panel = newcomer.window.panels.corpus
    assert panel.training.button.text() == "Train on Five words"
    newcomer.type_in(newcomer.editor, "low lower low").click(panel.training.button)
    assert "Five words, not from the editor" in notice(newcomer)
    newcomer.click(panel.training.other_button)
    assert counts(newcomer) == [("low", 2), ("lower", 1)] and panel.box.text.true_text() == "low lower low"
    newcomer.click(panel.box.table_mode)
    assert panel.box.table.counts.rows == (("low", "2"), ("lower", "1"))
    assert newcomer.window.state.tokenizers.all[1].project.corpus.text == b"low lower low"

    QGuiApplication.clipboard().setText("newest\t6\nwidest\t3\n")
    newcomer.press("Ctrl+V").settle()
    assert counts(newcomer) == [("low", 2), ("lower", 1), ("newest", 6), ("widest", 3)]


def test_pasted_counts_are_offered_as_a_table(newcomer):
    panel = newcomer.window.panels.corpus
    QGuiApplication.clipboard().setText("Counter({'walk': 11, 'salt': 8})")
    assert "looks like a table" in notice(newcomer.choose("Paste as Corpus"))
    newcomer.click(panel.training.other_button)
    assert counts(newcomer) == [("walk", 11), ("salt", 8)]
    assert (len(titles(newcomer)), notice(newcomer), panel.box.table.isVisible()) == (2, None, True)


def test_a_name_survives_training_saving_and_a_fork(newcomer, tmp_path):
    window = newcomer.window
    dialog = newcomer.press("Alt+Right", "F2").dialog()
    dialog.setTextValue(" <b>Mine</b> & co ")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert (window.windowTitle(), newcomer.settle().workspace.step) == ("<b>Mine</b> & co – BPE Explorer", 1)
    window.activateWindow()
    newcomer.until(window.isActiveWindow)
    newcomer.type_in(window.panels.corpus.form.merges, "7").press("Ctrl+T")
    assert (titles(newcomer), len(rows_of(window.panels.merges.table))) == (["<b>Mine</b> & co · classic"], 7)
    newcomer.press("Ctrl+B").answer_dialogs(tmp_path / "work.bpex").press("Ctrl+S", "Ctrl+O")
    assert titles(newcomer) == ["<b>Mine</b> & co · Fork 1"]
    assert window.windowTitle() == "work.bpex – <b>Mine</b> & co – BPE Explorer"


def test_the_editor_shows_the_typed_words_until_it_has_a_text_of_the_users(newcomer):
    panel, text = newcomer.window.panels.corpus, newcomer.window.state.text
    newcomer.click(panel.type_button).keys("low low").keys(" lower")
    assert text.text == "low lower"
    newcomer.type_in(newcomer.editor, "slow").type_in(panel.box.text, "new newer")
    assert (text.text, counts(newcomer)) == ("slow", [("new", 1), ("newer", 1)])


def test_a_space_moves_on_from_a_word_and_from_a_count(newcomer):
    panel = newcomer.window.panels.corpus
    newcomer.click(panel.type_button).click(panel.box.table_mode).keys("newest 6 widest 3 ")
    assert counts(newcomer) == [("newest", 6), ("widest", 3)]
    assert newcomer.window.state.text.text == "newest widest"
