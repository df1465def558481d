"""Explains WordPiece, which takes the longest token that fits: it names the longer ones that do not exist.

WordPiece joins nothing while it encodes, so each symbol of its trace is a whole token.
"""

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink
from bpe_explorer.analysis.why.explainer import LONGEST_QUOTE, Explainer
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Remark, Summary
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD

_MOST_CANDIDATES = 4
_LONGEST_CANDIDATE = 40  # characters that are shown
_LONGEST_SOUGHT = 2000  # bytes


class WordPieceExplainer(Explainer):
    """Gives the reason longest match, and says why a word became the unknown token."""

    def inside_piece(self, gap: int) -> ExplainedBoundary:
        taken = Quote(label(self.tokenizer.token(self.trace.symbols[gap - 1])))
        later = self._next_longer_token(gap)
        if later is None:
            sentence = Sentence.of(
                "{taken} is the longest token that fits: {missing} not in the vocabulary.",
                taken=taken,
                missing=self._longer_candidates(gap),
            )
        else:
            sentence = Sentence.of(
                "{taken} is the longest token that fits so far: {later} is a token only from {step} on.",
                taken=taken,
                later=naming.quote(self.tokenizer, later),
                step=StepLink(self.tokenizer.step_that_made(later)),
            )
        return ExplainedBoundary(gap, Reason.LONGEST_MATCH, sentence)

    def remark_on_token(self, first: int, stop: int) -> Remark | None:
        model = self.tokenizer.model
        assert isinstance(model, WordPiece)
        if self.trace.symbols[first] != model.unknown:
            return None
        return Remark("", _why_unknown(model, self.trace.prepared(first, stop)))

    def why_whole(self, token: Quote, first: int, stop: int) -> Sentence:
        return Sentence.of("{token} is one token, because the vocabulary has all of it.", token=token)

    def why_split(self, word: Quote, first: int, stop: int) -> Job[Summary]:
        yield None
        template = "The vocabulary has no token for {word}"
        if self.has_token_for(first, stop):
            template += " yet"
        sentence = Sentence.of(
            template + ", so WordPiece takes the longest token that it starts with, {taken}, "
            "and then does the same with the rest.",
            word=word,
            taken=naming.quote(self.tokenizer, int(self.trace.symbols[first])),
        )
        return Summary(Cause.NO_TOKEN, sentence)

    def _next_longer_token(self, gap: int) -> int | None:
        """Return the first token of a later step that would reach past this gap, if there is one."""
        if not self.tokenizer.last_step:
            return None
        lexicon = self.tokenizer.model.lexicon
        _, piece_stop = self.trace.piece_around(gap)
        taken = lexicon.keys[int(self.trace.symbols[gap - 1])]
        text = taken + self.trace.prepared(gap, piece_stop)[:_LONGEST_SOUGHT]
        ends = np.arange(len(taken), len(text)) + 1
        found = lexicon.find(text, np.zeros_like(ends), ends)
        return min(found[found != MISSING].tolist(), default=None)

    def _longer_candidates(self, gap: int) -> Sentence:
        """List the token before the gap with one more character, two more, and so on.

        The list ends with the verb that fits it, "is" or "are".
        """
        piece_first, piece_stop = self.trace.piece_around(gap)
        mark = INSIDE_WORD if gap - 1 > piece_first else ""
        taken = self.trace.prepared(gap - 1, gap)
        rest = utf8.to_text(self.trace.prepared(gap, piece_stop))

        def candidate(more_characters: int) -> Quote:
            return Quote(mark + visible(taken + utf8.to_bytes(rest[:more_characters]), _LONGEST_CANDIDATE))

        if len(rest) == 1:
            return Sentence.of("{only} is", only=candidate(1))
        if len(rest) <= _MOST_CANDIDATES:
            every = [candidate(more) for more in range(1, len(rest) + 1)]
            return Sentence.of("{every} are", every=Sentence.listing(every))
        some = Sentence.listing([candidate(more) for more in range(1, _MOST_CANDIDATES)], last=", ")
        return Sentence.of("{some} and so on up to {last} are", some=some, last=candidate(len(rest)))


def _why_unknown(model: WordPiece, word: bytes) -> Sentence:
    """Say why a word became the unknown token, by matching it again to find where that fails."""
    quote = Quote(visible(word, LONGEST_QUOTE))
    if model.by_bytes:
        symbols = [bytes([byte]) for byte in word]
    else:
        symbols = [utf8.to_bytes(character) for character in utf8.to_text(word)]
    if len(symbols) > model.longest_word:
        why = f"it has {len(symbols):,} characters, and WordPiece takes at most {model.longest_word:,}"
        return Sentence.of("{word} becomes the unknown token, because {why}.", word=quote, why=why)
    start = 0
    while start < len(symbols):
        end = _end_of_longest_match(model, symbols, start)
        if end is None and len(symbols) == 1:
            template = "The vocabulary has no token for {word}, so it becomes the unknown token, and is lost."
            return Sentence.of(template, word=quote)
        if end is None:
            mark = INSIDE_WORD if start > 0 else ""
            return Sentence.of(
                "All of {word} becomes the unknown token, and is lost, because no token starts with {stuck}.",
                word=quote,
                stuck=Quote(mark + visible(symbols[start])),
            )
        start = end
    return Sentence.of("{word} is how the unknown token itself is spelled.", word=quote)


def _end_of_longest_match(model: WordPiece, symbols: list[bytes], start: int) -> int | None:
    prefix = model.prefix if start > 0 else b""
    for end in range(len(symbols), start, -1):
        if model.lexicon.id_of(prefix + b"".join(symbols[start:end])) is not None:
            return end
    return None
