"""Says why a text splits where it does. This is the part that is the same for every model.

Every answer is read from a trace: the record that the encoder really made of the text's symbols, and of the
step at which each gap between them closes. Gap i is just before symbol i. A boundary is a gap that is open.

Each model has a subclass beside this file, and `explainer_for` in `model_table/table.py` picks the right one.
A new model can use this class as it is, or override the five methods that say so.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink, Tokens
from bpe_explorer.analysis.why.counting import tokens_spelled
from bpe_explorer.analysis.why.pattern_cut import explain_cut
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Remark, Summary
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.core.tokens.limits import NO_LIMITS, TokenLimits
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace
from bpe_explorer.core.training.result import StopReason, Training

LONGEST_QUOTE = 24  # characters of a user's text
MOST_PARTS_QUOTED = 6  # tokens or pieces, in one sentence


@dataclass(frozen=True)
class Explainer:
    """Answers questions about one traced text."""

    tokenizer: Tokenizer
    trace: Trace
    evidence: Evidence | None  # the pair counts of the tokenizer's corpus, if it has one
    original: Tokenizer | None = None  # if the tokenizer is a fork, the one that it was made from

    @property
    def training(self) -> Training | None:
        """The tokenizer's training. Only the corpus that it was trained on can say why it lacks a token."""
        if self.evidence and isinstance(self.evidence.corpus.stats, Training):
            return self.evidence.corpus.stats
        return None

    @property
    def limits(self) -> TokenLimits:
        """The limits under which the corpus's pairs were left unmerged, by training or by an extension."""
        if not self.evidence:
            return NO_LIMITS
        return self.evidence.corpus.stats.limits_at(self.tokenizer.last_step + 1)

    @property
    def limits_owner(self) -> str:
        """The words that follow "a rule of", to say where the `limits` come from."""
        return "training" if self.training else "the extension"

    def is_too_rare(self, count: int) -> bool:
        """Return whether a pair with this count is too rare for the training to have merged it."""
        if not self.training or not self.tokenizer.model.replays_merges:
            return False
        if self.training.parity:  # A cheap language's common pairs lose to a costly language's rare ones.
            return count < self.training.settings.min_count
        if self.training.stop is StopReason.FORBIDDEN:  # Every allowed pair had its turn.
            return count < self.training.settings.min_count
        counts = self.training.counts
        return len(counts) == 0 or bool(count <= counts[-1])

    def spelling_of(self, first: int, stop: int) -> bytes:
        """Return the text of these symbols as tokens spell it: with real spaces, where the model saw ▁."""
        return b"".join(
            self.tokenizer.token(symbol).data for symbol in self.trace.symbols[first:stop].tolist()
        )

    def has_token_for(self, first: int, stop: int) -> bool:
        """Return whether the vocabulary has one token for all these symbols, with the markers they need."""
        continues_word = self.tokenizer.token(self.trace.symbols[first]).continues_word
        ends_word = self.tokenizer.token(self.trace.symbols[stop - 1]).ends_word
        for token in tokens_spelled(self.tokenizer, self.spelling_of(first, stop)):
            if token.continues_word == continues_word and token.ends_word == ends_word:
                return True
        return False

    def not_in_vocabulary(self, word: Quote) -> Sentence:
        """Return the opening of a sentence on a word that has no token."""
        if self.training and self.training.stop is StopReason.FORBIDDEN:  # There was room for more.
            return Sentence.of("The vocabulary has no token for {word}", word=word)
        return Sentence.of(
            "The vocabulary has room for only {size}, and {word} is not one of them",
            size=counted(self.tokenizer.size, "token"),
            word=word,
        )

    def final_tokens(self, first: int, stop: int) -> Tokens | str:
        """Quote the tokens that these symbols end up as. If that would be hard to read, count them."""
        _, ids = self.trace.tokens_at(self.tokenizer.last_step, first, stop)
        if len(ids) > MOST_PARTS_QUOTED:
            return counted(len(ids), "token")
        tokens = [self.tokenizer.token(token) for token in ids.tolist()]
        if not all(utf8.is_valid(token.data) for token in tokens):
            return f"{len(tokens)} tokens, some with only part of a character's bytes"
        return Tokens(tuple(label(token, LONGEST_QUOTE) for token in tokens))

    def boundary(self, gap: int) -> ExplainedBoundary:
        """Return the first reason that applies to this gap."""
        closes = int(self.trace.closes[gap])
        if closes == PIECE_EDGE:
            return self._beside_added_token(gap) or self.between_pieces(gap)
        if closes < NEVER:
            return ExplainedBoundary(gap, Reason.LATER_STEP, self._closes_later(gap, closes), (closes,))
        return self._beside_unknown_character(gap) or self.inside_piece(gap)

    def remarks(self, first: int, stop: int) -> Iterator[Remark]:
        """Yield what there is to say of the tokens that the symbols from `first` to `stop` end up as."""
        while first < stop:
            _, end = self.trace.final_token_around(first)
            remark = None if self.trace.is_added(first) else self.remark_on_token(first, end)
            if remark:
                yield remark
            first = end

    def about_whole_word(self, first: int, stop: int) -> Sentence:
        """Return a sentence for a word that is one token, and so has no boundary to explain."""
        token_id = self.trace.id_of(first, stop)
        if self.trace.is_added(first):
            return self._about_added_token(token_id)
        token = Quote(label(self.tokenizer.token(token_id)))
        if token_id == self.tokenizer.model.unknown:
            text = Quote(visible(self.trace.prepared(first, stop), LONGEST_QUOTE))
            return Sentence.of(
                "{text} is not in the alphabet, so it becomes the unknown token, {token}.",
                text=text,
                token=token,
            )
        return self.why_whole(token, first, stop)

    def tokens_beside(self, gap: int) -> tuple[int, int]:
        """Return the ids of the tokens on the left and on the right of a gap, after the last step."""
        last_step = self.tokenizer.last_step
        return self.trace.token_at(gap - 1, last_step), self.trace.token_at(gap, last_step)

    # A model's own explainer overrides any of these five.

    def inside_piece(self, gap: int) -> ExplainedBoundary:
        """Say why the model leaves this gap open, between two tokens of one piece."""
        model = self.tokenizer.model
        sentence = Sentence.of(
            "The {name} model ends a token here, as it {method}.", name=model.name, method=model.method
        )
        return ExplainedBoundary(gap, Reason.NO_RULE, sentence)

    def between_pieces(self, gap: int) -> ExplainedBoundary:
        """Say why the text was cut into two pieces here."""
        return explain_cut(self.trace, gap, has_merges=self.tokenizer.model.replays_merges)

    def remark_on_token(self, first: int, stop: int) -> Remark | None:
        """Return a remark on the token that these symbols make, if it needs one."""
        return None

    def why_whole(self, token: Quote, first: int, stop: int) -> Sentence:
        """Say why these symbols are the one ordinary token that is quoted."""
        return Sentence.of("{token} is one token from the start, and needs no merge.", token=token)

    def why_split(self, word: Quote, first: int, stop: int) -> Job[Summary]:
        """Say why these symbols of one piece are several tokens, when the corpus does not explain it."""
        yield None
        method = self.tokenizer.model.method
        if self.has_token_for(first, stop):
            template = "The vocabulary has a token for {word}, but the model {method}, and so misses it."
            return Summary(Cause.UNUSED_TOKEN, Sentence.of(template, word=word, method=method))
        sentence = Sentence.of(
            "{missing}, so it is built from {tokens}.",
            missing=self.not_in_vocabulary(word),
            tokens=self.final_tokens(first, stop),
        )
        return Summary(Cause.NO_TOKEN, sentence)

    # The reasons that come before any model's own.

    def _beside_added_token(self, gap: int) -> ExplainedBoundary | None:
        for symbol in (gap - 1, gap):
            if self.trace.is_added(symbol):
                sentence = self._about_added_token(int(self.trace.symbols[symbol]))
                return ExplainedBoundary(gap, Reason.SPECIAL, sentence)
        return None

    def _about_added_token(self, token: int) -> Sentence:
        is_special = self.tokenizer.vocabulary.kinds[token] == TokenKind.SPECIAL
        return Sentence.of(
            "{token} is {kind} token, so it is taken whole and never joined to its neighbours.",
            token=Quote(label(self.tokenizer.token(token))),
            kind="a special" if is_special else "an added",
        )

    def _closes_later(self, gap: int, closes: int) -> Sentence:
        """Say what closes this gap at the step `closes`. Mostly that is the merge of that very step."""
        tokenizer = self.tokenizer
        fired = self.trace.step_fired_at(gap)
        step = StepLink(closes, opens_sentence=True)
        if fired == closes:
            template = "{pair} are not joined yet. {step} joins them."
            if tokenizer.model.merges.crosses[closes - 1]:
                template = "The words {pair} are not joined yet. {step} joins them, with a supermerge."
            return Sentence.of(template, pair=naming.merge(tokenizer, closes, "and"), step=step)
        if fired != LOOKUP and fired < closes:
            return Sentence.of(
                "The merge {pair} ({fired}) cannot fire here yet. {step} makes the token that it needs.",
                step=step,
                pair=naming.merge(tokenizer, fired),
                fired=StepLink(fired),
            )
        return Sentence.of(
            "{token} is not in the vocabulary yet. From {step} on it is, and the whole piece is looked up.",
            step=StepLink(closes),
            token=naming.quote(tokenizer, self.trace.token_at(gap, closes)),
        )

    def _beside_unknown_character(self, gap: int) -> ExplainedBoundary | None:
        model = self.tokenizer.model
        left, right = self.tokens_beside(gap)
        for symbol, token in ((gap, right), (gap - 1, left)):
            if token == model.unknown or self.tokenizer.vocabulary.kinds[token] == TokenKind.BYTE:
                sentence = Sentence.of(
                    "{character} is not in the alphabet, so it becomes {stand_in}{alone}.",
                    character=Quote(visible(self._character_at(symbol))),
                    stand_in="the unknown token" if token == model.unknown else "its UTF-8 bytes",
                    alone=", which no merge joins" if model.replays_merges else "",
                )
                return ExplainedBoundary(gap, Reason.UNKNOWN_CHARACTER, sentence)
        return None

    def _character_at(self, symbol: int) -> bytes:
        """Return the whole character that a symbol stands for, or is one byte of."""
        start, _ = self.trace.places[symbol].tolist()
        window_start = max(0, start - (utf8.LONGEST_CHARACTER - 1))
        window = utf8.to_text(self.trace.pieces.data[window_start : start + utf8.LONGEST_CHARACTER])
        ends = window_start + np.cumsum(utf8.byte_widths(utf8.code_points(window)), dtype=np.int64)
        index = min(len(window) - 1, int(np.searchsorted(ends, start, "right")))
        return utf8.to_bytes(window[index])
