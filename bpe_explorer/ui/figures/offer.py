"""How a panel offers a figure of what it shows.

The panel has a method that returns a `FigureOffer`, or raises `NoFigure`. Its row in `window/panels.py` names
that method. The method is also called each time that a menu opens, to see if there is a figure, so it must
only note what is on show and leave the work to a job:

    def offer_figure(self, project):
        if not self.word:
            raise NoFigure("click a word first")
        return FigureOffer(at_once(word_figure, name_in_caption(project), self.word))
"""

from collections.abc import Callable
from dataclasses import dataclass

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.figure import Figure
from bpe_explorer.project.project import Project


class NoFigure(UserError):
    """There is no such figure now. The message says why, and is short enough to stand in a menu."""


@dataclass(frozen=True)
class FigureOffer:
    making: Job[Figure]
    stepping_page: Callable[[Look], str] | None = None  # It writes the figure as HTML that can be stepped.
    shows_ids: bool = False  # The panel shows the tokens' ids, so the figure does too, whatever is usual.


OfferFigure = Callable[[Project], FigureOffer]


def name_in_caption(project: Project) -> str:
    """Return how a figure's caption names the tokenizer, such as "Five words, Fork 1"."""
    return f"{project.name}, {project.fork.name}" if project.fork else project.name
