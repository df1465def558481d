"""Menus, keys, accessible names, zoom, the presentation and help."""

import os
from collections import Counter

import pytest
import regex
from driver import submenu_of
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QAccessible, QAction, QFontMetrics, QWheelEvent
from PySide6.QtWidgets import QApplication, QGraphicsScene, QHeaderView, QWidget

from bpe_explorer.ui.help.manual import FOLDER, Manual
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.window import missing_fonts
from bpe_explorer.ui.window.panel_row import Area


def menus_in(parent):
    for menu in filter(None, (submenu_of(each) for each in parent.actions())):
        menu.aboutToShow.emit()
        yield menu
        yield from menus_in(menu)


def test_every_action_of_the_window_is_in_the_menu_bar(user):
    window = user.window
    in_menus = {entry for menu in menus_in(window.menuBar()) for entry in menu.actions()}
    # pyqtgraph makes an action for a menu of its own, which our charts never show.
    ours = [each for each in window.findChildren(QAction) if not isinstance(each.parent(), QGraphicsScene)]
    others = {each.text() for each in ours if each not in in_menus and not submenu_of(each)}
    assert others - {""} == {
        "Come Back",
        "Clicker Forward",
        "Clicker Back",
        "Steps",
    }  # second keys for other actions; the toolbar, which stays


class WindowsShown(QObject):
    def __init__(self):
        super().__init__()
        self.kinds = set()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.isWindow():
            self.kinds.add(type(watched).__name__)
        return False


def test_no_widget_flashes_as_a_window_of_its_own(application, launch):
    """That would close any open menu, and Qt crashes if a submenu was about to open from it."""
    shown = WindowsShown()
    application.installEventFilter(shown)
    try:
        user = launch()
        list(menus_in(user.window.menuBar()))
        list(user.every_tab())
        user.choose("Quiz Me").press("Esc")
    finally:
        application.removeEventFilter(shown)
    assert shown.kinds == {"MainWindow"}


def test_no_key_or_mnemonic_means_two_things(user):
    bar = user.window.menuBar()
    keys = Counter(
        key.toString() for menu in menus_in(bar) for each in menu.actions() for key in each.shortcuts()
    )
    assert len(keys) > 50 and [key for key, count in keys.items() if count > 1] == []
    for menu in (bar, *menus_in(bar)):
        letters = [
            letter.lower() for each in menu.actions() for letter in regex.findall(r"&(\w)", each.text())
        ]
        assert len(set(letters)) == len(letters), letters


def test_the_manual_lists_every_key(user):
    manual = (FOLDER / "guide.md").read_text("utf-8")
    for modifier, first, last in regex.findall(r"(\w+)\+(\d) to \1\+(\d)", manual):
        manual += " ".join(f"{modifier}+{number}" for number in range(int(first), int(last) + 1))
    file, edit, *others = menus_in(user.window.menuBar())
    usual = {"&Undo", "&Redo", "Cu&t", "&Copy", "&Paste", "Select &All", "&Quit"}
    entries = [each for menu in (file, edit, *others) for each in menu.actions() if each.text() not in usual]
    keys = [[key.toString() for key in each.shortcuts()] for each in entries if each.shortcuts()]
    assert [each for each in keys if not any(key in manual for key in each)] == []


def test_whatever_takes_the_focus_has_a_name_for_a_screen_reader(user):
    nameless = set()
    for _ in user.every_tab():
        for each in user.window.findChildren(QWidget):
            takes_focus = each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
            if each.isVisible() and takes_focus and not isinstance(each, QHeaderView):
                name = QAccessible.queryAccessibleInterface(each).text(QAccessible.Text.Name)
                nameless |= set() if name else {f"{type(each).__name__} in {type(each.parent()).__name__}"}
    assert nameless == set()


def test_f6_leaves_the_editor_and_goes_round_every_panel(user):
    window, visited = user.window, []
    for _ in range(6):
        visited.append(user.press("F6") and QApplication.focusWidget())
    panels = [
        window.panels.step,
        window.panels.merges,
        window.panels.chart,
        window.panels.steps,
        window.panels.corpus,
        user.editor,
    ]
    assert all(panel is each or panel.isAncestorOf(each) for panel, each in zip(panels, visited, strict=True))
    assert user.press("Shift+F6") and QApplication.focusWidget() is visited[-2]


def test_keys_alone_pick_a_token_and_step_from_the_diagram_and_the_chart(student):
    student.paste("talking").press("Home", "Right", "Ctrl+K")
    assert student.workspace.project.tokenizer.token(student.workspace.selected).text == "alk"
    student.window.panels.why.changing_steps.setFocus()
    assert student.press("Home", "Right").workspace.step == 1
    assert student.choose("Chart").press("End", "Left").workspace.step == 5


def test_zoom_enlarges_the_text_and_the_diagram_and_is_remembered(launch, qtbot):
    user = launch().click_text("book")
    width, diagram = user.cell_at(0).box.width(), user.window.panels.why.diagram
    top_row = diagram.spots()[0].box.height()
    user.press("Ctrl+=", "Ctrl+=")
    turn = QWheelEvent(
        *(QPointF(9, 9), QPointF(), QPoint(), QPoint(0, 120)),
        *(Qt.MouseButton.NoButton, Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase, False),
    )
    QApplication.sendEvent(user.editor.viewport(), turn)
    assert user.settle().cell_at(0).box.width() == pytest.approx(1.5 * width, rel=0.1)
    assert diagram.spots()[0].box.height() == pytest.approx(1.5 * top_row, rel=0.1)
    user.window.close()
    # If no style sheet at all were left, Qt would lose track of the old widgets, and crash at a later zoom.
    qtbot.addWidget(styled := QWidget())
    styled.setStyleSheet("QWidget { color: black; }")
    theme.apply("Light")  # A new process starts with no zoom and no style sheet.
    QApplication.instance().setStyleSheet("")
    user = launch()
    assert user.cell_at(0).box.width() == pytest.approx(1.5 * width, rel=0.1)
    assert user.window.panels.merges.search.font().pointSizeF() == theme.window_font().pointSizeF()
    assert user.press("Ctrl+0").cell_at(0).box.width() == width


def test_zoom_enlarges_tables_tabs_and_controls_too(user):
    panels = user.window.panels
    table = panels.merges.table

    def sizes():
        return [
            table.rowHeight(0),
            table.columnWidth(0),
            table.horizontalHeader().height(),
            panels.merges.search.height(),
            panels.steps.slider.height(),
            user.window.places.tabs[Area.MIDDLE].tabRect(0).width(),
            theme.small_font().pointSizeF(),
            theme.token_font().pointSizeF(),
        ]

    user.window.resize(1920, 1080)  # In a smaller window, the zoom would close the merges.
    user.settle()
    plain = sizes()
    user.press(*["Ctrl+="] * 3).settle()
    assert sizes() == pytest.approx([1.5 * size for size in plain], rel=0.15)
    user.press("Ctrl+0").settle()
    assert sizes() == plain


def test_a_zoomed_comparison_is_clicked_where_it_is_drawn(student):
    view = student.paste("walking salt").press("Alt+1", *["Ctrl+="] * 5).panel(PanelId.COMPARE).splits.view
    clicked = []
    view.offset_clicked.connect(clicked.append)
    student.click(view.viewport(), (view.spot_of(4).center() * 2).toPoint())
    assert clicked == [4]


def test_the_presentation_has_large_type_and_gives_the_layout_back(user):
    window, points = user.window, user.editor.font().pointSizeF()
    user.press("F5")
    assert window.isFullScreen() and user.editor.font().pointSizeF() == pytest.approx(1.25 * points)
    assert (
        window.panels.step.isVisible()
        and not window.panels.merges.isVisible()
        and not window.panels.corpus.isVisible()
    )
    user.press("Esc")
    assert not window.isFullScreen() and user.editor.font().pointSizeF() == points
    assert window.panels.merges.isVisible() and window.panels.corpus.isVisible()


def test_the_colour_blind_palette_recolours_the_text(user):
    def colour():
        box = user.cell_at(0).box
        return (
            user.editor.viewport().grab().toImage().pixelColor(round(box.left()) + 2, round(box.bottom()) - 3)
        )

    usual = colour()
    assert user.choose("For Colour-Blind Eyes") and colour() != usual
    assert theme.current().is_colour_blind and colour() in theme.current().tokens


def test_installed_fonts_stand_in_for_other_scripts_and_a_missing_one_is_named(user, monkeypatch):
    text = "魚 हिन्दी தமிழ் 🐟"
    if missing_fonts.advice_on_fonts(text) and not os.environ.get("BPE_EXPLORER_EVERY_TOOL"):
        pytest.skip("install Noto's fonts to run this")
    user.paste(text).editor.viewport().grab()
    (line,) = (layout.lineAt(0) for layout in [user.editor.document().firstBlock().layout()])
    glyphs = [glyph for run in line.glyphRuns() for glyph in run.glyphIndexes()]
    assert len(glyphs) > 8 and 0 not in glyphs  # 0 is the box for a missing glyph
    monkeypatch.setattr(QFontMetrics, "inFontUcs4", lambda *_: False)
    assert "Tamil" in user.paste("தமிழ்").window.statusBar().currentMessage()


def test_help_opens_searches_and_follows_links_inside_the_window(user):
    manual = user.press("F1").window.findChild(Manual)
    assert manual.isVisible() and manual.view.page == "guide.md"
    assert manual.contents.count() == len(list(FOLDER.glob("*.md")))
    user.click_link(manual.view, "Asking why")
    assert manual.view.page == "questions.md"
    manual.activateWindow()
    user.until(manual.isActiveWindow)
    user.type_in(manual.search, "cibuildwheel")
    assert (manual.view.page, manual.view.textCursor().selectedText()) == ("install.md", "cibuildwheel")
    assert user.choose("Keys") and manual.view.textCursor().block().text() == "Keys"
