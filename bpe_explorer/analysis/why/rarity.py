"""Says whether a word is split because training was short, or the corpus lacks it or has it too rarely."""

from collections.abc import Sequence

import numpy as np

from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.analysis.why.counting import count_anywhere, count_as_piece
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Summary
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokens.display import counted, times
from bpe_explorer.core.trace import NEVER
from bpe_explorer.core.training.result import StopReason

_FEW_MERGES = 500  # A longer training is not called short.


def rarity_of(
    explainer: Explainer, word: Quote, first: int, stop: int, inner: Sequence[ExplainedBoundary]
) -> Job[Summary | None]:
    """Blame the training for the split of these symbols, which are in one piece, or else return None."""
    training = explainer.training
    if not training or explainer.has_token_for(first, stop):
        return None
    text = explainer.spelling_of(first, stop)
    is_whole_piece = explainer.trace.piece_around(first) == (first, stop)
    if words := training.pieces.words:  # SuperBPE's pieces are phrases, and most words stand inside those.
        count = count_as_piece(words, text) or count_anywhere(training.pieces, text)
    elif is_whole_piece and training.settings.pattern != "none":
        count = count_as_piece(training.pieces, text)
    else:
        count = count_anywhere(training.pieces, text)
    yield None
    if count and not explainer.is_too_rare(count):
        return None
    size = None
    if count:
        size = yield from _size_that_makes_whole(explainer, text)
    if size is None:
        summary = yield from _too_few_merges(explainer, word, first, stop, inner)
        if summary:
            return summary
    if count == 0:
        return Summary(Cause.UNSEEN_WORD, _about_unseen(training.pieces, word, text))

    template = "{word} occurs {times} in the corpus, too rarely "
    if size is None:
        template += "to get a token of its own."
    else:
        template += f"for a vocabulary of {counted(training.tokenizer.size, 'token')}: "
        template += f"it would be one token in a vocabulary of {size:,}."
    return Summary(Cause.TOO_RARE, Sentence.of(template, word=word, times=times(count)))


def _too_few_merges(
    explainer: Explainer, word: Quote, first: int, stop: int, inner: Sequence[ExplainedBoundary]
) -> Job[Summary | None]:
    """Blame a training that was stopped early, if it left most of the word's characters apart."""
    training = explainer.training
    assert training and explainer.evidence
    last_step = explainer.tokenizer.last_step
    was_stopped = training.stop in (StopReason.GOAL, StopReason.CANCELLED)
    if not explainer.tokenizer.model.has_steps or not was_stopped or last_step >= _FEW_MERGES:
        return None
    text = explainer.spelling_of(first, stop)
    boundaries = int(np.count_nonzero(explainer.trace.closes[first + 1 : stop] >= NEVER))
    if 2 * boundaries < len(utf8.to_text(text)):
        return None

    ending = "."
    longer = explainer.evidence.trained_further
    if last_step == 0 and explainer.limits.broken_by(text):
        longer = None  # A rule may stop the longer training, which then says nothing of the corpus.
    if longer:
        run = yield from longer.model.run(Packed.of([text]))
        closes = run.replay.closes[1:]
        later_joins = closes[(last_step < closes) & (closes < NEVER)]
        if len(later_joins) <= np.count_nonzero(closes <= last_step):
            return None  # Going on would add little, so it is the corpus that falls short.
        tokens_then = counted(boundaries + 1 - len(later_joins), "token")
        ending = f": after {counted(int(later_joins.max()), 'merge')} it would be {tokens_then}."
    else:
        # Training cannot be tried further, as in a fork. But no merge joins a pair that the corpus lacks.
        reasons = [boundary.reason for boundary in inner if first < boundary.gap < stop]
        if 2 * reasons.count(Reason.NEVER_SEEN) > len(reasons):
            return None
    sentence = Sentence.of(
        "Training made {merges}, so {word} is still {tokens}{ending}",
        merges="only " + counted(last_step, "merge") if last_step else "no merges",
        word=word,
        tokens=counted(boundaries + 1, "token"),
        ending=ending,
    )
    return Summary(Cause.FEW_MERGES, sentence)


def _about_unseen(corpus: PieceCounts, word: Quote, text: bytes) -> Sentence:
    if count_as_piece(corpus, b" " + text):
        opening = "The corpus has {word} after a space, but never as a word without one"
    elif count_anywhere(corpus, text):
        opening = "The corpus has {word} only inside longer words"
    else:
        opening = "{word} is not in the corpus"
    return Sentence.of(
        opening + ", so it got no token of its own, and is built from smaller ones.", word=word
    )


def _size_that_makes_whole(explainer: Explainer, text: bytes) -> Job[int | None]:
    """Return the smallest vocabulary size at which further training made this piece one token, if it did."""
    longer = explainer.evidence.trained_further if explainer.evidence else None
    if not longer:
        return None
    run = yield from longer.model.run(Packed.of([text]))
    last_join = int(run.replay.closes[1:].max(initial=0))
    tokenizer = explainer.tokenizer
    if not tokenizer.last_step < last_join < NEVER:
        return None
    return tokenizer.size + last_join - tokenizer.last_step  # Each merge adds one token.
