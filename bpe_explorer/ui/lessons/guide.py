"""The column that tells a lesson: one page at a time, with its question if it has one.

A scene is a page whose tokenizers have been trained, and whose text has its numbers filled in.
"""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout

from bpe_explorer.analysis.sentence import Aside
from bpe_explorer.lessons.preparing import Choice, Scene
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import Card
from bpe_explorer.ui.widgets.labels import as_menu_text, heading, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine
from bpe_explorer.ui.widgets.prose import Block, Heading, TallProse

_CHARACTERS_WIDE = 36
_ANSWERS_IN_A_ROW = 2
_LEAST_BUTTON_WIDTH = 56


class Guide(QFrame):
    """The column. Its style comes from `resources/window.qss`, which names this class."""

    predicted = Signal()  # The user has chosen the right answer.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.place = plain_label(muted=True)  # It says, for example, "Lesson 2 · page 1 of 8".
        self.title = heading("")
        self.page = Card("The lesson")
        self.words = TallProse("What to notice", workspace)
        self.reply = TallProse("Whether that was right", workspace)
        self.answers: list[QPushButton] = []
        self.leave = QPushButton("Leave")
        self.back = QPushButton("Back")
        self.next = QPushButton("Next")
        self._progress = ProgressLine()
        self._answer_grid = QGridLayout()
        self._fit_width()
        self._lay_out()
        theme.on_change(self._fit_width)

    def show_waiting(self, lesson_number: int, title: str) -> None:
        """Show a bundled lesson's title while its tokenizers are being trained."""
        self.place.setText(f"Lesson {lesson_number}")
        self.title.setText(title)
        self._show([Aside("Training…")], choices=())

    def show_scene(
        self, scene: Scene, *, lesson_number: int | None, page_number: int, page_count: int
    ) -> None:
        """Show a page. Both numbers count from 1. Only the bundled lessons have a number."""
        lesson = f"Lesson {lesson_number}" if lesson_number else "Lesson"
        self.place.setText(f"{lesson} · page {page_number} of {page_count}")
        self._progress.show_fraction(page_number / page_count)
        self._show([Heading(scene.page.heading), *scene.paragraphs], scene.choices)

    def _lay_out(self) -> None:
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self.title.setWordWrap(True)
        self._lay_out_page()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 10, 14, 12)
        for widget in (self.place, self.title, self._progress):
            layout.addWidget(widget)
        layout.addSpacing(4)
        layout.addWidget(self.page, stretch=1)
        layout.addLayout(self._row_of_buttons())

    def _lay_out_page(self) -> None:
        self.page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._answer_grid.setContentsMargins(0, 10, 0, 10)
        self._answer_grid.setSpacing(6)
        for prose in (self.words, self.reply):
            prose.document().setDocumentMargin(0)
        self.page.rows.addWidget(self.words)
        self.page.rows.addLayout(self._answer_grid)
        self.page.rows.addWidget(self.reply)
        self.page.rows.addStretch(1)

    def _row_of_buttons(self) -> QHBoxLayout:
        self.next.setProperty("primary", True)
        self.leave.setToolTip("Back to your own work, as you left it")
        for button in (self.leave, self.back, self.next):
            button.setAutoDefault(True)  # With this, Enter presses the one that has the focus.
            button.setMinimumWidth(_LEAST_BUTTON_WIDTH)
        row = QHBoxLayout()
        row.addWidget(self.leave, stretch=1)
        row.addWidget(self.back, stretch=1)
        row.addWidget(self.next, stretch=2)
        return row

    def _fit_width(self) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("n") * _CHARACTERS_WIDE)

    def _show(self, blocks: list[Block], choices: Sequence[Choice]) -> None:
        self._remove_answers()
        for choice in choices:
            self._add_answer(choice)
        self.words.say(*blocks)
        self.reply.say()
        self.reply.setVisible(bool(choices))
        self.page.verticalScrollBar().setValue(0)

    def _remove_answers(self) -> None:
        while self.answers:
            button = self.answers.pop()
            self._answer_grid.removeWidget(button)
            button.hide()
            button.deleteLater()

    def _add_answer(self, choice: Choice) -> None:
        title = as_menu_text(choice.title)
        button = QPushButton(title, autoDefault=True)
        button.setFont(theme.token_font(points_larger=3))
        button.setProperty("answer", True)
        button.clicked.connect(partial(self._on_answer, choice, button))
        row, column = divmod(len(self.answers), _ANSWERS_IN_A_ROW)
        self._answer_grid.addWidget(button, row, column)
        self.setTabOrder(self.answers[-1] if self.answers else self.words, button)
        self.answers.append(button)

    def _on_answer(self, choice: Choice, chosen: QPushButton) -> None:
        self.reply.say(choice.reply)
        # The reply has its new height only after the next layout.
        QTimer.singleShot(0, self, lambda: self.page.ensureWidgetVisible(self.reply, 0, 0))
        if choice.is_right:
            self.next.setFocus(Qt.FocusReason.OtherFocusReason)
            for button in self.answers:
                button.setEnabled(False)
            chosen.setText(f"✓ {chosen.text()}")
            self.predicted.emit()
