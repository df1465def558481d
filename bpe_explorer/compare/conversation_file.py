"""This file reads a conversation from JSON, in the shapes that OpenAI's API and its imitators use."""

import json
from pathlib import Path
from typing import Any

from bpe_explorer.compare.conversation import Conversation, Message, check_nesting, is_content
from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.formats.json_fields import Json

_SHORT_JSON = 60  # Up to this many characters, JSON stays on one line.
_LONGEST_INDENTED_JSON = 100_000  # Indents would push longer JSON towards the limit of a conversation.


def read_conversation(path: Path) -> Job[Conversation]:
    """Read the conversation in a file. This is a job: a generator that pauses while it reads."""
    corpus = Corpus("").with_sources([CorpusSource(path, is_plain=True)])
    texts, _ = yield from read_texts(corpus)
    try:
        return conversation_in(utf8.to_text(texts.data.tobytes()))
    except UserError as error:
        cause = str(error).rstrip(".")
        raise UserError(
            f"Cannot read {path.name} as a conversation: {cause[0].lower()}{cause[1:]}."
        ) from None


def conversation_in(text: str) -> Conversation:
    """Parse a list of messages, a request with such a list under "messages", or a message on each line."""
    try:
        parsed = _parse_json_or_json_lines(text)
        check_nesting(parsed)
    except (ValueError, RecursionError) as error:
        raise UserError(f"It is not JSON ({error}).") from None

    listed = parsed if isinstance(parsed, list) else [parsed]
    request: Json = {}
    if listed and all(_is_request(item) for item in listed):
        if len(listed) > 1:
            raise UserError(f"It holds {len(listed):,} conversations. Save one of them in a file of its own.")
        request = listed[0]
        listed = request.pop("messages")
        if not isinstance(listed, list):
            raise UserError('"messages" should be a list.')

    asks_for_reply = request.pop("add_generation_prompt", True)
    if not isinstance(asks_for_reply, bool):
        raise UserError('"add_generation_prompt" should be true or false.')
    messages = tuple(_message(number, given) for number, given in enumerate(listed, start=1))
    conversation = Conversation(messages, asks_for_reply, _as_text(request))
    conversation.as_request()  # This checks the tools and arguments.
    return conversation


def _parse_json_or_json_lines(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":  # That is what json says when a second value follows the first.
            raise
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _is_request(parsed: Any) -> bool:
    return isinstance(parsed, dict) and "messages" in parsed and "role" not in parsed


def _message(number: int, given: Any) -> Message:
    has_role = isinstance(given, dict) and isinstance(given.get("role"), str)
    if not has_role or len(given) == 1 or not is_content(given.get("content")):
        raise UserError(f'Message {number} is not like {{"role": "user", "content": "Hello"}}.')

    others = {"content": None} | given
    role = others.pop("role")
    text = others.pop("content") if isinstance(others["content"], str) else ""
    has_usual_order = list(given)[:2] == ["role", "content"]
    return Message(role, text, _as_text(others), key_order=() if has_usual_order else tuple(given))


def _as_text(members: Json) -> str:
    """Return JSON that is easy to read and to edit, or no text at all for an empty object."""
    if not members:
        return ""
    one_line = json.dumps(members, ensure_ascii=False)
    if _SHORT_JSON < len(one_line) <= _LONGEST_INDENTED_JSON:
        return json.dumps(members, ensure_ascii=False, indent=2)
    return one_line
