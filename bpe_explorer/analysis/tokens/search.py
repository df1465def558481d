"""This file answers the window's search boxes, which find merges, tokens and the words of a corpus."""

import time
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import regex

from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.pipeline.patterns import compile_pattern
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import SPACE, from_visible, label
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD

_NUMBER = regex.compile(
    r"\s*(?:(?P<step>#|step)|(?P<id>id))?[\s:]*(?P<digits>[0-9][0-9,]{0,11})\s*", regex.IGNORECASE
)
_ID = regex.compile(r"\s*(?:id)?[\s:]*(?P<digits>[0-9]{1,9})\s*", regex.IGNORECASE)
_LARGEST_NUMBER = 2**31 - 1  # ids and steps are kept in 32 bits
_WORDS_FOR_SUPERMERGE = ("super", "supermerge", "supermerges")
_PATTERN_SECONDS = 3  # for a whole search
_TOKENS_PER_PAUSE = 5000


class _Meaning(Enum):
    """What a number in a query stands for."""

    STEP = auto()  # "#12" or "step 12"
    ID = auto()  # "id 12"
    ANY = auto()  # "12"


class _TypedNumber(NamedTuple):
    """A query that is a number."""

    value: int
    meaning: _Meaning


class _Matches(NamedTuple):
    """Which items hold a query's text, and which of them are no more than that text."""

    holds: Flags
    is_exact: Flags


def find_merges(tokenizer: Tokenizer, query: str) -> Ints:
    """Return the steps that match, the best first. A bare number is looked for as an id, a step and text."""
    merges = tokenizer.model.merges
    named_steps: list[int] = []
    if number := _as_number(query):
        named_steps = _steps_named_by(tokenizer, number)
        if number.meaning is not _Meaning.ANY:
            return np.array(named_steps, np.int64)
    elif query.strip().lower() in _WORDS_FOR_SUPERMERGE:
        named_steps = (np.flatnonzero(merges.crosses) + 1).tolist()

    left, _, right = query.partition(" + ")
    if left and right:  # it is a pair, as the table of merges shows one
        query = left + right
    by_id = _match_tokens(tokenizer, query)
    # Step 0 has no merge, and so matches nothing.
    by_step = _Matches(
        holds=np.append(False, by_id.holds[merges.results]),
        is_exact=np.append(False, by_id.is_exact[merges.results]),
    )
    return _best_first(named_steps, by_step)


def why_none(tokenizer: Tokenizer, query: str) -> str:
    """Say why `find_merges` found nothing. The query may name a token all the same."""
    token = _token_named_by(tokenizer, query)
    if token is not None:
        return f"Id {token} is “{label(tokenizer.token(token))}”, which no merge makes."
    if why := why_no_steps(tokenizer):
        return why
    return "No merge matches that. No merge makes the alphabet's tokens: look for those in Vocabulary."


def tokens_with(tokenizer: Tokenizer, query: str) -> Ints:
    """Return the ids that match, the best first. A bare number is looked for as an id and as text."""
    if not query:
        return np.arange(len(tokenizer.vocabulary), dtype=np.int64)
    named_ids = []
    number = _as_number(query)
    if number and number.meaning is _Meaning.STEP:
        if 1 <= number.value <= tokenizer.last_step:
            named_ids.append(tokenizer.id_made_at(number.value))
    elif number and number.value < len(tokenizer.vocabulary):
        named_ids.append(number.value)
    return _best_first(named_ids, _match_tokens(tokenizer, query))


def tokens_matching(tokenizer: Tokenizer, pattern: str, among: Ints) -> Job[Ints]:
    """Return those of these ids whose token has a match of a regular expression, in which · is a space."""
    # The brackets keep a pattern such as "gpt2" from being taken for the name of a built-in one.
    compiled = compile_pattern(f"(?:{pattern.replace(SPACE, ' ')})")
    has_match = []
    # Only this thread's own work counts, so that neither the pauses nor a busy machine use the time up.
    seconds_left: float = _PATTERN_SECONDS
    for first in range(0, len(among), _TOKENS_PER_PAUSE):
        deadline = time.thread_time() + seconds_left
        try:
            for token in tokenizer.vocabulary.tokens.take(among[first : first + _TOKENS_PER_PAUSE]):
                if time.thread_time() > deadline:
                    raise TimeoutError
                has_match.append(bool(compiled.search(utf8.to_text(token), timeout=_PATTERN_SECONDS)))
        except TimeoutError:
            raise UserError(
                f"That pattern takes over {_PATTERN_SECONDS} seconds to search with. Try a simpler one."
            ) from None
        seconds_left = deadline - time.thread_time()
        yield None
    return among[np.array(has_match, np.bool_)]


def find_words(counted: PieceCounts, query: str) -> Ints:
    """Return the numbers of the pieces that hold the query, the most frequent first."""
    return largest_first(counted.counts, among=counted.pieces.containing(from_visible(query)))


def _as_number(query: str) -> _TypedNumber | None:
    match = _NUMBER.fullmatch(query)
    if not match:
        return None
    value = min(int(match["digits"].replace(",", "")), _LARGEST_NUMBER)
    if match["step"]:
        return _TypedNumber(value, _Meaning.STEP)
    if match["id"]:
        return _TypedNumber(value, _Meaning.ID)
    return _TypedNumber(value, _Meaning.ANY)


def _steps_named_by(tokenizer: Tokenizer, number: _TypedNumber) -> list[int]:
    """Return the steps that make the token with this id, and then the step with this number."""
    steps = []
    if number.meaning is not _Meaning.STEP:
        steps += tokenizer.model.merges.steps_making(number.value)
    is_a_step = 1 <= number.value <= tokenizer.last_step
    if number.meaning is not _Meaning.ID and is_a_step and number.value not in steps:
        steps.append(number.value)
    return steps


def _token_named_by(tokenizer: Tokenizer, query: str) -> int | None:
    """Return the token that the query gives by its id, or the added token that it spells, or None."""
    if match := _ID.fullmatch(query):
        token = int(match["digits"])
        return token if tokenizer.vocabulary.has_token(token) else None
    for added in tokenizer.pipeline.added:
        if added.content == query.strip():
            return added.id
    return None


def _match_tokens(tokenizer: Tokenizer, query: str) -> _Matches:
    """Match the query with each id's token. With </w> or ##, it matches only tokens that have that marker."""
    vocabulary = tokenizer.vocabulary
    text = query
    has_markers = np.ones(len(vocabulary), np.bool_)
    if tokenizer.marks_word_ends and query.endswith(END_OF_WORD):
        text = text.removesuffix(END_OF_WORD)
        has_markers &= vocabulary.ends_word
    if tokenizer.marks_word_starts and query.startswith(INSIDE_WORD):
        text = text.removeprefix(INSIDE_WORD)
        has_markers &= vocabulary.continues_word
    data = from_visible(text)
    holds = vocabulary.tokens.containing(data) & has_markers
    return _Matches(holds, is_exact=holds & (vocabulary.tokens.lengths == len(data)))


def _best_first(named: list[int], matches: _Matches) -> Ints:
    """Return the items that the query named, then the other exact matches, and then the rest."""
    is_other = matches.holds.copy()
    is_other[named] = False
    exact = np.flatnonzero(is_other & matches.is_exact)
    rest = np.flatnonzero(is_other & ~matches.is_exact)
    return np.concatenate([np.array(named, np.int64), exact, rest])
