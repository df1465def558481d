"""The strip under Compare's pages with the notes on the ticked rows, such as why a row's ids may be wrong."""

import html
import math

from PySide6.QtWidgets import QFrame, QTextBrowser

from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.ui.compare.comparison import Comparison

_MOST_LINES = 10  # With more than this, the strip scrolls.


class RowNotes(QTextBrowser):
    """The strip is on show while a ticked row has notes. Rows that have the same notes share them."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self._comparison = comparison
        self._page = ""
        self.setAccessibleName("Notes on the rows")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.hide()
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        comparison.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        names_by_notes: dict[tuple[str, ...], list[str]] = {}
        for row in self._comparison.rows:
            if isinstance(row, TokenizerRow) and row.tokenizer.details.notes:
                names_by_notes.setdefault(row.tokenizer.details.notes, []).append(row.name)
        page = ""
        for notes, names in names_by_notes.items():
            page += f"<div><b>{html.escape(', '.join(names))}:</b> {html.escape(' '.join(notes))}</div>"
        if page != self._page:
            self._page = page
            self.setHtml(page)
            self.setVisible(bool(page))

    def _fit_height(self) -> None:
        needed = math.ceil(self.document().size().height())
        self.setFixedHeight(min(needed, _MOST_LINES * self.fontMetrics().lineSpacing()))
