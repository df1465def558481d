"""Uses the window as a person does: by clicks, keys, drops and menus."""

import regex
from PySide6.QtCore import QDeadlineTimer, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.containers import LazyPanel
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.widgets.sections import Sections

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000  # milliseconds
_SLIDER_GROOVE_Y = 11


def submenu_of(entry):
    """The menu that this entry opens, or None. In PySide6 6.8, `entry.menu()` spoils the menu for later."""
    parent = entry.parent()
    return parent if isinstance(parent, QMenu) and parent.menuAction() is entry else None


class Driver:
    """Most methods wait until the window has settled, and return the driver, so that calls can be chained."""

    def __init__(self, window, qtbot, monkeypatch):
        self.window = window
        self.qtbot = qtbot
        self.monkeypatch = monkeypatch
        self.workspace = window.state.workspace
        self.editor = window.panels.text.editor

    def until(self, condition):
        """Waits as `qtbot.waitUntil` does, which would look only every 10 ms."""
        deadline = QDeadlineTimer(PATIENCE)
        while not condition():
            assert not deadline.hasExpired(), "The window never came to what the test waits for."
            self.qtbot.wait(1)

    def settle(self):
        """Waits until the background thread has nothing left to answer."""
        self.until(lambda: self.workspace.worker.idle)
        QApplication.processEvents()
        return self

    def click(self, widget, point=None):
        QTest.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        return self.settle()

    def drag(self, widget, *points):
        """Drags the mouse through the points, and yields at each one."""
        QTest.mousePress(widget, LEFT, pos=points[0])
        for point in points:
            QTest.mouseMove(widget, point)
            yield self.settle()
        QTest.mouseRelease(widget, LEFT, pos=points[-1])

    def press(self, *keys):
        for key in keys:
            if not QApplication.focusWidget():  # with no window manager, nothing follows a closed dialog
                self.window.activateWindow()
                self.until(QApplication.focusWidget)
            QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))
            self.settle()
        return self

    def type_in(self, widget, text):
        """Types the text in place of what was in the widget."""
        widget.setFocus()
        self.press("Ctrl+A", "Backspace")
        QTest.keyClicks(widget, text)
        return self.settle()

    def keys(self, text):
        """Types the text in one go, wherever the focus is at each key."""
        for character in text:
            key = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}.get(character, character)
            QTest.keyClick(QApplication.focusWidget(), key)
        return self.settle()

    def paste(self, text):
        """Pastes the text in place of what was in the editor."""
        QGuiApplication.clipboard().setText(text)
        self.editor.setFocus()
        return self.press("Ctrl+A", "Ctrl+V")

    def entry(self, title):
        """The one action that has this title."""
        (entry,) = (
            each for each in self.window.findChildren(QAction) if each.text().replace("&", "") == title
        )
        return entry

    def menu(self, title):
        (menu,) = (each for each in self.window.findChildren(QMenu) if each.title().replace("&", "") == title)
        return menu

    def choose(self, title):
        entry = self.entry(title)
        assert entry.isEnabled()
        entry.trigger()
        return self.settle()

    def answer_dialogs(self, path):
        """Makes every file dialog answer with this path, without opening."""
        self.monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
        self.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        return self

    def dialog(self):
        self.until(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def drop(self, path):
        """Drops the file on the editor, in the middle of the window. It does not wait."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        where = self.editor.mapTo(self.window, self.editor.rect().center())
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(where, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(self.window.windowHandle(), event)
        return self

    def cell_at(self, offset):
        return next(cell for cell in self.editor.layer().cells if cell.start <= offset < cell.end)

    def click_text(self, text):
        offset = self.window.state.text.data.index(text.encode())
        return self.click(self.editor.viewport(), self.cell_at(offset).box.center().toPoint())

    def click_row(self, table, row):
        table.scrollTo(table.model().index(row, 0))
        return self.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())

    def click_link(self, view, text):
        found = view.document().find(text)
        assert not found.isNull(), view.toPlainText()
        found.setPosition(found.selectionStart() + 1)
        view.setTextCursor(found)
        return self.click(view.viewport(), view.cursorRect(found).center())

    def click_tab(self, title):
        """The tab may be in any row of tabs that is on show."""
        ((tabs, place),) = (
            (tabs, place)
            for tabs in self.window.findChildren(PanelTabs)
            for place in range(tabs.count())
            if tabs.isVisible() and tabs.tabText(place) == title
        )
        return self.click(tabs, tabs.tabRect(place).center())

    def click_section(self, title):
        """Opens the Why tab, and then one of its sections."""
        buttons = self.click_tab("Why").window.findChild(Sections).buttons.values()
        (button,) = (each for each in buttons if each.text() == title)
        return self.click(button)

    def show_dock_of(self, row):
        """Opens the row's dock from the View menu, if a large zoom has closed it."""
        for dock in self.window.places.docks:
            if dock.isAncestorOf(row.widget) and dock.isHidden():
                dock.toggleViewAction().trigger()
        return self.settle()

    def every_tab(self):
        """Yields the title of each tab and section, with it on show."""
        for row in self.window.panels.rows:
            if row.section:
                self.show_dock_of(row).click_section(row.section).settle()
                yield row.section
            elif row.tab:
                self.show_dock_of(row).click_tab(row.tab).settle()
                yield row.tab
                if row.panel is PanelId.COMPARE:  # It has put the docks away, with their tabs.
                    self.click_tab("Text")
        for entry in self.window.panels.compare.page_actions:
            entry.trigger()
            self.settle().settle()
            yield entry.text()
        self.click_tab("Text")

    def panel(self, panel_id):
        """The panel's widget, which need not be on show."""
        (widget,) = (row.widget for row in self.window.panels.rows if row.panel is panel_id)
        return widget.content if isinstance(widget, LazyPanel) else widget

    def on_slider(self, step):
        """The point on the slider that stands for this step."""
        return QPoint(round(self.window.panels.steps.slider.x_of(step)), _SLIDER_GROOVE_Y)

    def boxes(self):
        return self.editor.layer().boxes_at(self.workspace.step)

    def painted(self):
        """The editor's boxes, in the order they stand on screen."""
        return "|".join(label(self.workspace.project.tokenizer.token(token)) for token in self.boxes().tokens)

    def error(self):
        """What the banner says, or None if it is hidden."""
        return self.window.banner.label.text() if self.window.banner.isVisible() else None


def rows_of(table, most=10):
    """The texts of the table's first rows, less its hidden columns."""
    model = table.model()
    columns = [column for column in range(model.columnCount()) if not table.isColumnHidden(column)]
    return [
        [model.index(row, column).data() for column in columns] for row in range(min(most, model.rowCount()))
    ]


def curve_of(user, index=0):
    """The xs and the ys through which the main chart draws a curve. The first is the tokenizer on show's."""
    view = user.window.panels.chart.view
    user.until(lambda: view.area and view.area.plot)
    curve = view.area.plot.curves[index]
    return curve.xs.tolist(), curve.ys.tolist()


def chart_reading(user, measure):
    """Chooses a measure from the box above the main chart, and returns the readout."""
    chart = user.window.panels.chart
    QTest.keyClick(chart.measure, Qt.Key.Key_Home)
    for _ in range(chart.measure.findText(measure)):
        QTest.keyClick(chart.measure, Qt.Key.Key_Down)
    assert chart.measure.currentText() == measure
    user.settle()
    return chart.view.readout.text()


def on_chart(view, x):
    """The point of a chart's view that stands for this x."""
    return QPoint(round(view.pixel_of(x)), view.area.geometry().center().y())


def said_in(view):
    """The view's words, less the marks and padding that only shape them."""
    return " ".join(regex.sub(r"[\u200b-\u200f\u2060]", "", view.toPlainText()).split())
