"""This file checks ids that a user gave: would encoding their text give the same ids?

If so, they are *canonical*. Others come from a model's sampling, or from texts that were encoded apart and
then joined. The text at a masked or unknown id is not known, so each *run* of ids between two such places
is checked by itself, and so is each row of a batch.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.text.id_differences import Stretch, cause_of, differing_stretches, token_ends
from bpe_explorer.analysis.text.written_ids import MASKED, WrittenIds
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind

_MOST_UNKNOWN_NAMED = 5
_MOST_TOKENS_NAMED = 12


@dataclass(frozen=True)
class IdDifference:
    """Some neighbouring ids, in whose place encoding the text gives others."""

    index: int  # of the first of them, among all the given ids
    start: int  # They stand for `text[start:end]`.
    end: int
    given: tuple[int, ...]
    canonical: tuple[int, ...]
    sentence: Sentence


@dataclass(frozen=True, eq=False)
class GivenIds:
    """Some ids as they were given, and how they compare with the encoding of their text."""

    tokenizer: Tokenizer
    given: list[int]
    unknown: frozenset[int]  # the given numbers that are neither a token's id nor MASKED
    text: bytes  # of all the others
    encoded: list[int]  # what encoding the text gives, with MASKED where it was given
    differences: list[IdDifference]
    notes: tuple[str, ...]

    @property
    def is_canonical(self) -> bool:
        return not self.differences and not self.unknown

    def differs_at(self, index: int) -> bool:
        """Return whether the given id with this index is in one of the differences."""
        started = bisect_right(self.differences, index, key=lambda difference: difference.index)
        if started == 0:
            return False
        latest = self.differences[started - 1]
        return index < latest.index + len(latest.given)

    @property
    def verdict(self) -> str:
        subject = counted(len(self.given), "id")
        if self.differences:
            places = counted(len(self.differences), "place")
            return f"{subject}, not canonical: encoding the text gives other ids in {places}."
        if not self.encoded or set(self.encoded) == {MASKED}:
            return f"{subject}, with no text to check."
        if self.unknown:
            return f"{subject}. Encoding the text of the known ones gives the same ids."
        return f"{subject}, canonical: encoding the text gives the same ids."

    @property
    def problem(self) -> str:
        """The message on the unknown ids, or "" if there are none."""
        if not self.unknown:
            return ""
        named = [str(number) for number in sorted(self.unknown)[:_MOST_UNKNOWN_NAMED]]
        if len(self.unknown) > _MOST_UNKNOWN_NAMED:
            named.append("…")
        highest = len(self.tokenizer.vocabulary) - 1
        with_gaps = ", with gaps" if self.tokenizer.size <= highest else ""
        return (
            f"Unknown {'id' if len(named) == 1 else 'ids'} {', '.join(named)}: this tokenizer's ids run "
            f"from 0 to {highest}{with_gaps}. Check that the ids are from this tokenizer."
        )


class _Run(NamedTuple):
    """Some neighbouring ids, all of which have tokens."""

    position: int  # of the first of them, among all the given ids
    ids: list[int]
    follows_hidden_text: bool
    precedes_hidden_text: bool


def check_ids(tokenizer: Tokenizer, written: WrittenIds) -> Job[GivenIds]:
    """Compare the ids with what the whole tokenizer makes of their text, with special tokens recognised."""
    given = [number for row in written.rows for number in row]
    without_token = {number for number in set(given) if not _has_token(tokenizer, number)}
    known = [number for number in given if number not in without_token]
    yield None
    text = tokenizer.decode(known)
    bounds = [0, *(yield from token_ends(tokenizer, known, text))]

    differences = []
    known_before = 0
    for run in _runs_of(written.rows, without_token):
        for stretch, sentence in (yield from _check_run(tokenizer, run)):
            first = known_before + stretch.first
            start, end = bounds[first], bounds[first + len(stretch.given)]
            index = run.position + stretch.first
            differences.append(IdDifference(index, start, end, stretch.given, stretch.canonical, sentence))
        known_before += len(run.ids)

    unknown = frozenset(without_token - {MASKED})
    encoded = [number for number in _corrected(given, differences) if number not in unknown]
    return GivenIds(tokenizer, given, unknown, text, encoded, differences, _notes_on(written, given))


def _has_token(tokenizer: Tokenizer, number: int) -> bool:
    return 0 <= number < len(tokenizer.vocabulary) and tokenizer.vocabulary.kinds[number] != TokenKind.GAP


def _runs_of(rows: list[list[int]], without_token: set[int]) -> Iterator[_Run]:
    position = 0
    for row in rows:
        row_start = position
        for is_hidden, numbers in groupby(row, key=without_token.__contains__):
            ids = list(numbers)
            stop = position + len(ids)
            if not is_hidden:
                yield _Run(position, ids, position > row_start, stop < row_start + len(row))
            position = stop


def _check_run(tokenizer: Tokenizer, run: _Run) -> Job[list[tuple[Stretch, Sentence]]]:
    """Return each stretch of the run that differs, with the sentence that says how and why."""
    yield None
    first, stop = _inside_template(tokenizer, run.ids)
    ids = run.ids[first:stop]
    text = tokenizer.decode(ids)
    encoded = yield from tokenizer.encoding(text, tokenizer.last_step, specials=True)
    if encoded.tolist() == ids:
        return []
    trace = yield from tokenizer.trace(text, specials=True)
    ends = yield from token_ends(tokenizer, ids, text)
    found = []
    for stretch in differing_stretches(ids, ends, trace, tokenizer.last_step):
        yield None
        is_at_start = run.follows_hidden_text and stretch.first == 0
        is_at_end = run.precedes_hidden_text and stretch.first + len(stretch.given) == len(ids)
        if (is_at_start or is_at_end) and not stretch.spells_alike(tokenizer):
            continue  # The run starts or ends inside a word, and so encoding it added a space or a marker.
        sentence = Sentence.of(
            "The ids have {given} where encoding gives {canonical}. {cause}{doubt}",
            given=_named(tokenizer, stretch.given),
            canonical=_named(tokenizer, stretch.canonical),
            cause=cause_of(tokenizer, trace, stretch),
            doubt=" The masked text beside them may be the cause." if is_at_start or is_at_end else "",
        )
        found.append((stretch._replace(first=first + stretch.first), sentence))
    return found


def _inside_template(tokenizer: Tokenizer, ids: list[int]) -> tuple[int, int]:
    """Return `first, stop` of the ids without the template's. Those were put there, and not encoded."""
    before = list(tokenizer.template.before)
    after = list(tokenizer.template.after)
    first = len(before) if ids[: len(before)] == before else 0
    stop = len(ids)
    if after and ids[first:][-len(after) :] == after:
        stop -= len(after)
    return first, stop


def _named(tokenizer: Tokenizer, ids: tuple[int, ...]) -> Sentence:
    """Name some tokens with their ids, as in “·” “answer” (220 9399)."""
    if not ids:
        return Sentence(("nothing",))
    shown = list(ids[:_MOST_TOKENS_NAMED])
    more = " …" if len(ids) > len(shown) else ""
    return Sentence((naming.split(tokenizer, shown), f"{more} ({' '.join(map(str, shown))}{more})"))


def _corrected(given: list[int], differences: list[IdDifference]) -> list[int]:
    """Return the given ids with the canonical ones in the place of those that differ."""
    corrected: list[int] = []
    done = 0
    for difference in differences:
        corrected += given[done : difference.index]
        corrected += difference.canonical
        done = difference.index + len(difference.given)
    return corrected + given[done:]


def _notes_on(written: WrittenIds, given: list[int]) -> tuple[str, ...]:
    notes = list(written.notes)
    if len(written.rows) > 1:
        notes.append(f"The {len(written.rows):,} rows are shown end to end, and each is checked by itself.")
    if MASKED in given:
        notes.append(note_on_masks(given.count(MASKED)))
    return tuple(notes)


def note_on_masks(count: int) -> str:
    return f"The text leaves out {counted(count, 'masked place')} ({MASKED})."
