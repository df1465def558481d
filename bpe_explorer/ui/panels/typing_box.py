"""The part of the corpus panel in which a corpus is typed: as text, or as a table of words and counts."""

from dataclasses import replace

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QHBoxLayout, QRadioButton, QStackedWidget, QVBoxLayout, QWidget

from bpe_explorer.project.corpora.drafts import MAX_TYPED_BYTES, TOO_LONG
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.panels.count_table import CountTable
from bpe_explorer.ui.state.corpus_typing import CorpusTyping
from bpe_explorer.ui.widgets.labels import Notice, style_as_error
from bpe_explorer.ui.widgets.scrolling_column import FlexibleRoom
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

_FEWEST_LINES = 8


class TypingBox(QWidget):
    """The choice of mode, above the field for that mode."""

    def __init__(self, typing: CorpusTyping) -> None:
        super().__init__()
        self._typing = typing
        self._is_filling = False  # The fields are being filled from the draft, and not by the user.
        self.text_mode = QRadioButton("Text")
        self.table_mode = QRadioButton("Words and counts")
        self.text = _CorpusText()
        self.table = CountTable()
        self._fields = QStackedWidget()
        self.faults = Notice(lines=1)
        self._lay_out()

        self.text_mode.toggled.connect(self._on_mode_toggled)
        self.table_mode.toggled.connect(self._on_mode_toggled)
        self.text.true_text_changed.connect(self._on_edit)
        self.table.counts.edited.connect(self._on_edit)
        self.text.refused.connect(typing.report)
        self.table.refused.connect(typing.report)
        typing.replaced.connect(self._fill)
        self._fill()

    def start_typing(self) -> None:
        """Put the cursor where the next word goes."""
        if self.table_mode.isChecked():
            self.table.type_new_word()
        else:
            self.text.setFocus()

    def _lay_out(self) -> None:
        modes = QHBoxLayout()
        modes.addWidget(self.text_mode)
        modes.addWidget(self.table_mode, stretch=1)
        self._fields.addWidget(self.text)
        self._fields.addWidget(self.table)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(modes)
        layout.addLayout(FlexibleRoom(self._fields, _FEWEST_LINES), stretch=1)
        layout.addWidget(self.faults)
        style_as_error(self.faults, True)

    def _fill(self) -> None:
        draft = self._typing.draft
        if not draft:
            return
        self._is_filling = True
        if draft.is_table:
            self.table_mode.setChecked(True)
            self.table.counts.show_rows(draft.rows)
            self._fields.setCurrentWidget(self.table)
        else:
            self.text_mode.setChecked(True)
            self.text.replace_all(draft.text)
            self.text.document().clearUndoRedoStacks()  # Undo must not bring in another corpus's text.
            self.text.place_cursor(0)
            self._fields.setCurrentWidget(self.text)
        self._is_filling = False
        self._name_faults()

    def _name_faults(self) -> None:
        """Say what is wrong with the first marked row. Each of the others has a tooltip."""
        faults = list(self.table.counts.faults.values()) if self.table_mode.isChecked() else []
        self.faults.setVisible(bool(faults))
        if len(faults) == 1:
            self.faults.setText(faults[0])
        elif faults:
            self.faults.setText(f"{faults[0]} In all, {len(faults):,} rows are marked.")

    def _on_mode_toggled(self, is_on: bool) -> None:
        if is_on and not self._is_filling:
            self._typing.when_trained(self._take_mode)

    def _take_mode(self) -> None:
        draft = self._typing.draft
        if draft and draft.is_table != self.table_mode.isChecked():
            self._typing.switch_mode()
        self.start_typing()

    def _on_edit(self) -> None:
        draft = self._typing.draft
        if not draft or self._is_filling:
            return
        if draft.is_table:
            self._name_faults()
            self._typing.edit(replace(draft, rows=self.table.counts.rows))
        else:
            self._typing.edit(replace(draft, text=self.text.true_text()))


class _CorpusText(TrueTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The corpus's text")
        self.setPlaceholderText("Type or paste a text, such as “low lower lowest”")
        self.setProperty("card", True)
        self.setTabChangesFocus(True)

    @guarded
    def insertFromMimeData(self, source: QMimeData) -> None:
        kept_length = len(self.true_text()) - len(self.textCursor().selectedText())
        if kept_length + len(source.text()) > MAX_TYPED_BYTES:
            self.refused.emit(f"{TOO_LONG} Use Paste for a longer text.")
        else:
            super().insertFromMimeData(source)
