"""Finds lines of a corpus's text in which a token is really made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.analysis.tokens.story import Story
from bpe_explorer.core.base.job import Job

MOST_SIGHTINGS = 6
_MOST_TRIES = 400
_AROUND = 60  # bytes


@dataclass(frozen=True)
class Passage:
    """Whole lines."""

    file: str
    text: bytes
    line_at: Callable[[int], int]  # an offset's


@dataclass(frozen=True)
class Sighting:
    file: str
    line: int
    before: bytes
    token: bytes
    after: bytes


def sightings_of(story: Story, passages: Iterable[Passage]) -> Job[list[Sighting]]:
    """A line for each of the words that voted most, or else any lines. Each is encoded, to be sure."""
    words = _words(story)
    any_line = _as_written(story, story.tokenizer.model.lexicon.keys[story.token]).strip() or b"".join(
        words[:1]
    )
    wanted = dict.fromkeys(words, 1) | {any_line: MOST_SIGHTINGS}
    found: dict[bytes, list[Sighting]] = {text: [] for text in wanted}
    tries = dict.fromkeys(wanted, _MOST_TRIES)
    folds = story.tokenizer.pipeline.normalisers and not any(text != text.lower() for text in wanted)
    for passage in passages:
        searched = passage.text.lower() if folds else passage.text
        for word in wanted:
            at = searched.find(word)
            while 0 <= at < len(searched) and tries[word] and len(found[word]) < wanted[word]:
                tries[word] -= 1
                if seen := (
                    yield from _sighting(story, passage.text, at, at + len(word), word is not any_line)
                ):
                    found[word].append(replace(seen, file=passage.file, line=passage.line_at(at)))
                at = searched.find(word, max(at + 1, searched.find(b"\n", at) * bool(seen)))
        yield None
        if all(len(found[word]) == wanted[word] or not tries[word] for word in wanted):
            break
    return _distinct(found)


def _words(story: Story) -> list[bytes]:
    assert story.corpus and story.career
    pieces = story.corpus.stats.pieces.pieces
    words = (_as_written(story, pieces[voter.piece]) for voter in story.career.voters[:MOST_SIGHTINGS])
    return [word.strip() or word for word in words if 0 < len(word) <= _AROUND]


def _as_written(story: Story, prepared: bytes) -> bytes:
    return prepared if story.tokenizer.model.by_bytes else prepared.replace("▁".encode(), b" ")


def _sighting(story: Story, text: bytes, start: int, end: int, as_word: bool) -> Job[Sighting | None]:
    if as_word and (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()):
        return None
    low = max(text.rfind(b"\n", 0, start) + 1, start - 4 * _AROUND)
    high = min(text.find(b"\n", end - 1) + 1 or len(text), end + 4 * _AROUND)
    trace = yield from story.tokenizer.trace(text[low:high], True)
    for step in dict.fromkeys((story.step, story.tokenizer.last_step)):
        ids, starts, ends = trace.spans_at(step)
        for row in np.flatnonzero((ids == story.token) & (ends >= start - low) & (starts < end - low))[:1]:
            before, after = trace.text[: starts[row]], trace.text[ends[row] :]
            return Sighting("", 0, before.lstrip(), trace.text[starts[row] : ends[row]], after.rstrip())
    return None


def _distinct(found: dict[bytes, list[Sighting]]) -> list[Sighting]:
    by_place: dict[tuple[str, int], Sighting] = {}
    for each in (each for some in found.values() for each in some):
        by_place.setdefault((each.file, each.line), each)
    return list(by_place.values())[:MOST_SIGHTINGS]
