"""The box in the Sources dialog that shows what will be read from one source, and what will be skipped."""

import html

from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.core.tokens.display import readable, visible
from bpe_explorer.corpus.preview import CorpusPreview, Excerpt
from bpe_explorer.ui.widgets import theme

_MOST_SKIPPED_ON_TOP = 5  # A longer list goes last, or it would push the text out of view.


class SourcePreview(QTextBrowser):
    """The box shows HTML, so everything that comes from the user's files is escaped."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("What will be read")

    def show_preview(self, preview: CorpusPreview) -> None:
        paragraphs = [_excerpt_html(excerpt) for excerpt in preview.excerpts]
        if len(preview.skipped) > _MOST_SKIPPED_ON_TOP:
            paragraphs.append(_skipped_html(preview.skipped))
        elif preview.skipped:
            paragraphs.insert(0, _skipped_html(preview.skipped))
        style = "white-space: pre-wrap; margin: 0 0 8px 0"
        self.setHtml("".join(f"<p style='{style}'>{paragraph}</p>" for paragraph in paragraphs))


def _excerpt_html(excerpt: Excerpt) -> str:
    """Show a document under its place, or a word from a table of counts beside its count."""
    place = _muted_html(excerpt.place)
    if excerpt.count is None:
        return f"{place}<br>{html.escape(readable(excerpt.text))}"
    return f"{html.escape(visible(excerpt.text))}  × {excerpt.count:,}  {place}"


def _skipped_html(skipped: tuple[str, ...]) -> str:
    lines = "\n".join(skipped)
    return f"<b>Skipped</b><br>{_muted_html(lines)}"


def _muted_html(text: str) -> str:
    return f"<span style='color: {theme.current().muted.name()}'>{html.escape(text)}</span>"
