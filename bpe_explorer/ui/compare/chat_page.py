"""A conversation through each tokenizer's chat template."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPushButton

from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.compare.chat import ABOUT_CHATML, Chat, chat_under, chats_sheet
from bpe_explorer.compare.conversation import Conversation, Message, messages_in, read_messages
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.messages import Messages
from bpe_explorer.ui.compare.page import ComparePage, controls, divided, ticked
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.dialogs.files import Button, ask, ask_for_file
from bpe_explorer.ui.widgets.card import Slot
from bpe_explorer.ui.widgets.prose import Block, Coloured, Problem, Prose

Chats = dict[tuple[TokenizerRow, Conversation], Chat | UserError]

_FIRST_MESSAGES = (
    Message("system", "You answer questions about the island's library."),
    Message("user", "When does it open?"),
)
_MOST_SHOWN = 1500  # tokens


class ChatPage(ComparePage):
    said = Signal(object)

    def __init__(self, comparison: Comparison, folder: Callable[[], Path]) -> None:
        super().__init__(comparison)
        self._folder = folder
        self._reading = comparison.activity.task()
        self._chats: Chats = {}
        self._shown: list[Chat | UserError] = []
        self.messages = Messages()
        self.add, self.open = QPushButton("Add a Message"), QPushButton("Open…")
        self.asks_for_reply = ticked("End with the start of the reply")
        self.table = SheetView("The conversation's tokens")
        self.tokens = Prose("The conversation as the model reads it", comparison.workspace)
        self._lay_out()
        self.messages.show_messages(self._remembered())
        self.add.clicked.connect(self.messages.add_next)
        self.open.clicked.connect(self._open)
        self.messages.refused.connect(comparison.workspace.worker.failed)
        self.messages.changed.connect(self._remember)
        for signal in (self.messages.changed, self.asks_for_reply.toggled):
            signal.connect(self.refresh_if_shown)
        self.table.row_chosen.connect(self._show_tokens)

    @property
    def sheet(self) -> Sheet | None:
        return self.table.sheet if self._shown else None

    def refresh(self) -> None:
        try:
            conversation = Conversation(self.messages.messages, self.asks_for_reply.isChecked())
            if not (rows := [row for _, row in self.comparison.tokenizers]):
                raise UserError("Tick a tokenizer on the left, or add one.")
        except UserError as error:
            self.task.drop()
            self._shown = []
            self.table.show_sheet(None, {}, str(error))
            self.tokens.say()
            return
        self.task.run(
            _chats(rows, conversation, self._chats),
            lambda chats: self._show(chats, conversation),
            on_partial=self._keep,
        )

    def _lay_out(self) -> None:
        self.open.setToolTip("A JSON list of messages, each with a role and a content")
        self.asks_for_reply.setToolTip("As transformers does with add_generation_prompt")
        writing = Slot()
        writing.rows.setSpacing(5)
        writing.rows.addWidget(self.messages, 1)
        writing.rows.addLayout(controls(self.add, self.open, None))
        writing.rows.addWidget(self.asks_for_reply)
        answers = divided({self.table: 4, self.tokens: 6})
        self.rows.addWidget(divided({writing: 3, answers: 7}, Qt.Orientation.Horizontal))

    def _remembered(self) -> tuple[Message, ...]:
        with suppress(UserError):
            return messages_in(self.comparison.preferences.get("chat", ""))
        return _FIRST_MESSAGES

    def _remember(self) -> None:
        self.comparison.preferences.set("chat", json.dumps(list(map(asdict, self.messages.messages))))

    def _open(self) -> None:
        def arrived(messages: tuple[Message, ...]) -> None:
            is_own = self.messages.messages not in ((), _FIRST_MESSAGES, messages)
            if (
                not is_own
                or ask(self, "Open a Conversation", "Replace the messages here?", Button.Yes) == Button.Yes
            ):
                self.messages.show_messages(messages)

        if path := ask_for_file(self, "Open a Conversation", self._folder()):
            self._reading.run(read_messages(path), arrived)

    def _keep(self, chats: Chats) -> None:
        self._chats = chats

    def _show(self, chats: Chats, conversation: Conversation) -> None:
        self._chats, comparison = chats, self.comparison
        listed = [
            (row, chats[row, conversation], comparison.terms_of(entry))
            for entry, row in comparison.tokenizers
            if (row, conversation) in chats
        ]
        self._shown = [chat for _, chat, _ in listed]
        sheet = chats_sheet(
            [(row, chat if isinstance(chat, Chat) else None, terms) for row, chat, terms in listed]
        )
        self.table.show_sheet(sheet, comparison.colours)
        if self.table.chosen is None and listed:
            # One with a template of its own has more to show.
            self.table.choose(
                int(np.argmin([isinstance(chat, Chat) and chat.is_assumed for chat in self._shown]))
            )
        self._show_tokens()

    def _show_tokens(self) -> None:
        if (chosen := self.table.chosen) is None or chosen >= len(self._shown):
            return
        if isinstance(chat := self._shown[chosen], UserError):
            self.tokens.say(Problem(str(chat)))
            return
        count, split = min(_MOST_SHOWN, len(chat.is_content)), chat.split
        links = (
            Link(
                "Copy the ids",
                lambda: self._copy(
                    " ".join(map(str, split.tokens.ids.tolist())), counted(len(split.tokens), "id")
                ),
            ),
            Aside(" · "),
            Link("Copy the text", lambda: self._copy(utf8.to_text(split.text), "the text")),
        )
        blocks: list[Block] = [
            *[Sentence((ABOUT_CHATML,))] * chat.is_assumed,
            Sentence((Aside("Your content is coloured, and the template's tokens are grey. "), *links)),
            Coloured(
                tuple(map(split.label, range(count))),
                frozenset(np.flatnonzero(~chat.is_content[:count]).tolist()),
            ),
            *[Aside(f"And {len(chat.is_content) - count:,} more.")] * (count < len(chat.is_content)),
        ]
        self.tokens.say(*blocks)

    def _copy(self, text: str, what: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.said.emit(f"Copied {what}.")


def _chats(rows: list[TokenizerRow], conversation: Conversation, known: Chats) -> Job[Chats]:
    """One template's failure does not stop the others."""
    chats = {(row, conversation): known[row, conversation] for row in rows if (row, conversation) in known}
    for done, row in enumerate(rows):
        if (row, conversation) not in chats:
            yield Progress("Rendering the templates", done / len(rows), dict(chats))
            try:
                chats[row, conversation] = yield from chat_under(row, conversation)
            except UserError as error:
                chats[row, conversation] = error.with_traceback(None)
    return chats
