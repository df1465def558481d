"""What stands in the way of each token of an expected split. It is read from the trace, as boundaries are."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, Step
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.analysis.tokens.family import family_tree
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import Reason
from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, times
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace

Span = tuple[int, int]


class Obstacle(StrEnum):
    NONE = "none"
    PRE_TOKENIZER = "pre-tokenizer"
    SPECIAL = "special"
    UNKNOWN_CHARACTER = "unknown-character"
    NOT_IN_VOCABULARY = "not-in-vocabulary"
    LATER_STEP = "later-step"
    LOOKUP = "lookup"
    MERGED_FURTHER = "merged-further"
    PREEMPTED = "preempted"
    NO_RULE = "no-rule"


@dataclass(frozen=True)
class Verdict:
    first: int
    stop: int
    token: Token  # its id is -1 if it has none
    obstacle: Obstacle
    sentence: Sentence
    steps: tuple[int, ...] = ()


def check_answerable(tokenizer: Tokenizer) -> None:
    if not tokenizer.model.is_editable:
        why = why_no_steps(tokenizer) or f"This question is for BPE, not {tokenizer.model.name}."
        raise UserError(f"{why} The reason for each boundary names what it passed over.")


def verdicts_on(explainer: Explainer, expected: Expected, step: int) -> Job[tuple[Verdict, ...]]:
    verdicts = []
    for first, stop in expected.spans:
        verdicts.append(_Case(explainer, first, stop).verdict(step))
        yield None
    return tuple(verdicts)


class _Case:
    """One expected token."""

    def __init__(self, explainer: Explainer, first: int, stop: int) -> None:
        self._explainer, self._first, self._stop = explainer, first, stop
        self._tokenizer: Tokenizer = explainer.tokenizer
        self._trace: Trace = explainer.trace
        symbols = self._trace.symbols[first:stop].tolist()
        self._form = b"".join(map(self._tokenizer.form_of, symbols))
        self._id = symbols[0] if len(symbols) == 1 else self._tokenizer.forms.id_of(self._form)
        self._inner = range(first + 1, stop)
        self._edges = [gap for gap in (first, stop) if gap < len(self._trace.symbols)]

    def verdict(self, step: int) -> Verdict:
        obstacle, sentence, *steps = self._judged(step)
        token = token_for(self._form) if self._id is None else self._tokenizer.token(self._id)
        return Verdict(self._first, self._stop, token, obstacle, sentence, tuple(steps))

    def _judged(self, step: int) -> tuple[Obstacle, Sentence, *tuple[int, ...]]:
        trace, tokenizer = self._trace, self._tokenizer
        for gap in self._inner:
            if (
                trace.closes[gap] == PIECE_EDGE
                or not tokenizer.joinable[trace.symbols[gap - 1 : gap + 1]].all()
            ):
                boundary = self._explainer.boundary(gap)
                is_cut = boundary.reason in (Reason.PRE_TOKENIZER, Reason.SPECIAL)
                return Obstacle(boundary.reason) if is_cut else Obstacle.UNKNOWN_CHARACTER, boundary.sentence
        if self._id is None:
            return Obstacle.NOT_IN_VOCABULARY, self._missing()
        whole = int(trace.closes[self._first + 1 : self._stop].max(initial=0))
        crossed = min(int(trace.closes[gap]) for gap in self._edges)
        if whole <= step < crossed:
            return Obstacle.NONE, Sentence.of("It is a token here.")
        if step < whole < min(crossed, NEVER):
            return Obstacle.LATER_STEP, Sentence.of("It comes later, at {step}.", step=Step(whole)), whole
        obstacle, sentence, *steps = self._in_the_end(whole)
        if (enters := tokenizer.step_that_made(self._id)) > step:
            template = "It is a token only from {step} on, and does not form here even then. {why}"
            return Obstacle.LATER_STEP, Sentence.of(template, step=Step(enters), why=sentence), enters
        return obstacle, sentence, *steps

    def _in_the_end(self, whole: int) -> tuple[Obstacle, Sentence, *tuple[int, ...]]:
        """For a token of the vocabulary that the finished tokenizer does not give here."""
        trace, tokenizer = self._trace, self._tokenizer
        model, piece = model_with_merges(tokenizer), trace.piece_around(self._first)
        crossing = min(self._edges, key=trace.turns.__getitem__)
        is_merged_across = trace.turns[crossing] < NEVER and trace.step_fired_at(crossing) != LOOKUP
        taken = model.lexicon.id_of(trace.prepared(*piece)) if model.looks_up else None
        if taken is not None and not is_merged_across:
            template = "The whole piece is a token, {token}, and from {step} on lookup takes it as it is."
            entry = int(model.entry_steps[taken])
            return (
                Obstacle.LOOKUP,
                Sentence.of(template, token=naming.quote(tokenizer, taken), step=Step(entry)),
                entry,
            )
        if whole < NEVER and trace.turns[self._first + 1 : self._stop].max(initial=0) < trace.turns[crossing]:
            fired = trace.step_fired_at(crossing)
            sentence = Sentence.of(
                "It is there from {step} on, until {merge} takes it into a longer token.",
                step=Step(whole),
                merge=naming.merge_at(tokenizer, fired),
            )
            return Obstacle.MERGED_FURTHER, sentence, fired
        return self._preempted()

    def _preempted(self) -> tuple[Obstacle, Sentence, *tuple[int, ...]]:
        """Blames the first join here that is no part of the token's own family tree."""
        trace, tokenizer = self._trace, self._tokenizer
        assert self._id is not None
        needed = finish(family_tree(tokenizer, self._id)).steps_by_span(self._first)
        fired = [gap for gap in (*self._inner, *self._edges) if trace.turns[gap] < NEVER]
        for gap in sorted(fired, key=trace.turns.__getitem__) * bool(needed):
            first, stop = trace.joined_at(gap)
            if (first, stop) in needed or trace.step_fired_at(gap) == LOOKUP:
                continue
            parts = [span for span in ((first, gap), (gap, stop)) if self._first <= span[0] < self._stop]
            (_, lost), taken = min((_smallest_around(part, needed), part) for part in parts)
            blamed = trace.step_fired_at(gap)
            sentence = Sentence.of(
                "It is a token, but {fired} joins from left to right, and had just used its {taken}."
                if blamed == lost
                else "It is a token, but {fired} took the {taken} that {lost} needed.",
                fired=naming.merge_at(tokenizer, blamed),
                taken=naming.quote(tokenizer, trace.id_of(*taken)),
                lost=naming.merge_at(tokenizer, lost),
            )
            return Obstacle.PREEMPTED, sentence, blamed, lost
        only = ": only lookup gives it, as a whole piece" * model_with_merges(tokenizer).looks_up
        return Obstacle.NO_RULE, Sentence.of("It is a token, but no merges lead to it{only}.", only=only)

    def _missing(self) -> Sentence:
        tokenizer, token = self._tokenizer, token_for(self._form)
        text = utf8.to_text(token.data)
        bare = text.lstrip(" ")
        cases = (bare, bare.lower(), bare.capitalize())
        variants = (utf8.to_bytes(space + case) for case in cases for space in (" ", ""))
        forms = dict.fromkeys(self._form.replace(token.data, data, 1) for data in variants)
        near = [found for found in map(tokenizer.forms.id_of, forms) if found is not None][:2]
        named = [Sentence((naming.quote(tokenizer, each), f" ({each})")) for each in near]
        return Sentence.of(
            "{token} is not in the vocabulary{near}.{banned}{seen}",
            token=Quote(label(token)),
            near=Sentence.of("; {near} {are}", near=Sentence.listing(named), are="are" if near[1:] else "is")
            if near
            else "",
            banned=self._banned(),
            seen=self._seen(token.data),
        )

    def _banned(self) -> Sentence | str:
        rule = next((rule for rule in self._tokenizer.banned if rule.result == self._form), None)
        return Sentence.of(" You banned {rule}.", rule=naming.rule(rule)) if rule else ""

    def _seen(self, text: bytes) -> str:
        """Only where the corpus's pieces are spelled as the tokens are."""
        evidence = self._explainer.evidence
        if not evidence or not (self._tokenizer.model.by_bytes or self._tokenizer.recipe):
            return ""
        counted = evidence.corpus.stats.pieces
        count = int(np.sum(counted.counts, where=counted.pieces.containing(text)))
        return (
            f" Words with it occur {times(count)} in the corpus."
            if count
            else " No word of the corpus has it."
        )


def _smallest_around(part: Span, needed: dict[Span, int]) -> tuple[int, int]:
    """The length and the step of the join that would have used this part."""
    return min(
        (stop - first, step)
        for (first, stop), step in needed.items()
        if first <= part[0] and part[1] <= stop and (first, stop) != part
    )
