"""The left side of Compare's Chat page, where the user writes a conversation one message at a time."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QScrollArea, QVBoxLayout, QWidget

from bpe_explorer.compare.conversation import ROLES, Message
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import named
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

MOST_MESSAGES = 200
_LINES_PER_MESSAGE = 4


class MessageEditor(QWidget):
    """One message: a box for its role, a Remove button, and its text below them."""

    remove_wanted = Signal()

    def __init__(self, message: Message) -> None:
        super().__init__()
        self.role = named(QComboBox(), "Role")
        self.role.addItems(list(ROLES))
        if message.role not in ROLES:  # A conversation from a file may have any role.
            self.role.addItem(message.role)
        self.role.setCurrentText(message.role)

        self.content = TrueTextEdit()
        self.content.setAccessibleName("Message")
        self.content.setProperty("card", True)
        self.content.setTabChangesFocus(True)
        theme.keep_fitted(
            self,
            lambda: self.content.setFixedHeight(_LINES_PER_MESSAGE * self.fontMetrics().lineSpacing() + 4),
        )
        self.content.insert(message.content)
        self.content.document().clearUndoRedoStacks()

        self.remove = action(self, "Remove", self.remove_wanted.emit)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 2, 4)
        layout.setSpacing(3)
        layout.addLayout(line_of(self.role, SPARE_ROOM, button_for(self.remove)))
        layout.addWidget(self.content)

    @property
    def message(self) -> Message:
        return Message(self.role.currentText(), self.content.true_text())


class MessageList(QScrollArea):
    """An editor for each message, one under another."""

    changed = Signal()
    refused = Signal(object)  # It carries a message for the banner, on what was too long to take.

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The conversation")
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.editors: list[MessageEditor] = []
        page = QWidget()
        self.setWidget(page)
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.addStretch(1)
        self.verticalScrollBar().rangeChanged.connect(self._scroll_to_new_message)

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(editor.message for editor in self.editors)

    def show_messages(self, messages: tuple[Message, ...]) -> None:
        """Replace the conversation with these messages, unless there are too many."""
        if len(messages) > MOST_MESSAGES:
            self.refused.emit(
                f"The window holds up to {MOST_MESSAGES} messages. The compare command takes more."
            )
            return
        for editor in list(self.editors):
            self._remove(editor)
        for message in messages:
            self._append(message)
        self.changed.emit()

    def add_next(self) -> None:
        """Add an empty message, and give it the focus. The user and the assistant take turns."""
        if len(self.editors) >= MOST_MESSAGES:
            return
        is_reply = bool(self.editors) and self.editors[-1].role.currentText() == "user"
        editor = self._append(Message("assistant" if is_reply else "user", ""))
        editor.content.setFocus()
        self.changed.emit()

    def _append(self, message: Message) -> MessageEditor:
        editor = MessageEditor(message)
        self._column.insertWidget(len(self.editors), editor)
        self.editors.append(editor)
        editor.role.currentIndexChanged.connect(self.changed)
        editor.content.true_text_changed.connect(self.changed)
        editor.content.refused.connect(self.refused)
        editor.remove_wanted.connect(lambda: self._remove(editor))
        editor.remove_wanted.connect(self.changed)
        return editor

    def _remove(self, editor: MessageEditor) -> None:
        self.editors.remove(editor)
        self._column.removeWidget(editor)
        editor.hide()
        editor.deleteLater()

    def _scroll_to_new_message(self) -> None:
        if self.editors and self.editors[-1].content.hasFocus():
            bar = self.verticalScrollBar()
            bar.setValue(bar.maximum())
