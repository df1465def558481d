"""The Token tab, which says where the selected token came from, and what became of it.

If no token is selected, the tab selects the one at the cursor. A story has a `career` if there is a corpus to
count the token in. The lines of the corpus that hold the token are read last, as that may be slow.
"""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Part, Sentence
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
from bpe_explorer.project.corpora.corpus_lines import ChangedFile, CorpusLines, corpus_lines
from bpe_explorer.project.project import Project
from bpe_explorer.ui.charts.frequency_curve import FrequencyCurve
from bpe_explorer.ui.dialogs.lost_file import ask_where_it_is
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
from bpe_explorer.ui.widgets.containers import Card, tight_layout
from bpe_explorer.ui.widgets.full_list import open_full_lists
from bpe_explorer.ui.widgets.prose import Block, Heading, TallProse

_NARROWEST_SENTENCES = 240  # With fewer pixels than this beside the tree, the sentences go above it.
_SCROLL_BAR_WIDTH = 14
_HEADING_OF_LINES = Heading("In the corpus")


class StoryPanel(Card):
    """The token's family tree and its frequency at each step, with sentences, above lines of the corpus."""

    move_wanted = Signal(object)  # It carries the step of a merge that the user wants to move.
    line_wanted = Signal(object)  # It carries the `Sighting` of a line that the user wants to see in place.

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__("The token's story")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._what_if = what_if
        self._asking_for_story = Asker(self, workspace.worker, on_show=self._ask)
        self._asking_for_lines = Asker(self, workspace.worker)
        self.story: Story | None = None

        self.tree = TokenTree()
        self.curve = FrequencyCurve(workspace)
        self.origin = TallProse("Where it came from, and what became of it", workspace)
        self.lines = TallProse("Lines of the corpus", workspace)
        self._body = tight_layout(QBoxLayout.Direction.LeftToRight)
        self._lay_out()

        open_full_lists(self.origin, workspace)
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
            token = self._text.token_asked_about(self._workspace.step)
        if token is None:
            raise NoFigure("click a token first")
        if len(tokenizer.form_of(token)) > MOST_TREE_BYTES:
            raise NoFigure(f"the token has over {MOST_TREE_BYTES} bytes")
        return FigureOffer(_make_tree_figure(project, token))

    def offer_frequency_curve(self, project: Project) -> FigureOffer:
        if not self.isVisible():
            raise NoFigure("open the Token tab first")
        curve = self.curve
        if not self.story or not curve.isVisible() or not curve.zoom:
            raise NoFigure("this token has none" if project.stats else "attach a corpus first")
        name = name_in_caption(project)
        token = label(self.story.tokenizer.token(self.story.token))
        return FigureOffer(
            at_once(frequency_figure, name, token, curve.life, curve.zoom, self._workspace.step)
        )

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _lay_out(self) -> None:
        pictures = tight_layout(QBoxLayout.Direction.TopToBottom)
        pictures.addWidget(self.tree, alignment=Qt.AlignmentFlag.AlignLeft)
        pictures.addWidget(self.curve)
        pictures.addStretch()
        self._body.addLayout(pictures)
        self._body.addWidget(self.origin, stretch=1, alignment=Qt.AlignmentFlag.AlignTop)
        self.rows.addLayout(self._body)
        self.rows.addWidget(self.lines)
        self.rows.addStretch(1)

    def _arrange(self) -> None:
        """Put the pictures beside the sentences if they fit there, and otherwise under them."""
        width = self.width() - _SCROLL_BAR_WIDTH
        if self.tree.width() <= width - _NARROWEST_SENTENCES * theme.zoom():
            self._body.setDirection(QBoxLayout.Direction.LeftToRight)
        else:
            self._body.setDirection(QBoxLayout.Direction.BottomToTop)
        for widget in (self.origin, self.lines, self.curve):
            widget.setMaximumWidth(width)

    def _restyle(self) -> None:
        if self.story:
            self.tree.show_tree(self.story.tokenizer, self.story.tree)
            self._arrange()

    def _ask(self) -> None:
        project = self._workspace.project
        token = self._workspace.selected
        if project and token is None and self.isVisible():
            word = self._text.word
            if word and word.tokenizer is project.tokenizer:
                # The selection's signal calls this method again.
                self._workspace.select(self._text.token_asked_about(self._workspace.step))
                return
        if not project or token is None:
            self._clear()
            self._asking_for_story.forget()
            self.origin.say(Aside("Click a token anywhere, or a merge, to see where it came from."))
            return
        if self.story and self.story.tokenizer is not project.tokenizer:
            self._clear()
        self._asking_for_story.ask(story_of, (project.tokenizer, token, self._facts.replay), self._show)

    def _clear(self) -> None:
        if not self.story:
            return
        self.story = None
        self._asking_for_lines.forget()
        self.verticalScrollBar().setValue(0)
        self.tree.show_tree(None, None)
        self.curve.hide()
        self._arrange()
        self.origin.say()
        self.lines.say()

    def _show(self, story: Story) -> None:
        if not self.story or story.token != self.story.token:
            self.verticalScrollBar().setValue(0)
        self.story = story
        self._asking_for_lines.forget()
        self.tree.show_tree(story.tokenizer, story.tree)
        self.curve.setVisible(story.career is not None and story.tokenizer.last_step > 0)
        self._arrange()
        self.origin.say(self._title(story), *origin_of(story), *fate_of(story))
        self._show_in_corpus(story)

    def _show_in_corpus(self, story: Story) -> None:
        """Show the curve of the token's frequency, and start to read the lines that hold it."""
        project = self._workspace.project
        assert project
        career = story.career
        if career and career.votes and project.corpus:
            self.curve.show_frequencies(career.frequencies, story.step)
            self.lines.say(_HEADING_OF_LINES, Aside("Reading…"))
            self._asking_for_lines.ask(
                corpus_lines, (story, project.corpus), self._show_lines, self._show_failure
            )
        elif career:  # The token is nowhere in the corpus.
            self.curve.hide()
            self.lines.say()
        elif project.stats:
            self.lines.say()
        else:
            self.lines.say(Aside("Choose Tokenizer → Attach a Corpus… to see this token's words and counts."))

    def _title(self, story: Story) -> Sentence:
        """Return the token and its id, with links to change its merge if that can be done."""
        parts: list[Part] = [naming.quote(story.tokenizer, story.token), Aside(f"  id {story.token}")]
        if story.step and story.tokenizer.model.is_editable:
            move = Link("Move…", partial(self.move_wanted.emit, story.step))
            parts += [Aside(" · "), self._ban_link(story), Aside(" · "), move]
        return Sentence(tuple(parts))

    def _ban_link(self, story: Story) -> Link:
        steps = story.makers  # Several merges may make the same token, from other parts.
        if len(steps) == 1:
            return Link("Ban", partial(self._what_if.ban, story.step))
        ban_all = partial(self._what_if.fix, story.tokenizer, Change(banned=frozenset(steps)))
        return Link(f"Ban its {len(steps):,} merges", ban_all)

    def _show_lines(self, found: CorpusLines) -> None:
        blocks: list[Block] = []
        if found.changed:
            file = found.changed[0]
            find = Link("Find it…", partial(ask_where_it_is, self, self._workspace, self._what_if, file.path))
            blocks.append(Sentence((_what_happened_to(file), " ", find)))
        if found.sightings:
            blocks.append(lines_of(found.sightings, go_to=self.line_wanted.emit))
        if not blocks:
            blocks.append(Aside("No line of the corpus was found to hold this token."))
        self.lines.say(_HEADING_OF_LINES, *blocks)

    def _show_failure(self, error: UserError) -> None:
        self.lines.say(_HEADING_OF_LINES, Sentence((str(error),)))


def _make_tree_figure(project: Project, token: int) -> Job[Figure]:
    tree = yield from family_tree(project.tokenizer, token)
    return tree_figure(name_in_caption(project), project.tokenizer, tree)


def _what_happened_to(file: ChangedFile) -> str:
    if file.path == STANDARD_INPUT:
        return "The corpus came from standard input, so its lines cannot be shown."
    if file.still_exists:
        return f"{file.path} has changed since it was read."
    return f"{file.path} has moved, or is gone."
