"""Uses the window as a person does: by clicks, keys, drops and menus."""

import regex
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from bpe_explorer.core.tokens.display import label

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


class Driver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.qtbot, self.monkeypatch = window, qtbot, monkeypatch
        self.workspace = window.workspace
        self.editor = window.text_panel.editor

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.until(lambda: self.workspace.worker.idle)
        QApplication.processEvents()
        return self

    def click(self, widget, point=None):
        QTest.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        return self.settle()

    def drag(self, widget, *points):
        """Yields at each point on the way."""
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
        """In place of what was there."""
        widget.setFocus()
        self.press("Ctrl+A", "Backspace")
        QTest.keyClicks(widget, text)
        return self.settle()

    def paste(self, text):
        QGuiApplication.clipboard().setText(text)
        self.editor.setFocus()
        return self.press("Ctrl+A", "Ctrl+V")

    def choose(self, title):
        (entry,) = (
            each for each in self.window.findChildren(QAction) if each.text().replace("&", "") == title
        )
        assert entry.isEnabled()
        entry.trigger()
        return self.settle()

    def answer_dialogs(self, path):
        self.monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
        self.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        return self

    def dialog(self):
        self.until(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def drop(self, path):
        """On the editor, the middle of the window. Does not wait."""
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
        offset = self.window.text.data.index(text.encode())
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

    def click_tab(self, tabs, title):
        (page,) = (page for page in range(tabs.count()) if tabs.tabText(page) == title)
        return self.click(tabs, tabs.tabRect(page).center())

    def every_tab(self):
        """Yields each one's title, with it on show."""
        window = self.window
        for tabs in (window.questions.tabs, window.merge_tabs, window.chart_tabs, window.text_panel.tabs):
            for title in map(tabs.tabText, range(tabs.count())):
                self.click_tab(tabs, title).settle()
                yield title
        for entry in window.compare.pages:
            entry.trigger()
            self.settle().settle()
            yield entry.text()
        self.click_tab(window.text_panel.tabs, "Text")

    def on_slider(self, step):
        return QPoint(round(self.window.steps.slider.x_of(step)), 11)

    def boxes(self):
        return self.editor.layer().boxes_at(self.workspace.step)

    def painted(self):
        """The editor's boxes, in the order they stand on screen."""
        return "|".join(label(self.workspace.project.tokenizer.token(token)) for token in self.boxes().tokens)

    def error(self):
        return self.window.banner.label.text() if self.window.banner.isVisible() else None


def rows_of(table, most=10):
    model = table.model()
    columns = [column for column in range(model.columnCount()) if not table.isColumnHidden(column)]
    return [
        [model.index(row, column).data() for column in columns] for row in range(min(most, model.rowCount()))
    ]


def curve_of(user, row):
    """The main chart's xs and ys."""
    plots = user.window.chart.plots
    return (plots[row].curves[0].xs.tolist(), plots[row].curves[0].ys.tolist()) if plots else ([], [])


def said_in(view):
    """Its words, less the marks and padding that only shape them."""
    return " ".join(regex.sub(r"[\u200b-\u200f\u2060]", "", view.toPlainText()).split())
