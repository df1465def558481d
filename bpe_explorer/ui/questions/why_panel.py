"""The Why tab, which says why the word at the cursor splits where it does.

It shows a diagram of the word's merges, and a sentence on each boundary between two of its tokens. The word
is explained once, for all steps, so a change of step only picks from that explanation.

A *reason* is about one boundary, and a *remark* is about a whole token. The *evidence* is the counts of the
tokenizer's corpus, which a reason quotes once they have been worked out.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout

from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Aside, Sentence
from bpe_explorer.analysis.why.explanation import WordExplanation, explain
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason
from bpe_explorer.analysis.why.words import WordSpan
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.figures.diagram import diagram_figure
from bpe_explorer.figures.stepping_page import stepping_page
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.questions.bracket_diagram import BracketDiagram
from bpe_explorer.ui.questions.changing_steps import ChangingSteps
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import Card, tight_layout
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.prose import Block, ProseEntry, TallProse
from bpe_explorer.ui.widgets.text_direction import isolated

# These are in pixels.
_NARROWEST_SENTENCES = 300  # With less room than this beside the diagram, the sentences go under it.
_SCROLL_BAR_WIDTH = 14
_SPARE_HEIGHT = 12

# These are in characters.
_LONGEST_WORD_IN_TITLE = 30
_LONGEST_LABEL = 14

# Each of these says why the two tokens that meet after the last merge were never joined.
_REASONS_ABOUT_FINAL_TOKENS = {Reason.PREEMPTED, Reason.TOO_RARE, Reason.NEVER_SEEN, Reason.NO_RULE}
_NOTE_ON_FINAL_TOKENS = (
    "Where a boundary lasts, its reason names the tokens that meet there after the last merge."
)


class _Wording(NamedTuple):
    """All that the sentences depend on. Most steps change none of it."""

    word: WordExplanation
    boundary_count: int
    remark_count: int
    awaits_corpus: bool


class WhyPanel(Card):
    """A title and a strip of steps, above the diagram and the sentences."""

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts) -> None:
        super().__init__("Why it splits")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        # Unlike other panels, this one works while it is hidden too, as its diagram can be exported then.
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._last_asked: tuple[WordSpan, Evidence | None] | None = None
        self._last_wording: _Wording | None = None
        self.explanation: WordExplanation | None = None

        self.title = ElidedLabel(heading=True)
        self.changing_steps = ChangingSteps()
        self.diagram = BracketDiagram()
        self.sentences = TallProse("The word's boundaries", workspace)
        self._body = tight_layout(QBoxLayout.Direction.LeftToRight)
        self._lay_out()

        self.changing_steps.step_clicked.connect(workspace.set_step)
        self.diagram.step_clicked.connect(workspace.go_to_merge)
        self.diagram.token_clicked.connect(workspace.select)
        for signal in (text.encoded, text.cursor_moved, facts.changed):
            signal.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self._show_step)
        theme.on_change(self._arrange)

    def offer_diagram(self, project: Project) -> FigureOffer:
        word = self.explanation
        if not word or word.tokenizer is not project.tokenizer:
            raise NoFigure("click a word in your text first")
        name = name_in_caption(project)
        has_merges = bool(word.joins)
        page = partial(stepping_page, name, word) if has_merges else None
        return FigureOffer(at_once(diagram_figure, name, word, self._workspace.step), stepping_page=page)

    def offer_stepping_page(self, project: Project) -> FigureOffer:
        """Offer the same diagram, provided that it has merges to step through."""
        offer = self.offer_diagram(project)
        if not offer.stepping_page:
            raise NoFigure("no merge fires in this word")
        return offer

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _lay_out(self) -> None:
        header = QHBoxLayout()
        header.setContentsMargins(12, 5, 8, 0)
        header.addWidget(self.title, stretch=1)
        header.addWidget(self.changing_steps)
        self._body.addWidget(self.diagram, alignment=Qt.AlignmentFlag.AlignTop)
        self._body.addWidget(self.sentences, stretch=1, alignment=Qt.AlignmentFlag.AlignTop)
        self.rows.addLayout(header)
        self.rows.addLayout(self._body)
        self.rows.addStretch(1)

    def _arrange(self) -> None:
        """Put the diagram beside the sentences if it fits there, and otherwise above them."""
        header_height = max(self.changing_steps.sizeHint().height(), self.title.sizeHint().height())
        width = self.width() - _SCROLL_BAR_WIDTH
        height = self.height() - header_height - _SPARE_HEIGHT
        width_beside_sentences = width - round(_NARROWEST_SENTENCES * theme.zoom())
        self.diagram.show_word(self.explanation, width_beside_sentences, height)
        if self.diagram.width() <= width_beside_sentences:
            self._body.setDirection(QBoxLayout.Direction.LeftToRight)
        else:
            self.diagram.show_word(self.explanation, width, height // 2)
            self._body.setDirection(QBoxLayout.Direction.TopToBottom)
        self.sentences.setMaximumWidth(width)

    def _ask(self) -> None:
        if self._text.is_encoding:
            return
        word = self._text.word
        if not word:
            self._last_asked = None
            self._channel.cancel()
            self._show(None)
            return
        evidence = self._facts.evidence_for(word.tokenizer)
        if (word, evidence) == self._last_asked:
            return
        self._last_asked = (word, evidence)
        self._channel.cancel()
        explainer = explainer_for(word.tokenizer, word.trace, evidence)
        self._channel.submit(explain(explainer, word.first, word.stop, from_step=0), self._show)

    def _show(self, explanation: WordExplanation | None) -> None:
        self.explanation = explanation
        self._arrange()
        self._show_step()

    def _show_step(self) -> None:
        step = self._workspace.step
        self.diagram.show_step(step, self._workspace.highlights)
        self.changing_steps.show_word(self.explanation, step)
        if self.explanation:
            self._show_sentences(self.explanation, step)
        else:
            self._last_wording = None
            self.title.setText("Why it splits")
            self.sentences.say(Aside(self._text.why_no_word))

    def _show_sentences(self, word: WordExplanation, step: int) -> None:
        project = self._workspace.project
        awaits_corpus = bool(project and project.training and not self._facts.evidence)
        boundary_count = len(word.boundaries_at(step))
        wording = _Wording(word, boundary_count, len(word.remarks_at(step)), awaits_corpus)
        if wording == self._last_wording:
            return
        self._last_wording = wording
        self.title.setText(_title_for(word, token_count=boundary_count + 1))
        self.title.setMinimumWidth(min(self.width() // 2, self.title.width_needed))
        self.sentences.say(*_remarks(word, step), *_reasons(word, step, awaits_corpus=awaits_corpus))


def _title_for(word: WordExplanation, token_count: int) -> str:
    trace = word.trace
    text = trace.text[trace.starts[word.first] : trace.ends[word.stop - 1]]
    tokens = "one token" if token_count == 1 else counted(token_count, "token")
    return f"Why “{isolated(visible(text, _LONGEST_WORD_IN_TITLE))}” is {tokens}"


def _remarks(word: WordExplanation, step: int) -> list[Block]:
    """Return what there is to say of whole tokens."""
    blocks: list[Block] = []
    for remark in word.remarks_at(step):
        if remark.title:
            no_tokens = ()
            blocks.append(ProseEntry(no_tokens, remark.title, remark.sentence))
        else:
            blocks.append(remark.sentence)
    return blocks


def _reasons(word: WordExplanation, step: int, *, awaits_corpus: bool) -> list[Block]:
    """Return the reason for each boundary, under the two tokens that meet there."""
    boundaries = word.boundaries_at(step)
    _, ids = word.trace.tokens_at(step, word.first, word.stop)
    labels = [label(word.tokenizer.token(token), _LONGEST_LABEL) for token in ids.tolist()]
    blocks: list[Block] = []
    for boundary, neighbours in zip(boundaries, pairwise(labels), strict=False):
        if boundary.reason is Reason.NO_RULE and awaits_corpus:
            waiting = Sentence.of("Waiting while the corpus is merged, to count this pair in it…")
            blocks.append(ProseEntry(neighbours, "", waiting))
        else:
            blocks.append(ProseEntry(neighbours, boundary.reason.value, boundary.sentence))
    if _may_name_later_tokens(boundaries):
        blocks.append(Aside(_NOTE_ON_FINAL_TOKENS))
    return blocks


def _may_name_later_tokens(boundaries: Sequence[ExplainedBoundary]) -> bool:
    """Return whether a reason is about the word's final tokens, while some of those are yet to be made."""
    reasons = {boundary.reason for boundary in boundaries}
    return Reason.LATER_STEP in reasons and bool(reasons & _REASONS_ABOUT_FINAL_TOKENS)
