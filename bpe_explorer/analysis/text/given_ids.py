"""This file checks ids that a user gave: would encoding their text give the same ids?

If so, they are *canonical*. Others come from a model's sampling, or from texts that were encoded apart and
then joined. The text at a masked or unknown id is not known, so each *run* of ids between two such places
is checked by itself, and so is each row of a batch.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.text.id_differences import IdStretch, cause_of, differing_stretches, token_ends
from bpe_explorer.analysis.text.written_ids import MASKED, WrittenIds
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind

_BETWEEN_ROWS = b"\n"  # in the text of a batch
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
    """Some ids as they were given, and how they compare with the encoding of their text.

    For a batch, `rows` has the check of each row. The other fields then put those end to end, with a line
    feed between the rows' texts.
    """

    tokenizer: Tokenizer
    given: list[int]
    unknown: frozenset[int]  # the given numbers that are neither a token's id nor MASKED
    text: bytes  # of all the others
    encoded: list[int]  # what encoding the text gives, with MASKED where it was given
    differences: list[IdDifference]
    notes: tuple[str, ...] = ()
    rows: tuple["GivenIds", ...] = ()
    warnings: tuple[str, ...] = ()  # on faults that canonical ids can have too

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
        if self.rows:
            subject += f" in {len(self.rows):,} rows"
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

    position: int  # of the first of them, in their row
    ids: list[int]
    follows_hidden_text: bool
    precedes_hidden_text: bool


def check_ids(tokenizer: Tokenizer, written: WrittenIds) -> Job[GivenIds]:
    """Compare the ids with what the whole tokenizer makes of their text, with special tokens recognised."""
    rows = []
    for given in written.rows:
        row = yield from _check_row(tokenizer, given)
        rows.append(row)
    check = rows[0] if len(rows) == 1 else _as_batch(tokenizer, rows)
    return replace(check, notes=_notes_on(written, check.given))


def _check_row(tokenizer: Tokenizer, given: list[int]) -> Job[GivenIds]:
    without_token = {number for number in set(given) if not tokenizer.vocabulary.has_token(number)}
    known = [number for number in given if number not in without_token]
    yield None
    text = tokenizer.decode(known)
    ends = yield from token_ends(tokenizer, known, text)
    bounds = [0, *ends]

    differences = []
    known_before = 0
    for run in _runs_of(given, without_token):
        stretches = yield from _check_run(tokenizer, run)
        for stretch, sentence in stretches:
            first = known_before + stretch.first
            start, end = bounds[first], bounds[first + len(stretch.given)]
            index = run.position + stretch.first
            differences.append(IdDifference(index, start, end, stretch.given, stretch.canonical, sentence))
        known_before += len(run.ids)

    unknown = frozenset(without_token - {MASKED})
    encoded = [number for number in _corrected(given, differences) if number not in unknown]
    warnings = _warnings_on_start(tokenizer, given)
    return GivenIds(tokenizer, given, unknown, text, encoded, differences, warnings=warnings)


def _warnings_on_start(tokenizer: Tokenizer, given: list[int]) -> tuple[str, ...]:
    """Return a warning if the ids that start a text come twice in a row."""
    start = list(tokenizer.template.before) or _start_by_config(tokenizer)
    if not start:
        return ()
    for index, number in enumerate(given):
        if number == start[0] and given[index : index + 2 * len(start)] == 2 * start:
            is_longer_run = given[index : index + 3 * len(start)] == 3 * start
            fault = "repeated, which is a fault unless it is the padding" if is_longer_run else "doubled"
            return (
                f"Warning: at index {index:,}, the start token {_named(tokenizer, tuple(start))} is {fault}. "
                "Usually a chat template wrote it, and encoding added it again. "
                "Encode such a text with add_special_tokens=False.",
            )
    return ()


def _start_by_config(tokenizer: Tokenizer) -> list[int]:
    """Return the id of the config's start token, in a list.

    The list is empty if that token also ends a text, as GPT-2's does, because it may then rightly repeat.
    """
    config = tokenizer.details.config
    named = config.get("bos_token")
    if named == config.get("eos_token"):
        return []
    content = named.get("content") if isinstance(named, dict) else named
    return [token.id for token in tokenizer.pipeline.added if token.content == content]


def _as_batch(tokenizer: Tokenizer, rows: list[GivenIds]) -> GivenIds:
    """Put the checks of several rows end to end."""
    given: list[int] = []
    unknown: set[int] = set()
    encoded: list[int] = []
    differences = []
    warnings = []
    bytes_before = 0
    for row_number, row in enumerate(rows, start=1):
        for difference in row.differences:
            in_batch = replace(
                difference,
                index=len(given) + difference.index,
                start=bytes_before + difference.start,
                end=bytes_before + difference.end,
                sentence=Sentence((f"Row {row_number:,}: ", *difference.sentence.parts)),
            )
            differences.append(in_batch)
        warnings += [f"Row {row_number:,}: {warning}" for warning in row.warnings]
        given += row.given
        unknown |= row.unknown
        encoded += row.encoded
        bytes_before += len(row.text) + len(_BETWEEN_ROWS)
    text = _BETWEEN_ROWS.join(row.text for row in rows)
    return GivenIds(
        tokenizer,
        given,
        frozenset(unknown),
        text,
        encoded,
        differences,
        rows=tuple(rows),
        warnings=tuple(warnings),
    )


def _runs_of(row: list[int], without_token: set[int]) -> Iterator[_Run]:
    start = 0
    for is_hidden, numbers in groupby(row, key=lambda number: number in without_token):
        ids = list(numbers)
        stop = start + len(ids)
        if not is_hidden:
            yield _Run(start, ids, follows_hidden_text=start > 0, precedes_hidden_text=stop < len(row))
        start = stop


def _check_run(tokenizer: Tokenizer, run: _Run) -> Job[list[tuple[IdStretch, Sentence]]]:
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
        is_beside_hidden_text = is_at_start or is_at_end
        if is_beside_hidden_text and not stretch.spells_alike(tokenizer):
            continue  # The run starts or ends inside a word, and so encoding it added a space or a marker.
        sentence = Sentence.of(
            "The ids have {given} where encoding gives {canonical}. {cause}{doubt}",
            given=_named(tokenizer, stretch.given),
            canonical=_named(tokenizer, stretch.canonical),
            cause=cause_of(tokenizer, trace, stretch),
            doubt=" The masked or unknown id beside them may be the cause." if is_beside_hidden_text else "",
        )
        found.append((stretch._replace(first=first + stretch.first), sentence))
    return found


def _inside_template(tokenizer: Tokenizer, ids: list[int]) -> tuple[int, int]:
    """Return `first, stop` of the ids without the template's and the padding. Those were not encoded."""
    first = _count_put_before(tokenizer, ids, list(tokenizer.template.before))
    # Read backwards, the end of the ids is like a start.
    backwards = ids[first:][::-1]
    put_after = _count_put_before(tokenizer, backwards, list(tokenizer.template.after)[::-1])
    return first, len(ids) - put_after


def _count_put_before(tokenizer: Tokenizer, ids: list[int], template: list[int]) -> int:
    """Count the ids up to the end of the template, if only padding comes before that. Else return 0.

    Padding is one special token, any number of times. It may be one of the template's own.
    """
    if not ids or not template:
        return 0
    most_padding = 0
    if tokenizer.vocabulary.kinds[ids[0]] in (TokenKind.SPECIAL, TokenKind.UNKNOWN):
        while most_padding < len(ids) and ids[most_padding] == ids[0]:
            most_padding += 1
    for padding in range(most_padding, -1, -1):
        if ids[padding : padding + len(template)] == template:
            return padding + len(template)
    return 0


def _named(tokenizer: Tokenizer, ids: tuple[int, ...]) -> Sentence:
    """Name some tokens with their ids, as in “·” “answer” (220 9399)."""
    if not ids:
        return Sentence.plain("nothing")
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
        notes.append("Each row is checked by itself, and its text starts on a new line.")
    if MASKED in given:
        notes.append(note_on_masks(given.count(MASKED)))
    return tuple(notes)


def note_on_masks(count: int) -> str:
    return f"The text leaves out {counted(count, 'masked place')} ({MASKED})."
