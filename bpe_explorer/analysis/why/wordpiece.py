"""Explains WordPiece: the longer candidates that were not in the vocabulary."""

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, Step
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD
from bpe_explorer.core.trace import Trace

_MOST_LISTED = 4
_LONGEST_SOUGHT = 2000


def explain_longest(tokenizer: Tokenizer, trace: Trace, gap: int) -> Sentence:
    taken = tokenizer.token(trace.symbols[gap - 1])
    first, stop = trace.piece_around(gap)
    mark, rest = INSIDE_WORD * (gap - 1 > first), utf8.to_text(trace.prepared(gap, stop))
    lengths = range(1, len(rest) + 1)
    listed = lengths if len(lengths) <= _MOST_LISTED else [*lengths[: _MOST_LISTED - 1], len(rest)]
    start = trace.prepared(gap - 1, gap)
    if later := _next_longer(tokenizer, trace, gap, stop):
        return Sentence.of(
            "{taken} is the longest token that fits so far: {later} is a token only from {step} on.",
            taken=Quote(label(taken)),
            later=naming.quote(tokenizer, later),
            step=Step(tokenizer.step_that_made(later)),
        )
    quotes = [Quote(mark + visible(start + utf8.to_bytes(rest[:length]), 40)) for length in listed]
    missing = Sentence.listing(quotes)
    if len(listed) < len(lengths):
        some = Sentence.listing(quotes[:-1], last=", ")
        missing = Sentence.of("{some} and so on up to {last}", some=some, last=quotes[-1])
    return Sentence.of(
        "{taken} is the longest token that fits: {missing} {verb} not in the vocabulary.",
        taken=Quote(label(taken)),
        missing=missing,
        verb="are" if len(quotes) > 1 else "is",
    )


def _next_longer(tokenizer: Tokenizer, trace: Trace, gap: int, stop: int) -> int | None:
    """Of the tokens that would reach further, the first to be made."""
    keys, taken = tokenizer.model.lexicon, int(trace.symbols[gap - 1])
    text = keys.keys[taken] + trace.prepared(gap, stop)[:_LONGEST_SOUGHT]
    ends = np.arange(len(keys.keys[taken]), len(text)) + 1
    found = keys.find(text, np.zeros_like(ends), ends)
    return min(found[found != MISSING].tolist(), default=None) if tokenizer.last_step else None


def explain_unknown_word(model: WordPiece, word: bytes) -> Sentence:
    text = word.decode("latin-1") if model.by_bytes else utf8.to_text(word)
    encoded = (lambda part: part.encode("latin-1")) if model.by_bytes else utf8.to_bytes
    quote = Quote(visible(word, 24))
    if len(text) > model.longest_word:
        why = f"it has {len(text):,} characters, and WordPiece gives up beyond {model.longest_word:,}"
        return Sentence.of("{word} is the unknown token: {why}.", word=quote, why=why)
    at = 0
    while at < len(text):
        prefix = model.prefix * (at > 0)
        ends = range(len(text), at, -1)
        if not (
            end := next(
                (end for end in ends if model.lexicon.id_of(prefix + encoded(text[at:end])) is not None), 0
            )
        ):
            return Sentence.of(
                "{word} is the unknown token, all of it: no token starts with {stuck}.",
                word=quote,
                stuck=Quote(INSIDE_WORD * (at > 0) + visible(encoded(text[at]))),
            )
        at = end
    return Sentence.of("{word} spells the unknown token.", word=quote)
