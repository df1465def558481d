"""This file has what the library's `Tokenizer.split`, `Tokenizer.explain` and `Tokenizer.step` return.

Each can draw itself. Notebooks call its `_repr_svg_` and `_repr_html_` methods to show it.
The figures are imported only where they are drawn, as they would add about 40 ms to every first use.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, overload

from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.analysis.step.wording import WHAT_A_CORPUS_ADDS, what_is_joined, why_picked
from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import rounds_of
from bpe_explorer.api.records import (
    Boundary,
    CountChange,
    CountedPair,
    CountedWord,
    Merge,
    PlacedToken,
    Round,
    Summary,
    merge_of,
    token_of,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.trace import Trace
from bpe_explorer.project.project import Project

if TYPE_CHECKING:
    from bpe_explorer.figures.canvas import Look

_MOST_TOKENS_IN_REPR = 50
# The two classes keep a notebook from reading dollar signs as mathematics.
_NOTEBOOK_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{}</div>'


class _Result:
    """A result is pickled as the call that gives it, since its insides point into this process's memory."""

    def __init__(self, remake: Callable[[], object]) -> None:
        self._remake = remake

    def __reduce__(self) -> tuple[object, ...]:
        return self._remake, ()


class Split(_Result, Sequence[PlacedToken]):
    """The tokens of a text, from `Tokenizer.split`."""

    def __init__(self, project: Project, trace: Trace, step: int, remake: Callable[[], object]) -> None:
        super().__init__(remake)
        self._project = project
        self._trace = trace
        self._step = step
        self._ids, self._starts, self._ends = trace.spans_at(step)

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, at: int) -> PlacedToken: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[PlacedToken]: ...
    def __getitem__(self, at: int | slice) -> PlacedToken | Sequence[PlacedToken]:
        if isinstance(at, slice):
            return [self[index] for index in range(*at.indices(len(self)))]
        token = token_of(self._project, self._ids[at])
        return PlacedToken(token.id, token.text, token.data, int(self._starts[at]), int(self._ends[at]))

    def __repr__(self) -> str:
        labels = [label(self._project.tokenizer.token(token)) for token in self._ids[:_MOST_TOKENS_IN_REPR]]
        if len(self) > len(labels):
            labels.append("…")
        return f"<{counted(len(self), 'token')}: {'|'.join(labels)}>"

    def svg(self, *, ids: bool = False, dark: bool = False) -> str:
        """Draw the coloured text, at the size of a slide. `ids` writes each token's id under it."""
        return self._draw(_slide_look(dark, has_ids=ids))

    def _repr_svg_(self) -> str:
        return self._draw(_notebook_look(has_ids=True))

    def _repr_html_(self) -> str:
        return _NOTEBOOK_FRAME.format(self._repr_svg_())

    def _draw(self, look: "Look") -> str:
        from bpe_explorer.figures.coloured_text import text_figure

        figure = text_figure(self._project.name, self._project.tokenizer, self._trace, self._step)
        return figure.picture(look).svg


class Explanation(_Result):
    """Why a text splits as it does, from `Tokenizer.explain`."""

    def __init__(
        self, project: Project, word: WordExplanation, step: int, remake: Callable[[], object]
    ) -> None:
        super().__init__(remake)
        self._project = project
        self._word = word
        self._step = step

    def __repr__(self) -> str:
        return "<Explanation of " + repr(self.tokens).removeprefix("<")

    @cached_property
    def summary(self) -> Summary:
        """The main cause of the split, in one sentence."""
        summary = self._word.summary_at(self._step)
        return Summary(summary.cause.value, str(summary.sentence))

    @cached_property
    def rounds(self) -> Sequence[Round]:
        """The tokens' texts after each step that changes them."""
        tokenizer = self._project.tokenizer
        return tuple(
            Round(row.step, tuple(tokenizer.token(token).text for token in row.tokens))
            for row in rounds_of(self._word, self._step)
        )

    @cached_property
    def tokens(self) -> Split:
        """The text's tokens, as `Tokenizer.split` gives them."""
        return Split(self._project, self._word.trace, self._step, partial(getattr, self, "tokens"))

    @cached_property
    def merges(self) -> Sequence[Merge]:
        """The merges in firing order. Each is here once for each place where it fired."""
        return tuple(merge_of(self._project, join.merge) for join in self._word.merges_by(self._step))

    @cached_property
    def boundaries(self) -> Sequence[Boundary]:
        """The reason for each boundary. `boundaries[i]` is between `tokens[i]` and `tokens[i + 1]`."""
        starts = self._word.trace.starts
        return tuple(
            Boundary(int(starts[boundary.gap]), boundary.reason.value, str(boundary.sentence), boundary.steps)
            for boundary in self._word.reasons_at(self._step)
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences on whole tokens, such as a lookup or Unigram's best splits."""
        return tuple(str(remark.sentence) for remark in self._word.remarks_at(self._step))

    def svg(self, *, dark: bool = False) -> str:
        """Draw the bracket diagram, at the size of a slide."""
        return self._draw(_slide_look(dark))

    def rounds_svg(self, *, dark: bool = False) -> str:
        """Draw a row of tokens for each merge, with the rank of every pair, at the size of a slide."""
        return self._draw_rounds(_slide_look(dark))

    def html(self, *, dark: bool = False) -> str:
        """Return a whole page that steps through the merges, and needs no network."""
        from bpe_explorer.figures.stepping_page import stepping_page

        return stepping_page(self._project.name, self._word, _slide_look(dark))

    def _repr_svg_(self) -> str | None:
        try:
            return self._draw(_notebook_look())
        except UserError:
            return None  # there is nothing to draw, and the notebook shows `repr` instead

    def _repr_html_(self) -> str | None:
        from bpe_explorer.figures.diagram import MOST_SYMBOLS, opening_of
        from bpe_explorer.figures.reasons import reasons_html, summary_html

        svg = self._repr_svg_()
        if svg is None:
            return None
        with suppress(UserError):  # The text may have no merges, or tokens too long for rows.
            svg += self._draw_rounds(_notebook_look())
        summary = summary_html(self._word, self._step)
        drawn_part = opening_of(self._word, MOST_SYMBOLS)
        return _NOTEBOOK_FRAME.format(summary + svg + reasons_html(drawn_part, self._step))

    def _draw_rounds(self, look: "Look") -> str:
        from bpe_explorer.figures.rounds import rounds_figure

        return rounds_figure(self._project.name, self._word, self._step).picture(look).svg

    def _draw(self, look: "Look") -> str:
        from bpe_explorer.figures.diagram import diagram_figure

        return diagram_figure(self._project.name, self._word, self._step).picture(look).svg


class Step(_Result):
    """What one merge did to the corpus, from `Tokenizer.step`. Without a corpus, its lists are empty."""

    def __init__(
        self, project: Project, step: int, report: StepReport | None, remake: Callable[[], object]
    ) -> None:
        super().__init__(remake)
        self._project = project
        self._step = step
        self._report = report

    def __repr__(self) -> str:
        return f"<{what_is_joined(self._project.tokenizer, self._step)}>"

    @property
    def merge(self) -> Merge:
        """The merge itself, as `Tokenizer.merges` has it."""
        return merge_of(self._project, self._step)

    @property
    def tied(self) -> bool | None:
        """Whether another pair was just as good. It is None if the tokenizer was not trained here."""
        training = self._project.training
        return bool(training.tied[self._step - 1]) if training else None

    @property
    def message(self) -> str:
        """Why this pair was picked, for people to read."""
        if not self._report:
            return WHAT_A_CORPUS_ADDS
        return " ".join(map(str, why_picked(self._report)))

    @cached_property
    def candidates(self) -> Sequence[CountedPair]:
        """The leading pairs just before the merge, with the merge's own pair first."""
        if not self._report:
            return ()
        token = partial(token_of, self._project)
        pairs = self._report.candidates
        return tuple(
            CountedPair(
                token(pair.left), token(pair.right), pair.count, pair.score, pair.is_held, pair.is_forbidden
            )
            for pair in pairs
        )

    @cached_property
    def words(self) -> Sequence[CountedWord]:
        """The words from which the merge's pair has its count."""
        if not self._report:
            return ()
        words = self._report.words.first(len(self._report.words))
        return tuple(CountedWord(word.text, word.frequency, word.occurrences) for word in words)

    @cached_property
    def changes(self) -> Sequence[CountChange]:
        """The pairs whose counts fell or rose, the largest change first."""
        if not self._report:
            return ()
        token = partial(token_of, self._project)
        changes = self._report.replacement.changes
        return tuple(
            CountChange(token(change.left), token(change.right), change.before, change.after)
            for change in changes.first(len(changes))
        )

    def svg(self, *, dark: bool = False) -> str:
        """Draw the count, the pick and the replacement, at the size of a slide."""
        return self._draw(_slide_look(dark))

    def _repr_svg_(self) -> str | None:
        return self._draw(_notebook_look()) if self._report else None

    def _draw(self, look: "Look") -> str:
        from bpe_explorer.figures.step_figure import step_figure

        if not self._report:
            raise UserError("There are no counts to draw, as this tokenizer has no corpus.")
        return step_figure(self._project.name, self._report).picture(look).svg


def _notebook_look(has_ids: bool = False) -> "Look":
    return replace(_slide_look(dark=False, has_ids=has_ids), scale=1)


def _slide_look(dark: bool, has_ids: bool = False) -> "Look":
    from bpe_explorer.figures.canvas import Look
    from bpe_explorer.figures.palette import palette_of

    return Look(palette_of(dark, colour_blind=False), has_ids=has_ids)
