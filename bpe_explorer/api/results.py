"""A split and an explanation, which can draw themselves. What draws is imported only then."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, overload

from bpe_explorer.api.records import Boundary, Merge, PlacedToken, merge_of, token_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.trace import Trace
from bpe_explorer.project.project import Project

if TYPE_CHECKING:
    from bpe_explorer.analysis.why import explanation
    from bpe_explorer.figures.canvas import Look

_MOST_IN_REPR = 50
# The classes keep a notebook from reading dollar signs as mathematics.
_IN_NOTEBOOK = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{}</div>'


class Split(Sequence[PlacedToken]):
    """The tokens of a text, from `Tokenizer.split`."""

    def __init__(self, project: Project, trace: Trace, step: int) -> None:
        self._project, self._trace, self._step = project, trace, step
        self._ids, self._starts, self._ends = trace.spans_at(step)

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, at: int) -> PlacedToken: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[PlacedToken]: ...
    def __getitem__(self, at: int | slice) -> PlacedToken | Sequence[PlacedToken]:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        token = token_of(self._project, self._ids[at])
        return PlacedToken(token.id, token.text, token.data, int(self._starts[at]), int(self._ends[at]))

    def __repr__(self) -> str:
        labels = [label(self._project.tokenizer.token(token)) for token in self._ids[:_MOST_IN_REPR]]
        return f"<{counted(len(self), 'token')}: {'|'.join(labels)}{'|…' * (len(self) > len(labels))}>"

    def svg(self, *, ids: bool = False, dark: bool = False) -> str:
        """The coloured text, at the size of a slide. `ids` writes each token's id under it."""
        return self._drawn(_look(dark, has_ids=ids))

    def _repr_svg_(self) -> str:
        return self._drawn(_look(has_ids=True, in_notebook=True))

    def _repr_html_(self) -> str:
        return _IN_NOTEBOOK.format(self._repr_svg_())

    def _drawn(self, look: "Look") -> str:
        from bpe_explorer.figures.coloured_text import text_figure

        return (
            text_figure(self._project.name, self._project.tokenizer, self._trace, self._step)
            .picture(look)
            .svg
        )


class Explanation:
    """Why a text splits as it does, from `Tokenizer.explain`."""

    def __init__(self, project: Project, word: "explanation.WordExplanation", step: int) -> None:
        self._project, self._word, self._step = project, word, step

    def __repr__(self) -> str:
        return f"<Explanation of {repr(self.tokens)[1:]}"

    @cached_property
    def tokens(self) -> Split:
        """As `Tokenizer.split` gives them."""
        return Split(self._project, self._word.trace, self._step)

    @cached_property
    def merges(self) -> Sequence[Merge]:
        """In firing order, and once for each place where one fired."""
        return tuple(merge_of(self._project, join.merge) for join in self._word.merges_by(self._step))

    @cached_property
    def boundaries(self) -> Sequence[Boundary]:
        """`boundaries[i]` is between `tokens[i]` and `tokens[i + 1]`."""
        starts = self._word.trace.starts
        return tuple(
            Boundary(int(starts[each.gap]), each.reason.value, str(each.sentence), each.steps)
            for each in self._word.boundaries
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences on whole tokens, such as a lookup or Unigram's best splits."""
        return tuple(str(remark.sentence) for remark in self._word.remarks_at(self._step))

    def svg(self, *, dark: bool = False) -> str:
        """The bracket diagram, at the size of a slide."""
        return self._drawn(_look(dark))

    def html(self, *, dark: bool = False) -> str:
        """A whole page that steps through the merges, and needs no network."""
        from bpe_explorer.figures.stepping_page import stepping_page

        return stepping_page(self._project.name, self._word, _look(dark))

    def _repr_svg_(self) -> str | None:
        with suppress(UserError):  # there is nothing to draw, and the notebook shows `repr` instead
            return self._drawn(_look(in_notebook=True))
        return None

    def _repr_html_(self) -> str | None:
        from bpe_explorer.figures.diagram import MOST_SYMBOLS, opening_of
        from bpe_explorer.figures.reasons import reasons_html

        svg = self._repr_svg_()
        return svg and _IN_NOTEBOOK.format(
            svg + reasons_html(opening_of(self._word, MOST_SYMBOLS), self._step)
        )

    def _drawn(self, look: "Look") -> str:
        from bpe_explorer.figures.diagram import diagram_figure

        return diagram_figure(self._project.name, self._word, self._step).picture(look).svg


def _look(dark: bool = False, has_ids: bool = False, in_notebook: bool = False) -> "Look":
    from bpe_explorer.figures.canvas import SLIDE_SCALE, Look
    from bpe_explorer.figures.palette import palette_of

    return Look(
        palette_of(dark, colour_blind=False), has_ids=has_ids, scale=1 if in_notebook else SLIDE_SCALE
    )
