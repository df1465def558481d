"""The window's frame: its tabs and menus, how it shares its room, and how a panel fills it."""

import pytest
from driver import LEFT
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtTest import QTest

from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.window.panel_row import Area
from bpe_explorer.ui.window.screen_fit import first_geometry, usual_zooms

SCREENS = [(1024, 600), (1366, 768), (1440, 900), (1920, 1080), (2560, 1440), (3840, 2160)]


def laid_out(user):
    """A new size takes a few turns of the event loop to reach every panel."""
    return user.settle().settle().settle()


def places_of_parts(user):
    window = laid_out(user).window
    return [part.geometry() for part in (window.panels.text, *window.places.docks) if part.isVisible()]


def double_click(user, tabs, place):
    point = tabs.tabRect(place).center()
    QTest.mouseClick(tabs, LEFT, pos=point)
    QTest.mouseDClick(tabs, LEFT, pos=point)
    return user.settle()


@pytest.mark.parametrize(("width", "height"), SCREENS)
def test_the_first_size_takes_most_of_the_screen_and_a_presentation_has_room(width, height):
    available = QRect(1920, 28, width, height - 28)  # a second screen, under a menu bar
    first = first_geometry(available)
    assert available.contains(first) and abs(first.center().x() - available.center().x()) <= 1
    assert first.width() > 0.85 * available.width() and first.height() > 0.85 * available.height()
    zooms = usual_zooms(QSize(width, height))
    assert 100 <= zooms.work < zooms.lesson < zooms.presentation
    assert width * 100 / zooms.presentation > 800 and height * 100 / zooms.presentation >= 480


def test_the_old_keys_lead_to_the_folded_tabs_which_the_next_launch_restores(launch):
    user = launch()
    menus = [each.text().replace("&", "") for each in user.window.menuBar().actions()]
    assert menus == ["File", "Edit", "View", "Tokenizer", "Step", "Learn", "Help"]
    tabs = user.window.places.tabs[Area.QUESTIONS]
    by_key = {
        "Ctrl+1": ("Why", PanelId.WHY),
        "Ctrl+2": ("Why", PanelId.WHY_NOT),
        "Ctrl+4": ("Token", PanelId.STORY),
        "Ctrl+6": ("Pipeline", PanelId.PIPELINE),
        "Ctrl+3": ("Why", PanelId.CONTEXTS),
    }
    for key, (tab, panel) in by_key.items():
        user.press(key)
        assert tabs.tabText(tabs.currentIndex()) == tab
        assert [each for _, each in by_key.values() if user.panel(each).isVisible()] == [panel]
    assert user.panel(PanelId.COSTS).bar.parts == {}  # A section that was never on show has done no work.
    assert user.press("Ctrl+5").panel(PanelId.COSTS).bar.parts

    user.click_section("Why not another").click_tab("Vocabulary").click_tab("What if").press("F7")
    user.window.close()
    user = launch()
    for panel in (PanelId.WHY_NOT, PanelId.VOCABULARY, PanelId.WHAT_IF, PanelId.MERGES):
        assert user.panel(panel).isVisible()


def test_any_panel_fills_the_window_and_comes_back(user):
    window = user.window
    places = window.places
    usual = places_of_parts(user)
    for button in places.fill_buttons.values():
        (filled,) = places_of_parts(user.click(button))
        assert button.isVisible() and filled.width() > 1250 and filled.height() > 600
        assert places_of_parts(user.click(button)) == usual
    assert user.editor.hasFocus()

    chart_tabs = places.tabs[Area.CHART]
    assert len(places_of_parts(double_click(user, chart_tabs, 0))) == 1 and window.panels.chart.isVisible()
    window.banner.show_error("An error must not be hidden.")
    assert window.banner.isVisible()
    window.banner.hide()
    assert places_of_parts(double_click(user, chart_tabs, 0)) == usual

    window.panels.merges.table.setFocus()
    assert len(places_of_parts(user.press("F7"))) == 1 and window.panels.merges.isVisible()
    assert places_of_parts(user.press("Esc")) == usual
    assert places_of_parts(user.press("F7", "Ctrl+1")) == usual  # Asking for another panel comes back too.

    middle_tabs = places.tabs[Area.MIDDLE]
    assert len(places_of_parts(double_click(user, middle_tabs, middle_tabs.count() - 1))) == 1  # Compare
    assert places_of_parts(user.click_tab("Text")) == usual


def test_the_editor_is_as_tall_as_its_text_until_the_divider_is_dragged(launch):
    user = launch()
    window = user.window
    questions = window.places.docks.questions
    one_line = laid_out(user.paste("walk")).editor.height()
    assert one_line < 4 * user.editor.fontMetrics().height()
    assert laid_out(user.type_in(user.editor, "walking and singing")).editor.height() == one_line
    assert laid_out(user.paste("walk\n" * 5)).editor.height() > one_line
    assert user.editor.verticalScrollBar().maximum() == 0
    assert laid_out(user.paste("walk\n" * 99)) and questions.height() > 300
    assert laid_out(user.paste("walk")).editor.height() == one_line
    assert laid_out(user.click_tab("Vocabulary")) and window.panels.text.height() > 300
    assert laid_out(user.click_tab("Text")).editor.height() == one_line

    divider = QPoint(questions.geometry().center().x(), questions.y() - 3)
    for _ in user.drag(window, divider, divider + QPoint(0, 100)):
        laid_out(user)
    assert laid_out(user.paste("salt")).editor.height() == one_line + 100
    assert laid_out(laid_out(user.press("F5")).press("Esc")).editor.height() == one_line + 100
    assert laid_out(user.choose("Reset Layout")).editor.height() == one_line


def test_a_large_zoom_closes_the_side_docks_until_they_fit_again(user):
    usual = places_of_parts(user)
    assert len(places_of_parts(user.press(*["Ctrl+="] * 4))) == 2
    assert "View → Panels" in user.window.statusBar().currentMessage()
    assert len(places_of_parts(user.press("Ctrl+0"))) == len(usual)


def test_a_clicker_steps_in_a_presentation_whatever_has_the_focus(student):
    panels = student.window.panels
    student.press("Alt+Home", "F5")
    student.window.resize(1920, 1080)  # The offscreen platform's screen has no room for the merges.
    assert laid_out(student) and panels.merges.isVisible() and not panels.corpus.isVisible()
    speed = panels.steps.speed.currentText()
    for widget in (panels.steps.speed, panels.steps.step_box, student.editor, panels.merges.table):
        widget.setFocus()
        steps = [student.press(key).workspace.step for key in ("PgDown", "PgDown", "PgUp", "PgUp", "PgUp")]
        assert steps == [1, 2, 1, 0, 0] and panels.steps.speed.currentText() == speed
    student.editor.setFocus()
    assert student.press("Esc", "PgDown").workspace.step == 0


def test_a_narrow_merge_table_keeps_its_pairs_whole(user):
    table = user.choose("The island library").window.panels.merges.table

    def titles():
        return [each.title for at, each in enumerate(table.rows.columns) if not table.isColumnHidden(at)]

    assert table.rows.cells(1320)[1].text == "·diction+ary"
    assert "Id" not in titles() and table.rows.cells(1320)[1].width_needed <= table.columnWidth(1)
    laid_out(user.click(user.window.places.fill_buttons[Area.MERGES]))
    assert titles() == ["Step", "Pair", "Token", "Id", "Count", "Tie"]


def test_a_message_stays_one_line_high_above_a_panel_that_fills_the_window(user):
    window = user.window
    window.banner.show_note("This note is long enough to be wrapped, if its room were a good deal narrower.")
    height = user.settle().settle().window.banner.height()
    user.click(window.places.docks.chart.fill_button).settle()
    assert window.banner.isVisible() and window.banner.height() <= height
    window.banner.hide()
    user.settle().window.banner.show_note("This one comes later.")
    assert user.settle().settle().window.banner.height() <= height
    window.banner.show_error("This one needs several lines. " * 18)
    label = window.banner.label
    user.qtbot.waitUntil(lambda: label.height() >= label.heightForWidth(label.width()))
    assert label.height() > 2 * label.fontMetrics().height()


def test_a_floating_dock_and_one_in_a_tab_are_back_after_a_launch(newcomer, true_launch):
    window = newcomer.window
    window.places.docks.chart.setFloating(True)
    window.tabifyDockWidget(window.places.docks.questions, window.places.docks.merges)
    window.places.docks.merges.raise_()
    height = newcomer.settle().settle().window.places.docks.merges.height()
    window.close()

    window = true_launch().settle().window
    chart = window.places.docks.chart
    assert chart.isVisible() and chart.isFloating()
    assert window.places.docks.merges.height() == height
