"""Explains BPE: why no merge joins two tokens that stand side by side in one piece.

Either a merge could have joined them and was banned or came too late, or no such merge was ever learned. The
first is read from the trace, which records the turn at which each gap closed. The second needs the corpus.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Link, Quote, Sentence, Step, Tokens
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason, Remark
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted, label, times, visible
from bpe_explorer.core.trace import LOOKUP, NEVER
from bpe_explorer.core.training.corpus_stats import may_part_words
from bpe_explorer.core.training.result import StopReason, Training

_MOST_WORDS = 2  # of the corpus, given as examples
_MOST_PARTNERS = 3


@dataclass(frozen=True)
class _Meeting:
    """Two tokens faced each other at a gap, until the step `fired` merged one of them, `taken`, away."""

    left: int
    right: int
    fired: int
    taken: int


class BpeExplainer(Explainer):
    """Gives the reasons banned, preempted, too rare, never seen and no rule, in that order."""

    def inside_piece(self, gap: int) -> ExplainedBoundary:
        left, right = self.tokens_beside(gap)
        if banned := self._banned(gap, left, right):
            return banned
        for meeting in self._earlier_meetings(gap):
            if lost_step := self.tokenizer.step_that_joins(meeting.left, meeting.right):
                return self._preempted(gap, left, right, meeting, lost_step)
        # Only the corpus that it was trained on can say why a merge was not learned.
        if self.evidence is None or not isinstance(self.evidence.corpus.stats, Training):
            return self._no_rule(gap, left, right)
        if count := self.evidence.last_pairs.of(left, right):
            return self._too_rare(gap, left, right, count, self.evidence.corpus.stats)
        return self._never_seen(gap, left, right, self.evidence)

    def remark_on_token(self, first: int, stop: int) -> Remark | None:
        """Say so if the token was looked up whole, and not made by merges."""
        trace = self.trace
        inner_turns = trace.turns[first + 1 : stop]
        if not len(inner_turns) or trace.fired[inner_turns.max()] != LOOKUP:
            return None
        # The lookup was the last join, so the gaps that it closed are those that the merges left open.
        left_open = (first + 1 + np.flatnonzero(inner_turns == inner_turns.max())).tolist()
        parts = [trace.id_of(start, end) for start, end in pairwise([first, *left_open, stop])]
        step = int(trace.closes[left_open[0]])
        sentence = Sentence.of(
            "Lookup made {token}, not merges: the whole piece is a token from {step} on, and is taken as it "
            "is. The merges alone give {parts}.",
            token=Quote(label(self.tokenizer.token(trace.id_of(first, stop)))),
            step=Step(step),
            parts=Tokens(tuple(label(self.tokenizer.token(part)) for part in parts)),
        )
        return Remark("lookup", sentence, step)

    def why_whole(self, token: Quote, first: int, stop: int) -> Sentence:
        last_gap = self._last_join(first, stop)
        if last_gap is None:
            return super().why_whole(token, first, stop)
        closes = int(self.trace.closes[last_gap])
        fired = self.trace.step_fired_at(last_gap)
        template = "{token} is whole from {step} on, after {merges}."
        if fired > closes:
            template = (
                "{token} is whole from {step} on, when it enters the vocabulary and lookup takes it. "
                "Its own {merges} get there at {fired}."
            )
        merges = counted(stop - first - 1, "merge")
        return Sentence.of(template, token=token, step=Step(closes), fired=Step(fired), merges=merges)

    def _last_join(self, first: int, stop: int) -> int | None:
        """Return the gap inside a token that closed last, or None if the token is a single symbol."""
        if stop == first + 1:
            return None
        return first + 1 + int(self.trace.turns[first + 1 : stop].argmax())

    def _earlier_meetings(self, gap: int) -> Iterator[_Meeting]:
        """Undo the joins on both sides of a gap, the latest first, and yield each pair that met there."""
        trace = self.trace
        first, _ = trace.final_token_around(gap - 1)
        _, stop = trace.final_token_around(gap)
        while True:
            left_join = self._last_join(first, gap)
            right_join = self._last_join(gap, stop)
            joins = [join for join in (left_join, right_join) if join is not None]
            if not joins:
                return
            fired = trace.step_fired_at(max(joins, key=lambda join: trace.turns[join]))
            # One merge that fired on both sides did so at one step, and is undone on both.
            was_left_taken = False
            if left_join is not None and trace.step_fired_at(left_join) == fired:
                first = left_join
                was_left_taken = True
            if right_join is not None and trace.step_fired_at(right_join) == fired:
                stop = right_join
            left = trace.id_of(first, gap)
            right = trace.id_of(gap, stop)
            yield _Meeting(left, right, fired, taken=left if was_left_taken else right)

    def _banned(self, gap: int, left: int, right: int) -> ExplainedBoundary | None:
        """Blame a banned merge, if its pair was still here at the step that the merge had."""
        tokenizer = self.tokenizer
        if not tokenizer.banned:
            return None
        final_meeting = _Meeting(left, right, fired=NEVER, taken=left)
        for meeting in (final_meeting, *self._earlier_meetings(gap)):
            rule = tokenizer.rule_for(meeting.left, meeting.right)
            if rule not in tokenizer.banned or tokenizer.banned[rule] > meeting.fired:
                continue
            pair = naming.pair(tokenizer, meeting.left, meeting.right)
            lift = Link("Lift the ban", rule)
            if meeting is final_meeting:
                sentence = Sentence.of("You banned {pair}. {lift}", pair=pair, lift=lift)
            else:
                sentence = Sentence.of(
                    "You banned {pair}, and then {fired} took the {taken}. {lift}",
                    pair=pair,
                    fired=naming.merge_at(tokenizer, meeting.fired),
                    taken=naming.quote(tokenizer, meeting.taken),
                    lift=lift,
                )
            return ExplainedBoundary(gap, Reason.BANNED, sentence)
        return None

    def _preempted(
        self, gap: int, left: int, right: int, meeting: _Meeting, lost_step: int
    ) -> ExplainedBoundary:
        """Say that the merge of `lost_step` would have closed the gap, but another fired first."""
        tokenizer = self.tokenizer
        if meeting.fired == lost_step:  # as in aaa, where a + a fires once and uses the middle a
            template = "{lost_pair} ({lost}) joins from left to right, and had just used this {taken}"
        else:
            template = "{fired_pair} ({fired}) took the {taken} that {lost_pair} ({lost}) needed"
        sentence = Sentence.of(
            template + ", and no merge joins {left} and {right}{seen}.",
            fired_pair=naming.merge(tokenizer, meeting.fired),
            fired=Step(meeting.fired),
            taken=naming.quote(tokenizer, meeting.taken),
            lost_pair=naming.merge(tokenizer, lost_step),
            lost=Step(lost_step),
            left=naming.quote(tokenizer, left),
            right=naming.quote(tokenizer, right),
            seen=self._how_often_seen(left, right),
        )
        return ExplainedBoundary(gap, Reason.PREEMPTED, sentence, (meeting.fired, lost_step))

    def _too_rare(self, gap: int, left: int, right: int, count: int, training: Training) -> ExplainedBoundary:
        """Say why a pair that the corpus has `count` times was still not merged."""
        winning_counts = training.counts[~training.forced]
        last_count = int(winning_counts[-1]) if len(winning_counts) else None
        if last_count is None:
            last = "no merge was learned"
        elif training.forced[-1]:
            last = f"the last merge that you did not force had {last_count:,}"
        else:
            last = f"the last merge had {last_count:,}"

        if self.tokenizer.rule_for(left, right) in training.constraints.held:
            why = "but a merge that you forced has the same result"
        elif count < training.settings.min_count:
            why = f"below the minimum count of {training.settings.min_count:,}; {last}"
        elif training.stop is StopReason.CANCELLED:
            why = f"but training was cancelled before its turn; {last}"
        elif count == last_count:
            why = f"but training stopped before its turn; {last} too"
        elif last_count is not None and count > last_count:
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
        """Say that the corpus lacks the pair, and name some of its words that come near."""
        left_token = self.tokenizer.token(left)
        right_token = self.tokenizer.token(right)
        text = left_token.data + right_token.data
        # The letters may well meet in the corpus, inside other tokens. That must not seem to be denied.
        words = evidence.common_words.containing(text)
        if right_token.ends_word:
            words = [word for word in words if word.endswith(text)]
        if words:
            words = words[:_MOST_WORDS]
            ending = "; where the same text occurs, as in {words}, other merges took it."
        else:
            piece = self.trace.prepared(*self.trace.piece_around(gap))
            words = evidence.common_words.nearest(piece, parts=(left_token.data, right_token.data))
            ending = "; similar words there are {words}." if words else "."
        sentence = Sentence.of(
            "After the last merge, the token {left} is never followed by {right} in the corpus" + ending,
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            words=Sentence.listing([Quote(visible(word)) for word in words]),
        )
        return ExplainedBoundary(gap, Reason.NEVER_SEEN, sentence)

    def _no_rule(self, gap: int, left: int, right: int) -> ExplainedBoundary:
        """Say that no merge joins the pair, and name some that each of its tokens does take part in."""
        lefts, rights = self.tokenizer.merges.T
        sentence = Sentence.of(
            "No merge joins {left} and {right}{seen}. {left} merges with {after} on its right, "
            "and {right} with {before} on its left.",
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            seen=self._how_often_seen(left, right),
            after=self._some_of(rights[lefts == left]),
            before=self._some_of(lefts[rights == right]),
        )
        return ExplainedBoundary(gap, Reason.NO_RULE, sentence)

    def _some_of(self, partners: Ints) -> Sentence:
        """Quote the first few of these tokens, and count the rest."""
        if not len(partners):
            return Sentence.of("nothing")
        some = Sentence.listing(
            [naming.quote(self.tokenizer, token) for token in partners[:_MOST_PARTNERS].tolist()]
        )
        if len(partners) <= _MOST_PARTNERS:
            return some
        return Sentence.of("{some}{more}", some=some, more=f" (and {len(partners) - _MOST_PARTNERS:,} more)")

    def _how_often_seen(self, left: int, right: int) -> str:
        """Return a clause on the pair's count in the corpus, or nothing if that is not known."""
        if not self.evidence:
            return ""
        if count := self.evidence.last_pairs.of(left, right):
            return f", a pair seen {times(count)} in the corpus"
        # In an attached corpus, pairs are counted within words. So one that spans two words has no count.
        may_span_words = may_part_words(self.tokenizer.token(left).data, self.tokenizer.token(right).data)
        if may_span_words and not isinstance(self.evidence.corpus.stats, Training):
            return ""
        return ", a pair the corpus does not have"
