"""Takes a figure from what the window shows now. Each function reads the panels, and leaves a job to draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.analysis.tokens.family import family_tree
from bpe_explorer.analysis.tokens.story import MOST_TREE_BYTES
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, at_once
from bpe_explorer.core.tokens.display import label
from bpe_explorer.figures import charts
from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.coloured_text import text_figure
from bpe_explorer.figures.comparison import comparison_figure
from bpe_explorer.figures.diagram import diagram_figure
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.stepping_page import stepping_page
from bpe_explorer.figures.tree import tree_figure
from bpe_explorer.project.project import Project
from bpe_explorer.ui.figures.kinds import FigureKind

if TYPE_CHECKING:
    from bpe_explorer.ui.compare.panel import ComparePanel
    from bpe_explorer.ui.window.main_window import MainWindow


class NoFigure(UserError):
    """Its message is short enough to stand in a menu."""


@dataclass(frozen=True)
class Subject:
    making: Job[Figure]
    page: Callable[[Look], str] | None = None


def subject_of(kind: FigureKind, window: "MainWindow") -> Subject:
    if not (project := window.workspace.project):
        raise NoFigure("open a corpus or a tokenizer first")
    return _TAKERS[kind](window, project)


def _name(project: Project) -> str:
    return project.name + (f", {project.fork.name}" if project.fork else "")


def _text(window: "MainWindow", project: Project) -> Subject:
    text, encoding = window.text, window.text.current
    if not text.data or (encoding and not len(encoding.trace.symbols)):
        raise NoFigure("type some text first")
    span = min(text.cursor, text.anchor), max(text.cursor, text.anchor)
    data, specials, step = text.data, text.recognises_specials, window.workspace.step

    def making() -> Job[Figure]:
        # The editor's trace may lag behind the text, the tokenizer or, for WordPiece, the step.
        if encoding and encoding.tokenizer is project.tokenizer and not encoding.history:
            trace = encoding.trace
        else:
            trace = yield from project.tokenizer.trace(data, specials, step)
        return text_figure(
            _name(project), project.tokenizer, trace, step, span if span[0] < span[1] else None
        )

    return Subject(making())


def _diagram(window: "MainWindow", project: Project) -> Subject:
    word, name = window.questions.why.explanation, _name(project)
    if not word or word.tokenizer is not project.tokenizer:
        raise NoFigure("click a word in your text first")
    page = partial(stepping_page, name, word) if word.joins else None
    return Subject(at_once(diagram_figure, name, word, window.workspace.step), page)


def _stepping_page(window: "MainWindow", project: Project) -> Subject:
    if not (subject := _diagram(window, project)).page:
        raise NoFigure("no merge fires in this word")
    return subject


def _tree(window: "MainWindow", project: Project) -> Subject:
    tokenizer, token, word = project.tokenizer, window.workspace.selected, window.text.word
    if token is None and word and word.tokenizer is tokenizer:
        token = word.trace.token_at(word.trace.symbol_at(window.text.cursor), window.workspace.step)
    if token is None:
        raise NoFigure("click a token first")
    if len(tokenizer.form_of(token)) > MOST_TREE_BYTES:
        raise NoFigure(f"the token has over {MOST_TREE_BYTES} bytes")

    def making(token: int) -> Job[Figure]:
        return tree_figure(_name(project), tokenizer, (yield from family_tree(tokenizer, token)))

    return Subject(making(token))


def _chart(window: "MainWindow", project: Project) -> Subject:
    chart = window.chart
    if why_no_steps(project.tokenizer):
        raise NoFigure("this tokenizer has no merges")
    if not any(series.values for series in chart.series):
        raise NoFigure("attach a corpus first")
    return Subject(
        at_once(charts.steps_figure, _name(project), chart.series, chart.steps, window.workspace.step)
    )


def _frequency(window: "MainWindow", project: Project) -> Subject:
    tabs = window.questions.tabs
    if tabs.tabText(tabs.currentIndex()) != "Story" or not window.questions.isVisible():
        raise NoFigure("open the Story tab first")
    panel = window.questions.story
    if not panel.story or not panel.curve.isVisible():
        raise NoFigure("this token has none" if project.stats else "attach a corpus first")
    token = label(panel.story.tokenizer.token(panel.story.token))
    return Subject(
        at_once(charts.frequency_figure, _name(project), token, panel.curve.life, window.workspace.step)
    )


def _comparing(window: "MainWindow", page: str) -> "ComparePanel":
    """Its pages work only while they are on show, so any other would be out of date."""
    panel = window.compare.panel
    if not panel or not panel.isVisible() or panel.tabs.tabText(panel.tabs.currentIndex()) != page:
        raise NoFigure(f"open Compare's {page} tab first")
    if panel.page.task.busy:
        raise NoFigure("it is still being worked out")
    return panel


def _comparison(window: "MainWindow", project: Project) -> Subject:
    panel = _comparing(window, "Splits")
    if not (alignment := panel.splits.alignment):
        raise NoFigure("it needs some text and a row")
    return Subject(
        at_once(comparison_figure, alignment, *panel.splits.bounds, dict(panel.comparison.colours))
    )


def _measures(window: "MainWindow", project: Project) -> Subject:
    page = _comparing(window, "Measures").measures
    if not page.chart.bars:
        raise NoFigure("it needs a file and a row")
    return Subject(at_once(charts.bars_figure, page.chart.placed, page.about_chart))


def _sizes(window: "MainWindow", project: Project) -> Subject:
    page = _comparing(window, "Size").sizes
    if not page.sizes or not page.sizes.curves:
        raise NoFigure("it needs a tokenizer with merges")
    return Subject(at_once(charts.sizes_figure, page.tokenizer.currentText(), page.sizes, page.chart.chosen))


_TAKERS = {
    FigureKind.TEXT: _text,
    FigureKind.DIAGRAM: _diagram,
    FigureKind.STEPPING_PAGE: _stepping_page,
    FigureKind.TREE: _tree,
    FigureKind.COMPARISON: _comparison,
    FigureKind.CHART: _chart,
    FigureKind.FREQUENCY: _frequency,
    FigureKind.MEASURES: _measures,
    FigureKind.SIZES: _sizes,
}
