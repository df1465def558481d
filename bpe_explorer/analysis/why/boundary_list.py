"""Turns a word's boundaries into the list that people read, as it stands at one step.

Programs get one reason for each boundary. People get less: the bytes of a character are spoken of together,
boundaries with the same sentence share it, and what the summary has said is not said again.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink
from bpe_explorer.analysis.why.characters import (
    about_characters,
    alike_groups,
    character_around,
    offset_of_gap,
)
from bpe_explorer.analysis.why.explanation import WordExplanation, looking_ahead
from bpe_explorer.analysis.why.pattern_cut import quoted_piece
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason, Remark
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import NEVER

_LONGEST_LABEL = 14  # in characters
_MOST_PLACES = 6  # that one entry names

# At the edge of a character that has no token, the sentence on that character replaces these reasons.
_REASONS_OF_CHARACTER = {
    Reason.UNKNOWN_CHARACTER,
    Reason.TOO_RARE,
    Reason.NOT_CHOSEN,
    Reason.NEVER_SEEN,
    Reason.NO_RULE,
}

Place = tuple[str, ...]  # the labels of the two tokens that meet at a boundary, or of one character


@dataclass(frozen=True)
class BoundaryEntry:
    """A sentence, and the places in the word that it is about."""

    places: tuple[Place, ...]
    unnamed: int  # how many more places it is about
    sentence: Sentence


class _Mention(NamedTuple):
    """A sentence about one place. Those with the same sentence become one entry."""

    place: Place
    sentence: Sentence


def boundary_list(word: WordExplanation, step: int) -> list[BoundaryEntry]:
    """Return the entries for the boundaries that are open at this step, in the order of the text."""
    _, ids = word.trace.tokens_at(step, word.first, word.stop)
    tokens = [word.tokenizer.token(token) for token in ids.tolist()]
    boundaries = word.reasons_at(step)
    sharing = Counter(boundary.for_several for boundary in boundaries)
    characters = _mentions_of_characters(word, step)

    places_by_sentence: dict[Sentence, list[Place]] = {}
    for boundary, (left, right) in zip(boundaries, pairwise(tokens), strict=False):
        mentions = _through_characters(word, boundary, characters)
        if not mentions:
            sentence = boundary.sentence
            if boundary.for_several and sharing[boundary.for_several] > 1:
                sentence = boundary.for_several
            mentions = [_Mention(_place_of(word, boundary, left, right), sentence)]
        for place, sentence in mentions:
            places_by_sentence.setdefault(sentence, []).append(place)

    said = word.summary_at(step).sentence
    entries = []
    for sentence, places in places_by_sentence.items():
        if not _ends_with(said, sentence):
            distinct = tuple(dict.fromkeys(places))
            entries.append(BoundaryEntry(distinct[:_MOST_PLACES], len(distinct[_MOST_PLACES:]), sentence))
    return entries


def remark_list(word: WordExplanation, step: int) -> list[Remark]:
    """Return the remarks on whole tokens, without repeats, and without any that the summary has made."""
    said = word.summary_at(step).sentence
    remarks = {remark.sentence: remark for remark in word.remarks_at(step) if remark.sentence != said}
    return list(remarks.values())


def _ends_with(said: Sentence, sentence: Sentence) -> bool:
    return said.parts[-len(sentence.parts) :] == sentence.parts


def _place_of(word: WordExplanation, boundary: ExplainedBoundary, left: Token, right: Token) -> Place:
    """Name the two tokens at a boundary. At a cut, the pieces say more than bytes of their characters do."""
    are_whole_characters = utf8.is_valid(left.data) and utf8.is_valid(right.data)
    if boundary.reason is Reason.PRE_TOKENIZER and not are_whole_characters:
        return quoted_piece(word.trace, boundary.gap - 1).text, quoted_piece(word.trace, boundary.gap).text
    return label(left, _LONGEST_LABEL), label(right, _LONGEST_LABEL)


def _through_characters(
    word: WordExplanation, boundary: ExplainedBoundary, characters: dict[int, list[_Mention]]
) -> list[_Mention]:
    """Return what is said of whole characters in place of this boundary. Mostly that is nothing."""
    if boundary.reason in (Reason.BANNED, Reason.FORBIDDEN):
        return []
    mentions = characters.get(offset_of_gap(word.trace, boundary.gap), [])
    if character_around(word.trace, boundary.gap):
        return mentions or _mention_of_unfinished_character(word, boundary)
    return mentions if boundary.reason in _REASONS_OF_CHARACTER else []


def _mentions_of_characters(word: WordExplanation, step: int) -> dict[int, list[_Mention]]:
    """Return what to say of the characters that have no token, by each offset in them or at their edges."""
    mentions: dict[int, list[_Mention]] = {}
    joined_later = set()  # the places of the characters in which some bytes are yet to be joined
    for boundary in word.boundaries_at(step):
        if word.characters and boundary.reason is Reason.LATER_STEP:
            joined_later.add(character_around(word.trace, boundary.gap))
    for group in alike_groups(word.characters):
        sentence = about_characters(group)
        if any((character.start, character.end) in joined_later for character in group):
            sentence = looking_ahead(sentence)
        for character in group:
            for offset in range(character.start, character.end + 1):
                mentions.setdefault(offset, []).append(_Mention((character.quote.text,), sentence))
    return mentions


def _mention_of_unfinished_character(word: WordExplanation, boundary: ExplainedBoundary) -> list[_Mention]:
    """Return the one mention of a character whose bytes will all be joined later, or else none."""
    trace = word.trace
    place = character_around(trace, boundary.gap)
    if place is None or boundary.reason is not Reason.LATER_STEP:
        return []
    start, end = place
    # A model with merges has one symbol for each byte.
    first = boundary.gap - (offset_of_gap(trace, boundary.gap) - start)
    last_join = int(trace.closes[first + 1 : first + end - start].max())
    if last_join >= NEVER:
        return []
    character = visible(trace.pieces.data[start:end])
    sentence = Sentence.of(
        "The {count} UTF-8 bytes of {character} are not all joined yet. {step} joins the last of them.",
        count=str(end - start),
        character=Quote(character),
        step=StepLink(last_join, opens_sentence=True),
    )
    return [_Mention((character,), sentence)]
