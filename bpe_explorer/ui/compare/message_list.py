"""The left side of Compare's Chat page, where the user writes a conversation one message at a time."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QComboBox, QScrollArea, QVBoxLayout, QWidget

from bpe_explorer.compare.conversation import ROLES, Message
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.labels import named
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

MOST_MESSAGES = 200
_LINES_PER_MESSAGE = 3
LINES_OF_JSON = 6
_BOX_PADDING = 14  # pixels


class TextBox(TrueTextEdit):
    """A small editor with a fixed number of lines."""

    def __init__(self, name: str, text: str, lines: int, placeholder: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.setProperty("card", True)
        self.setTabChangesFocus(True)
        theme.keep_fitted(
            self, lambda: self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + _BOX_PADDING)
        )
        self.show_text(text)
        self.document().clearUndoRedoStacks()

    def show_text(self, text: str) -> None:
        """Replace the text, and show its start."""
        self.replace_all(text)
        self.moveCursor(QTextCursor.MoveOperation.Start)


class MessageEditor(QWidget):
    """One message: a box for its role, two buttons, its text, and any other keys as JSON."""

    remove_wanted = Signal()

    def __init__(self, message: Message) -> None:
        super().__init__()
        self.role = named(QComboBox(), "Role")
        self.role.addItems(list(ROLES))
        if message.role not in ROLES:  # A conversation from a file may have any role.
            self.role.addItem(message.role)
        self.role.setCurrentText(message.role)

        self.content = TextBox("Message", message.content, _LINES_PER_MESSAGE)
        self._key_order = message.key_order
        lines_of_keys = message.other_keys.count("\n") + 1
        self.other_keys = TextBox(
            "The message's other keys, in JSON",
            message.other_keys,
            min(LINES_OF_JSON, max(_LINES_PER_MESSAGE, lines_of_keys)),
            placeholder='{"tool_calls": […]}',
        )

        self.more = button_for(action(self, "JSON", self._show_other_keys))
        self.more.setToolTip("Give the message other keys, such as tool_calls")
        self.remove = action(self, "Remove", self.remove_wanted.emit)
        remove_button = button_for(self.remove)
        self.controls: list[QWidget] = [self.role, self.more, remove_button, self.content, self.other_keys]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 2, 4)
        layout.setSpacing(3)
        layout.addLayout(line_of(self.role, SPARE_ROOM, self.more, remove_button))
        layout.addWidget(self.content)
        layout.addWidget(self.other_keys)
        if message.other_keys:
            self.more.hide()
        else:
            self.other_keys.hide()

    @property
    def message(self) -> Message:
        role = self.role.currentText()
        return Message(role, self.content.true_text(), self.other_keys.true_text(), self._key_order)

    def _show_other_keys(self) -> None:
        self.other_keys.show()
        self.other_keys.setFocus()
        self.more.hide()


class MessageList(QScrollArea):
    """An editor for each message, one under another."""

    changed = Signal()
    refused = Signal(object)  # It carries a message for the banner, on what was too long to take.

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The conversation")
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Tab skips it, but the messages can be put after it.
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
        """Replace the conversation with these messages."""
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
        # For the Tab key, Qt would put a new widget after everything else in the window.
        control_before = self.editors[-1].controls[-1] if self.editors else self
        for control, next_control in pairwise([control_before, *editor.controls]):
            self.setTabOrder(control, next_control)
        self.editors.append(editor)
        editor.role.currentIndexChanged.connect(self.changed)
        for box in (editor.content, editor.other_keys):
            box.true_text_changed.connect(self.changed)
            box.refused.connect(self.refused)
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
