"""A conversation to write in: a role and a text for each message."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QScrollArea, QVBoxLayout, QWidget

from bpe_explorer.compare.conversation import ROLES, Message
from bpe_explorer.ui.compare.page import controls
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import named
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

MOST_MESSAGES = 200


class MessageEditor(QWidget):
    def __init__(self, message: Message) -> None:
        super().__init__()
        self.role = named(QComboBox(), "Role")
        self.role.addItems(list(dict.fromkeys((*ROLES, message.role))))
        self.role.setCurrentText(message.role)
        self.content = TrueTextEdit()
        self.content.setAccessibleName("Message")
        self.content.setProperty("card", True)
        self.content.setTabChangesFocus(True)
        self.content.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 4)
        self.content.insert(message.content)
        self.content.document().clearUndoRedoStacks()
        self.remove = action(self, "Remove", lambda: None)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 2, 4)
        layout.setSpacing(3)
        layout.addLayout(controls(self.role, None, button_for(self.remove)))
        layout.addWidget(self.content)


class Messages(QScrollArea):
    changed = Signal()
    refused = Signal(object)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The conversation")
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.editors: list[MessageEditor] = []
        self.setWidget(page := QWidget())
        self._rows = QVBoxLayout(page)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.addStretch(1)
        self.verticalScrollBar().rangeChanged.connect(self._follow_focus)

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(Message(each.role.currentText(), each.content.true_text()) for each in self.editors)

    def show_messages(self, messages: tuple[Message, ...]) -> None:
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
        """User and assistant take turns."""
        if len(self.editors) < MOST_MESSAGES:
            is_reply = bool(self.editors) and self.editors[-1].role.currentText() == "user"
            self._append(Message("assistant" if is_reply else "user", "")).content.setFocus()
            self.changed.emit()

    def _append(self, message: Message) -> MessageEditor:
        editor = MessageEditor(message)
        self._rows.insertWidget(len(self.editors), editor)
        self.editors.append(editor)
        editor.role.currentIndexChanged.connect(self.changed)
        editor.content.true_text_changed.connect(self.changed)
        editor.content.refused.connect(self.refused)
        editor.remove.triggered.connect(lambda: self._remove(editor))
        editor.remove.triggered.connect(self.changed)
        return editor

    def _remove(self, editor: MessageEditor) -> None:
        self.editors.remove(editor)
        self._rows.removeWidget(editor)
        editor.hide()
        editor.deleteLater()

    def _follow_focus(self) -> None:
        if self.editors and self.editors[-1].content.hasFocus():
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())
