"""The column that tells a lesson: one page at a time, with its question if it has one."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout

from bpe_explorer.analysis.sentence import Aside
from bpe_explorer.lessons.preparing import Choice, Scene
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.card import Card
from bpe_explorer.ui.widgets.labels import heading, plain_label
from bpe_explorer.ui.widgets.progress_line import ProgressLine
from bpe_explorer.ui.widgets.prose import Heading, TallProse

_CHARACTERS_WIDE = 36
_MOST_ZOOM = 1.6  # past this the column stays as wide, and its text scrolls


class Guide(QFrame):
    predicted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.place = plain_label(muted=True)
        self.title = heading("")
        self.page = Card("The lesson")
        self.words = TallProse("What to notice", workspace)
        self.reply = TallProse("Whether that was right", workspace)
        self.answers: list[QPushButton] = []
        self.leave, self.back, self.next = QPushButton("Leave"), QPushButton("Back"), QPushButton("Next")
        self._progress = ProgressLine()
        self._answers = QGridLayout()
        self._lay_out()
        theme.on_change(self._fit)

    def show_waiting(self, number: int, title: str) -> None:
        self.place.setText(f"Lesson {number}")
        self.title.setText(title)
        self._show(None)

    def show_scene(self, scene: Scene, number: int, page: int, pages: int) -> None:
        self.place.setText(f"Lesson {number} · page {page + 1} of {pages}")
        self._progress.show_fraction((page + 1) / pages)
        self._show(scene)

    def _lay_out(self) -> None:
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self._fit()
        self.title.setWordWrap(True)
        self.page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._answers.setContentsMargins(0, 10, 0, 10)
        self._answers.setSpacing(6)
        for prose in (self.words, self.reply):
            prose.document().setDocumentMargin(0)
        self.page.rows.addWidget(self.words)
        self.page.rows.addLayout(self._answers)
        self.page.rows.addWidget(self.reply)
        self.page.rows.addStretch(1)
        self.next.setProperty("primary", True)
        self.leave.setToolTip("Back to your own work, as you left it")
        buttons, layout = QHBoxLayout(), QVBoxLayout(self)
        for button in (self.leave, self.back, self.next):
            button.setAutoDefault(True)  # so that Enter presses the one that has the focus
            button.setMinimumWidth(56)
            buttons.addWidget(button, 1 + (button is self.next))
        layout.setContentsMargins(14, 10, 14, 12)
        for widget in (self.place, self.title, self._progress):
            layout.addWidget(widget)
        layout.addSpacing(4)
        layout.addWidget(self.page, 1)
        layout.addLayout(buttons)

    def _fit(self) -> None:
        zoom = max(1, min(theme.zoom(), _MOST_ZOOM))
        self.setFixedWidth(round(self.fontMetrics().horizontalAdvance("n") * _CHARACTERS_WIDE * zoom))

    def _show(self, scene: Scene | None) -> None:
        while self.answers:
            self._answers.removeWidget(button := self.answers.pop())
            button.hide()
            button.deleteLater()
        for at, choice in enumerate(scene.choices if scene else ()):
            button = QPushButton(choice.title.replace("&", "&&"), autoDefault=True)
            button.setFont(theme.token_font(3))
            button.setProperty("zooms", True)
            button.clicked.connect(partial(self._answer, choice, button))
            self._answers.addWidget(button, at // 2, at % 2)
            self.setTabOrder(self.answers[-1] if self.answers else self.words, button)
            self.answers.append(button)
        self.words.say(*(Heading(scene.page.heading), *scene.paragraphs) if scene else [Aside("Training…")])
        self.reply.say()
        self.reply.setVisible(bool(self.answers))
        self.page.verticalScrollBar().setValue(0)

    def _answer(self, choice: Choice, chosen: QPushButton) -> None:
        self.reply.say(choice.reply)
        QTimer.singleShot(0, self, lambda: self.page.ensureWidgetVisible(self.reply, 0, 0))
        if choice.is_right:
            self.next.setFocus(Qt.FocusReason.OtherFocusReason)
            for button in self.answers:
                button.setEnabled(False)
            chosen.setText(f"✓ {chosen.text()}")
            self.predicted.emit()
