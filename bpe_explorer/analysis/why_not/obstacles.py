"""This file says what stands in the way of each token of a split that a person expected.

It reads the answers from the trace of the text. There, gap i is the one before symbol i. `closes` has the
step at which each gap closes, and `turns` has the order in which the gaps close.
"""

from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.analysis.tokens.family import family_tree
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import Reason
from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, times
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace

_MOST_SIMILAR_TOKENS = 2

_SymbolSpan = tuple[int, int]  # `first, stop`


class Obstacle(StrEnum):
    """Why an expected token is not there. The commands' JSON gives these values, so they never change."""

    NONE = "none"  # it is there
    PRE_TOKENIZER = "pre-tokenizer"  # the text was cut inside it before the model saw it
    SPECIAL = "special"  # a part of it is a special or added token
    UNKNOWN_CHARACTER = "unknown-character"  # a part of it is outside the alphabet
    NOT_IN_VOCABULARY = "not-in-vocabulary"
    LATER_STEP = "later-step"  # it is not a token yet at this step
    LOOKUP = "lookup"  # its whole piece is a token, and is taken as it is
    MERGED_FURTHER = "merged-further"  # it is made, and then becomes part of a longer token
    PREEMPTED = "preempted"  # another merge took a part that it needed
    NO_RULE = "no-rule"  # it is in the vocabulary, but no merges lead to it


@dataclass(frozen=True)
class TokenAnswer:
    """The answer for one expected token, which covers the symbols from `first` to `stop`."""

    first: int
    stop: int
    token: Token  # its id is -1 if it is not in the vocabulary
    obstacle: Obstacle
    sentence: Sentence
    steps: tuple[int, ...] = ()  # those that are to blame


class _Finding(NamedTuple):
    """The part of a verdict that has to be worked out."""

    obstacle: Obstacle
    sentence: Sentence
    steps: tuple[int, ...] = ()


def check_answerable(tokenizer: Tokenizer) -> None:
    """Raise a `UserError` if "why not?" cannot be asked of this tokenizer."""
    if not tokenizer.model.is_editable:
        why = why_no_steps(tokenizer)
        if not why:
            why = f"Only BPE can be asked for another split, and this is {tokenizer.model.name}."
        raise UserError(
            f"{why} For the reasons for its own split, see Why this split, or run explain without --instead."
        )


def verdicts_on(explainer: Explainer, expected: Expected, step: int) -> Job[tuple[TokenAnswer, ...]]:
    """Return a verdict on each expected token at this step. The tokenizer must pass `check_answerable`."""
    verdicts = []
    for first, stop in expected.spans:
        verdicts.append(_ExpectedToken(explainer, first, stop).verdict(step))
        yield None
    return tuple(verdicts)


class _ExpectedToken:
    """The symbols from `first` to `stop`, which a person expected to be one token."""

    def __init__(self, explainer: Explainer, first: int, stop: int) -> None:
        self._explainer = explainer
        self._tokenizer: Tokenizer = explainer.tokenizer
        self._trace: Trace = explainer.trace
        self._first = first
        self._stop = stop
        symbols = self._trace.symbols[first:stop].tolist()
        self._form = b"".join(map(self._tokenizer.form_of, symbols))  # its bytes, with any markers
        self._id = symbols[0] if len(symbols) == 1 else self._tokenizer.forms.id_of(self._form)
        self._inner_gaps = range(first + 1, stop)  # these must close
        self._edges = [gap for gap in (first, stop) if gap < len(self._trace.symbols)]  # these must stay open
        self._whole_at = int(self._trace.closes[first + 1 : stop].max(initial=0))  # a step, or NEVER

    def verdict(self, step: int) -> TokenAnswer:
        finding = self._cut_inside() or self._finding_at(step)
        token = token_for(self._form) if self._id is None else self._tokenizer.token(self._id)
        return TokenAnswer(self._first, self._stop, token, finding.obstacle, finding.sentence, finding.steps)

    def _cut_inside(self) -> _Finding | None:
        """Look for a gap inside it that no merge may close."""
        for gap in self._inner_gaps:
            both_sides = self._trace.symbols[gap - 1 : gap + 1]
            if self._trace.closes[gap] == PIECE_EDGE or not self._tokenizer.joinable[both_sides].all():
                boundary = self._explainer.boundary(gap)
                if boundary.reason is Reason.PRE_TOKENIZER:
                    return _Finding(Obstacle.PRE_TOKENIZER, boundary.sentence)
                if boundary.reason is Reason.SPECIAL:
                    return _Finding(Obstacle.SPECIAL, boundary.sentence)
                return _Finding(Obstacle.UNKNOWN_CHARACTER, boundary.sentence)
        return None

    def _finding_at(self, step: int) -> _Finding:
        if self._id is None:
            return _Finding(Obstacle.NOT_IN_VOCABULARY, self._why_missing())
        whole_at = self._whole_at
        edge_closes_at = min(int(self._trace.closes[gap]) for gap in self._edges)
        if whole_at <= step < edge_closes_at:
            return _Finding(Obstacle.NONE, Sentence.of("The word has this token."))
        if step < whole_at < min(edge_closes_at, NEVER):
            sentence = Sentence.of(
                "This token is not made yet. The word gets it at {step}.", step=StepLink(whole_at)
            )
            return _Finding(Obstacle.LATER_STEP, sentence, (whole_at,))

        # From here on, it is a token that even the last step does not give in this place.
        finding = self._lookup() or self._merged_further() or self._preempted(self._id) or self._no_rule()
        learned_at = self._tokenizer.step_that_made(self._id)
        if learned_at > step:
            template = "This token is not made until {step}, and even then the word does not get it. {why}"
            sentence = Sentence.of(template, step=StepLink(learned_at), why=finding.sentence)
            return _Finding(Obstacle.LATER_STEP, sentence, (learned_at,))
        return finding

    @property
    def _first_edge_to_close(self) -> int:
        return min(self._edges, key=lambda gap: self._trace.turns[gap])

    def _is_closed_by_a_merge(self, gap: int) -> bool:
        return bool(self._trace.turns[gap] < NEVER) and self._trace.step_fired_at(gap) != LOOKUP

    def _lookup(self) -> _Finding | None:
        """Check whether its whole piece is taken as one token, with no merge to blame."""
        model = self._tokenizer.model
        if not model.looks_up or self._is_closed_by_a_merge(self._first_edge_to_close):
            return None
        piece = self._trace.prepared(*self._trace.piece_around(self._first))
        piece_token = model.lexicon.id_of(piece)
        if piece_token is None:
            return None
        entry_step = int(model.entry_steps[piece_token])
        sentence = Sentence.of(
            "The whole piece is the token {token}. From {step} on, the tokenizer takes it without merging.",
            token=naming.quote(self._tokenizer, piece_token),
            step=StepLink(entry_step),
        )
        return _Finding(Obstacle.LOOKUP, sentence, (entry_step,))

    def _merged_further(self) -> _Finding | None:
        """Check whether it becomes whole before either of its edges closes."""
        turns = self._trace.turns
        edge = self._first_edge_to_close
        last_inner_turn = turns[self._first + 1 : self._stop].max(initial=0)
        if self._whole_at >= NEVER or last_inner_turn >= turns[edge]:
            return None
        fired_step = self._trace.step_fired_at(edge)
        sentence = Sentence.of(
            "The word has this token from {step} on, until {merge} takes it into a longer token.",
            step=StepLink(self._whole_at),
            merge=naming.merge_at(self._tokenizer, fired_step),
        )
        return _Finding(Obstacle.MERGED_FURTHER, sentence, (fired_step,))

    def _preempted(self, token: int) -> _Finding | None:
        """Look for the first join here that is not one of those that make the token."""
        needed = finish(family_tree(self._tokenizer, token)).steps_by_span(self._first)
        if not needed:
            return None
        merged_gaps = [gap for gap in (*self._inner_gaps, *self._edges) if self._is_closed_by_a_merge(gap)]
        for gap in sorted(merged_gaps, key=lambda gap: self._trace.turns[gap]):
            if self._trace.joined_at(gap) not in needed:
                return self._blame(gap, needed)
        return None

    def _blame(self, gap: int, needed: dict[_SymbolSpan, int]) -> _Finding:
        """Say which part of the token the join at this gap took, and which of the needed merges missed it."""
        joined_first, joined_stop = self._trace.joined_at(gap)
        losses = []
        for first, stop in ((joined_first, gap), (gap, joined_stop)):
            if self._first <= first < self._stop:
                size, step = _smallest_join_around((first, stop), needed)
                losses.append((size, step, (first, stop)))
        _, lost_step, taken = min(losses)

        fired_step = self._trace.step_fired_at(gap)
        if fired_step == lost_step:
            template = (
                "This token exists, but {fired} joins from left to right, and had already used its {taken}."
            )
        else:
            template = "This token exists, but {fired} took the {taken} that {lost} needed."
        sentence = Sentence.of(
            template,
            fired=naming.merge_at(self._tokenizer, fired_step),
            taken=naming.quote(self._tokenizer, self._trace.id_of(*taken)),
            lost=naming.merge_at(self._tokenizer, lost_step),
        )
        return _Finding(Obstacle.PREEMPTED, sentence, (fired_step, lost_step))

    def _no_rule(self) -> _Finding:
        only = ". It is used only where it is a whole piece" if self._tokenizer.model.looks_up else ""
        sentence = Sentence.of("This token exists, but no merge makes it{only}.", only=only)
        return _Finding(Obstacle.NO_RULE, sentence)

    def _why_missing(self) -> Sentence:
        token = token_for(self._form)
        return Sentence.of(
            "{token} is not in the vocabulary{similar}.{banned}{forbidden}{seen}",
            token=Quote(label(token)),
            similar=self._about_similar_tokens(token.data),
            banned=self._about_ban(),
            forbidden=self._about_limits(token.data),
            seen=self._about_corpus(token.data),
        )

    def _about_similar_tokens(self, data: bytes) -> Sentence | str:
        """Name the tokens that differ from it only in case, or by a space in front."""
        bare = utf8.to_text(data).lstrip(" ")
        similar = []
        for spelling, space in product((bare, bare.lower(), bare.capitalize()), (" ", "")):
            form = self._form.replace(data, utf8.to_bytes(space + spelling), 1)
            token = self._tokenizer.forms.id_of(form)
            if token is not None and token not in similar:
                similar.append(token)
        if not similar:
            return ""
        named = [
            Sentence((naming.quote(self._tokenizer, token), f" (id {token})"))
            for token in similar[:_MOST_SIMILAR_TOKENS]
        ]
        verb = "is" if len(named) == 1 else "are"
        return Sentence.of(", but {tokens} {verb}", tokens=Sentence.listing(named), verb=verb)

    def _about_ban(self) -> Sentence | str:
        for rule in self._tokenizer.banned:
            if rule.result == self._form:
                return Sentence.of(" You banned {rule}.", rule=naming.rule(rule))
        return ""

    def _about_limits(self, data: bytes) -> str:
        objection = self._explainer.limits.objection_to(data)
        return f" A rule of {self._explainer.limits_owner} forbids it: {objection}." if objection else ""

    def _about_corpus(self, data: bytes) -> str:
        """Say how often the corpus has this text, if its pieces are sure to be spelled as the tokens are."""
        evidence = self._explainer.evidence
        is_spelled_alike = self._tokenizer.model.by_bytes or self._tokenizer.recipe is not None
        if not evidence or not is_spelled_alike:
            return ""
        counted = evidence.corpus.stats.pieces
        count = int(np.sum(counted.counts, where=counted.pieces.containing(data)))
        if count == 0:
            return " No word of the corpus has this text."
        return f" Words with this text occur {times(count)} in the corpus."


def _smallest_join_around(part: _SymbolSpan, needed: dict[_SymbolSpan, int]) -> tuple[int, int]:
    """Return the number of symbols and the step of the needed join that would have used this part."""
    part_first, part_stop = part
    return min(
        (stop - first, step)
        for (first, stop), step in needed.items()
        if first <= part_first and part_stop <= stop and (first, stop) != part
    )
