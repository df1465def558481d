"""What there is to say of a stretch of tokens, beyond its boundaries."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, Step, Tokens
from bpe_explorer.analysis.why.unigram import ranked_splits, word_around
from bpe_explorer.analysis.why.wordpiece import explain_unknown_word
from bpe_explorer.core.models.baselines import CharacterLevel, WordLevel
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace


@dataclass(frozen=True)
class Remark:
    title: str
    sentence: Sentence
    from_step: int = 0


def remarks_on(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> Iterator[Remark]:
    model = tokenizer.model
    while first < stop:
        end = trace.final_token_around(first)[1]
        if trace.is_added(first):
            pass
        elif isinstance(model, WordPiece) and trace.symbols[first] == model.unknown:
            yield Remark("unknown", explain_unknown_word(model, trace.prepared(first, end)))
        elif isinstance(model, WordLevel) and trace.symbols[first] == model.unknown:
            yield Remark("unknown", _unknown_word(tokenizer, trace.prepared(first, end)))
        elif tokenizer.is_superword(token := trace.id_of(first, end)):
            yield _superword(tokenizer, token)
        elif isinstance(model, Unigram) and tokenizer.vocabulary.is_mergeable(trace.symbols[first:end]):
            end = min(stop, word_around(tokenizer, trace, first, end)[1])
            yield _best_splits(tokenizer, model, trace, first, end)
        elif end > first + 1 and trace.fired[trace.turns[first + 1 : end].max()] == LOOKUP:
            yield _lookup(tokenizer, trace, first, end)
        first = end


def about_whole(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> Sentence:
    """For a word that is one token."""
    token_id = trace.id_of(first, stop)
    token = Quote(label(tokenizer.token(token_id)))
    if trace.is_added(first):
        return about_added(tokenizer, token_id)
    if token_id == tokenizer.model.unknown:
        text = Quote(visible(trace.prepared(first, stop), 24))
        return Sentence.of("{text} is not in the alphabet, so it becomes {token}.", text=text, token=token)
    if isinstance(tokenizer.model, WordPiece):
        return Sentence.of("{token} is in the vocabulary, so it is its own longest match.", token=token)
    if isinstance(tokenizer.model, WordLevel):
        return Sentence.of("{token} is one of the words of the vocabulary.", token=token)
    if isinstance(tokenizer.model, CharacterLevel):
        return Sentence.of("{token} is a single symbol, and so a token.", token=token)
    if stop == first + 1:
        return Sentence.of("{token} is a token from step 0, and needs no merge.", token=token)
    last = first + 1 + int(trace.turns[first + 1 : stop].argmax())
    closes, fired = int(trace.closes[last]), trace.step_fired_at(last)
    return Sentence.of(
        "{token} is whole from {step} on, when it enters the vocabulary and lookup takes it. "
        "Its own {merges} get there at {fired}."
        if fired > closes
        else "{token} is whole from {step} on, after {merges}.",
        token=token,
        step=Step(closes),
        fired=Step(fired),
        merges=counted(stop - first - 1, "merge"),
    )


def about_added(tokenizer: Tokenizer, token: int) -> Sentence:
    is_special = tokenizer.vocabulary.kinds[token] == TokenKind.SPECIAL
    return Sentence.of(
        "{token} is {kind} token: it is taken whole and never joined.",
        token=Quote(label(tokenizer.token(token))),
        kind="a special" if is_special else "an added",
    )


def _unknown_word(tokenizer: Tokenizer, word: bytes) -> Sentence:
    return Sentence.of(
        "{word} is not among the {words} of the vocabulary, and no part of a word is a token, so it is lost.",
        word=Quote(visible(word, 24)),
        words=counted(int(tokenizer.joinable.sum()), "word"),
    )


def _superword(tokenizer: Tokenizer, token: int) -> Remark:
    step = tokenizer.step_that_made(token)
    sentence = Sentence.of(
        "{pair} joins whole words, across the pre-tokenizer's cut.", pair=naming.merge_at(tokenizer, step)
    )
    return Remark("supermerge", sentence, step)


def _lookup(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> Remark:
    turns = np.append(NEVER, trace.turns[first + 1 : stop])
    edges = [*(first + np.flatnonzero(turns >= turns[1:].max())).tolist(), stop]
    parts = (tokenizer.token(trace.id_of(*span)) for span in pairwise(edges))
    step = int(trace.closes[edges[1]])
    sentence = Sentence.of(
        "Lookup made {token}, not merges: the whole piece is a token from {step} on, and is taken as it is. "
        "The merges alone give {parts}.",
        token=Quote(label(tokenizer.token(trace.id_of(first, stop)))),
        step=Step(step),
        parts=Tokens(tuple(map(label, parts))),
    )
    return Remark("lookup", sentence, step)


def _best_splits(tokenizer: Tokenizer, model: Unigram, trace: Trace, first: int, stop: int) -> Remark:
    lines = [
        Sentence.of("{score}  {split}\n", score=each.spelled_score, split=each.quotes(tokenizer))
        for each in ranked_splits(model, trace, first, stop)
    ]
    parts = tuple(part for line in lines for part in line.parts)
    return Remark("the best splits, by the sum of their tokens' scores", Sentence(parts[:-1]))
