"""Where each panel is: its dock and its tab. It brings one up by name, and moves the focus among them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QLineEdit, QTabBar, QWidget
from shiboken6 import isValid

from bpe_explorer.ui.compare.tab import PAGES as COMPARE_PAGES
from bpe_explorer.ui.questions.questions import PAGES as QUESTIONS
from bpe_explorer.ui.window.docks import Dock, arrange, padded, paged

if TYPE_CHECKING:
    from bpe_explorer.ui.window.main_window import MainWindow

CORPUS_WIDTH = 236  # at least
_MARGIN = 8


class Place(NamedTuple):
    widget: QWidget
    dock: Dock | None = None
    tabs: QTabBar | None = None
    page: int = 0


class Places:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        merge_tabs, chart_tabs, middle = window.merge_tabs, window.chart_tabs, window.text_panel.tabs
        merges = paged(merge_tabs, {"Merges": window.merges, "Next pairs": window.next_pairs})
        charts = paged(chart_tabs, {"Chart": window.chart, "What if": window.forks})
        window.corpus.setMinimumWidth(CORPUS_WIDTH)
        merges.setMinimumWidth(340)
        self.docks = corpus, why, right, corner = (
            Dock("Corpus", window.corpus),
            Dock("Why", window.questions, window.questions.tabs),
            Dock("Merges", padded(merges, right=8), merge_tabs),
            Dock("Chart", padded(charts, right=8), chart_tabs, window.log_scale),
        )
        for dock in self.docks:
            dock.visibilityChanged.connect(self._keep_margins)
        self._places = {
            "steps": Place(window.steps),
            "settings": Place(window.corpus.form, corpus),
            "words": Place(window.corpus.words, corpus),
            "text": Place(window.text_panel.editor, None, middle, 0),
            "ids": Place(window.text_panel.ids_view, None, middle, 1),
            "vocabulary": Place(window.vocabulary, None, middle, 3),
            **{
                name: Place(window.questions, why, window.questions.tabs, at)
                for at, name in enumerate(QUESTIONS)
            },
            "merges": Place(window.merges, right, merge_tabs, 0),
            "next_pairs": Place(window.next_pairs, right, merge_tabs, 1),
            "chart": Place(window.chart, corner, chart_tabs, 0),
            "what_if": Place(window.forks, corner, chart_tabs, 1),
        }

    def bring_up(self, name: str) -> QWidget:
        """A page of Compare goes by its tab's title."""
        compare = self._window.compare
        if name in COMPARE_PAGES:
            compare.show_page(list(COMPARE_PAGES).index(name))
            return compare.build().page
        widget, dock, tabs, page = self._places[name]
        if dock:
            compare.leave()
            dock.show()
        if name == "settings":
            self._window.corpus.controls.show()
        if tabs:
            tabs.setCurrentIndex(page)
        return widget

    def show_only(self, names: Sequence[str]) -> list[QWidget]:
        self.bring_up("text")
        arrange(self._window, *self.docks)
        for dock in self.docks:
            dock.setVisible(any(name in self._places and self._places[name].dock is dock for name in names))
        return list(map(self.bring_up, names))

    def focus(self, name: str) -> None:
        _focus_in(self.bring_up(name))

    def search(self, name: str) -> None:
        if field := self.bring_up(name).findChild(QLineEdit):
            field.setFocus()
            field.selectAll()

    def move_focus(self, by: int) -> None:
        """The way out of the editor, where Tab types a tab."""
        window, focused = self._window, QApplication.focusWidget()
        left, *others = (dock.widget() for dock in self.docks)
        shown = [
            each
            for each in (*window.sidebars, window.steps, left, window.text_panel, *others)
            if each and each.isVisible()
        ]
        at = next((at for at, each in enumerate(shown) if focused and each.isAncestorOf(focused)), -1)
        _focus_in(shown[(at + by) % len(shown)])

    def reset(self) -> None:
        with self.rearranging():
            arrange(self._window, *self.docks)

    @contextmanager
    def rearranging(self) -> Iterator[None]:
        """Compare has put the docks away, and would put them back as they were."""
        tabs = self._window.text_panel.tabs
        page = tabs.currentIndex()
        self._window.compare.leave()
        yield
        tabs.setCurrentIndex(page)

    def _keep_margins(self) -> None:
        """Where no dock stands between the middle and the window's edge."""
        if not isValid(self._window):  # its docks hide as it is deleted
            return
        corpus, why, *right = self.docks
        sides = corpus.isHidden() and not self._window.sidebars, all(dock.isHidden() for dock in right)
        for middle in filter(None, (self._window.centralWidget(), why)):
            middle.setContentsMargins(_MARGIN * sides[0], 0, _MARGIN * sides[1], 0)


def _focus_in(panel: QWidget) -> None:
    """On what it shows, if that takes keys; or else on its first control."""
    able = [
        each
        for each in (panel, *panel.findChildren(QWidget))
        if each.isVisible() and each.isEnabled() and each.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    if able:
        chosen = max(able, key=lambda each: isinstance(each, QAbstractScrollArea) and each.height())
        chosen.window().activateWindow()  # a dock may float
        chosen.setFocus(Qt.FocusReason.TabFocusReason)
