"""Finds the next place in a corpus that has some text, or a pair, or at which a merge fired.

The corpus goes by in batches, which overlap a little. A *target* is asked for its matches in each batch.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import regex

from bpe_explorer.analysis.tokens.sightings import Sighting, as_in_file
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.corpus.browsing.browser import START, CorpusBrowser
from bpe_explorer.corpus.browsing.line_finding import find_line
from bpe_explorer.corpus.browsing.stretches import Place, Stretch
from bpe_explorer.project.corpora.page_layout import PageLayout, Span
from bpe_explorer.project.corpora.pages import encode_page

BATCH_BYTES = 1 << 16
_BYTES_PER_STRETCH = 30  # Handling a stretch takes as long as handling this much more text.


class Match(NamedTuple):
    """The text from `start` up to `end`."""

    start: Place
    end: Place
    has_wrapped: bool = False  # The search went past the corpus's end, or its start, to find it.


class Target(Protocol):
    """Something to search for."""

    def spans_in(self, browser: CorpusBrowser, layout: PageLayout) -> Job[list[Span]]:
        """Return its matches in a batch, in the order of the text."""


@dataclass(frozen=True)
class TextTarget:
    """Some text, in upper or lower case."""

    text: str

    def spans_in(self, browser: CorpusBrowser, layout: PageLayout) -> Job[list[Span]]:
        yield None
        if not self._pattern.search(utf8.to_text(layout.text)):
            return []
        spans = []
        for document in layout.documents:
            text = utf8.to_text(layout.text[document.start : document.end])
            offset = document.start
            counted_to = 0  # This is the index in `text` of that offset.
            for found in self._pattern.finditer(text):
                offset += len(utf8.to_bytes(text[counted_to : found.start()]))
                counted_to = found.start()
                spans.append(Span(offset, offset + len(utf8.to_bytes(found.group()))))
        return spans

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        return regex.compile(regex.escape(self.text), regex.IGNORECASE)


@dataclass(frozen=True)
class TokenTarget:
    """The token that the merge of `step` made or, given a `pair`, those two tokens side by side at `step`."""

    tokenizer: Tokenizer
    step: int
    pair: tuple[int, int] | None = None

    def spans_in(self, browser: CorpusBrowser, layout: PageLayout) -> Job[list[Span]]:
        if self._sure_text not in layout.text:
            return []
        tokens = yield from encode_page(browser, layout, self.tokenizer, self.step)
        trace = tokens.on_page
        firsts, stops = self._runs_in(trace)
        spans = map(Span, trace.starts[firsts].tolist(), trace.ends[stops - 1].tolist())
        return [span for span in spans if span.start >= 0 and span.end <= len(layout.text)]

    def _runs_in(self, trace: Trace) -> tuple[Ints, Ints]:
        """Return the firsts and the stops of the runs of symbols that match."""
        if self.pair:
            return trace.runs_of_pair(*self.pair, self.step, first=0, stop=len(trace.symbols))
        firsts, ids = trace.tokens_at(self.step)
        stops = np.append(firsts, len(trace.symbols))[1:]
        if self.tokenizer.model.replays_merges:  # An earlier merge may have made the same token elsewhere.
            matches = np.unique(np.searchsorted(firsts, np.flatnonzero(trace.closes == self.step)) - 1)
        else:
            matches = np.flatnonzero(ids == self.tokenizer.id_made_at(self.step))
        return firsts[matches], stops[matches]

    @cached_property
    def _sure_text(self) -> bytes:
        """Some bytes that every match has in the file. A batch without them need not be encoded."""
        tokenizer = self.tokenizer
        ids = self.pair or (tokenizer.id_made_at(self.step),)
        if tokenizer.pipeline.normalisers or tokenizer.model.unknown in ids:
            return b""
        text = as_in_file(tokenizer, b"".join(tokenizer.token(token).data for token in ids))
        return max(text.split(), key=len, default=b"")  # A pre-tokenizer may have added a space.


@dataclass(frozen=True)
class _SightingTarget:
    """The token of a line that a story quotes, with the text on each side of it."""

    sighting: Sighting

    def spans_in(self, browser: CorpusBrowser, layout: PageLayout) -> Job[list[Span]]:
        yield None
        before, token, after = self.sighting.before, self.sighting.token, self.sighting.after
        quoted = regex.compile(regex.escape(before + token + after))
        starts = [found.start() + len(before) for found in quoted.finditer(layout.text)]
        return [Span(start, start + len(token)) for start in starts]


def find_sighting(browser: CorpusBrowser, sighting: Sighting) -> Job[Match]:
    """Find the token in a line that a story quotes, or else just that line."""
    line, _ = yield from find_line(browser, sighting.file, sighting.line, by_row=False)
    end_of_file = Place(line.file + 1)
    match = yield from _first_match(browser, _SightingTarget(sighting), low=line, high=end_of_file)
    return match or Match(line, line)


def search(browser: CorpusBrowser, target: Target, place: Place, backward: bool = False) -> Job[Match | None]:
    """Return the first match that starts at this place or after it, or else the last that starts before it.

    At the end of the corpus the search goes on from its other end. Return None if there is no match at all.
    """
    if backward:
        match = yield from _last_match(browser, target, low=START, high=place)
        if match:
            return match
        match = yield from _last_match(browser, target, low=place, high=browser.end)
    else:
        match = yield from _first_match(browser, target, low=place, high=browser.end)
        if match:
            return match
        match = yield from _first_match(browser, target, low=START, high=place)
    return match._replace(has_wrapped=True) if match else None


def _first_match(browser: CorpusBrowser, target: Target, low: Place, high: Place) -> Job[Match | None]:
    """Return the first match that starts from `low` up to `high`."""
    overlap: list[Stretch] = []
    batch = yield from browser.read_on(low, BATCH_BYTES, _effort_of)
    while batch:
        matches = yield from _matches_in(browser, target, overlap + batch, low, high)
        if matches:
            return matches[0]
        if batch[-1].place > high:
            break
        overlap = batch[-1:]
        reading = browser.read_on(batch[-1].next_place, BATCH_BYTES, _effort_of)
        batch = yield from as_part(_progress_at(browser, batch[-1]), reading)
    return None


def _last_match(browser: CorpusBrowser, target: Target, low: Place, high: Place) -> Job[Match | None]:
    """Return the last match that starts from `low` up to `high`."""
    # A match that starts just before `high` may end in the stretch after that of `high`.
    overlap = yield from browser.read_on(high, amount=2, measure=lambda _: 1)
    batch = yield from browser.read_back(high, BATCH_BYTES, _effort_of)
    while batch or overlap:
        matches = yield from _matches_in(browser, target, batch + overlap, low, high)
        if matches:
            return matches[-1]
        if not batch or batch[0].place < low:
            break
        overlap = batch[:1]
        reading = browser.read_back(batch[0].place, BATCH_BYTES, _effort_of)
        batch = yield from as_part(_progress_at(browser, batch[0]), reading)
    return None


def _matches_in(
    browser: CorpusBrowser, target: Target, batch: list[Stretch], low: Place, high: Place
) -> Job[list[Match]]:
    """Return the matches in a batch that start from `low` up to `high`."""
    layout = PageLayout(batch, names_files=False)
    spans = yield from as_part(_progress_at(browser, batch[0]), target.spans_in(browser, layout))
    matches = [Match(*layout.places_of(span)) for span in spans]
    return [match for match in matches if low <= match.start < high]


def _effort_of(stretch: Stretch) -> int:
    return len(stretch.text) + _BYTES_PER_STRETCH


def _progress_at(browser: CorpusBrowser, stretch: Stretch) -> Progress:
    fraction, _ = browser.fractions_of(stretch)
    return Progress("Searching", fraction, detail=f"at {fraction:.0%} of the corpus")
