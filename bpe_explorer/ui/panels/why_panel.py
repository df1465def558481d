"""Why the word under the cursor splits where it does."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget

from bpe_explorer.analysis.boundaries import Explainer
from bpe_explorer.analysis.explanation import Explanation, explain, word_at
from bpe_explorer.core.display import counted, visible
from bpe_explorer.ui.panels.boundary_list import BoundaryList
from bpe_explorer.ui.panels.bracket_diagram import BracketDiagram
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.labels import isolated

MOST_SYMBOLS = 300
_SENTENCE_WIDTH = 300  # narrower than this, the sentences go under the diagram


class WhyPanel(QScrollArea):
    title_changed = Signal(object)

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Why it splits")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._asked: object = None
        self._nothing_to_show = ""
        self.explanation: Explanation | None = None
        self.diagram = BracketDiagram()
        self.sentences = BoundaryList()
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
        self._lay_out()
        self.diagram.step_clicked.connect(workspace.go_to_merge)
        self.diagram.token_clicked.connect(workspace.select)
        self.sentences.step_clicked.connect(workspace.go_to_merge)
        for signal in (text.encoded, text.cursor_moved, facts.changed):
            signal.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self.show_step)

    def show_step(self) -> None:
        step, word = self._workspace.step, self.explanation
        self.diagram.show_step(step, self._workspace.highlights)
        if not word:
            self.title_changed.emit("Why it splits")
            self.sentences.show_hint(self._nothing_to_show)
            return
        boundaries = word.boundaries_at(step)
        spelled = visible(word.trace.text[word.trace.starts[word.first] : word.trace.ends[word.stop - 1]], 30)
        outcome = f"is {counted(len(boundaries) + 1, 'token')}" if boundaries else "is one token"
        self.title_changed.emit(f"Why “{isolated(spelled)}” {outcome}")
        project = self._workspace.project
        self.sentences.show_word(
            word, step, awaits_corpus=bool(project and project.training and not self._facts.evidence)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _lay_out(self) -> None:
        self.setProperty("card", True)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self._layout.addWidget(self.diagram, 0, Qt.AlignmentFlag.AlignTop)
        self._layout.addWidget(self.sentences, 1)
        page = QWidget()
        page.setLayout(self._layout)
        self.setWidget(page)
        page.setAutoFillBackground(False)

    def _ask(self) -> None:
        encoding, evidence = self._text.current, self._facts.evidence
        if not encoding and self._text.encoding:
            return  # a newer trace is on its way
        span = (
            word_at(encoding.trace, self._text.cursor) if encoding and len(encoding.trace.symbols) else None
        )
        if (encoding, span, evidence) == self._asked:
            return
        self._asked = encoding, span, evidence
        self._channel.cancel()
        if not encoding or not span:
            self._nothing_to_show = (
                "Type in the editor and click a word, to see its merges and why it splits."
            )
            self._show(None)
        elif span[1] - span[0] > MOST_SYMBOLS:
            self._nothing_to_show = f"The tokens here hold over {MOST_SYMBOLS} symbols, too many to draw."
            self._show(None)
        else:
            matching = (
                evidence if evidence and evidence.corpus.survey.tokenizer is encoding.tokenizer else None
            )
            self._channel.submit(
                explain(Explainer(encoding.tokenizer, encoding.trace, matching), *span, 0), self._show
            )

    def _show(self, explanation: Explanation | None) -> None:
        self.explanation = explanation
        self._arrange()
        self.show_step()

    def _arrange(self) -> None:
        room = self.width() - 14
        self.diagram.show_word(self.explanation, room - _SENTENCE_WIDTH, self.height() - 4)
        beside = self.diagram.width() <= room - _SENTENCE_WIDTH
        if not beside:
            self.diagram.show_word(self.explanation, room, self.height() // 2)
        self._layout.setDirection(
            QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom
        )
        self.sentences.setMaximumWidth(room)
