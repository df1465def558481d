"""The Why tab, which says why the word at the cursor splits where it does.

It opens with the *summary*: one sentence on the main cause. Then come two drawings of the word's merges, the
brackets and the rounds, and then the boundaries between its tokens. The word is explained once, for all
steps, so a change of step only picks from that explanation.

A *reason* is about one boundary, and a *remark* is about a whole token. The *evidence* is the counts of the
tokenizer's corpus, which a reason quotes once they have been worked out.
"""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QWidget

from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Aside
from bpe_explorer.analysis.why.boundary_list import boundary_list, remark_list
from bpe_explorer.analysis.why.explanation import WordExplanation, explain
from bpe_explorer.analysis.why.reasons import Cause
from bpe_explorer.analysis.why.words import WordSpan
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.figures.diagram import diagram_figure
from bpe_explorer.figures.rounds import rounds_figure
from bpe_explorer.figures.rounds_layout import LEGEND
from bpe_explorer.figures.stepping_page import stepping_page
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.questions.bracket_diagram import BracketDiagram
from bpe_explorer.ui.questions.changing_steps import ChangingSteps
from bpe_explorer.ui.questions.rounds_view import RoundsView
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import Card, Holder, tight_layout
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.prose import Block, Lead, ProseEntry, TallProse
from bpe_explorer.ui.widgets.text_direction import isolated

# These are in pixels.
_NARROWEST_SENTENCES = 300  # With less room than this beside the diagram, the sentences go under it.
_SCROLL_BAR_WIDTH = 14
_SPARE_HEIGHT = 12

_LONGEST_WORD_IN_TITLE = 30  # characters


class _Wording(NamedTuple):
    """All that the sentences depend on. Most steps change none of it."""

    word: WordExplanation
    boundary_count: int
    remark_count: int
    is_last_step: bool
    awaits_corpus: bool


class WhyPanel(Card):
    """A title and a strip of steps, above the summary, the two drawings and the boundaries."""

    lift_wanted = Signal(object)  # It carries the rule whose ban the user wants lifted.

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
        self.summary = TallProse("The main cause", workspace)
        self.diagram = BracketDiagram()
        self.rounds = RoundsView()
        self.sentences = TallProse("The word's boundaries", workspace)
        self._legend = TallProse("How to read the rounds", workspace)
        self._legend.say(Aside(LEGEND))
        self._header = QWidget()
        self._room_for_summary = Holder()
        self._rounds_and_legend = Holder()
        self._beside_diagram = tight_layout(QBoxLayout.Direction.LeftToRight)
        self._under_diagram = tight_layout(QBoxLayout.Direction.TopToBottom)
        self._placed: tuple[list[QWidget], list[QWidget]] | None = None
        self._lay_out()

        self.changing_steps.step_clicked.connect(workspace.set_step)
        for drawing in (self.diagram, self.rounds):
            drawing.step_clicked.connect(workspace.go_to_merge)
            drawing.token_clicked.connect(workspace.select)
        for prose in (self.summary, self.sentences):
            prose.followed.connect(self.lift_wanted)
        for signal in (text.encoded, text.cursor_moved, facts.changed):
            signal.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self._show_step)
        theme.on_change(self._arrange)

    def offer_diagram(self, project: Project) -> FigureOffer:
        word = self._word_for_figure(project)
        name = name_in_caption(project)
        has_merges = bool(word.joins)
        page = partial(stepping_page, name, word) if has_merges else None
        return FigureOffer(at_once(diagram_figure, name, word, self._workspace.step), stepping_page=page)

    def offer_rounds(self, project: Project) -> FigureOffer:
        word = self._word_for_figure(project)
        if not word.joins:
            raise NoFigure("no merge fires in this word")
        return FigureOffer(at_once(rounds_figure, name_in_caption(project), word, self._workspace.step))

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

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show(self.explanation)

    def _word_for_figure(self, project: Project) -> WordExplanation:
        word = self.explanation
        if not word or word.tokenizer is not project.tokenizer:
            raise NoFigure("click a word in your text first")
        return word

    def _lay_out(self) -> None:
        header = QHBoxLayout(self._header)
        header.setContentsMargins(10, 5, 8, 0)
        header.addWidget(self.title, stretch=1)
        header.addWidget(self.changing_steps)
        self._rounds_and_legend.rows.addWidget(self.rounds)
        self._rounds_and_legend.rows.addWidget(self._legend)
        self._rounds_and_legend.rows.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self._beside_diagram.addWidget(
            self.diagram, alignment=Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
        )
        self._beside_diagram.addStretch(0)
        self.rows.addWidget(self._header)
        self._room_for_summary.rows.addWidget(self.summary, alignment=Qt.AlignmentFlag.AlignTop)
        self.rows.addWidget(self._room_for_summary)
        self.rows.addLayout(self._beside_diagram)
        self.rows.addLayout(self._under_diagram)
        self._place(beside=[self.sentences], under=[self._rounds_and_legend])
        self.rows.addStretch(1)

    def _arrange(self) -> None:
        """Put the rounds beside the brackets if they fit there, or else the sentences. The rest go under."""
        width = self.width() - _SCROLL_BAR_WIDTH
        for widget in (self._header, self.summary, self.sentences, self._legend):
            widget.setMaximumWidth(width)  # A wide drawing makes the page wider, but these stay in view.
        self._room_for_summary.setMinimumHeight(0)
        self.rounds.fit_width(width)
        self._rounds_and_legend.setVisible(self.rounds.rounds is not None)
        height = self.height() - self._header.sizeHint().height() - self.summary.height() - _SPARE_HEIGHT
        narrowest_text = theme.scaled(_NARROWEST_SENTENCES)

        rounds_width = max(self.rounds.width(), narrowest_text)
        if self.rounds.rounds and self._fits_diagram_in(width - rounds_width, height):
            self._place(beside=[self._rounds_and_legend], under=[self.sentences])
        elif self._fits_diagram_in(width - narrowest_text, height):
            self._place(beside=[self.sentences], under=[self._rounds_and_legend])
            self.sentences.setMaximumWidth(width - self.diagram.width())
        else:
            self.diagram.show_word(self.explanation, width, height // 2)
            self._place(beside=[], under=[self.sentences, self._rounds_and_legend])
        # Qt would move the legend only later, and taller rounds could be painted over it until then.
        self._rounds_and_legend.rows.activate()

    def _fits_diagram_in(self, width: int, height: int) -> bool:
        """Lay the brackets out for this size, and return whether they came out narrow enough."""
        self.diagram.show_word(self.explanation, width, height)
        return self.diagram.width() <= width

    def _place(self, beside: list[QWidget], under: list[QWidget]) -> None:
        if (beside, under) == self._placed:
            return
        self._placed = (beside, under)
        for widget in (*beside, *under):
            self._beside_diagram.removeWidget(widget)
            self._under_diagram.removeWidget(widget)
        for widget in beside:
            self._beside_diagram.insertWidget(1, widget, stretch=1, alignment=Qt.AlignmentFlag.AlignTop)
        for widget in under:
            self._under_diagram.addWidget(widget)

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
        project = self._workspace.project
        original = project.original.tokenizer if project else None
        explainer = explainer_for(word.tokenizer, word.trace, evidence, original)
        from_step = 0 if word.tokenizer.model.traces_every_step else self._workspace.step
        self._channel.submit(explain(explainer, word.first, word.stop, from_step), self._show)

    def _show(self, explanation: WordExplanation | None) -> None:
        if _text_of(explanation) != _text_of(self.explanation):
            self.ensureVisible(0, 0)  # A new word's summary must be in view.
        self.explanation = explanation
        self.rounds.show_word(explanation if self.isVisible() else None)  # Typing need not wait for it.
        self._show_step()
        self._arrange()  # It comes last, as the brackets get the height that the summary leaves.

    def _show_step(self) -> None:
        step = self._workspace.step
        self.diagram.show_step(step, self._workspace.highlights)
        self.rounds.show_step(step)
        self.changing_steps.show_word(self.explanation, step)
        if self.explanation:
            self._show_sentences(self.explanation, step)
        else:
            self._last_wording = None
            self.title.setText("Why it splits")
            self.summary.say(Aside(self._text.why_no_word))
            self.sentences.say()

    def _show_sentences(self, word: WordExplanation, step: int) -> None:
        project = self._workspace.project
        awaits_corpus = bool(project and project.training and not word.explainer.evidence)
        boundary_count = len(word.boundaries_at(step))
        is_last_step = step >= word.tokenizer.last_step
        wording = _Wording(word, boundary_count, len(word.remarks_at(step)), is_last_step, awaits_corpus)
        if wording == self._last_wording:
            return
        self._last_wording = wording
        self.title.setText(_title_for(word, token_count=boundary_count + 1))
        self.title.setMinimumWidth(min(self.width() // 2, self.title.width_needed))
        # A shorter summary keeps the room of the one before, or the drawings would move as the user steps.
        self._room_for_summary.setMinimumHeight(self._room_for_summary.height())
        self.summary.say(Lead(word.summary_at(step).sentence))
        blocks = [*_remarks(word, step), *_reasons(word, step)]
        if awaits_corpus and boundary_count:
            blocks.append(Aside("The corpus is still being counted. These reasons will then say more."))
        self.sentences.say(*blocks)


def _text_of(word: WordExplanation | None) -> bytes:
    if not word:
        return b""
    return word.trace.written(word.first, word.stop)


def _title_for(word: WordExplanation, token_count: int) -> str:
    text = _text_of(word)
    tokens = counted(token_count, "token")
    if token_count == 1:
        tokens = "the unknown token" if word.last_summary.cause is Cause.UNKNOWN_WORD else "one token"
    return f"Why “{isolated(visible(text, _LONGEST_WORD_IN_TITLE))}” is {tokens}"


def _remarks(word: WordExplanation, step: int) -> list[Block]:
    """Return what there is to say of whole tokens."""
    blocks: list[Block] = []
    for remark in remark_list(word, step):
        if remark.title:
            blocks.append(ProseEntry(places=(), note=remark.title, sentence=remark.sentence))
        else:
            blocks.append(remark.sentence)
    return blocks


def _reasons(word: WordExplanation, step: int) -> list[Block]:
    """Return the reasons for the boundaries, each under the tokens that meet there."""
    blocks: list[Block] = []
    for entry in boundary_list(word, step):
        note = f"and {entry.unnamed:,} more" if entry.unnamed else ""
        blocks.append(ProseEntry(entry.places, note, entry.sentence))
    return blocks
