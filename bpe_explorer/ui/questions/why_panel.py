"""Why the word under the cursor splits where it does."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout

from bpe_explorer.analysis.sentence import Aside, Sentence
from bpe_explorer.analysis.why.explanation import WordExplanation, explain
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.figures.diagram import diagram_figure
from bpe_explorer.figures.stepping_page import stepping_page
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.questions.bracket_diagram import BracketDiagram
from bpe_explorer.ui.questions.life_strip import LifeStrip
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.card import Card, tight
from bpe_explorer.ui.widgets.labels import ElidedLabel, isolated
from bpe_explorer.ui.widgets.prose import ProseEntry, TallProse

_SENTENCE_WIDTH = 300  # narrower than this, the sentences go under the diagram
_ABOUT_FINAL_TOKENS = (
    "Where a boundary lasts, its reason names the tokens that meet there after the last merge."
)


class WhyPanel(Card):
    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts) -> None:
        super().__init__("Why it splits")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._asked: object = None
        self._said: object = None
        self.explanation: WordExplanation | None = None
        self.title = ElidedLabel(heading=True)
        self.title.setProperty("zooms", True)
        self.life = LifeStrip()
        self.diagram = BracketDiagram()
        self.sentences = TallProse("The word's boundaries", workspace)
        self._sides = tight(QBoxLayout.Direction.LeftToRight)
        self._lay_out()
        self.life.step_clicked.connect(workspace.set_step)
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
        page = partial(stepping_page, name, word) if word.joins else None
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
        header.addWidget(self.title, 1)
        header.addWidget(self.life)
        self._sides.addWidget(self.diagram, 0, Qt.AlignmentFlag.AlignTop)
        self._sides.addWidget(self.sentences, 1, Qt.AlignmentFlag.AlignTop)
        self.rows.addLayout(header)
        self.rows.addLayout(self._sides)
        self.rows.addStretch(1)

    def _ask(self) -> None:
        if self._text.is_encoding:
            return
        word = self._text.word
        evidence = self._facts.evidence_for(word.tokenizer) if word else None
        if word and (word, evidence) == self._asked:
            return
        self._asked = word, evidence
        self._channel.cancel()
        if word:
            explainer = explainer_for(word.tokenizer, word.trace, evidence)
            self._channel.submit(explain(explainer, word.first, word.stop, 0), self._show)
        else:
            self._show(None)

    def _show(self, explanation: WordExplanation | None) -> None:
        self.explanation = explanation
        self._arrange()
        self._show_step()

    def _show_step(self) -> None:
        step, word, project = self._workspace.step, self.explanation, self._workspace.project
        self.diagram.show_step(step, self._workspace.highlights)
        self.life.show_word(word, step)
        if not word:
            self._said = None
            self.title.setText("Why it splits")
            self.sentences.say(Aside(self._text.why_no_word))
            return
        boundaries, remarks = word.boundaries_at(step), word.remarks_at(step)
        awaits_corpus = bool(project and project.training and not self._facts.evidence)
        if (said := (word, len(boundaries), len(remarks), awaits_corpus)) == self._said:
            return
        self._said = said
        spelled = visible(word.trace.text[word.trace.starts[word.first] : word.trace.ends[word.stop - 1]], 30)
        outcome = f"is {counted(len(boundaries) + 1, 'token')}" if boundaries else "is one token"
        self.title.setText(f"Why “{isolated(spelled)}” {outcome}")
        self.title.setMinimumWidth(min(self.width() // 2, self.title.width_needed))
        ids = word.trace.tokens_at(step, word.first, word.stop)[1].tolist()
        labels = [label(word.tokenizer.token(token), 14) for token in ids]
        self.sentences.say(
            *(ProseEntry((), each.title, each.sentence) if each.title else each.sentence for each in remarks),
            *(_entry(*sides, awaits_corpus) for sides in zip(labels, boundaries, labels[1:], strict=False)),
            *[Aside(_ABOUT_FINAL_TOKENS)] * _speaks_of_later_tokens(boundaries),
        )

    def _arrange(self) -> None:
        header = max(self.life.sizeHint().height(), self.title.sizeHint().height())
        room, height = self.width() - 14, self.height() - header - 12
        beside_sentences = room - round(_SENTENCE_WIDTH * theme.zoom())
        self.diagram.show_word(self.explanation, beside_sentences, height)
        beside = self.diagram.width() <= beside_sentences
        if not beside:
            self.diagram.show_word(self.explanation, room, height // 2)
        self._sides.setDirection(
            QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom
        )
        self.sentences.setMaximumWidth(room)


def _speaks_of_later_tokens(boundaries: Sequence[ExplainedBoundary]) -> bool:
    reasons = {boundary.reason for boundary in boundaries}
    return Reason.LATER_STEP in reasons and not reasons.isdisjoint(
        (Reason.PREEMPTED, Reason.TOO_RARE, Reason.NEVER_SEEN, Reason.NO_RULE)
    )


def _entry(left: str, boundary: ExplainedBoundary, right: str, awaits_corpus: bool) -> ProseEntry:
    if boundary.reason is Reason.NO_RULE and awaits_corpus:
        return ProseEntry(
            (left, right), "", Sentence.of("Waiting while the corpus is merged, to count this pair in it…")
        )
    return ProseEntry((left, right), boundary.reason.value, boundary.sentence)
