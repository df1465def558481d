"""What an opened tokenizer is."""

import html

from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.analysis.text.summary import summary_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.widgets import theme


class SummaryCard(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._lines: list[tuple[str, str]] = []
        self.setProperty("card", True)
        self.setAccessibleName("About this tokenizer")
        self.document().setDocumentMargin(8)
        theme.on_change(self._draw)

    def show_tokenizer(self, tokenizer: Tokenizer) -> None:
        self._lines = [*summary_of(tokenizer).items(), *(("Note", note) for note in tokenizer.details.notes)]
        self._draw()

    def _draw(self) -> None:
        entry = "<p style='margin: 0 0 7px 0'><span style='color: {}'>{}</span><br>{}</p>"
        muted = theme.current().muted.name()
        self.setHtml("".join(entry.format(muted, name, html.escape(line)) for name, line in self._lines))
