"""A conversation as a model reads it: through its chat template, whose tokens are counted apart."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import regex

from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.compare.pricing import CONTEXT_SHARE, COST, Terms
from bpe_explorer.compare.rows import RowSplit, TokenizerRow, split_by
from bpe_explorer.compare.sheet import TOKENS, WAY, Field, Sheet, share
from bpe_explorer.compare.templates import render
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, bounds_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.formats.settings_files import content_of

ROLES = ("system", "user", "assistant")
MAX_CHAT_CHARACTERS = 2_000_000
OWN, ASSUMED = "its own", "ChatML, assumed"
ABOUT_CHATML = (
    "This tokenizer has no chat template, so ChatML is assumed. Where <|im_start|> and <|im_end|> are not "
    "its tokens they are spelled out, and cost more than in a model that was made for them."
)

_CHATML = (
    "{% for each in messages %}"
    "{{ '<|im_start|>' ~ each.role ~ '\\n' ~ each.content ~ '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{{ '<|im_start|>assistant\\n' if add_generation_prompt }}"
)
_STAND_IN = regex.compile("\ue000([0-9]{1,9})\ue001")
_FIELDS = (
    WAY,
    Field("template", "Template", f"The model's own, from its files. {ABOUT_CHATML}"),
    TOKENS,
    Field("content_tokens", "Content", "The tokens that hold any of what you wrote", ","),
    Field(
        "template_tokens",
        "Overhead",
        "The tokens that the template adds: roles, markers, and any text of its own",
        ",",
    ),
    Field("template_share", "Share", "The overhead, divided by all the tokens", ".1%"),
)


@dataclass(frozen=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    asks_for_reply: bool = True  # transformers' add_generation_prompt

    def __post_init__(self) -> None:
        if not self.messages:
            raise UserError("The conversation has no messages.")
        if sum(len(each.content) for each in self.messages) > MAX_CHAT_CHARACTERS:
            raise UserError(f"A conversation may have up to {MAX_CHAT_CHARACTERS:,} characters.")


@dataclass(frozen=True, eq=False)
class Chat:
    split: RowSplit  # of the rendered text
    is_content: Flags  # for each token
    is_assumed: bool


def read_messages(path: Path) -> Job[tuple[Message, ...]]:
    texts, _ = yield from read_texts(Corpus("").with_sources([CorpusSource(path, is_plain=True)]))
    try:
        return messages_in(utf8.to_text(texts.data.tobytes()))
    except UserError as error:
        raise UserError(f"Cannot read {path.name} as a conversation: {error}.") from None


def messages_in(text: str) -> tuple[Message, ...]:
    """JSON: a list of messages, an object with one under "messages", or a message on each line."""
    try:
        try:
            listed = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            listed = [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not JSON ({error})") from None
    listed = listed.get("messages", [listed]) if isinstance(listed, dict) else listed
    return tuple(starmap(_message, enumerate(listed if isinstance(listed, list) else [None], 1)))


def _message(number: int, given: Any) -> Message:
    """Its content is a text, or a list of parts that are."""
    role, content = (given.get(key) if isinstance(given, dict) else None for key in ("role", "content"))
    if isinstance(content, list):
        texts = [part.get("text") if isinstance(part, dict) else None for part in content]
        if not all(isinstance(text, str) for text in texts):
            raise UserError(
                f'message {number} has a part that is not like {{"type": "text", "text": "Hello"}}'
            )
        content = "".join(map(str, texts))
    if not isinstance(role, str) or not isinstance(content, str):
        raise UserError(f'message {number} is not like {{"role": "user", "content": "Hello"}}')
    return Message(role, utf8.without_half_characters(content))


def chat_under(row: TokenizerRow, conversation: Conversation) -> Job[Chat]:
    template, messages = _template_of(row.tokenizer), conversation.messages
    stand_ins = [replace(each, content=f"\ue000{number}\ue001") for number, each in enumerate(messages)]
    shared = _special_tokens(row.tokenizer) | {
        "add_generation_prompt": conversation.asks_for_reply,
        "tools": None,
        "documents": None,
    }
    contexts = [shared | {"messages": list(map(asdict, each))} for each in (messages, stand_ins)]
    text, outline = yield from render(template or _CHATML, contexts)
    if isinstance(text, UserError):
        raise UserError(f"The chat template of {row.name} {str(text).rstrip('.')}.")
    data = utf8.to_bytes(text := utf8.without_half_characters(text))
    split = yield from split_by(row, data, specials=True)
    spans = _content_spans(text, "" if isinstance(outline, UserError) else outline, messages)
    is_own = np.zeros(len(text), np.bool_)
    for start, end in spans:
        is_own[start:end] = True
    own_bytes = bounds_of(np.repeat(is_own, utf8.byte_widths(utf8.code_points(text))))
    return Chat(split, own_bytes[split.tokens.ends] > own_bytes[split.tokens.starts], template is None)


def chats_sheet(chats: Sequence[tuple[TokenizerRow, Chat | None, Terms]]) -> Sheet:
    """A chat is None where its template failed."""
    is_priced = any(terms != Terms() for _, _, terms in chats)
    fields, lines = _FIELDS + (COST, CONTEXT_SHARE) * is_priced, list[Any]()
    for row, chat, terms in chats:
        if chat:
            total, content = len(chat.is_content), int(chat.is_content.sum())
            counts = total, content, total - content, share(total - content, total)
            lines.append(
                (row.name, ASSUMED if chat.is_assumed else OWN, *counts, *terms.of(total) * is_priced)
            )
        else:
            lines.append((row.name, "failed", *[None] * (len(fields) - 2)))
    return Sheet(fields, lines)


def _template_of(tokenizer: Tokenizer) -> str | None:
    """A config may name several."""
    given = tokenizer.details.config.get("chat_template")
    if isinstance(given, list):
        given = {str(each.get("name")): each.get("template") for each in given if isinstance(each, dict)}
    if isinstance(given, dict):
        given = given.get("default", next(iter(given.values()), None))
    return given if isinstance(given, str) and given else None


def _special_tokens(tokenizer: Tokenizer) -> dict[str, Any]:
    config = tokenizer.details.config
    extra = config.get("extra_special_tokens")
    named = {**config, **(extra if isinstance(extra, dict) else {})}
    return {
        key: content
        for key, token in named.items()
        if key.endswith("_token") and (content := content_of(token))
    }


def _content_spans(text: str, outline: str, messages: Sequence[Message]) -> list[tuple[int, int]]:
    """The `outline` is the template around stand-ins, so that a message "user" is not taken for a role."""
    parts, spans, at = _STAND_IN.split(outline), [], 0
    for before, number, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if not text.startswith(before, at) or int(number) >= len(messages):
            return _found_in_order(text, messages)
        start, content = at + len(before), messages[int(number)].content
        forms = (content, content.strip(), content.lstrip(), content.rstrip())
        fitting = (start + len(form) for form in forms if text.startswith(form + after, start))
        if (at := next(fitting, text.find(after, start) if after else len(text))) < 0:
            return _found_in_order(text, messages)
        spans.append((start, at))
    return spans or _found_in_order(text, messages)


def _found_in_order(text: str, messages: Sequence[Message]) -> list[tuple[int, int]]:
    """For a template that writes something else for other contents."""
    spans, at = [], 0
    for content in (each.content.strip() for each in messages):
        if content and (start := text.find(content, at)) >= 0:
            spans.append((start, at := start + len(content)))
    return spans
