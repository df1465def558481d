"""This file finds lines of a corpus in which a token is really made, as examples for the token's story.

A search for the text finds places where it may be. Each is then encoded with its surroundings, to be sure.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from bpe_explorer.analysis.tokens.story import Story
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer

MOST_SIGHTINGS = 6
_MOST_TRIES = 400  # the places at which one search looks
_LONGEST_WORD = 60  # bytes
_SURROUNDINGS = 240  # bytes on each side, within the line


@dataclass(frozen=True)
class Passage:
    """Some whole lines of one of the corpus's files."""

    file: str
    text: bytes
    line_at: Callable[[int], int]  # gives the number of the line that holds an offset of the text


@dataclass(frozen=True)
class Sighting:
    """One occurrence of the token, with the text on each side of it."""

    file: str
    line: int
    before: bytes
    token: bytes
    after: bytes


@dataclass
class _Search:
    """The search for one text, and how far it has come."""

    text: bytes
    wanted: int  # sightings
    as_word: bool  # a place counts only if no letter stands next to it
    tries_left: int = _MOST_TRIES
    found: list[Sighting] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        return len(self.found) == self.wanted or self.tries_left == 0


def sightings_of(story: Story, passages: Iterable[Passage]) -> Job[list[Sighting]]:
    """Return a line for each of the words that hold the token most often, and then any other lines."""
    searches = _searches_for(story)
    # A normaliser may have put the corpus in lower case, and then the file can have capitals.
    all_are_lower_case = all(search.text == search.text.lower() for search in searches)
    ignores_case = bool(story.tokenizer.pipeline.normalisers) and all_are_lower_case
    for passage in passages:
        searched_text = passage.text.lower() if ignores_case else passage.text
        for search in searches:
            yield from _search_passage(story, search, passage, searched_text)
        yield None
        if all(search.is_over for search in searches):
            break

    by_line: dict[tuple[str, int], Sighting] = {}
    for search in searches:
        for sighting in search.found:
            by_line.setdefault((sighting.file, sighting.line), sighting)
    return list(by_line.values())[:MOST_SIGHTINGS]


def _searches_for(story: Story) -> list[_Search]:
    """Return a search for each of the token's commonest words, and one for its own text to fill up with."""
    words = _commonest_words(story)
    searches = {word: _Search(word, wanted=1, as_word=True) for word in words}
    written = as_in_file(story.tokenizer, story.tokenizer.model.lexicon.keys[story.token])
    text = written.strip()
    if text:
        # A token that is one of its own words is shown as that word. A single byte may stand anywhere.
        as_word = text in words and len(text) > 1
    else:  # the token is only whitespace, so its commonest word stands in for it
        text = words[0] if words else b""
        as_word = False
    searches[text] = _Search(text, MOST_SIGHTINGS, as_word)
    return list(searches.values())


def _commonest_words(story: Story) -> list[bytes]:
    """Return the words that gave the token's merge the most of its count. The story calls them voters."""
    assert story.corpus and story.career
    words = []
    for voter in story.career.voters[:MOST_SIGHTINGS]:
        word = as_in_file(story.tokenizer, story.corpus.stats.pieces.pieces[voter.piece])
        if 0 < len(word) <= _LONGEST_WORD:
            words.append(word.strip() or word)
    return words


def as_in_file(tokenizer: Tokenizer, text: bytes) -> bytes:
    """Turn ▁ back into the space that it stands for, in a tokenizer whose symbols are characters."""
    return text if tokenizer.model.by_bytes else text.replace("▁".encode(), b" ")


def _search_passage(story: Story, search: _Search, passage: Passage, searched_text: bytes) -> Job[None]:
    """Carry a search on through one passage. `searched_text` is the passage's, perhaps in lower case."""
    start = searched_text.find(search.text)
    while 0 <= start < len(searched_text) and not search.is_over:
        search.tries_left -= 1
        end = start + len(search.text)
        resume_at = start + 1
        if not search.as_word or _stands_alone(passage.text, start, end):
            sighting = yield from _sighting_at(story, passage, start, end)
            if sighting:
                search.found.append(sighting)
                resume_at = max(resume_at, searched_text.find(b"\n", start))  # one is enough for a line
        start = searched_text.find(search.text, resume_at)


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    return not text[start - 1 : start].isalpha() and not text[end : end + 1].isalpha()


def _sighting_at(story: Story, passage: Passage, start: int, end: int) -> Job[Sighting | None]:
    """Encode the text around a span. Return the token there, or None if it is not made there."""
    line_start = passage.text.rfind(b"\n", 0, start) + 1
    line_feed = passage.text.find(b"\n", end - 1)
    line_end = line_feed + 1 if line_feed >= 0 else len(passage.text)
    low = max(line_start, start - _SURROUNDINGS)
    high = min(line_end, end + _SURROUNDINGS)
    excerpt = passage.text[low:high]
    trace = yield from story.tokenizer.trace(excerpt, specials=True)

    # Later merges may take it, so it is looked for at its own step first.
    for step in dict.fromkeys((story.step, story.tokenizer.last_step)):
        ids, starts, ends = trace.spans_at(step)
        # A token that ends where the span starts counts too, as it may cover no bytes of its own.
        touches_span = (ends >= start - low) & (starts < end - low)
        matches = np.flatnonzero((ids == story.token) & touches_span)
        if len(matches):
            token_start = starts[matches[0]]
            token_end = ends[matches[0]]
            return Sighting(
                passage.file,
                passage.line_at(start),
                before=excerpt[:token_start].lstrip(),
                token=excerpt[token_start:token_end],
                after=excerpt[token_end:].rstrip(),
            )
    return None
