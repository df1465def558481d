"""Reads and encodes a page of a corpus: the text around one place, enough for a few screens.

A page's trace gives its tokens at every step. They are the tokens of the whole documents, wherever the page
starts; `page_context.py` sees to that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.encoding.full_trace import trace_documents
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.corpus.browsing.browser import CorpusBrowser
from bpe_explorer.corpus.browsing.stretches import Place, Stretch
from bpe_explorer.project.corpora.page_context import context_after, context_before
from bpe_explorer.project.corpora.page_layout import PageLayout

_SCREENS_BEFORE = 2
_SCREENS_AFTER = 4


class Screen(NamedTuple):
    """About how many characters fit in the view."""

    columns: int
    rows: int

    def rows_of(self, stretch: Stretch) -> int:
        """Return the fewest rows that a stretch is likely to fill."""
        return max(1, stretch.text.count(b"\n"), len(utf8.to_text(stretch.text)) // self.columns)


@dataclass(frozen=True, eq=False)
class PageDocuments:
    """The documents on a page, with as much more of the first and of the last as encoding them needs."""

    texts: Pieces
    are_counted_words: bool

    def trace(self, tokenizer: Tokenizer, step: int) -> Job[Trace]:
        # Training takes each word in a table of counts as one piece.
        pipeline = tokenizer.pipeline.without_cuts if self.are_counted_words else tokenizer.pipeline
        return trace_documents(pipeline, tokenizer.model.at(step), self.texts, specials=True)


@dataclass(frozen=True, eq=False)
class PageTokens:
    """The tokens of a page. The trace also covers `context_size` bytes before the page, and some after."""

    documents: PageDocuments
    tokenizer: Tokenizer
    step: int  # It matters only to WordPiece, whose trace is of one step.
    trace: Trace
    context_size: int
    is_exact: bool  # Otherwise no place was found nearby at which the text is sure to be cut.

    def hold_for(self, tokenizer: Tokenizer, step: int) -> bool:
        return tokenizer is self.tokenizer and (tokenizer.model.traces_every_step or step == self.step)

    @cached_property
    def on_page(self) -> Trace:
        """The trace, with offsets that count from the page's start. It serves only for drawing."""
        trace = self.trace
        shift = self.context_size
        return replace(trace, text=trace.text[shift:], starts=trace.starts - shift, ends=trace.ends - shift)


@dataclass(frozen=True, eq=False)
class Page:
    """Some of a corpus's text, with its tokens."""

    layout: PageLayout
    tokens: PageTokens
    fractions: Sequence[tuple[float, float]]  # how far through the corpus each stretch starts and ends
    is_first: bool
    is_last: bool

    def fraction_at(self, offset: int) -> float:
        """Return how far through the corpus this byte of the page is, from 0 to 1."""
        index = self.layout.index_at(offset)
        start, end = self.fractions[index]
        share = self.layout.place_at(offset).offset / len(self.layout.stretches[index].text)
        return start + share * (end - start)


def read_page(
    browser: CorpusBrowser, place: Place, screen: Screen, tokenizer: Tokenizer, step: int
) -> Job[Page | None]:
    """Return the page around a place, or None if the corpus has no text. Only WordPiece needs the `step`."""
    rows_after = _SCREENS_AFTER * screen.rows
    # The place may be anywhere in its stretch, so that stretch is not counted.
    after = yield from browser.read_on(place, amount=1)
    if after:
        after += yield from browser.read_on(after[0].next_place, rows_after, screen.rows_of)
    is_last = sum(map(screen.rows_of, after[1:])) < rows_after

    rows_before = _SCREENS_BEFORE * screen.rows
    before = yield from browser.read_back(place, rows_before, screen.rows_of, only_if_quick=bool(after))
    stretches = before + after
    if not stretches:
        return None
    first = stretches[0]
    is_first = first.place.file == 0 and not (yield from browser.read_back(first.place, amount=1))

    layout = PageLayout(stretches, names_files=len(browser.files) > 1)
    tokens = yield from encode_page(browser, layout, tokenizer, step)
    fractions = [browser.fractions_of(stretch) for stretch in stretches]
    return Page(layout, tokens, fractions, is_first, is_last)


def encode_page(
    browser: CorpusBrowser, layout: PageLayout, tokenizer: Tokenizer, step: int
) -> Job[PageTokens]:
    before = yield from context_before(browser, tokenizer, layout.stretches[0])
    after = yield from context_after(browser, tokenizer, layout.stretches[-1])
    documents = PageDocuments(layout.with_context(before.text, after.text), browser.corpus.is_count_table)
    trace = yield from documents.trace(tokenizer, step)
    is_exact = before.is_enough and after.is_enough
    return PageTokens(documents, tokenizer, step, trace, len(before.text), is_exact)
