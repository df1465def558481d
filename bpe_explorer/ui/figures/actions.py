"""The ways to a figure: the Figures submenu, and each figure's context menu. The rest loads on first use."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QTabBar, QWidget

from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.widgets.actions import action

if TYPE_CHECKING:
    from bpe_explorer.ui.figures.exporter import Exporter
    from bpe_explorer.ui.window.main_window import MainWindow

_GROUPS = (
    (FigureKind.TEXT, FigureKind.DIAGRAM, FigureKind.STEPPING_PAGE, FigureKind.TREE, FigureKind.COMPARISON),
    (FigureKind.CHART, FigureKind.FREQUENCY, FigureKind.MEASURES, FigureKind.SIZES),
)
# The figures of each page, by its tab's title.
_ON_PAGE = {
    "Why": (FigureKind.DIAGRAM, FigureKind.STEPPING_PAGE),
    "Story": (FigureKind.TREE, FigureKind.FREQUENCY),
    "Splits": (FigureKind.COMPARISON,),
    "Measures": (FigureKind.MEASURES,),
    "Size": (FigureKind.SIZES,),
}


class FigureActions(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.menu = QMenu("Fi&gures", window)
        self._entries: dict[FigureKind, QAction] = {}
        for group in _GROUPS:
            self.menu.addSeparator()
            for kind in group:
                self._entries[kind] = action(self, f"{kind.value}…", partial(self._open, kind))
                self.menu.addAction(self._entries[kind])
        self.menu.aboutToShow.connect(self._say_which_there_are)
        window.text_panel.editor_menu_opening.connect(lambda menu: self._extend(menu, [FigureKind.TEXT]))
        self._offer_on(window.text_panel.ids_view, lambda: [FigureKind.TEXT])
        self._offer_on(window.chart, lambda: [FigureKind.CHART])
        self._offer_on(window.questions, lambda: self._on_page_of(window.questions.tabs))
        self._offer_on(window.compare, lambda: self._on_page_of(window.compare.build().tabs))

    @cached_property
    def _exporter(self) -> "Exporter":
        from bpe_explorer.ui.figures.exporter import Exporter

        return Exporter(self._window)

    def _open(self, kind: FigureKind) -> None:
        self._exporter.open(kind)

    def _say_which_there_are(self) -> None:
        for kind, entry in self._entries.items():
            self._explain(entry, kind, f"{kind.value}…")

    def _explain(self, entry: QAction, kind: FigureKind, title: str) -> None:
        """The reason is in the entry itself, as a disabled one gets neither the pointer nor the keys."""
        why_not = self._exporter.why_not(kind)
        entry.setEnabled(not why_not)
        entry.setText(f"{title}  ({why_not})" if why_not else title)

    def _offer_on(self, widget: QWidget, kinds: Callable[[], Sequence[FigureKind]]) -> None:
        """Qt hands it the right-clicks and Menu keys that its children have no menu for."""

        def show_menu(point: QPoint) -> None:
            if offered := kinds():
                menu = QMenu(widget)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                self._extend(menu, offered)
                menu.popup(widget.mapToGlobal(point))

        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(show_menu)

    def _extend(self, menu: QMenu, kinds: Sequence[FigureKind]) -> None:
        for kind in kinds:
            menu.addSeparator()
            wanted = (
                {f"Copy {kind.noun}": self._exporter.copy} if kind is not FigureKind.STEPPING_PAGE else {}
            )
            for title, run in (wanted | {f"Save {kind.noun} As…": self._exporter.open}).items():
                menu.addAction(entry := action(menu, title, partial(run, kind)))
                self._explain(entry, kind, title)

    @staticmethod
    def _on_page_of(tabs: QTabBar) -> Sequence[FigureKind]:
        return _ON_PAGE.get(tabs.tabText(tabs.currentIndex()), ())
