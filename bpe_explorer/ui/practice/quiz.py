"""Quiz me: the choice between its two kinds of question, the score, and the page that asks."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QRadioButton, QStackedWidget, QVBoxLayout, QWidget

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.practice.merge_page import MergePage
from bpe_explorer.ui.practice.quiz_page import QuizPage
from bpe_explorer.ui.practice.split_page import SplitPage
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import heading, plain_label

# These are in pixels. In a wider table, a word and its count would stand too far apart.
_GAP = 12
_WIDEST = 980


class Quiz(QWidget):
    """Its owner must hide the rest of the window, which gives the answers away, and then call `begin`."""

    end_wanted = Signal()  # The user has pressed End Quiz, or has gone to another tab.

    def __init__(self, workspace: Workspace, facts: CorpusFacts, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._facts = facts
        self._answers: list[bool] = []
        self.asks_merge = QRadioButton("The next merge")
        self.asks_split = QRadioButton("A word's split")
        self.score = plain_label(muted=True)
        self.end = QPushButton("End Quiz")
        self.end.setToolTip("Bring the rest of the window back (Esc)")
        self.merge_page = MergePage(workspace, facts)
        self.split_page = SplitPage(workspace, facts, text)
        self._pages = QStackedWidget()
        self._sheet = QWidget()
        self._lay_out()

        self.asks_merge.clicked.connect(self._start_page)
        self.asks_split.clicked.connect(self._start_page)
        self.end.clicked.connect(self.end_wanted)
        self.merge_page.judged.connect(self._add_to_score)
        self.split_page.judged.connect(self._add_to_score)
        workspace.project_changed.connect(self._start_page)
        facts.changed.connect(self._follow_facts)

    def begin(self) -> None:
        """Ask for the merge after the window's step, or for the first if that step is the last."""
        self._answers.clear()
        self.merge_page.forget_answers()
        self.split_page.forget_answers()
        self.score.setText("")
        project = self._workspace.project
        is_trained = project is not None and project.training is not None
        if is_trained and self._workspace.step == self._workspace.last_step:
            self._workspace.set_step(0)
        self._workspace.select(None)  # A selected token would stand out among the pairs.
        if is_trained:
            self.asks_merge.setChecked(True)
        else:
            self.asks_split.setChecked(True)
        self._start_page()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # A window that is only minimised keeps its quiz.
            # The docks must not be moved while Qt is hiding one, and a zoom hides this one only for a moment.
            QTimer.singleShot(0, self, self._end_if_hidden)

    def _end_if_hidden(self) -> None:
        if not self.isVisible():
            self.merge_page.stop()
            self.split_page.stop()
            self.end_wanted.emit()

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.setSpacing(_GAP)
        for widget in (heading("Predict"), self.asks_merge, self.asks_split):
            top.addWidget(widget)
        top.addStretch(1)
        top.addWidget(self.score)
        top.addWidget(self.end)
        self._pages.addWidget(self.merge_page)
        self._pages.addWidget(self.split_page)
        rows = QVBoxLayout(self._sheet)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setSpacing(_GAP)
        rows.addLayout(top)
        rows.addWidget(self._pages, stretch=1)

        # The sheet takes all the width that it may, and stands in the middle of any that is left.
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, _GAP, 0, 0)
        layout.addStretch()
        layout.addWidget(self._sheet, stretch=1)
        layout.addStretch()
        theme.keep_fitted(self._sheet, lambda: self._sheet.setMaximumWidth(theme.scaled(_WIDEST)))

    def _start_page(self) -> None:
        if not self.isVisible():
            return
        self.merge_page.stop()
        self.split_page.stop()
        page: QuizPage = self.merge_page if self.asks_merge.isChecked() else self.split_page
        self._pages.setCurrentWidget(page)
        page.start()

    def _follow_facts(self) -> None:
        """Ask for a merge once the corpus's replay has come. Its evidence comes later, and is not needed."""
        if self.asks_merge.isChecked() and not self._facts.evidence:
            self._start_page()

    def _add_to_score(self, is_right: bool) -> None:
        self._answers.append(is_right)
        self.score.setText(f"{sum(self._answers):,} of {len(self._answers):,} right")
