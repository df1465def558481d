import csv

from driver import LEFT, rows_of, said_in
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from tiny_model import write_model

from bpe_explorer.ui.panel_id import PanelId


def vocabulary_of(user):
    return user.click_tab("Vocabulary").panel(PanelId.VOCABULARY)


def test_many_rows_are_selected_copied_and_exported(student, tmp_path):
    panel = vocabulary_of(student)
    table = panel.table

    def exported_ids():
        student.answer_dialogs(tmp_path / "tokens.csv").click(panel.export)
        with (tmp_path / "tokens.csv").open(encoding="utf-8-sig", newline="") as stream:
            return [int(row["id"]) for row in csv.DictReader(stream)]

    def copied_ids():
        student.press("Ctrl+C")
        return [int(line.split("\t")[0]) for line in QGuiApplication.clipboard().text().splitlines()[1:]]

    student.click_row(table, 3)
    assert exported_ids() == list(range(18))
    place = table.visualRect(table.model().index(1, 0)).center()
    QTest.mouseClick(table.viewport(), LEFT, Qt.KeyboardModifier.ControlModifier, place)
    assert copied_ids() == exported_ids() == [1, 3]
    table.setFocus()
    student.choose("Select All")
    assert copied_ids() == list(range(18))


def test_the_tokens_that_are_new_in_a_fork(student):
    old_tokens = {row[1] for row in rows_of(vocabulary_of(student).table, 99)}
    panel = vocabulary_of(student)
    panel.trait.setCurrentText("New in this fork")
    assert "needs a fork" in student.settle().panel(PanelId.VOCABULARY).table.placeholder
    student.window.state.what_if.ban(1)
    student.settle().settle()
    new_tokens = {row[1] for row in rows_of(panel.table, 99)}
    panel.trait.setCurrentText("All tokens")
    student.settle()
    assert new_tokens and new_tokens == {row[1] for row in rows_of(panel.table, 99)} - old_tokens


def test_the_audit_leads_to_stories_and_texts_and_is_exported(launch, tmp_path):
    (folder := tmp_path / "model").mkdir()
    write_model(folder, words=["<script>", "2024"], untrained=["<script>"])
    user = launch(folder)
    panel = vocabulary_of(user)
    view = user.click(panel.audit_button).panel(PanelId.VOCABULARY).audit.prose
    assert "1 candidate" in said_in(view) and "<script>" in said_in(view)
    user.click_link(view, "story")
    assert user.workspace.highlights.selected == 275 and user.panel(PanelId.STORY).isVisible()
    user.click_link(view, "try")
    assert user.window.state.text.text.endswith("1000")
    user.answer_dialogs(tmp_path / "audit.html").click(panel.export)
    assert "&lt;script&gt;" in (tmp_path / "audit.html").read_text("utf-8")
    user.type_in(panel.search, "script")
    assert panel.table.isVisible() and not view.isVisible()


def test_leaving_the_audit_cancels_it(student):
    panel = vocabulary_of(student)
    panel.audit_button.click()
    assert "Cancel" in said_in(panel.audit.prose) and not panel.export.isEnabled()
    panel.audit_button.click()
    assert student.settle() and panel.audit.report is None
    assert student.click(panel.audit_button) and panel.audit.report
