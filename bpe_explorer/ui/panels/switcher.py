"""Chooses among the open tokenizers."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

from bpe_explorer.compare.rows import told_apart
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import as_tooltip


class Switcher(QComboBox):
    def __init__(self, tokenizers: OpenTokenizers, close: Callable[[], None]) -> None:
        super().__init__()
        self._tokenizers = tokenizers
        self.next = action(self, "&Next Tokenizer", lambda: self._move(1), "Ctrl+Tab", "Ctrl+PgDown")
        self.previous = action(
            self, "&Previous Tokenizer", lambda: self._move(-1), "Ctrl+Shift+Tab", "Ctrl+PgUp"
        )
        self.close_one = action(self, "&Close Tokenizer", close, "Ctrl+W")
        self.reopen = action(self, "&Reopen Closed Tokenizer", tokenizers.reopen_closed, "Ctrl+Shift+T")
        self.setAccessibleName("Open tokenizers")
        self.setToolTip("The open tokenizers. Switching keeps your text (Ctrl+Tab).")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("n") * 26)
        self.setMaxVisibleItems(20)
        self.activated.connect(self._choose)
        tokenizers.changed.connect(self._refresh)
        self._refresh()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionComboBox())
        room = self.width() - self.height() - 8
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideLeft, room
        )
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    @guarded
    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(520, self.view().sizeHintForColumn(0) + 40))
        super().showPopup()

    def _refresh(self) -> None:
        all_open, current = self._tokenizers.all, self._tokenizers.current
        titles = told_apart([opened.title for opened in all_open])
        if titles != list(map(self.itemText, range(self.count()))):
            self.clear()
            for row, title in enumerate(titles):
                self.addItem(title)
                self.setItemData(row, as_tooltip(title), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(all_open.index(current) if current else -1)
        for each in (self.next, self.previous, self.close_one):
            each.setEnabled(len(all_open) > 1)
        self.reopen.setEnabled(self._tokenizers.last_closed is not None)

    def _choose(self, row: int) -> None:
        if (opened := self._tokenizers.all[row]) is not self._tokenizers.current:
            self._tokenizers.switch_to(opened)

    def _move(self, by: int) -> None:
        self._choose((self.currentIndex() + by) % self.count())
