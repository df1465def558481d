"""The pages of `docs/` in a window of their own, with a search. It needs no network."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.help.manual_view import ManualView
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.containers import resize_for_zoom
from bpe_explorer.ui.widgets.fields import search_box
from bpe_explorer.ui.widgets.labels import named, plain_label
from bpe_explorer.ui.widgets.platform_keys import with_platform_keys

# The pages are among the resources in a wheel, and beside them in a checkout.
FOLDER = RESOURCES / "docs" if (RESOURCES / "docs").is_dir() else RESOURCES.parent / "docs"
# Any page that is in neither list goes between them.
_FIRST_PAGES = (
    "guide",
    "lessons",
    "questions",
    "corpora",
    "training",
    "forks",
    "formats",
    "tokenizers",
    "checks",
    "compare",
)
_LAST_PAGES = ("commands", "library", "limits", "install", "performance", "architecture")
_LIST_PADDING = 30  # The list of pages is this many pixels wider than its longest title.


class Manual(QWidget):
    """The list of pages, beside the page on show. A page is known by its file's name, such as "guide.md"."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("BPE Explorer Help")
        self._texts = {path.name: with_platform_keys(path.read_text("utf-8")) for path in FOLDER.glob("*.md")}
        self._pages = _in_reading_order(set(self._texts))
        self.search = named(search_box("Search"), "Search the manual")
        self.contents = named(QListWidget(), "Pages")
        self.view = ManualView(FOLDER)
        self._search_hint = plain_label(muted=True, wraps=True)
        self._lay_out()
        self.contents.currentRowChanged.connect(self._turn_to)
        self.view.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        keys = QKeySequence.StandardKey
        self.addAction(action(self, "Close Help", self.close, keys.Close, "Ctrl+W", "Esc"))
        self.addAction(action(self, "Search Help", self.search.setFocus, keys.Find))

    def bring_up(self, link: str) -> None:
        """Show the window at a page, or at a heading as in "guide.md#keys"."""
        self.show()
        self.activateWindow()
        self.raise_()
        self.search.clear()
        self._follow(QUrl(link))
        self.view.setFocus()

    def _fit_left_column(self) -> None:
        for widget in (self.search, self._search_hint, self.contents):
            widget.setFixedWidth(self.contents.sizeHintForColumn(0) + theme.scaled(_LIST_PADDING))

    def _lay_out(self) -> None:
        self.contents.addItems([_title_in(self._texts[page]) for page in self._pages])
        self.contents.setProperty("card", True)
        side = QVBoxLayout()
        for widget in (self.search, self._search_hint, self.contents):
            side.addWidget(widget)
        theme.keep_fitted(self, self._fit_left_column)
        self._search_hint.hide()
        layout = QHBoxLayout(self)
        layout.addLayout(side)
        layout.addWidget(self.view, stretch=1)
        resize_for_zoom(self, 1060, 660)

    def _follow(self, link: QUrl) -> None:
        """Go to a link's target, unless that is outside the manual."""
        page = link.path() or self.view.page
        if page in self._pages:
            self.contents.setCurrentRow(self._pages.index(page))
            self.view.show_page(page, link.fragment())

    def _turn_to(self, row: int) -> None:
        if row >= 0:
            self.view.show_page(self._pages[row])
            self._find_next()

    def _filter(self, wanted: str) -> None:
        """List only the pages that have this text, and show where it first occurs."""
        rows = [row for row, page in enumerate(self._pages) if wanted.lower() in self._texts[page].lower()]
        for row in range(len(self._pages)):
            self.contents.setRowHidden(row, row not in rows)
        self._search_hint.setText("Enter finds the next." if rows else "No page has that. Try fewer words.")
        self._search_hint.setVisible(bool(wanted))
        if rows and self.contents.currentRow() not in rows:
            self.contents.setCurrentRow(rows[0])
        elif wanted:
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        """Select the next match on the page. After the last, go round to the first."""
        wanted = self.search.text()
        if wanted and not self.view.find(wanted):
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self.view.find(wanted)


def _in_reading_order(pages: set[str]) -> list[str]:
    first = [f"{name}.md" for name in _FIRST_PAGES]
    last = [f"{name}.md" for name in _LAST_PAGES]
    others = sorted(pages.difference(first, last))
    return [page for page in first + others + last if page in pages]


def _title_in(markdown: str) -> str:
    first_line, _, _ = markdown.partition("\n")
    return first_line.lstrip("# ")
