from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from driver import LEFT, chart_reading, curve_of, rows_of
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip
from support import by_hand

from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.project.project import Project
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.step_slider import step_at


def handles(user):
    """Everything that shows the step."""
    window = user.window
    row = window.panels.merges.table.currentIndex().row()
    return {
        user.workspace.step,
        window.panels.steps.slider.value(),
        window.panels.steps.step_box.value(),
        row + 1,
    }


def test_merge_table_shows_step_pair_token_id_count_and_ties(student):
    student.type_in(student.window.panels.corpus.form.vocabulary_size, "19").press("Ctrl+T")
    rows = rows_of(student.window.panels.merges.table)
    assert (rows[0], rows[6]) == (["1", "i+n", "in", "12", "28", ""], ["7", "w+alk", "walk", "18", "11", "="])


def test_keys_buttons_rows_and_the_typed_step_move_one_step(student):
    steps = student.window.panels.steps
    for key, step in (("Alt+Home", 0), ("Alt+Right", 1), ("Ctrl+]", 2), ("Alt+End", 6), ("Alt+Left", 5)):
        assert handles(student.press(key)) == {step}
    assert handles(student.click(steps.widgetForAction(steps.back))) == {4}
    assert handles(student.press("Ctrl+G", "2", "Return")) == {2}
    assert handles(student.click_row(student.window.panels.merges.table, 4)) == {5}
    assert handles(student.press("Up")) == {4}


def test_focusing_the_table_leaves_the_step_alone(student):
    student.press("Alt+Home", "Ctrl+F", "Tab")
    assert student.window.panels.merges.table.hasFocus()
    assert handles(student) == {0}


def test_next_change_skips_merges_that_leave_the_text_alone(student):
    student.paste("salt").press("Alt+Home")
    assert [student.press(key).workspace.step for key in ("Alt+Down", "Alt+Down", "Alt+Down", "Alt+Up")] == [
        3,
        4,
        4,
        3,
    ]


def test_play_starts_again_from_the_alphabet_and_stops_at_the_end(student):
    seen = []
    student.workspace.step_changed.connect(lambda: seen.append(student.workspace.step))
    student.window.panels.steps.speed.setCurrentText("20 steps/s")
    student.press("Ctrl+P").until(lambda: not student.window.panels.steps.playing)
    assert seen == [0, 1, 2, 3, 4, 5, 6]
    student.window.panels.steps.speed.setCurrentText("1 step/s")
    assert student.press("Ctrl+P").window.panels.steps.play.text() == "&Pause"
    assert not student.press("Ctrl+P").window.panels.steps.playing


@pytest.mark.parametrize("last", [6, 240, 260, 32_512, 200_000])
def test_each_of_the_first_hundred_steps_has_a_pixel_on_the_slider(last):
    reached = {step_at(pixel / 300, last) for pixel in range(301)}
    assert reached >= {*range(min(last, 100) + 1), last}


def test_what_was_just_joined_is_outlined(student):
    def outlined():
        picture = student.editor.viewport().grab().toImage()
        boxes = student.boxes()
        tops = (
            picture.pixelColor(left + width // 2, top - 1) for left, top, width, _ in boxes.edges.tolist()
        )
        # The accent is a strong blue; the ink of a tall letter and the tokens' tints are not.
        return [token for token, top in zip(boxes.tokens, tops, strict=True) if top.blue() - top.red() > 70]

    student.paste("walking singing").press("Ctrl+G", "2", "Return")
    assert outlined() == [13, 13, 13]
    student.press("Alt+Right")
    assert outlined() == [14]


def test_a_token_clicked_in_the_editor_is_lit_in_the_tables(student):
    student.click_text("alking")
    assert student.window.panels.merges.table.highlights.selected == 16
    assert student.window.panels.corpus.words.table.highlights.selected == 16


def test_search_finds_merges_and_enter_goes_to_the_first(student):
    merges = student.window.panels.merges
    assert [row[2] for row in rows_of(student.type_in(merges.search, "al").window.panels.merges.table)] == [
        "al",
        "alk",
    ]
    assert student.press("Return").workspace.step == 3
    assert student.click_row(merges.table, 1).workspace.step == 5
    assert rows_of(student.type_in(merges.search, "zz").window.panels.merges.table) == []
    assert len(rows_of(student.type_in(merges.search, "").window.panels.merges.table)) == 6


def test_word_list_is_split_as_at_the_step_and_can_be_searched(student):
    words = student.window.panels.corpus.words
    assert rows_of(words.table, 2) == [["w|alk|</w>", "11"], ["s|ing|ing</w>", "10"]]
    assert rows_of(student.press("Alt+Left", "Alt+Left").window.panels.corpus.words.table, 1) == [
        ["w|al|k|</w>", "11"]
    ]
    assert [
        count for _, count in rows_of(student.type_in(words.search, "ing").window.panels.corpus.words.table)
    ] == ["10", "2"]
    student.click_row(words.table, 1).press("Return")
    assert student.window.state.text.text.endswith("\ntalking")


def test_next_pairs_foretell_the_next_merge(student):
    student.choose("Next Pairs").press("Alt+Home")
    assert [row[:2] for row in rows_of(student.panel(PanelId.NEXT_PAIRS).table, 3)] == [
        ["i+n", "28"],
        ["n+g", "22"],
        ["a+l", "21"],
    ]
    assert rows_of(student.press("Alt+Right").panel(PanelId.NEXT_PAIRS).table, 1) == [["in+g", "22"]]


def test_why_lists_brackets_in_firing_order_and_its_steps_are_links(student):
    why = student.window.panels.why
    student.click_tab("Why").paste("walking").press("Alt+Left", "Alt+Left")
    assert [bracket.join.step for bracket in why.diagram.brackets] == [1, 2, 3, 5, 6]
    assert np.all(np.diff([bracket.tag.top() for bracket in why.diagram.brackets]) > 0)
    link = why.sentences.document().find("step 5")
    link.setPosition(link.selectionStart() + 2)
    assert (
        student.click(why.sentences.viewport(), why.sentences.cursorRect(link).center()).workspace.step == 5
    )


def test_a_count_past_32_bits_is_whole_in_the_table_and_the_chart(user, tmp_path):
    (tmp_path / "counts").write_text("ab 3000000000\ncd 7\n")
    user.answer_dialogs(tmp_path / "counts").choose("Open Word Counts…").press("Alt+Left")
    assert rows_of(user.window.panels.merges.table)[0][4] == "3,000,000,000"
    assert chart_reading(user, "Count of the merged pair") == "Step 1: the pair's count is 3,000,000,000"
    assert curve_of(user) == ([1, 2], [3_000_000_000, 7])


def test_a_table_of_200_000_merges_makes_only_the_rows_in_view(user, monkeypatch):
    letters = by_hand([chr(0x4E00 + code) for code in range(500)])
    pairs = np.argwhere(np.ones((400, 500))).astype(np.int32) + 1
    project = Project.of("large", build_bpe(letters.recipe, pairs))
    table, made = user.window.panels.merges.table, []
    cells_of = table.rows._cells_of
    monkeypatch.setattr(table.rows, "_cells_of", lambda row: made.append(row) or cells_of(row))
    user.workspace.load(at_once(lambda: project))
    user.settle()
    QTest.mouseClick(user.window.panels.steps.slider, LEFT, pos=user.on_slider(100))
    user.settle().window.grab()
    assert table.model().rowCount() == 200_000
    assert 99 in made
    assert len(made) < 60


def test_a_typed_step_past_the_last_goes_to_the_last(student):
    assert handles(student.press("Alt+Home", "Ctrl+G", "1", "9", "9", "Return")) == {6}
    assert handles(student.press("Up")) == {6}


def test_unknown_characters_are_counted(student):
    assert student.paste("walz é").window.panels.text.counts.text().startswith("6 tokens (2 unknown)")


def test_training_beside_keeps_the_last_tokenizer(student):
    form = student.window.panels.corpus.form
    form.show_settings(replace(form.settings(), pattern="gpt4"))
    student.press("Ctrl+N")
    assert [opened.title for opened in student.window.state.tokenizers.all] == [
        "Five words · classic",
        "Five words · classic, gpt4 pattern",
    ]


@pytest.mark.parametrize("zooms", [0, 4])
def test_a_tall_diagram_closes_up_to_fit_and_no_tags_overlap(user, zooms):
    why = (
        user.paste("the librarian read").click_text("librarian").press(*["Ctrl+="] * zooms).window.panels.why
    )
    tags = [bracket.tag for bracket in why.diagram.brackets]
    assert len(tags) == 9 and why.diagram.geometry().bottom() <= why.viewport().height()
    assert not any(one.intersects(other) for one, other in combinations(tags, 2))


def test_counts_that_do_not_fit_lose_whole_parts(student):
    counts = student.paste("walk walk").window.panels.text.counts
    counts.setFixedWidth(counts.width_needed)
    assert counts.shown == counts.text() and " · 9 characters · 9 bytes · " in counts.shown
    counts.setFixedWidth(counts.width_needed - 20)
    assert counts.shown == counts.text().replace(" · 9 bytes", "")


def test_hovering_a_token_in_a_table_the_diagram_or_the_ids_gives_its_facts(student):
    window = student.paste("walking").window
    student.press("Ctrl+I")
    table, ids = window.panels.merges.table, window.panels.text.ids_view
    cell = table.visualRect(table.model().index(0, 2))
    for widget, point, fact in (
        (table.viewport(), QPoint(cell.left() + 9, cell.center().y()), "id 12"),
        (
            window.panels.why.diagram,
            window.panels.why.diagram.brackets[1].tag.center().toPoint(),
            "id 13",
        ),
        (ids.viewport(), ids.shown()[1][0].center().toPoint(), "id 16"),
    ):
        QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, point, widget.mapToGlobal(point)))
        assert fact in QToolTip.text()
