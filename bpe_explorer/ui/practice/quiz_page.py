"""What the two kinds of question share: the evidence at the left, and the question at the right."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.labels import plain_label, restyle
from bpe_explorer.ui.widgets.prose import Block, Heading, TallProse

_GAP = 12  # pixels


class QuizPage(QWidget):
    """A subclass asks a question in `start`, which is called again whenever the tokenizer changes."""

    judged = Signal(object)  # It carries whether the answer was right.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TASK)
        self.evidence_title = plain_label(muted=True, wraps=True)
        self.question = TallProse("The question", workspace)
        self.feedback = TallProse("How you did", workspace)
        self.button = QPushButton(autoDefault=True)  # With `autoDefault`, Enter presses it too.

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self._channel.cancel()

    def lay_out(self, evidence: QWidget, answering: QWidget) -> None:
        left = QVBoxLayout()
        left.setSpacing(_GAP)
        left.addWidget(self.evidence_title)
        left.addWidget(evidence, stretch=1)

        button_row = QHBoxLayout()
        button_row.addWidget(self.button)
        button_row.addStretch(1)
        right = QVBoxLayout()
        right.addWidget(self.question)
        right.addWidget(answering)
        right.addLayout(button_row)
        right.addWidget(self.feedback)
        right.addStretch(1)
        right.setSpacing(_GAP)
        self.question.document().setDocumentMargin(0)
        self.feedback.document().setDocumentMargin(0)

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2 * _GAP)
        layout.addLayout(left, stretch=2)
        layout.addLayout(right, stretch=3)

    def offer(self, title: str, is_primary: bool = True) -> None:
        """Give the page's one button this title."""
        self.button.setText(title)
        self.button.setProperty("primary", is_primary)
        restyle(self.button)
        self.button.show()

    def show_verdict(self, is_right: bool, *blocks: Block) -> None:
        self.feedback.say(Heading("Right." if is_right else "Not quite."), *blocks)
        self.judged.emit(is_right)

    def say_in_place_of_question(self, message: str) -> None:
        self.question.say(Sentence((message,)))
        self.feedback.say()
        self.button.hide()
