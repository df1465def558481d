"""The ways to a figure: the File > Figures submenu, and the context menu of each panel that offers one."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.ui.figures.exporter import FigureExporter
from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, OfferFigure
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action

_Export = Callable[[FigureKind, FigureOffer], None]


class FigureActions(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, exporter: FigureExporter) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._exporter = exporter
        self._offers: dict[FigureKind, OfferFigure] = {}
        self._entries: dict[FigureKind, QAction] = {}
        self.menu = QMenu("Fi&gures", window)
        self._list_in_menu([kind for kind in FigureKind if not kind.is_chart])
        self._list_in_menu([kind for kind in FigureKind if kind.is_chart])
        self.menu.aboutToShow.connect(self._enable_entries)

    def add(
        self,
        panel: QWidget,
        offers: Mapping[FigureKind, OfferFigure],
        kinds_on_show: Callable[[], list[FigureKind]] | None = None,
    ) -> None:
        """Take a panel's offers, and give it a context menu that has them all, or only `kinds_on_show`."""
        self._offers.update(offers)

        def show_menu(point: QPoint) -> None:
            kinds = kinds_on_show() if kinds_on_show else list(offers)
            if kinds:
                menu = QMenu(panel)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                self.extend(menu, kinds)
                menu.popup(panel.mapToGlobal(point))

        # Qt also hands the panel the right-clicks and Menu keys for which its children have no menu.
        panel.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        panel.customContextMenuRequested.connect(show_menu)

    def extend(self, menu: QMenu, kinds: Iterable[FigureKind]) -> None:
        """Add the entries that copy and save these figures to a context menu."""
        for kind in kinds:
            menu.addSeparator()
            if kind is not FigureKind.STEPPING_PAGE:  # A web page cannot be pasted as a picture.
                self._add_entry(menu, f"Copy {kind.noun}", kind, self._exporter.copy)
            self._add_entry(menu, f"Save {kind.noun} As…", kind, self._exporter.open_dialog)

    def _list_in_menu(self, kinds: list[FigureKind]) -> None:
        self.menu.addSeparator()
        for kind in kinds:
            entry = action(self, f"{kind.value}…", partial(self._export, kind, self._exporter.open_dialog))
            self.menu.addAction(entry)
            self._entries[kind] = entry

    def _add_entry(self, menu: QMenu, title: str, kind: FigureKind, export: _Export) -> None:
        entry = action(menu, title, partial(self._export, kind, export))
        menu.addAction(entry)
        self._enable(entry, title, kind)

    def _enable_entries(self) -> None:
        for kind, entry in self._entries.items():
            self._enable(entry, f"{kind.value}…", kind)

    def _enable(self, entry: QAction, title: str, kind: FigureKind) -> None:
        """Enable the entry if there is such a figure now. Otherwise add the reason to its title."""
        try:
            self._offer_of(kind)
        except NoFigure as why:
            # A tooltip would not do, as a disabled entry gets neither the pointer nor the keys.
            entry.setEnabled(False)
            entry.setText(f"{title}  ({why})")
        else:
            entry.setEnabled(True)
            entry.setText(title)

    def _export(self, kind: FigureKind, export: _Export) -> None:
        try:
            offer = self._offer_of(kind)
        except NoFigure as why:
            self._workspace.worker.failed.emit(f"There is no {kind.noun.lower()}: {why}.")
        else:
            export(kind, offer)

    def _offer_of(self, kind: FigureKind) -> FigureOffer:
        project = self._workspace.project
        if not project:
            raise NoFigure("open a corpus or a tokenizer first")
        offer_figure = self._offers[kind]
        return offer_figure(project)
