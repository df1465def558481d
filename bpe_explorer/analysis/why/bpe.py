"""Explains BPE: why no merge joins two tokens that stand side by side in one piece.

Either a merge could have joined them and was banned or came too late, or no such merge was ever learned. The
first is read from the trace, which records the turn at which each gap closed. The second needs the corpus.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Link, Quote, Sentence, StepLink, Tokens
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.forbidden import forbidden_boundary, objection_to_pair, with_limit_mentioned
from bpe_explorer.analysis.why.meetings import Meeting, earlier_meetings, last_join_in
from bpe_explorer.analysis.why.parity import not_chosen
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Remark, Summary
from bpe_explorer.analysis.why.superbpe import superbpe_remarks
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import counted, form_label, label, times, visible
from bpe_explorer.core.trace import LOOKUP, NEVER
from bpe_explorer.core.training.corpus_stats import may_part_words
from bpe_explorer.core.training.result import StopReason, Training

_MOST_WORDS = 2  # of the corpus, given as examples
_MOST_PARTNERS = 3
_MOST_BOUNDARIES_TRIED = 3


class BpeExplainer(Explainer):
    """Tries these reasons in turn: banned, pruned, forbidden, preempted, too rare, never seen, no rule."""

    def inside_piece(self, gap: int) -> ExplainedBoundary:
        left, right = self.tokens_beside(gap)
        if banned := self._banned(gap, left, right):
            return banned
        if pruned := self._pruned(gap, left, right):
            return pruned
        if forbidden := forbidden_boundary(self, gap, left, right):
            return forbidden
        if missed := self._missed_merge(gap):
            return self._preempted(gap, left, right, *missed)
        if not self.evidence:
            return self._no_rule(gap, left, right)
        count = self.evidence.last_pairs.of(left, right)
        rule = self.tokenizer.rule_for(left, right)
        if not self.training:
            boundary = self._no_rule(gap, left, right)
        elif count == 0:
            boundary = self._never_seen(gap, left, right, self.evidence)
        elif self.training.parity and rule not in self.training.constraints.held:
            boundary = not_chosen(gap, left, right, self.training, self.evidence)
        else:
            boundary = self._too_rare(gap, left, right, count, self.training)
        return with_limit_mentioned(self, boundary) if count else boundary

    def remarks(self, first: int, stop: int) -> Iterator[Remark]:
        yield from super().remarks(first, stop)
        yield from superbpe_remarks(self, first, stop)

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
            "{token} is one token by lookup, not by merges: from {step} on, the whole piece is in the "
            "vocabulary, and is taken as it is. The merges alone give {parts}.",
            token=Quote(label(self.tokenizer.token(trace.id_of(first, stop)))),
            step=StepLink(step),
            parts=Tokens(tuple(label(self.tokenizer.token(part)) for part in parts)),
        )
        return Remark("", sentence, step)

    def why_whole(self, token: Quote, first: int, stop: int) -> Sentence:
        last_gap = last_join_in(self.trace, first, stop)
        if last_gap is None:
            return super().why_whole(token, first, stop)
        closes = int(self.trace.closes[last_gap])
        fired = self.trace.step_fired_at(last_gap)
        template = "{token} is one token from {step} on, after {merges}."
        is_fork = self.original is not None and self.original is not self.tokenizer
        if not is_fork:  # In a fork, the user may have forced these merges.
            template = (
                "{token} is one token because its parts were frequent enough to be merged: "
                "it takes {merges}, and is whole from {step} on."
            )
        if fired > closes:
            template = (
                "{token} is one token from {step} on, when it enters the vocabulary and lookup takes it. "
                "Its own {merges} would get there at {fired}."
            )
        merges = counted(stop - first - 1, "merge")
        return Sentence.of(template, token=token, step=StepLink(closes), fired=StepLink(fired), merges=merges)

    def why_split(self, word: Quote, first: int, stop: int) -> Job[Summary]:
        has_token = self.has_token_for(first, stop)
        tokens = self.final_tokens(first, stop)
        # A contest between tokens that are not shown would tell the reader less than the missing token does.
        if has_token or isinstance(tokens, Tokens):
            contest = yield from self._lost_contest(first, stop)
            if contest:
                if has_token:
                    template = "The vocabulary has a token for {word}, but it ends up as {tokens}: {contest}."
                else:
                    template = "The vocabulary has no token for {word}, so it ends up as {tokens}: {contest}."
                sentence = Sentence.of(template, word=word, tokens=tokens, contest=contest)
                return Summary(Cause.PREEMPTED, sentence)
        if has_token:
            return (yield from super().why_split(word, first, stop))
        sentence = Sentence.of(
            "{missing}: merging gets as far as {tokens}, and no merge joins those.",
            missing=self.not_in_vocabulary(word),
            tokens=tokens,
        )
        return Summary(Cause.NO_TOKEN, sentence)

    def _lost_contest(self, first: int, stop: int) -> Job[Sentence | None]:
        """Name the first merge that took what another needed, if without it that boundary would go."""
        tokenizer = self.tokenizer
        gaps = first + 1 + np.flatnonzero(self.trace.closes[first + 1 : stop] == NEVER)
        for gap in gaps[:_MOST_BOUNDARIES_TRIED].tolist():
            missed = self._missed_merge(gap)
            if not missed:
                continue
            meeting, lost_step = missed
            closing_step = yield from self._merge_without(meeting.fired, gap, first, stop)
            if closing_step != lost_step:
                continue
            was_left_taken = meeting.taken == meeting.left
            side = "after" if was_left_taken else "before"
            if meeting.left == meeting.right:  # Either of two equal tokens may be the one that was taken.
                side = "beside"
            return Sentence.of(
                "{winner} was made first ({step}) and took the {taken}, "
                "which would otherwise have joined the {neighbour} {side} it",
                winner=naming.quote(tokenizer, tokenizer.id_made_at(meeting.fired)),
                step=StepLink(meeting.fired),
                taken=naming.quote(tokenizer, meeting.taken),
                neighbour=naming.quote(tokenizer, meeting.right if was_left_taken else meeting.left),
                side=side,
            )
        return None

    def _merge_without(self, left_out: int, gap: int, first: int, stop: int) -> Job[int | None]:
        """Merge these symbols again without one step, and return the step that then closes the gap."""
        merges = self.tokenizer.model.merges
        is_used = ~merges.crosses
        is_used[left_out - 1] = False
        symbols = self.trace.symbols[first:stop].copy()
        yield None
        replay = yield from merges.replay(symbols, np.array([0, len(symbols)]), merges.index_of(is_used))
        if replay.closes[gap - first] >= NEVER:
            return None
        return replay.step_fired_at(gap - first)

    def _missed_merge(self, gap: int) -> tuple[Meeting, int] | None:
        """Return the last pair that met at this gap and had a merge, with the step of that merge."""
        for meeting in earlier_meetings(self.trace, gap):
            if lost_step := self.tokenizer.step_that_joins(meeting.left, meeting.right):
                return meeting, lost_step
        return None

    def _banned(self, gap: int, left: int, right: int) -> ExplainedBoundary | None:
        """Blame a banned merge, if its pair was still here at the step that the merge had."""
        tokenizer = self.tokenizer
        if not tokenizer.banned:
            return None
        final_meeting = Meeting(left, right, fired=NEVER, taken=left)
        for meeting in (final_meeting, *earlier_meetings(self.trace, gap)):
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

    def _pruned(self, gap: int, left: int, right: int) -> ExplainedBoundary | None:
        """Blame pruning, if it removed the token that the fork's original makes of this pair."""
        rule = self.tokenizer.rule_for(left, right)
        if rule.result not in self.tokenizer.pruned or not self.original or not self.original.step_of(rule):
            return None
        if self.tokenizer.forms.id_of(rule.result) is not None:  # an extension has learned it again
            return None
        sentence = Sentence.of(
            "You pruned away {token}, which the original makes of {pair}.",
            token=Quote(form_label(rule.result)),
            pair=naming.pair(self.tokenizer, left, right),
        )
        return ExplainedBoundary(gap, Reason.PRUNED, sentence)

    def _preempted(
        self, gap: int, left: int, right: int, meeting: Meeting, lost_step: int
    ) -> ExplainedBoundary:
        """Say that the merge of `lost_step` would have closed the gap, but another fired first."""
        tokenizer = self.tokenizer
        if meeting.fired == lost_step:  # as in aaa, where a + a fires once and uses the middle a
            template = "{lost_pair} ({lost}) joins from left to right, and had just used this {taken}."
        else:
            template = (
                "{fired_pair} ({fired}) came first, and took the {taken} that {lost_pair} ({lost}) needed."
            )
        sentence = Sentence.of(
            template + " No merge joins {left} and {right}{seen}.",
            fired_pair=naming.merge(tokenizer, meeting.fired),
            fired=StepLink(meeting.fired),
            taken=naming.quote(tokenizer, meeting.taken),
            lost_pair=naming.merge(tokenizer, lost_step),
            lost=StepLink(lost_step),
            left=naming.quote(tokenizer, left),
            right=naming.quote(tokenizer, right),
            seen=self._how_often_seen(left, right),
        )
        return ExplainedBoundary(gap, Reason.PREEMPTED, sentence, (meeting.fired, lost_step))

    def _too_rare(self, gap: int, left: int, right: int, count: int, training: Training) -> ExplainedBoundary:
        """Say why a pair that the corpus has `count` times was still not merged."""
        sentence = Sentence.of(
            "{pair} occurs {times} in the corpus{why}",
            pair=naming.pair(self.tokenizer, left, right),
            times=times(count),
            why=self._why_not_merged(left, right, count, training),
        )
        return ExplainedBoundary(gap, Reason.TOO_RARE, sentence)

    def _why_not_merged(self, left: int, right: int, count: int, training: Training) -> str:
        """Return the words that follow "occurs 6 times in the corpus". They start with punctuation."""
        if self.tokenizer.rule_for(left, right) in training.constraints.held:
            return ". It is not merged, because a merge that you forced makes the same token."
        if count < training.settings.min_count:
            return f". A pair must occur at least {times(training.settings.min_count)} to be merged."
        if training.stop is StopReason.CANCELLED:
            return ". Training was cancelled before its turn."
        winning_counts = training.counts[~training.forced]
        if len(winning_counts) == 0:
            return ". Training stopped before it chose any pair."
        last_count = int(winning_counts[-1])
        if count > last_count:
            return ", but only since a merge that you forced. Training ended with that merge."

        last_pair = "the last pair that was merged"
        if training.forced[-1]:
            last_pair += " without being forced"
        ending = "Training stopped before this pair's turn."
        if training.stop is StopReason.GOAL:
            ending = "The vocabulary was full before this pair's turn."
        if count < last_count:
            return f", and {last_pair} occurred {times(last_count)}. {ending}"
        if objection_to_pair(self, left, right):  # A forbidden pair had no turn to wait for.
            return f", no more often than {last_pair}."
        return f", as often as {last_pair}. {ending}"

    def _never_seen(self, gap: int, left: int, right: int, evidence: Evidence) -> ExplainedBoundary:
        """Say that the corpus lacks the pair."""
        sentence = Sentence.of(
            "{left} is never followed by the token {right} in the corpus, so no merge joins them.{examples}",
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            examples=self._words_that_come_near(gap, left, right, evidence),
        )
        return ExplainedBoundary(gap, Reason.NEVER_SEEN, sentence)

    def _words_that_come_near(self, gap: int, left: int, right: int, evidence: Evidence) -> Sentence:
        """Name some words of the corpus that nearly have this pair. The sentence starts with a space."""
        left_token = self.tokenizer.token(left)
        right_token = self.tokenizer.token(right)
        if not utf8.is_valid(left_token.data) or not utf8.is_valid(right_token.data):
            return Sentence(())  # Words that share a byte of some character would tell the reader nothing.
        # The letters may well meet in the corpus, inside other tokens. That must not seem to be denied.
        text = left_token.data + right_token.data
        words = evidence.common_words.containing(text)
        if right_token.ends_word:
            words = [word for word in words if word.endswith(text)]
        if words:
            words = words[:_MOST_WORDS]
            template = " The same text does occur, as in {words}, but there it ends up in other tokens."
        else:
            piece = self.trace.prepared(*self.trace.piece_around(gap))
            words = evidence.common_words.nearest(piece, parts=(left_token.data, right_token.data))
            if not words:
                return Sentence(())
            template = (
                " Similar words there are {words}." if len(words) > 1 else " A similar word is {words}."
            )
        return Sentence.of(template, words=Sentence.listing([Quote(visible(word)) for word in words]))

    def _no_rule(self, gap: int, left: int, right: int) -> ExplainedBoundary:
        """Say that no merge joins the pair, and name some that each of its tokens does take part in."""
        lefts, rights = self.tokenizer.merges.T
        sentence = Sentence.of(
            "No merge joins {left} and {right}{seen}. {after} {before}",
            left=naming.quote(self.tokenizer, left),
            right=naming.quote(self.tokenizer, right),
            seen=self._how_often_seen(left, right),
            after=self._partners_of(left, "after", rights[lefts == left]),
            before=self._partners_of(right, "before", lefts[rights == right]),
        )
        return ExplainedBoundary(gap, Reason.NO_RULE, sentence)

    def _partners_of(self, token: int, side: str, partners: Ints) -> Sentence:
        """Say which tokens this one merges with on one side. The first few are quoted, the rest counted."""
        quote = naming.quote(self.tokenizer, token)
        if not len(partners):
            return Sentence.of("{token} merges with nothing {side} it.", token=quote, side=side)
        names: list[Quote | Sentence] = []
        for partner in partners[:_MOST_PARTNERS].tolist():
            names.append(naming.quote(self.tokenizer, partner))
        if len(partners) > _MOST_PARTNERS:
            names.append(Sentence.plain(counted(len(partners) - _MOST_PARTNERS, "other")))
        return Sentence.of(
            "{token} merges with {names} {side} it.",
            token=quote,
            names=Sentence.listing(names, last=" or "),
            side=side,
        )

    def _how_often_seen(self, left: int, right: int) -> str:
        """Return a clause on the pair's count in the corpus, or nothing if that is not known."""
        if not self.evidence:
            return ""
        if count := self.evidence.last_pairs.of(left, right):
            return f", a pair that occurs {times(count)} in the corpus"
        # In an attached corpus, pairs are counted within words. So one that spans two words has no count.
        may_span_words = may_part_words(self.tokenizer.token(left).data, self.tokenizer.token(right).data)
        if may_span_words and not self.training:
            return ""
        return ", two tokens that never stand side by side in the corpus after the last merge"
