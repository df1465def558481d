"""Why a boundary is there. Every answer is read from the trace that the encoder really produced."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Link, Quote, Sentence, Step
from bpe_explorer.analysis.why.boundless import explain_miss, why_unfit
from bpe_explorer.analysis.why.pattern_cut import explain_cut
from bpe_explorer.analysis.why.remarks import about_added
from bpe_explorer.analysis.why.unigram import explain_best
from bpe_explorer.analysis.why.wordpiece import explain_longest
from bpe_explorer.core.base import utf8
from bpe_explorer.core.models.baselines import CharacterLevel, WordLevel
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import times, visible
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace
from bpe_explorer.core.training.bpe import Stop, Training
from bpe_explorer.core.training.corpus_stats import may_part_words


class Reason(StrEnum):
    PRE_TOKENIZER = "pre-tokenizer"
    SPECIAL = "special"
    UNKNOWN_CHARACTER = "unknown-character"
    LATER_STEP = "later-step"
    BANNED = "banned"
    PREEMPTED = "preempted"
    TOO_RARE = "too-rare"
    NEVER_SEEN = "never-seen"
    NO_RULE = "no-rule"
    LONGEST_MATCH = "longest-match"
    BEST_SCORE = "best-score"
    SINGLE_SYMBOL = "single-symbol"


@dataclass(frozen=True)
class ExplainedBoundary:
    """Its reason holds at every step at which the gap is open."""

    gap: int
    reason: Reason
    sentence: Sentence
    steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Meeting:
    """`left` and `right` faced each other, until `fired` put `taken` into another token."""

    left: int
    right: int
    fired: int
    taken: int


@dataclass(frozen=True)
class Explainer:
    tokenizer: Tokenizer
    trace: Trace
    evidence: Evidence | None

    def boundary(self, gap: int) -> ExplainedBoundary:
        """The first reason that applies."""
        closes = int(self.trace.closes[gap])
        if closes == PIECE_EDGE:
            return self._piece_edge(gap)
        if closes < NEVER:
            return ExplainedBoundary(gap, Reason.LATER_STEP, self._later(gap, closes), (closes,))
        tokenizer = self.tokenizer
        left, right = (self.trace.token_at(at, tokenizer.last_step) for at in (gap - 1, gap))
        for symbol, token in ((gap, right), (gap - 1, left)):
            if token == tokenizer.model.unknown or tokenizer.vocabulary.kinds[token] == TokenKind.BYTE:
                return self._unknown_character(gap, symbol, token)
        if isinstance(tokenizer.model, CharacterLevel):
            return self._single_symbol(gap)
        if isinstance(tokenizer.model, WordPiece):
            return ExplainedBoundary(gap, Reason.LONGEST_MATCH, explain_longest(tokenizer, self.trace, gap))
        if isinstance(tokenizer.model, Unigram):
            return ExplainedBoundary(
                gap, Reason.BEST_SCORE, explain_best(tokenizer, tokenizer.model, self.trace, gap)
            )
        if tokenizer.banned and (banned := self._banned(gap, left, right)):
            return banned
        for met in self._meetings(gap):
            if lost := tokenizer.step_that_joins(met.left, met.right):
                return self._preempted(gap, left, right, met, lost)
        # Only the corpus that it was trained on can say why a merge was not learned.
        if not self.evidence or not isinstance(training := self.evidence.corpus.stats, Training):
            return self._no_rule(gap, left, right)
        if count := self.evidence.last_pairs.of(left, right):
            return self._too_rare(gap, left, right, count, training)
        return self._never_seen(gap, left, right, self.evidence)

    def _piece_edge(self, gap: int) -> ExplainedBoundary:
        for symbol in (gap - 1, gap):
            if self.trace.is_added(symbol):
                return ExplainedBoundary(
                    gap, Reason.SPECIAL, about_added(self.tokenizer, int(self.trace.symbols[symbol]))
                )
        model = self.tokenizer.model
        if isinstance(model, CharacterLevel):
            return self._single_symbol(gap)
        addition = Sentence.of("Each piece is one token, known or unknown." * isinstance(model, WordLevel))
        if isinstance(model, Boundless):
            if not (unfit := why_unfit(self.trace, gap)):
                stats = self.evidence.corpus.stats if self.evidence else None
                miss = explain_miss(self.tokenizer, model, self.trace, gap, stats)
                return ExplainedBoundary(
                    gap, Reason.PREEMPTED if miss.steps else Reason.NO_RULE, miss.sentence, miss.steps
                )
            addition = unfit
        cut = explain_cut(self.trace, gap, isinstance(model, Bpe))
        return ExplainedBoundary(
            gap, Reason.PRE_TOKENIZER, Sentence((*cut.parts, " ", *addition.parts)) if addition.parts else cut
        )

    def _single_symbol(self, gap: int) -> ExplainedBoundary:
        unit = "byte" if self.tokenizer.model.by_bytes else "character"
        sentence = Sentence.of(f"Each {unit} is a token of its own: this model joins nothing.")
        return ExplainedBoundary(gap, Reason.SINGLE_SYMBOL, sentence)

    def _later(self, gap: int, closes: int) -> Sentence:
        fired = self.trace.step_fired_at(gap)
        if fired == closes:
            template = "It closes later, at {step}, which joins {pair}."
            if self.tokenizer.model.merges.crosses[closes - 1]:
                template = "The pre-tokenizer cut here, but the supermerge of {step} joins the words {pair}."
            return Sentence.of(template, pair=naming.merge(self.tokenizer, closes, "and"), step=Step(closes))
        if LOOKUP < fired < closes:
            template = "It closes later, at {step}, which makes what {pair} ({fired}) is waiting for."
            return Sentence.of(
                template, step=Step(closes), pair=naming.merge(self.tokenizer, fired), fired=Step(fired)
            )
        template = (
            "It closes later, at {step}, from which on the whole piece is a token, {token}, and is looked up."
        )
        return Sentence.of(
            template, step=Step(closes), token=naming.quote(self.tokenizer, self.trace.token_at(gap, closes))
        )

    def _unknown_character(self, gap: int, symbol: int, token: int) -> ExplainedBoundary:
        start, data = int(self.trace.places[symbol, 0]), self.trace.pieces.data
        lead = max(0, start - 3)
        nearby = utf8.to_text(data[lead : start + 4])
        ends = lead + np.cumsum(utf8.byte_widths(utf8.code_points(nearby)), dtype=np.int64)
        character = nearby[min(len(nearby) - 1, int(np.searchsorted(ends, start, "right")))]
        sentence = Sentence.of(
            "{character} is not in the alphabet, so it becomes {stand_in}{alone}.",
            character=Quote(visible(utf8.to_bytes(character))),
            stand_in="the unknown token" if token == self.tokenizer.model.unknown else "its bytes",
            alone=", which no merge joins" * isinstance(self.tokenizer.model, Bpe),
        )
        return ExplainedBoundary(gap, Reason.UNKNOWN_CHARACTER, sentence)

    def _meetings(self, gap: int) -> Iterator[_Meeting]:
        """Undo the joins that made the tokens, latest first, for the earlier pairs that met here."""
        trace = self.trace
        first, stop = trace.final_token_around(gap - 1)[0], trace.final_token_around(gap)[1]

        def last_join(low: int, high: int) -> int:
            return low + 1 + int(trace.turns[low + 1 : high].argmax()) if high > low + 1 else 0

        while joins := list(filter(None, (last_join(first, gap), last_join(gap, stop)))):
            latest = max(joins, key=lambda join: trace.turns[join])
            fired = trace.step_fired_at(latest)
            # One merge that fired on both sides did so at one step, and is undone on both.
            undone = [join for join in joins if trace.step_fired_at(join) == fired]
            first, stop = undone[0] if undone[0] < gap else first, undone[-1] if undone[-1] > gap else stop
            left, right = trace.id_of(first, gap), trace.id_of(gap, stop)
            yield _Meeting(left, right, fired, left if undone[0] < gap else right)

    def _banned(self, gap: int, left: int, right: int) -> ExplainedBoundary | None:
        """A banned merge is to blame if its pair was still here at the step that it had."""
        tokenizer = self.tokenizer
        for met in (_Meeting(left, right, NEVER, left), *self._meetings(gap)):
            rule = tokenizer.rule_for(met.left, met.right)
            if tokenizer.banned.get(rule, PIECE_EDGE) > met.fired:
                continue
            sentence = Sentence.of(
                "You banned {pair}. {lift}"
                if met.fired == NEVER
                else "You banned {pair}, and then {fired} took the {taken}. {lift}",
                pair=naming.pair(tokenizer, met.left, met.right),
                fired="" if met.fired == NEVER else naming.merge_at(tokenizer, met.fired),
                taken=naming.quote(tokenizer, met.taken),
                lift=Link("Lift the ban", rule),
            )
            return ExplainedBoundary(gap, Reason.BANNED, sentence)
        return None

    def _seen(self, left: int, right: int) -> str:
        if not self.evidence:
            return ""
        if count := self.evidence.last_pairs.of(left, right):
            return f", a pair seen {times(count)} in the corpus"
        texts = self.tokenizer.token(left).data, self.tokenizer.token(right).data
        # Pairs are counted within words.
        is_counted = isinstance(self.evidence.corpus.stats, Training) or not may_part_words(*texts)
        return ", a pair the corpus does not have" * is_counted

    def _preempted(self, gap: int, left: int, right: int, miss: _Meeting, lost: int) -> ExplainedBoundary:
        if miss.fired == lost:
            template = "{lost_pair} ({lost}) joins from left to right, and had just used this {taken}"
        else:
            template = "{fired_pair} ({fired}) took the {taken} that {lost_pair} ({lost}) needed"
        sentence = Sentence.of(
            template + ", and no merge joins {left} and {right}{seen}.",
            fired_pair=naming.merge(self.tokenizer, miss.fired),
            fired=Step(miss.fired),
            taken=naming.quote(self.tokenizer, miss.taken),
            lost_pair=naming.merge(self.tokenizer, lost),
            lost=Step(lost),
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            seen=self._seen(left, right),
        )
        return ExplainedBoundary(gap, Reason.PREEMPTED, sentence, (miss.fired, lost))

    def _too_rare(self, gap: int, left: int, right: int, count: int, training: Training) -> ExplainedBoundary:
        won = training.counts[~training.forced]
        which = "the last merge" + " that you did not force" * bool(training.forced[-1:].any())
        last = f"{which} had {won[-1]:,}" if len(won) else "no merge was learned"
        if self.tokenizer.rule_for(left, right) in training.constraints.held:
            why = "but a merge that you forced has the same result"
        elif count < training.settings.min_count:
            why = f"below the minimum count of {training.settings.min_count:,}; {last}"
        elif training.stop is Stop.CANCELLED:
            why = f"but training was cancelled before its turn; {last}"
        elif len(won) and count == won[-1]:
            why = f"but training stopped before its turn; {last} too"
        elif len(won) and count > won[-1]:
            why = "but only since a merge that you forced, with which training ended"
        else:
            why = f"too rarely to be merged before training stopped; {last}"
        sentence = Sentence.of(
            "{pair} occurs {times} in the corpus, {why}.",
            pair=naming.pair(self.tokenizer, left, right),
            times=times(count),
            why=why,
        )
        return ExplainedBoundary(gap, Reason.TOO_RARE, sentence)

    def _never_seen(self, gap: int, left: int, right: int, evidence: Evidence) -> ExplainedBoundary:
        before, after = self.tokenizer.token(left), self.tokenizer.token(right)
        # The letters may well meet in the corpus, inside other tokens; that must not seem to be denied.
        words = evidence.corpus.words_with(before.data + after.data)
        words = [word for word in words if not after.ends_word or word.endswith(before.data + after.data)][:2]
        ending = "; where the same text occurs, as in {words}, other merges took it."
        if not words:
            words = evidence.corpus.nearest_words(
                self.trace.prepared(*self.trace.piece_around(gap)), left, right
            )
            ending = "; similar words there are {words}." if words else "."
        sentence = Sentence.of(
            "After the last merge, the token {left} is never followed by {right} in the corpus" + ending,
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            words=Sentence.listing([Quote(visible(word)) for word in words]),
        )
        return ExplainedBoundary(gap, Reason.NEVER_SEEN, sentence)

    def _no_rule(self, gap: int, left: int, right: int) -> ExplainedBoundary:
        merges = self.tokenizer.merges

        def partners(side: int, token: int) -> Sentence | str:
            found = merges[merges[:, side] == token, 1 - side]
            examples = Sentence.listing([naming.quote(self.tokenizer, int(partner)) for partner in found[:3]])
            more = f" (and {len(found) - 3:,} more)" * (len(found) > 3)
            return Sentence.of("{some}{more}", some=examples, more=more) if len(found) else "nothing"

        sentence = Sentence.of(
            "No merge joins {left} and {right}{seen}. {left} merges with {after} on its right, "
            "and {right} with {before} on its left.",
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            seen=self._seen(left, right),
            after=partners(0, left),
            before=partners(1, right),
        )
        return ExplainedBoundary(gap, Reason.NO_RULE, sentence)
