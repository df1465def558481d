"""A conversation is a list of messages, each with a role and a content. This file reads one from JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus, CorpusSource

ROLES = ("system", "user", "assistant")
MAX_CHAT_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Message:
    """What one side of a conversation says in one turn."""

    role: str
    content: str


@dataclass(frozen=True)
class Conversation:
    """The messages that a chat model is given."""

    messages: tuple[Message, ...]
    # Whether the start of the assistant's reply follows. transformers calls this add_generation_prompt.
    asks_for_reply: bool = True

    def __post_init__(self) -> None:
        if not self.messages:
            raise UserError("The conversation has no messages.")
        if sum(len(message.content) for message in self.messages) > MAX_CHAT_CHARACTERS:
            raise UserError(f"A conversation may have up to {MAX_CHAT_CHARACTERS:,} characters.")


def read_messages(path: Path) -> Job[tuple[Message, ...]]:
    """Read the messages in a file. This is a job: a generator that pauses while it reads."""
    corpus = Corpus("").with_sources([CorpusSource(path, is_plain=True)])
    texts, _ = yield from read_texts(corpus)
    try:
        return messages_in(utf8.to_text(texts.data.tobytes()))
    except UserError as error:
        raise UserError(f"Cannot read {path.name} as a conversation: {error}.") from None


def messages_in(text: str) -> tuple[Message, ...]:
    """Parse a list of messages, an object with such a list under "messages", or a message on each line.

    The text of an error is a clause, such as "it is not JSON", which the caller puts into a sentence.
    """
    try:
        parsed = _parse_json_or_json_lines(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not JSON ({error})") from None
    if isinstance(parsed, dict):
        parsed = parsed.get("messages", [parsed])  # An object without that key is itself the one message.
    if not isinstance(parsed, list):
        raise _not_a_message(1)
    return tuple(_message(number, given) for number, given in enumerate(parsed, start=1))


def _parse_json_or_json_lines(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":  # That is what json says when a second value follows the first.
            raise
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _message(number: int, given: Any) -> Message:
    """Check one parsed message. Its content is a text, or a list of parts that each have a text."""
    if not isinstance(given, dict):
        raise _not_a_message(number)
    role = given.get("role")
    content = given.get("content")
    if isinstance(content, list):
        content = "".join(_text_of_part(number, part) for part in content)
    if not isinstance(role, str) or not isinstance(content, str):
        raise _not_a_message(number)
    return Message(role, utf8.without_half_characters(content))


def _text_of_part(number: int, part: Any) -> str:
    text = part.get("text") if isinstance(part, dict) else None
    if not isinstance(text, str):
        raise UserError(f'message {number} has a part that is not like {{"type": "text", "text": "Hello"}}')
    return text


def _not_a_message(number: int) -> UserError:
    return UserError(f'message {number} is not like {{"role": "user", "content": "Hello"}}')
