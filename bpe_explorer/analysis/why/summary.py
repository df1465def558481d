"""Finds the main cause of a word's split, and says it in one sentence, or in two if it is split twice.

Each boundary that lasts is put down to one of three things: a character that has no token, a cut by the
pre-tokenizer, or the model's work inside a piece. The one with the most boundaries is the main cause, and
they win ties in that order. Whatever a summary says would help has been tried.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink, Tokens
from bpe_explorer.analysis.why.characters import (
    TokenlessCharacter,
    about_characters,
    alike_groups,
    character_around,
    offset_of_gap,
)
from bpe_explorer.analysis.why.explainer import LONGEST_QUOTE, MOST_PARTS_QUOTED, Explainer
from bpe_explorer.analysis.why.forbidden import forbidden_word
from bpe_explorer.analysis.why.pattern_cut import rule_of_cut
from bpe_explorer.analysis.why.rarity import rarity_of
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Summary
from bpe_explorer.analysis.why.variants import whole_variant
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Trace

_MOST_SPLIT_PIECES_NAMED = 3
_MOST_CUTS_COMPARED = 20
_EDIT_BY_REASON = {
    Reason.BANNED: (Cause.BANNED, "banned a merge"),
    Reason.PRUNED: (Cause.PRUNED, "pruned the vocabulary"),
}


def summarise(
    explainer: Explainer,
    first: int,
    stop: int,
    boundaries: Sequence[ExplainedBoundary],
    characters: Sequence[TokenlessCharacter],
    step: int,
) -> Job[Summary]:
    """Return the main cause of the tokens that the symbols from `first` to `stop` end up as.

    `step` matters only where a trace is of one step, as WordPiece's is. It is then that step.
    """
    trace = explainer.trace
    tokenizer = explainer.tokenizer
    if first == stop:
        return Summary(Cause.EMPTY, Sentence.of("The text has no tokens."))
    lasting = [boundary for boundary in boundaries if trace.closes[boundary.gap] >= NEVER]
    if tokenizer.model.traces_every_step:
        step = tokenizer.last_step
    elif step < tokenizer.last_step:
        text = trace.written(first, stop)
        last_ids = yield from tokenizer.encoding(text, tokenizer.last_step, specials=False)
        if len(last_ids) <= len(lasting):
            return not_there_yet(trace, first, stop, len(lasting) + 1, len(last_ids), tokenizer.last_step)

    if summary := _lost_word(explainer, first, stop):
        return summary
    if summary := (yield from _costly_edit(explainer, first, stop, lasting)):
        return summary
    if not lasting and not characters:
        return _one_token(explainer, first, stop)
    for boundary in lasting:
        if boundary.reason is Reason.SINGLE_SYMBOL and not characters:
            return Summary(Cause.SINGLE_SYMBOL, boundary.sentence)
    return (yield from _by_most_boundaries(explainer, first, stop, lasting, characters, step))


def _by_most_boundaries(
    explainer: Explainer,
    first: int,
    stop: int,
    lasting: Sequence[ExplainedBoundary],
    characters: Sequence[TokenlessCharacter],
    step: int,
) -> Job[Summary]:
    """Blame the characters, the pre-tokenizer or the model: whichever made most of the lasting boundaries."""
    trace = explainer.trace
    cuts = [boundary for boundary in lasting if trace.closes[boundary.gap] == PIECE_EDGE]
    inner = [boundary for boundary in lasting if trace.closes[boundary.gap] != PIECE_EDGE]
    # In "(walking),", the cuts at the punctuation surprise nobody, and so they do not count.
    core_first, core_stop = _without_outer_punctuation(trace, first, stop, lasting)
    by_cuts = sum(1 for cut in cuts if core_first < cut.gap < core_stop)
    by_characters = _count_at_characters(trace, inner, characters)
    by_model = len(inner) - by_characters

    is_text_lost = any(character.is_unknown for character in characters)
    if is_text_lost or (characters and by_characters >= max(by_cuts, by_model)):
        group = next(group for group in alike_groups(characters) if group[0].is_unknown == is_text_lost)
        return Summary(Cause.CHARACTERS, about_characters(group))
    if by_cuts >= by_model:
        ending = _about_split_pieces(explainer, first, stop, inner) if inner else "."
        return _cut(explainer, first, stop, cuts, ending)
    summary = yield from _inside_piece(explainer, first, stop, inner, step)
    if by_cuts and not explainer.tokenizer.model.second_pass:
        # The sentence is on a piece that the user never typed, so the cut that made it comes first.
        cut = _cut(explainer, first, stop, cuts, "; then it is split further inside those pieces.").sentence
        return Summary(summary.cause, Sentence.of("{cut} {piece}", cut=cut, piece=summary.sentence))
    return summary


def not_there_yet(trace: Trace, first: int, stop: int, now: int, later: int, later_step: int) -> Summary:
    """Say that a word is `now` tokens, and will be fewer at a later step."""
    sentence = Sentence.of(
        "Training has not got there yet: {word} is {now} at this step, and {later} at {step}.",
        word=_quote(trace, first, stop),
        now=counted(now, "token"),
        later=counted(later, "token"),
        step=StepLink(later_step),
    )
    return Summary(Cause.LATER_STEP, sentence)


def _lost_word(explainer: Explainer, first: int, stop: int) -> Summary | None:
    """Say so if a whole word became the unknown token, as in WordPiece."""
    is_unknown = explainer.tokenizer.model.is_unknown(explainer.trace.symbols[first:stop])
    reason_by_word: dict[Quote, Sentence] = {}
    for symbol in (first + np.flatnonzero(is_unknown)).tolist():
        if explainer.trace.is_added(symbol):
            continue
        if remark := explainer.remark_on_token(symbol, symbol + 1):
            word = Quote(visible(explainer.trace.prepared(symbol, symbol + 1), LONGEST_QUOTE))
            reason_by_word[word] = remark.sentence
    if not reason_by_word:
        return None
    if len(reason_by_word) == 1:
        (reason,) = reason_by_word.values()
        return Summary(Cause.UNKNOWN_WORD, reason)

    lost_words = list(reason_by_word)
    names: list[Quote | Sentence] = list(lost_words[:MOST_PARTS_QUOTED])
    unnamed_count = len(lost_words) - len(names)
    if unnamed_count:
        names.append(Sentence.plain(f"{unnamed_count:,} more"))
    template = "The vocabulary has no tokens for {names}, so each becomes the unknown token, and is lost."
    return Summary(Cause.UNKNOWN_WORD, Sentence.of(template, names=Sentence.listing(names)))


def _costly_edit(
    explainer: Explainer, first: int, stop: int, lasting: Sequence[ExplainedBoundary]
) -> Job[Summary | None]:
    """Blame a ban or a pruned token at one of the boundaries, if the fork's original needs fewer tokens."""
    original = explainer.original
    edited = [boundary for boundary in lasting if boundary.reason in _EDIT_BY_REASON]
    if not edited or not original:
        return None
    text = explainer.trace.written(first, stop)
    ids = yield from explainer.tokenizer.encoding(text, explainer.tokenizer.last_step, specials=False)
    original_ids = yield from original.encoding(text, original.last_step, specials=False)
    if len(original_ids) >= len(ids):
        return None
    cause, edit = _EDIT_BY_REASON[edited[0].reason]
    sentence = Sentence.of(
        "{word} is split where you {edit}: it is {now} here, and {before} in the original. {reason}",
        edit=edit,
        word=_quote(explainer.trace, first, stop),
        now=counted(len(ids), "token"),
        before=f"{len(original_ids):,}",
        reason=edited[0].sentence,
    )
    return Summary(cause, sentence)


def _one_token(explainer: Explainer, first: int, stop: int) -> Summary:
    if explainer.trace.is_added(first):
        return Summary(Cause.SPECIAL, explainer.about_whole_word(first, stop))
    remark = explainer.remark_on_token(first, stop)
    return Summary(Cause.WHOLE, remark.sentence if remark else explainer.about_whole_word(first, stop))


def _without_outer_punctuation(
    trace: Trace, first: int, stop: int, lasting: Sequence[ExplainedBoundary]
) -> tuple[int, int]:
    """Narrow a word such as "(walking)," to "walking", provided that what is left is still split."""
    edges = [first, *(boundary.gap for boundary in lasting), stop]
    tokens = list(pairwise(edges))
    kept = [index for index, token in enumerate(tokens) if not _is_lone_punctuation(trace, *token)]
    if len(kept) < 2:
        return first, stop
    return edges[kept[0]], edges[kept[-1] + 1]


def _is_lone_punctuation(trace: Trace, first: int, stop: int) -> bool:
    """Return whether this token is a whole piece that has no letter and no digit."""
    if any(character.isalnum() for character in utf8.to_text(trace.prepared(first, stop))):
        return False
    return trace.piece_around(first) == (first, stop) and not trace.is_added(first)


def _count_at_characters(
    trace: Trace, boundaries: Sequence[ExplainedBoundary], characters: Sequence[TokenlessCharacter]
) -> int:
    """Return how many of the boundaries are inside these characters, or at their edges."""
    offsets: set[int] = set()
    for character in characters:
        offsets.update(range(character.start, character.end + 1))
    return sum(1 for boundary in boundaries if offset_of_gap(trace, boundary.gap) in offsets)


def _cut(
    explainer: Explainer,
    first: int,
    stop: int,
    cuts: Sequence[ExplainedBoundary],
    ending: Sentence | str,
) -> Summary:
    """Name the word's pieces, and the rules that made most of the cuts. `ending` closes the sentence."""
    trace = explainer.trace
    for cut in cuts:
        if cut.reason is Reason.SPECIAL:
            return Summary(Cause.SPECIAL, cut.sentence)
    if explainer.tokenizer.model.second_pass:  # A cut is then not final, and its own sentence says more.
        return Summary(Cause.PRE_TOKENIZER, cuts[0].sentence)

    rules = Counter(rule_of_cut(trace, cut.gap).words for cut in cuts[:_MOST_CUTS_COMPARED])
    commonest = [rule for rule, _ in rules.most_common(2)]
    reasons = commonest[0]
    if len(commonest) == 2:
        reasons = Sentence.of("{first}, and {second}", first=commonest[0], second=commonest[1])
    pieces = Sentence.plain(counted(len(cuts) + 1, "piece"))
    if len(cuts) < MOST_PARTS_QUOTED:
        labels = []
        for start, end in pairwise([first, *(cut.gap for cut in cuts), stop]):
            labels.append(visible(explainer.spelling_of(start, end), LONGEST_QUOTE))
        pieces = Sentence(("the pieces ", Tokens(tuple(labels))))
    sentence = Sentence.of(
        "{word} is cut into {pieces} before {what}, {because} {rules}{ending}",
        word=_quote(trace, first, stop),
        pieces=pieces,
        what="any merge" if explainer.tokenizer.model.replays_merges else "any token is chosen",
        because="because" if len(rules) == len(commonest) else "partly because",
        rules=reasons,
        ending=ending,
    )
    return Summary(Cause.PRE_TOKENIZER, sentence)


def _about_split_pieces(
    explainer: Explainer, first: int, stop: int, inner: Sequence[ExplainedBoundary]
) -> Sentence:
    """End a sentence by saying which pieces are split further, at these boundaries inside them."""
    trace = explainer.trace
    pieces: list[tuple[int, int]] = []
    piece_stop = 0
    for boundary in inner:
        if boundary.gap > piece_stop:  # It is in another piece than the boundary before it.
            piece_first, piece_stop = trace.piece_around(boundary.gap)
            pieces.append((max(first, piece_first), min(stop, piece_stop)))
    ending = "."
    if any(character_around(trace, boundary.gap) for boundary in inner):
        ending = ", even between the bytes that one character is stored as."
    if len(pieces) > _MOST_SPLIT_PIECES_NAMED:
        return Sentence.plain(f"; then {len(pieces):,} of the pieces are split further{ending}")

    spellings = dict.fromkeys(explainer.spelling_of(*piece) for piece in pieces)
    names = [Quote(visible(spelling, LONGEST_QUOTE)) for spelling in spellings]
    if any(explainer.has_token_for(*piece) for piece in pieces):
        verb = "is" if len(names) == 1 else "are"
        template = "; then {names} " + verb + " split further"
    elif len(names) == 1:
        template = "; then {names}, which has no token of its own, is split further"
    else:
        template = "; then {names}, which have no tokens of their own, are split further"
    return Sentence.of(template + ending, names=Sentence.listing(names))


def _inside_piece(
    explainer: Explainer, first: int, stop: int, inner: Sequence[ExplainedBoundary], step: int
) -> Job[Summary]:
    """Say why the word's piece is split. If it has several, it is the one with the most tokens."""
    trace = explainer.trace
    piece_starts = np.flatnonzero(trace.closes[first:stop] == PIECE_EDGE) + first
    gaps = np.array([boundary.gap for boundary in inner])
    piece_of_gap = np.searchsorted(piece_starts, gaps)
    most_split = np.bincount(piece_of_gap).argmax()
    piece_first, piece_stop = trace.piece_around(int(gaps[piece_of_gap == most_split][0]))
    first = max(first, piece_first)
    stop = min(stop, piece_stop)

    text = explainer.spelling_of(first, stop)
    word = Quote(visible(text, LONGEST_QUOTE))
    if summary := forbidden_word(explainer, word, first, stop, inner):
        return summary
    if summary := (yield from whole_variant(explainer.tokenizer, word, text, step)):
        return summary
    if summary := (yield from rarity_of(explainer, word, first, stop, inner)):
        return summary
    return (yield from explainer.why_split(word, first, stop))


def _quote(trace: Trace, first: int, stop: int) -> Quote:
    return Quote(visible(trace.written(first, stop), LONGEST_QUOTE))
