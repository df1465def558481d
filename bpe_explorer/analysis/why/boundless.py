"""Explains BoundlessBPE: why no supermerge joined two neighbouring pieces."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.core.models.boundless import Boundless, is_word
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.core.trace import NEVER, Trace
from bpe_explorer.core.training.corpus_stats import CorpusStats


@dataclass(frozen=True)
class Miss:
    """Two whole words faced each other, and stayed apart."""

    sentence: Sentence
    steps: tuple[int, ...] = ()  # the supermerge that fired, and the one that lost to it


def why_unfit(trace: Trace, gap: int) -> Sentence | None:
    """None if both pieces could take part in a supermerge."""
    for first, stop in (trace.piece_around(gap - 1), trace.piece_around(gap)):
        text, tokens = trace.prepared(first, stop), int(np.count_nonzero(trace.closes[first:stop] >= NEVER))
        if not is_word(text):
            template = "A supermerge takes only words of letters, and {piece} is not one."
            return Sentence.of(template, piece=Quote(visible(text, 24)))
        if tokens > 1:
            template = "A supermerge takes only words that are one token, and {piece} stays {tokens}."
            return Sentence.of(template, piece=Quote(visible(text, 24)), tokens=counted(tokens, "token"))
    return None


def explain_miss(
    tokenizer: Tokenizer, model: Boundless, trace: Trace, gap: int, stats: CorpusStats | None
) -> Miss:
    left, right = (trace.token_at(symbol, tokenizer.last_step) for symbol in (gap - 1, gap))
    ending = Sentence.of("no supermerge joins {pair}", pair=naming.pair(tokenizer, left, right, "and"))
    # Undo the supermerges on either side, the latest first.
    facing = [left, right]
    while fired := max(map(tokenizer.step_that_made, filter(tokenizer.is_superword, facing)), default=0):
        side = int(tokenizer.step_that_made(facing[1]) == fired)
        facing[side] = int(tokenizer.merges[fired - 1, 1 - side])
        if (lost := model.supermerges.step_of(*facing)) >= fired:
            sentence = Sentence.of(
                "The supermerge {fired} took the {taken} that {lost} needed, and {ending}.",
                fired=naming.merge_at(tokenizer, fired),
                taken=naming.quote(tokenizer, facing[side]),
                lost=naming.merge_at(tokenizer, lost),
                ending=ending,
            )
            return Miss(sentence, (fired, lost))
    rarity = ""
    if stats and len(stats.counts):
        most = int(stats.counts[-1])
        rarity = (
            f". The pair's count is not kept, and may be anything from 0 to {most:,}: "
            "with more, it would have beaten the last merge"
        )
    return Miss(Sentence.of("Both are whole words, but {ending}{rarity}.", ending=ending, rarity=rarity))
