"""The description of a tokenizer that was opened from a file.

The corpus panel shows it in place of the training settings, which such a tokenizer does not have.
"""

import html

from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.analysis.text.summary import summary_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.widgets import theme


class SummaryCard(QTextBrowser):
    """A list of facts, each under its name."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._named_facts: list[tuple[str, str]] = []
        self.setProperty("card", True)
        self.setAccessibleName("About this tokenizer")
        self.document().setDocumentMargin(8)
        theme.on_change(self._draw)

    def show_tokenizer(self, tokenizer: Tokenizer) -> None:
        self._named_facts = list(summary_of(tokenizer).items())
        for note in tokenizer.details.notes:
            self._named_facts.append(("Note", note))
        self._draw()

    def _draw(self) -> None:
        muted = theme.current().muted.name()
        paragraphs = []
        for name, fact in self._named_facts:
            heading = f"<span style='color: {muted}'>{name}</span>"
            paragraphs.append(f"<p style='margin: 0 0 7px 0'>{heading}<br>{html.escape(fact)}</p>")
        self.setHtml("".join(paragraphs))
