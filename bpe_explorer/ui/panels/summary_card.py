"""The description of a tokenizer that was opened from a file.

The corpus panel shows it in place of the training settings, which such a tokenizer does not have.
"""

import html

import numpy as np
from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.analysis.text.summary import (
    MOST_SPECIALS,
    SPECIALS_TITLE,
    first_specials,
    special_ids,
    summary_of,
)
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.full_list import FullList, FullListDialog
from bpe_explorer.ui.widgets.token_lists import list_of_tokens


class SummaryCard(QTextBrowser):
    """A list of facts, each under its name."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(openLinks=False)
        self._workspace = workspace
        self._specials: FullList | None = None  # It is None unless there are too many to name.
        self._named_facts: list[tuple[str, str]] = []
        self.setProperty("card", True)
        self.setAccessibleName("About this tokenizer")
        self.document().setDocumentMargin(8)
        self.anchorClicked.connect(self._show_all_specials)
        theme.on_change(self._draw)

    def show_tokenizer(self, tokenizer: Tokenizer) -> None:
        facts = summary_of(tokenizer)
        if SPECIALS_TITLE in facts:
            facts[SPECIALS_TITLE] = "\n".join(first_specials(tokenizer))
        self._named_facts = list(facts.items())
        for note in tokenizer.details.notes:
            self._named_facts.append(("Note", note))
        ids = np.array(special_ids(tokenizer))
        self._specials = list_of_tokens(SPECIALS_TITLE, tokenizer, ids) if len(ids) > MOST_SPECIALS else None
        self._draw()

    def _show_all_specials(self) -> None:
        if self._specials:
            FullListDialog(self, self._workspace, self._specials).open()

    def _draw(self) -> None:
        muted = theme.current().muted.name()
        accent = theme.current().accent.name()
        paragraphs = []
        for name, fact in self._named_facts:
            heading = f"<span style='color: {muted}'>{name}</span>"
            body = html.escape(fact).replace("\n", "<br>")
            if name == SPECIALS_TITLE and self._specials:
                body += f" <a href='all' style='color: {accent}'>{self._specials.link.text}</a>"
            paragraphs.append(f"<p style='margin: 0 0 7px 0'>{heading}<br>{body}</p>")
        self.setHtml("".join(paragraphs))
