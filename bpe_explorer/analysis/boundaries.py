"""Why a boundary is there. Every answer is read from the trace that the encoder really produced."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.display import label, visible
from bpe_explorer.analysis.pattern_cut import explain_cut
from bpe_explorer.analysis.sentence import Quote, Sentence, Step
from bpe_explorer.core import utf8
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Trace
from bpe_explorer.core.training import Stop


class Reason(StrEnum):
    PRE_TOKENIZER = "pre-tokenizer"
    SPECIAL = "special"
    UNKNOWN_CHARACTER = "unknown-character"
    LATER_STEP = "later-step"
    PREEMPTED = "preempted"
    TOO_RARE = "too-rare"
    NEVER_SEEN = "never-seen"
    NO_RULE = "no-rule"


@dataclass(frozen=True)
class Boundary:
    """Its reason holds at every step at which the gap is open."""

    gap: int
    reason: Reason
    sentence: Sentence
    steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Miss:
    """`left` and `right` faced each other and had a merge, but `taken` went into another token first."""

    left: int
    right: int
    lost: int
    fired: int
    taken: int


@dataclass(frozen=True, eq=False)
class Explainer:
    tokenizer: Tokenizer
    trace: Trace
    evidence: Evidence | None

    def boundary(self, gap: int) -> Boundary:
        """The first reason that applies."""
        closes = int(self.trace.closes[gap])
        if closes == PIECE_EDGE:
            return self._piece_edge(gap)
        for symbol in (gap, gap - 1):
            if self.trace.symbols[symbol] < self.tokenizer.alphabet.first_mergeable:
                return self._unknown_character(gap, symbol)
        if closes < NEVER:
            sentence = Sentence.of(
                "It closes later, at {step}, which joins {pair}.",
                pair=self._merge(closes, "and"),
                step=Step(closes),
            )
            return Boundary(gap, Reason.LATER_STEP, sentence, (closes,))
        last_step = self.tokenizer.last_step
        left, right = (self.trace.token_at(at, last_step) for at in (gap - 1, gap))
        if miss := self._last_miss(left, right):
            return self._preempted(gap, left, right, miss)
        if self.evidence is None:
            return self._no_rule(gap, left, right)
        if count := self.evidence.last_pairs.of(left, right):
            return self._too_rare(gap, left, right, count, self.evidence)
        return self._never_seen(gap, left, right, self.evidence)

    def _piece_edge(self, gap: int) -> Boundary:
        for symbol in (gap - 1, gap):
            if self._is_special(symbol):
                token = self._quote(int(self.trace.symbols[symbol]))
                sentence = Sentence.of(
                    "{token} is a special token: it is taken whole and never joined.", token=token
                )
                return Boundary(gap, Reason.SPECIAL, sentence)
        return Boundary(gap, Reason.PRE_TOKENIZER, explain_cut(self.tokenizer.pre_tokenizer, self.trace, gap))

    def _is_special(self, symbol: int) -> bool:
        # An id alone would not do: a special token may double as the unknown token.
        token, specials = self.trace.symbols[symbol], self.tokenizer.alphabet.specials
        return bool(token < len(specials) and self._text(symbol, symbol + 1) == specials[token].encode())

    def _unknown_character(self, gap: int, symbol: int) -> Boundary:
        start = int(self.trace.starts[symbol])
        lead = max(0, start - 3)
        nearby = utf8.to_text(self.trace.text[lead : start + 4])
        ends = lead + np.cumsum(utf8.byte_widths(utf8.code_points(nearby)), dtype=np.int64)
        character = nearby[int(np.searchsorted(ends, start, "right"))]
        falls_back = self.tokenizer.alphabet.unknown is None
        sentence = Sentence.of(
            "{character} is not in the alphabet, so it becomes {stand_in}, which no merge joins.",
            character=Quote(visible(utf8.to_bytes(character))),
            stand_in="its bytes" if falls_back else "the unknown token",
        )
        return Boundary(gap, Reason.UNKNOWN_CHARACTER, sentence)

    def _last_miss(self, left: int, right: int) -> _Miss | None:
        """Undo the merges that made the tokens, latest first, until the two that meet here have a merge."""
        tokenizer = self.tokenizer
        while fired := max(tokenizer.step_that_made(left), tokenizer.step_that_made(right)):
            first_part, second_part = map(int, tokenizer.merges[fired - 1])
            taken = second_part if tokenizer.step_that_made(left) == fired else first_part
            left = second_part if tokenizer.step_that_made(left) == fired else left
            right = first_part if tokenizer.step_that_made(right) == fired else right
            if lost := tokenizer.step_that_joins(left, right):
                return _Miss(left, right, lost, fired, taken)
        return None

    def _preempted(self, gap: int, left: int, right: int, miss: _Miss) -> Boundary:
        if miss.fired == miss.lost:
            template = "{lost_pair} ({lost}) joins from left to right, and had just used this {taken}"
        else:
            template = "{fired_pair} ({fired}) took the {taken} that {lost_pair} ({lost}) needed"
        seen = ""
        if self.evidence:
            count = self.evidence.last_pairs.of(left, right)
            seen = (
                f", a pair seen {_times(count)} in the corpus"
                if count
                else ", a pair the corpus does not have"
            )
        sentence = Sentence.of(
            template + ", and no merge joins {left} and {right}{seen}.",
            fired_pair=self._merge(miss.fired),
            fired=Step(miss.fired),
            taken=self._quote(miss.taken),
            lost_pair=self._merge(miss.lost),
            lost=Step(miss.lost),
            left=self._quote(left),
            right=self._quote(right),
            seen=seen,
        )
        return Boundary(gap, Reason.PREEMPTED, sentence, (miss.fired, miss.lost))

    def _too_rare(self, gap: int, left: int, right: int, count: int, evidence: Evidence) -> Boundary:
        training = evidence.corpus.training
        last = (
            f"the last merge had {training.counts[-1]:,}" if len(training.counts) else "there are no merges"
        )
        if count < training.settings.min_count:
            why = f"below the minimum count of {training.settings.min_count:,}; {last}"
        elif training.stop is Stop.CANCELLED:
            why = f"but training was cancelled before its turn; {last}"
        elif len(training.counts) and count == training.counts[-1]:
            why = f"but training stopped before its turn; {last} too"
        else:
            why = f"too rarely to be merged before training stopped; {last}"
        sentence = Sentence.of(
            "{pair} occurs {times} in the corpus, {why}.",
            pair=self._pair(left, right),
            times=_times(count),
            why=why,
        )
        return Boundary(gap, Reason.TOO_RARE, sentence)

    def _never_seen(self, gap: int, left: int, right: int, evidence: Evidence) -> Boundary:
        before, after = self.tokenizer.token(left), self.tokenizer.token(right)
        # The letters may well meet in the corpus, inside other tokens; that must not seem to be denied.
        words = evidence.corpus.words_with(before.data + after.data)
        words = [word for word in words if not after.ends_word or word.endswith(before.data + after.data)][:2]
        ending = "; where the same text occurs, as in {words}, other merges took it."
        if not words:
            words = evidence.corpus.nearest_words(self._text(*self.trace.piece_around(gap)), left, right)
            ending = "; the corpus comes nearest with {words}." if words else "."
        sentence = Sentence.of(
            "After the last merge, the token {left} is never followed by {right} in the corpus" + ending,
            left=self._quote(left),
            right=self._quote(right),
            words=Sentence.listing([Quote(visible(word)) for word in words]),
        )
        return Boundary(gap, Reason.NEVER_SEEN, sentence)

    def _no_rule(self, gap: int, left: int, right: int) -> Boundary:
        merges = self.tokenizer.merges

        def partners(side: int, token: int) -> Sentence | str:
            found = merges[merges[:, side] == token, 1 - side]
            examples = Sentence.listing([self._quote(int(partner)) for partner in found[:3]])
            more = f" (and {len(found) - 3:,} more)" * (len(found) > 3)
            return Sentence.of("{some}{more}", some=examples, more=more) if len(found) else "nothing"

        sentence = Sentence.of(
            "No merge joins {left} and {right}; the first merges with {after} after it, "
            "and the second with {before} before it.",
            left=self._quote(left),
            right=self._quote(right),
            after=partners(0, left),
            before=partners(1, right),
        )
        return Boundary(gap, Reason.NO_RULE, sentence)

    def _text(self, first: int, stop: int) -> bytes:
        return self.trace.text[self.trace.starts[first] : self.trace.ends[stop - 1]]

    def _quote(self, token: int) -> Quote:
        return Quote(label(self.tokenizer.token(token)))

    def _pair(self, left: int, right: int, link: str = "+") -> Sentence:
        return Sentence((self._quote(left), f" {link} ", self._quote(right)))

    def _merge(self, step: int, link: str = "+") -> Sentence:
        left, right = self.tokenizer.merges[step - 1].tolist()
        return self._pair(left, right, link)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
