"""What the Compare tab's pages have in common."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.entries import RowChoice
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer
from bpe_explorer.ui.widgets.card import Slot
from bpe_explorer.ui.widgets.labels import plain_label

Box = TypeVar("Box", bound=QAbstractSpinBox)

NO_ROWS = "Tick a row on the left, or add one."


class ComparePage(QWidget):
    """It works only while it is on show."""

    uses_files = False

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.comparison = comparison
        self.task = comparison.activity.task()
        self.editor_slot: Slot | None = None  # if it shows the editor
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(5)
        comparison.changed.connect(self.refresh_if_shown)

    @property
    def sheet(self) -> Sheet | None:
        """What it exports."""
        raise NotImplementedError

    def offer_figure(self) -> FigureOffer:
        """Offer the page's figure. A page has this if its row in `page_list.py` names a figure."""
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()


class TokenizerBox(QComboBox):
    """Chooses among the rows that are tokenizers. Until the user does, the one at a usual place."""

    def __init__(self, name: str, usual: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(30)
        self._usual = usual
        self._chosen: RowChoice | None = None
        self._offered: list[tuple[RowChoice, TokenizerRow]] = []
        self.activated.connect(self._remember)

    @property
    def current(self) -> tuple[RowChoice, TokenizerRow] | None:
        return self._offered[self.currentIndex()] if self._offered else None

    def offer(self, offered: list[tuple[RowChoice, TokenizerRow]]) -> None:
        self._offered, entries = offered, [entry for entry, _ in offered]
        self.clear()
        self.addItems([row.name for _, row in offered])
        self.setCurrentIndex(
            entries.index(self._chosen) if self._chosen in entries else min(self._usual, len(entries) - 1)
        )

    def _remember(self, at: int) -> None:
        self._chosen = self._offered[at][0]


def controls(*items: QWidget | str | None) -> QHBoxLayout:
    """In a line. A text names the control after it, and None is the spare room."""
    line = QHBoxLayout()
    for item, following in zip(items, (*items[1:], None), strict=True):
        if isinstance(item, str) and isinstance(following, QWidget):
            line.addSpacing(8 * bool(line.count()))
            line.addWidget(plain_label(item))
            following.setAccessibleName(item)
        elif isinstance(item, QWidget):
            line.addWidget(item)
        else:
            line.addStretch(1)
    return line


def settled(box: Box) -> Box:
    """It reports a number when that has been typed, not at each digit."""
    box.setKeyboardTracking(False)
    box.setGroupSeparatorShown(True)
    return box


def ticked(title: str) -> QCheckBox:
    box = QCheckBox(title)
    box.setChecked(True)
    return box


def divided(shares: dict[QWidget, int], orientation: Qt.Orientation = Qt.Orientation.Vertical) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=6)
    for at, (widget, share) in enumerate(shares.items()):
        splitter.addWidget(widget)
        splitter.setStretchFactor(at, share)
    splitter.setSizes([100 * share for share in shares.values()])
    return splitter
