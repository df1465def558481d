"""The story of the selected token. Where there is none, it selects the one at the cursor."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.analysis.tokens.family import family_tree
from bpe_explorer.analysis.tokens.story import MOST_TREE_BYTES, Story, story_of
from bpe_explorer.analysis.why_not.change_search import Change
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, at_once
from bpe_explorer.core.tokens.display import label
from bpe_explorer.corpus.corpus import STANDARD_INPUT
from bpe_explorer.figures.charts import frequency_figure
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.tree import tree_figure
from bpe_explorer.project.corpora.corpus_lines import CorpusLines, corpus_lines
from bpe_explorer.project.project import Project
from bpe_explorer.ui.charts.frequency_curve import FrequencyCurve
from bpe_explorer.ui.dialogs.files import ask_for_file, ask_for_folder
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.questions.story_text import fate_of, lines_of, origin_of
from bpe_explorer.ui.questions.token_tree import TokenTree
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.card import Card, tight
from bpe_explorer.ui.widgets.prose import Block, Heading, TallProse

_SENTENCE_WIDTH = 240  # narrower than this, the sentences go under the tree
_LINES = Heading("In the corpus")


class StoryPanel(Card):
    move_wanted = Signal(object)  # a step

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__("The token's story")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._what_if = what_if
        self._telling = Asker(self, workspace.worker, self._ask)
        self._reading = Asker(self, workspace.worker)
        self.story: Story | None = None
        self.tree = TokenTree()
        self.curve = FrequencyCurve(workspace)
        self.origin = TallProse("Where it came from, and what became of it", workspace)
        self.lines = TallProse("Lines of the corpus", workspace)
        self._sides = tight(QBoxLayout.Direction.LeftToRight)
        self._lay_out()
        self.tree.token_clicked.connect(workspace.select)
        for signal in (workspace.step_changed, workspace.selection_changed, facts.changed, text.encoded):
            signal.connect(self._ask)
        theme.on_change(self._restyle)

    def offer_tree(self, project: Project) -> FigureOffer:
        """Offer the tree of the selected token, or else of the one at the cursor, even while hidden."""
        tokenizer = project.tokenizer
        token = self._workspace.selected
        word = self._text.word
        if token is None and word and word.tokenizer is tokenizer:
            token = word.trace.token_at(word.trace.symbol_at(self._text.cursor), self._workspace.step)
        if token is None:
            raise NoFigure("click a token first")
        if len(tokenizer.form_of(token)) > MOST_TREE_BYTES:
            raise NoFigure(f"the token has over {MOST_TREE_BYTES} bytes")

        def making(token: int) -> Job[Figure]:
            tree = yield from family_tree(tokenizer, token)
            return tree_figure(name_in_caption(project), tokenizer, tree)

        return FigureOffer(making(token))

    def offer_frequency_curve(self, project: Project) -> FigureOffer:
        if not self.isVisible():
            raise NoFigure("open the Story tab first")
        if not self.story or not self.curve.isVisible():
            raise NoFigure("this token has none" if project.stats else "attach a corpus first")
        name = name_in_caption(project)
        token = label(self.story.tokenizer.token(self.story.token))
        return FigureOffer(at_once(frequency_figure, name, token, self.curve.life, self._workspace.step))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _restyle(self) -> None:
        if self.story:
            self.tree.show_tree(self.story.tokenizer, self.story.tree)
            self._arrange()

    def _lay_out(self) -> None:
        pictures = tight(QBoxLayout.Direction.TopToBottom)
        pictures.addWidget(self.tree, 0, Qt.AlignmentFlag.AlignLeft)
        pictures.addWidget(self.curve)
        pictures.addStretch()
        self._sides.addLayout(pictures)
        self._sides.addWidget(self.origin, 1, Qt.AlignmentFlag.AlignTop)
        self.rows.addLayout(self._sides)
        self.rows.addWidget(self.lines)
        self.rows.addStretch(1)

    def _arrange(self) -> None:
        room = self.width() - 14
        beside = self.tree.width() <= room - _SENTENCE_WIDTH * theme.zoom()
        self._sides.setDirection(
            QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.BottomToTop
        )
        for widget in (self.origin, self.lines, self.curve):
            widget.setMaximumWidth(room)

    def _ask(self) -> None:
        project, token = self._workspace.project, self._workspace.selected
        word = self._text.word if token is None and self.isVisible() else None
        if word and project and word.tokenizer is project.tokenizer:
            symbol = min(max(word.trace.symbol_at(self._text.cursor), word.first), word.stop - 1)
            self._workspace.select(word.trace.token_at(symbol, self._workspace.step))
            return
        if self.story and (not project or self.story.tokenizer is not project.tokenizer or token is None):
            self._show(None)
        if project and token is not None:
            self._telling.ask(story_of, (project.tokenizer, token, self._facts.replay), self._show)
        else:
            self._telling.forget()
            self.origin.say(Aside("Click a token anywhere, or a merge, to see where it came from."))

    def _show(self, story: Story | None) -> None:
        if not story or not self.story or story.token != self.story.token:
            self.verticalScrollBar().setValue(0)
        self.story, project = story, self._workspace.project
        self._reading.forget()
        self.tree.show_tree(*(story.tokenizer, story.tree) if story else (None, None))
        self.curve.setVisible(bool(story and story.career and story.tokenizer.last_step))
        self._arrange()
        if not story or not project:
            self.origin.say()
            self.lines.say()
            return
        self.origin.say(self._title(story), *origin_of(story), *fate_of(story))
        if story.career and project.corpus and story.career.votes:
            self.curve.show_frequencies(story.career.frequencies, story.step)
            self.lines.say(_LINES, Aside("Reading…"))
            self._reading.ask(corpus_lines, (story, project.corpus), self._show_lines, self._show_failure)
        elif story.career:
            self.curve.hide()
            self.lines.say()
        else:
            self.lines.say(
                *[Aside("Attach a corpus to see its words, lines and counts.")] * (not project.stats)
            )

    def _title(self, story: Story) -> Sentence:
        links = (
            Link(
                f"Ban its {len(story.makers):,} merges",
                partial(self._what_if.fix, story.tokenizer, Change(frozenset(story.makers))),
            )
            if story.makers[1:]
            else Link("Ban", partial(self._what_if.ban, story.step)),
            Aside(" · "),
            Link("Move…", partial(self.move_wanted.emit, story.step)),
        )
        is_changeable = bool(story.step) and story.tokenizer.model.is_editable
        named = (
            naming.quote(story.tokenizer, story.token),
            Aside(f"  id {story.token}" + " · " * is_changeable),
        )
        return Sentence(named + links * is_changeable)

    def _show_lines(self, found: CorpusLines) -> None:
        blocks: list[Block] = []
        for path, is_there in found.changed[:1]:
            if path == STANDARD_INPUT:
                why = "The corpus came from standard input, so its lines are gone."
            else:
                why = (
                    f"{path} has changed since it was read." if is_there else f"{path} has moved, or is gone."
                )
            blocks.append(Sentence((why, " ", Link("Find it…", partial(self._find, path)))))
        if found.sightings:
            blocks.append(lines_of(found.sightings))
        self.lines.say(_LINES, *blocks or [Aside("No line with it was found.")])

    def _show_failure(self, error: UserError) -> None:
        self.lines.say(_LINES, Sentence((str(error),)))

    def _find(self, lost: Path) -> None:
        corpus = self._workspace.project.corpus if self._workspace.project else None
        was_folder = corpus and corpus.files and lost not in corpus.files and lost != STANDARD_INPUT
        if found := (ask_for_folder if was_folder else ask_for_file)(self, f"Find {lost.name}", lost.parent):
            self._what_if.relocate(lost, found)
