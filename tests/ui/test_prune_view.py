"""Pruning in the Vocabulary tab."""

import pytest
from driver import on_chart, rows_of
from PySide6.QtTest import QTest
from support import sample_text

from bpe_explorer.ui.panel_id import PanelId


def vocabulary_of(user):
    return user.click_tab("Vocabulary").panel(PanelId.VOCABULARY)


def test_the_slider_the_chart_and_the_box_choose_one_size(user):
    panel = vocabulary_of(user)
    view = user.click(panel.prune_button).settle().panel(PanelId.VOCABULARY).pruning
    old = user.workspace.project
    view.slider.setFocus()
    user.press("Home")
    # With only the 256 bytes, each byte is a token.
    assert view.vocabulary_size.value() == view.chart.cursor_x == 256
    assert f"about {old.stats.pieces.total_bytes:,} tokens" in view.chart.readout.text()

    user.click(view.chart, on_chart(view.chart, 500))
    size = view.vocabulary_size.value()
    assert abs(size - 500) < 10 and 0 < view.slider.value() < view.slider.maximum()
    user.click(view.prune).settle()
    assert user.workspace.project.tokenizer.size == size and view.vocabulary_size.value() < size
    view.slider.setFocus()
    user.press("End")
    assert view.vocabulary_size.value() == size - 1
    assert user.choose("Undo Change").settle().workspace.project.tokenizer.size == old.tokenizer.size


def test_a_pinned_token_stays_with_its_parts(student):
    panel = vocabulary_of(student)
    assert not panel.pin.isEnabled()
    student.click_row(panel.table, 17).click(panel.pin)
    pinned = rows_of(panel.table, 99)[17]
    assert pinned[-1].startswith("pinned") and panel.pin.text() == "Unpin"

    view = panel.pruning
    student.click(panel.prune_button).settle()
    view.slider.setFocus()
    student.press("Home").click(view.prune).settle()
    assert "1 pinned token" in view.summary.text() and "No token can be removed" in view.chart.message.text()
    student.click(view.unpin_all).settle()
    view.slider.setFocus()
    student.press("End", "Home")
    assert view.prune.isEnabled() and view.vocabulary_size.value() == 12
    student.click(view.back)
    tokens = [row[1] for row in rows_of(panel.table, 99)]
    assert pinned[1] in tokens and 12 < len(tokens) < 18


def test_a_trained_tokenizer_is_pruned_for_another_corpus_in_a_fork(user, tmp_path):
    (code := tmp_path / "code.txt").write_text(sample_text("code"), "utf-8")
    panel = vocabulary_of(user)
    user.click(panel.prune_button).answer_dialogs(code).click(panel.pruning.corpus).settle()
    project = user.click(panel.pruning.prune).settle().workspace.project
    assert project.is_pruned and project.corpus.name == "code.txt" and project.original.training


def pruned_to(user, size):
    panel = vocabulary_of(user)
    user.click(panel.prune_button).type_in(panel.pruning.vocabulary_size, str(size)).press("Return")
    user.click(panel.pruning.prune)
    return panel.pruning


@pytest.mark.parametrize(("size", "reason"), [(5, "because 12 must stay"), (5000, "has only 18 tokens")])
def test_a_size_that_cannot_be_had_stays_in_the_box_with_the_reason(student, size, reason):
    view = pruned_to(student, size)
    assert view.vocabulary_size.value() == size and reason in view.chart.note.text()
    assert reason in student.error() and not student.workspace.project.fork
    student.type_in(view.vocabulary_size, "15").press("Return")
    assert not view.chart.note.text()


def test_the_legend_gives_the_finished_original_beside_a_pruned_fork(student):
    totals = student.workspace.project.stats.totals
    pruned_to(student, 15)
    legend = student.window.panels.chart.view.legend
    assert legend.values[1] == f"{totals[6]} at its end, {totals[3]} at this step"


def test_pins_come_back_with_a_pruned_fork(student, launch):
    panel = vocabulary_of(student)
    student.click_row(panel.table, 17).click(panel.pin)
    pruned_to(student, 17)
    student.window.close()
    again = launch()
    panel = vocabulary_of(again)
    again.click(panel.prune_button)
    assert again.workspace.project.is_pruned and "1 pinned token" in panel.pruning.summary.text()
    again.click(panel.pruning.unpin_all)
    assert "no pinned tokens" in panel.pruning.summary.text()


def test_extending_after_a_prune_fills_the_originals_size_with_characters_too(launch, model_files, tmp_path):
    (corpus := tmp_path / "new.txt").write_text("ሰላም ሰላም ሰላም", "utf-8")
    user = launch(model_files["sentencepiece"])
    size = user.workspace.project.tokenizer.size
    panel = vocabulary_of(user)
    user.click(panel.prune_button).answer_dialogs(corpus).click(panel.pruning.corpus)
    user.type_in(panel.pruning.vocabulary_size, str(size - 5)).press("Return").click(panel.pruning.prune)
    dialog = user.choose("Extend from a Corpus…").dialog()
    assert dialog.vocabulary_size.value() == size
    QTest.keyClick(dialog.add_characters, " ")
    user.click(dialog.choose).click(dialog.main_button)
    assert "Added 3 characters and 2 merges" in user.error() and user.workspace.project.tokenizer.size == size


def test_a_pruned_fork_is_exported_as_a_folder_and_a_later_export_names_its_map(student, tmp_path):
    (folder := tmp_path / "out").mkdir()
    pruned_to(student, 15)
    dialog = student.choose("Export…").dialog()
    student.settle().answer_dialogs(folder).click(dialog.export)
    assert (folder / "id_map.json").exists()
    dialog = student.choose("Undo Change").choose("Export…").dialog()
    student.settle().answer_dialogs(folder / "tokenizer.json").click(dialog.export)
    assert "did not replace its id_map.json" in student.error()


def test_what_cannot_be_pruned_says_why(launch, model_files):
    user = launch(model_files["gpt2"])
    panel = vocabulary_of(user)
    view = panel.pruning
    user.click(panel.prune_button)
    assert "Choose one with Corpus…" in view.chart.message.text() and not view.prune.isEnabled()
    user.drop(model_files["bert"]).settle()
    assert "Only BPE can be pruned" in view.chart.message.text() and not view.corpus.isEnabled()


def test_the_key_for_searching_brings_the_table_back(student):
    panel = vocabulary_of(student)
    student.click(panel.prune_button).press("Ctrl+Shift+F")
    assert panel.search.hasFocus() and panel.table.isVisible() and not panel.pruning.isVisible()
