"""The pages of `docs/` in a window of their own, with a search. It needs no network."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListWidget, QVBoxLayout, QWidget

from bpe_explorer.project.corpora.samples import RESOURCES
from bpe_explorer.ui.help.page_view import PageView
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import named, plain_label

# Among the resources in a wheel, beside them in a checkout.
FOLDER = RESOURCES / "docs" if (RESOURCES / "docs").is_dir() else RESOURCES.parent / "docs"
_FIRST = ("guide", "lessons", "window", "questions", "forks", "figures", "training", "models", "compare")
_LAST = ("commands", "library", "formats", "limits", "install", "performance", "architecture")


class Manual(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("BPE Explorer Help")
        self._texts = {path.name: path.read_text("utf-8") for path in FOLDER.glob("*.md")}
        self._pages = sorted(self._texts, key=_rank_of)
        self.search = named(QLineEdit(placeholderText="Search", clearButtonEnabled=True), "Search the manual")
        self.contents = named(QListWidget(), "Pages")
        self.view = PageView(FOLDER)
        self._found = plain_label(muted=True, wraps=True)
        self._lay_out()
        self.contents.currentRowChanged.connect(self._turn_to)
        self.view.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        keys = QKeySequence.StandardKey
        self.addAction(action(self, "Close Help", self.close, keys.Close, "Ctrl+W", "Esc"))
        self.addAction(action(self, "Search Help", self.search.setFocus, keys.Find))

    def bring_up(self, link: str) -> None:
        self.show()
        self.activateWindow()
        self.raise_()
        self.search.clear()
        self._follow(QUrl(link))
        self.view.setFocus()

    def _lay_out(self) -> None:
        self.contents.addItems([self._texts[page].partition("\n")[0].lstrip("# ") for page in self._pages])
        self.contents.setProperty("card", True)
        self.search.setProperty("search", True)
        side, layout = QVBoxLayout(), QHBoxLayout(self)
        for widget in (self.search, self._found, self.contents):
            widget.setFixedWidth(self.contents.sizeHintForColumn(0) + 30)
            side.addWidget(widget)
        self._found.hide()
        layout.addLayout(side)
        layout.addWidget(self.view, 1)
        self.resize(1060, 660)

    def _follow(self, link: QUrl) -> None:
        if (page := link.path() or self.view.page) in self._pages:
            self.contents.setCurrentRow(self._pages.index(page))
            self.view.show_page(page, link.fragment())

    def _turn_to(self, row: int) -> None:
        if row >= 0:
            self.view.show_page(self._pages[row])
            self._find_next()

    def _filter(self, wanted: str) -> None:
        rows = [at for at, page in enumerate(self._pages) if wanted.lower() in self._texts[page].lower()]
        for row in range(len(self._pages)):
            self.contents.setRowHidden(row, row not in rows)
        self._found.setText("Enter finds the next." if rows else "No page has that. Try fewer words.")
        self._found.setVisible(bool(wanted))
        if rows and self.contents.currentRow() not in rows:
            self.contents.setCurrentRow(rows[0])
        elif wanted:
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        if (wanted := self.search.text()) and not self.view.find(wanted):
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self.view.find(wanted)


def _rank_of(page: str) -> tuple[int, str]:
    order, name = (*_FIRST, "", *_LAST), page.removesuffix(".md")
    return order.index(name if name in order else ""), name
