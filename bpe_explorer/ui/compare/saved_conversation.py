"""Keeps the Chat page's conversation between launches.

The preferences hold one conversation, which all windows share. So before a window writes over one that it did
not write itself, it puts that one among the earlier texts.
"""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from bpe_explorer.compare.conversation import Message
from bpe_explorer.ui.state.earlier_texts import CONVERSATION_HEADING
from bpe_explorer.ui.state.preferences import Preferences

_MESSAGES_KEY = "chat"
_ARGUMENTS_KEY = "chat_arguments"
_ASKS_FOR_REPLY_KEY = "chat_asks_for_reply"
_LONGEST_HEADING = 100  # characters
EXAMPLE_MESSAGES = (
    Message("system", "You answer questions about the island's library."),
    Message("user", "When does it open?"),
)


class TypedConversation(NamedTuple):
    """A conversation as it is typed, even if its JSON is not yet valid."""

    messages: tuple[Message, ...]
    arguments: str
    asks_for_reply: bool

    @property
    def is_users_own(self) -> bool:
        return self.messages not in ((), EXAMPLE_MESSAGES) or bool(self.arguments)


class SavedConversation:
    """`keep_text` adds a text to the earlier texts."""

    def __init__(self, preferences: Preferences, keep_text: Callable[[str], None]) -> None:
        self._preferences = preferences
        self._keep_text = keep_text
        self._last_written: TypedConversation | None = None

    def load(self) -> TypedConversation:
        """Return what any window saved last, or else the example."""
        self._preferences.flush()
        messages = _messages_in(self._preferences.get_json(_MESSAGES_KEY))
        return TypedConversation(
            EXAMPLE_MESSAGES if messages is None else messages,
            self._preferences.get(_ARGUMENTS_KEY, ""),
            self._preferences.get(_ASKS_FOR_REPLY_KEY, True),
        )

    def save(self, conversation: TypedConversation) -> None:
        saved = self.load()
        if saved not in (self._last_written, conversation):
            self.keep_as_earlier(saved)
        self._preferences.set_json(_MESSAGES_KEY, [asdict(message) for message in conversation.messages])
        self._preferences.set(_ARGUMENTS_KEY, conversation.arguments)
        self._preferences.set(_ASKS_FOR_REPLY_KEY, conversation.asks_for_reply)
        self._last_written = self.load()

    def keep_as_earlier(self, conversation: TypedConversation) -> None:
        if conversation.is_users_own:
            self._keep_text(_as_earlier_text(conversation))


def from_earlier_text(text: str) -> TypedConversation | None:
    """Return the conversation that an earlier text holds, or None if it holds none."""
    _heading, _, body = text.partition("\n")
    try:
        saved = json.loads(body)
        messages = _messages_in(saved["messages"])
        if messages is None or not isinstance(saved["arguments"], str):
            return None
        return TypedConversation(messages, saved["arguments"], bool(saved["asks_for_reply"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _as_earlier_text(conversation: TypedConversation) -> str:
    """Return a line by which to recognise the conversation, and under it the whole of it in JSON."""
    last_words = conversation.arguments
    for message in conversation.messages:
        if message.content and message not in EXAMPLE_MESSAGES:
            last_words = message.content
    heading = CONVERSATION_HEADING + " ".join(last_words[:_LONGEST_HEADING].split())
    saved = conversation._asdict()
    saved["messages"] = [asdict(message) for message in conversation.messages]
    text = f"{heading}\n{json.dumps(saved, ensure_ascii=False, indent=2)}\n"
    return text.encode(errors="backslashreplace").decode()  # Half a character becomes JSON's escape for it.


def _messages_in(listed: Any) -> tuple[Message, ...] | None:
    """Return the messages in saved JSON, or None if there is no such JSON or it is damaged."""
    messages = []
    try:
        for saved in listed:
            texts = (saved["role"], saved["content"], saved.get("other_keys", ""))
            key_order = tuple(saved.get("key_order", ()))
            if not all(isinstance(text, str) for text in texts + key_order):
                return None
            messages.append(Message(*texts, key_order))
    except (TypeError, KeyError):
        return None
    return tuple(messages)
