"""Finds the characters of a word that have no token, and says so once for each, not once for each byte.

Such a character is spelled in its UTF-8 bytes, or else becomes the unknown token. Its place is given as byte
offsets into `trace.pieces.data`, which is the text as the model saw it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.analysis.why.counting import count_anywhere, tokens_spelled
from bpe_explorer.analysis.why.explainer import LONGEST_QUOTE, Explainer
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import times, visible
from bpe_explorer.core.tokens.limits import Limit
from bpe_explorer.core.trace import NEVER, Trace

_MOST_NAMED = 4  # characters in one sentence


class Lack(Enum):
    """What is known of why a character has no token."""

    NOT_IN_CORPUS = auto()
    RARE_IN_CORPUS = auto()  # it occurs no more often than the last pair that was merged
    TOO_LONG = auto()  # it has more bytes than training allowed a token
    NOT_IN_VOCABULARY = auto()  # nothing more is known
    NOT_AT_THIS_PLACE = auto()  # it has a token only with another marker, such as </w>


@dataclass(frozen=True)
class TokenlessCharacter:
    """A character without a token, from the offset `start` to `end`. An unknown token may hold several."""

    start: int
    end: int
    data: bytes
    lack: Lack
    corpus_count: int  # 0 if it is not known
    is_unknown: bool  # it became the unknown token, and not bytes
    token_count: int  # how many tokens hold a part of it, after the last step

    @property
    def quote(self) -> Quote:
        return Quote(visible(self.data, LONGEST_QUOTE))


def offset_of_gap(trace: Trace, gap: int) -> int:
    """Return where the symbol after this gap starts, in the text as the model saw it."""
    start, _ = trace.places[gap]
    return int(start)


def character_around(trace: Trace, gap: int) -> tuple[int, int] | None:
    """Return the start and the end of the character that this gap lies inside, or None if it is in none."""
    data = trace.pieces.data
    offset = offset_of_gap(trace, gap)
    start = utf8.character_start(data, offset)
    end = start + len(utf8.character_at(data, start))
    return (start, end) if start < offset < end else None


def tokenless_characters(
    explainer: Explainer, first: int, stop: int, boundaries: Sequence[ExplainedBoundary]
) -> Job[tuple[TokenlessCharacter, ...]]:
    """Return those among the symbols from `first` to `stop`, in the order of the text."""
    trace = explainer.trace
    inner_boundaries: Counter[tuple[int, int]] = Counter()  # by the character's start and end
    parted_by_limit = set()
    for boundary in boundaries:
        if trace.closes[boundary.gap] < NEVER or boundary.reason is Reason.SINGLE_SYMBOL:
            continue
        if place := character_around(trace, boundary.gap):
            inner_boundaries[place] += 1
            if boundary.reason is Reason.FORBIDDEN:
                parted_by_limit.add(place)
        yield None
    unknown_places = _unknown_places(explainer, first, stop)

    characters = []
    facts: dict[bytes, tuple[Lack, int]] = {}
    for start, end in sorted(unknown_places | inner_boundaries.keys()):
        data = trace.pieces.data[start:end]
        if data not in facts:
            facts[data] = _lack_and_count(explainer, data)
            yield None
        lack, count = facts[data]
        is_too_long = explainer.limits.broken_by(data) is Limit.BYTES
        if explainer.training and is_too_long and (start, end) in parted_by_limit:
            lack = Lack.TOO_LONG
        is_unknown = (start, end) in unknown_places
        if lack is Lack.NOT_AT_THIS_PLACE and not is_unknown:
            continue  # It has a token, but another merge took one of its bytes. The boundary says which.
        token_count = inner_boundaries[start, end] + 1
        characters.append(TokenlessCharacter(start, end, data, lack, count, is_unknown, token_count))
    return tuple(characters)


def alike_groups(characters: Sequence[TokenlessCharacter]) -> list[list[TokenlessCharacter]]:
    """Group the characters that one sentence can speak of. The largest group comes first."""
    groups: dict[tuple[Lack, bool], list[TokenlessCharacter]] = {}
    for character in characters:
        groups.setdefault((character.lack, character.is_unknown), []).append(character)
    return sorted(groups.values(), key=len, reverse=True)


def about_characters(alike: Sequence[TokenlessCharacter]) -> Sentence:
    """Say why one of the `alike_groups` has no tokens, and what becomes of it."""
    distinct = list({character.data: character for character in alike}.values())
    if len(distinct) == 1:
        return _about_one(distinct[0])
    names: list[Quote | Sentence] = [character.quote for character in distinct[:_MOST_NAMED]]
    if len(distinct) > _MOST_NAMED:
        names.append(Sentence.plain(f"{len(distinct) - _MOST_NAMED:,} more"))
    openings = {
        Lack.NOT_IN_CORPUS: "The characters {names} are not in the corpus",
        Lack.RARE_IN_CORPUS: "The characters {names} are too rare in the corpus to get tokens",
        Lack.TOO_LONG: "The characters {names} have more bytes than a rule of training allows a token",
        Lack.NOT_IN_VOCABULARY: "The vocabulary has no tokens for the characters {names}",
        Lack.NOT_AT_THIS_PLACE: "The vocabulary has no tokens for {names} at these places in a word",
    }
    if alike[0].is_unknown:
        ending = ", so they become the unknown token, and are lost."
    else:
        ending = ", so each is spelled in its UTF-8 bytes, and takes several tokens."
    return Sentence.of(openings[alike[0].lack] + ending, names=Sentence.listing(names))


def _about_one(character: TokenlessCharacter) -> Sentence:
    openings = {
        Lack.NOT_IN_CORPUS: "{name} is not in the corpus",
        Lack.RARE_IN_CORPUS: "{name} occurs {times} in the corpus, too rarely to get a token",
        Lack.TOO_LONG: "{name} has more bytes than a rule of training allows a token",
        Lack.NOT_IN_VOCABULARY: "The vocabulary has no token for {name}",
        Lack.NOT_AT_THIS_PLACE: "The vocabulary has no token for {name} at this place in a word",
    }
    if len(utf8.to_text(character.data)) > 1:  # Some models make one unknown token of several characters.
        openings[Lack.NOT_IN_VOCABULARY] = "The vocabulary has no token for any character of {name}"
    byte_count = len(character.data)
    if character.is_unknown:
        ending = ", so it becomes the unknown token, and is lost."
    elif character.token_count == byte_count:
        ending = f", so it stays as its {byte_count} UTF-8 bytes."
    else:
        ending = f", so its {byte_count} UTF-8 bytes are spread over {character.token_count} tokens."
    template = openings[character.lack] + ending
    return Sentence.of(template, name=character.quote, times=times(character.corpus_count))


def _unknown_places(explainer: Explainer, first: int, stop: int) -> set[tuple[int, int]]:
    """Return the start and the end of each text that became the unknown token."""
    trace = explainer.trace
    places = set()
    is_unknown = explainer.tokenizer.model.is_unknown(trace.symbols[first:stop])
    for symbol in (first + np.flatnonzero(is_unknown)).tolist():
        start, end = trace.places[symbol].tolist()
        # A model that loses a whole word, and not a character, says so in a remark.
        is_remarked_on = explainer.remark_on_token(symbol, symbol + 1) is not None
        if start < end and not trace.is_added(symbol) and not is_remarked_on:
            places.add((start, end))
    return places


def _lack_and_count(explainer: Explainer, character: bytes) -> tuple[Lack, int]:
    """Return why a character has no token, and how often the training corpus has it."""
    if tokens_spelled(explainer.tokenizer, character):
        return Lack.NOT_AT_THIS_PLACE, 0
    if not explainer.training:
        return Lack.NOT_IN_VOCABULARY, 0
    count = count_anywhere(explainer.training.pieces, character)
    if count == 0:
        return Lack.NOT_IN_CORPUS, 0
    if explainer.is_too_rare(count):
        return Lack.RARE_IN_CORPUS, count
    return Lack.NOT_IN_VOCABULARY, count
