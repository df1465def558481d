"""A launch restores everything from the settings and the autosave that the first release wrote.

`release_home/` was written by that release, and must never be made again by a later one.
"""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget

from bpe_explorer.compare.pricing import Terms
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme

HOME = Path(__file__).with_name("release_home")


@pytest.fixture
def returning(launch, tmp_path):
    shutil.copytree(HOME, tmp_path, dirs_exist_ok=True)
    return launch().settle()


def test_the_open_tokenizers_come_back_with_the_fork_the_text_and_the_step(returning):
    switcher, project = returning.window.panels.switcher, returning.workspace.project
    assert returning.error() is None
    assert [switcher.itemText(row) for row in range(switcher.count())] == [
        "Five words · Fork 1",
        "Pasted text · gpt4o",
        "Pasted text · gpt4o (2)",
    ]
    assert (project.fork.name, [edit.step for edit in project.fork.edits]) == ("Fork 1", [6])
    assert (returning.window.state.text.text, returning.workspace.step) == ("walking in the salt", 4)
    assert returning.painted().startswith("w|al|k|ing|</w>|in|</w>|")

    returning.choose("Next Tokenizer")
    assert returning.workspace.project.corpus.text == b"low lower lowest new newer newest"
    assert (returning.window.state.tokenizers.path, returning.workspace.step) == (Path("/data/low.bpex"), 8)
    assert returning.window.windowTitle() == "low.bpex* – BPE Explorer"

    returning.choose("Next Tokenizer")
    assert returning.workspace.project.corpus.text == b"one two three, one two, one"
    assert (returning.window.windowTitle(), returning.workspace.step) == ("Pasted text – BPE Explorer", 6)


def test_the_docks_are_where_they_were_left(returning):
    window, area = returning.window, Qt.DockWidgetArea
    docks = {dock.objectName(): dock for dock in window.findChildren(QDockWidget)}
    assert {name: (window.dockWidgetArea(dock), dock.isVisible()) for name, dock in docks.items()} == {
        "Corpus": (area.LeftDockWidgetArea, True),
        "Merges": (area.LeftDockWidgetArea, True),
        "Why": (area.BottomDockWidgetArea, True),
        "Chart": (area.RightDockWidgetArea, False),
    }
    assert window.height() == 740


def test_the_theme_the_zooms_and_the_switches_are_as_they_were(returning):
    window = returning.window
    assert (theme.current().is_dark, theme.current().is_colour_blind, theme.zoom()) == (True, True, 1.25)
    assert not window.panels.chart.log_scale.isChecked()  # That release saved it as ticked for everybody.
    assert window.panels.text.template.isChecked()
    assert not window.panels.text.specials.isChecked()
    returning.press("F5")
    assert theme.zoom() == 2


def test_compare_has_its_rows_and_their_terms(returning):
    assert returning.window.panels.compare.is_built
    comparison = returning.panel(PanelId.COMPARE).comparison
    assert [(each.kind, each.values, each.is_ticked, each.colour) for each in comparison.choices] == [
        ("tokenizer", [], True, 0),
        ("tokenizer", [], True, 1),
        ("tokenizer", [], False, 2),
        ("dropout", [0.25, 7], True, 3),
        ("spaces", [], True, 4),
    ]
    assert comparison.terms_of(comparison.choices[0]) == Terms(price=2.5, context=4)
    assert returning.editor.cut_offs


def test_a_figure_has_the_look_that_was_chosen(returning):
    dialog = returning.choose("Coloured Text…").dialog()
    boxes = (dialog.light, dialog.transparent, dialog.caption, dialog.ids)
    assert [box.isChecked() for box in boxes] == [True, True, False, True]
    dialog.reject()


def test_the_recent_files_are_listed(returning):
    menu = returning.window.files.recent
    menu.aboutToShow.emit()
    assert [Path(entry.text()) for entry in menu.actions()] == [
        Path("/data/low.bpex"),
        Path("/data/corpus.txt"),
    ]
