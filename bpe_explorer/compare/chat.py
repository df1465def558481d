"""This file counts a conversation's tokens as a model reads them: through its chat template.

A chat template is a Jinja program, from the model's files, that turns messages into one text. The tokens
that it adds, such as roles and markers, are the overhead, and are counted apart from the contents.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bpe_explorer.compare.content_spans import ContentSpan, content_spans, with_stand_ins
from bpe_explorer.compare.conversation import Conversation, Message
from bpe_explorer.compare.pricing import CONTEXT_SHARE, COST, Terms
from bpe_explorer.compare.rows import RowSplit, TokenizerRow, split_by
from bpe_explorer.compare.sheet import TOKENS, WAY, CellValue, Field, Sheet, share
from bpe_explorer.compare.templates import render
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, bounds_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.settings_files import content_of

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
_FIELDS = (
    WAY,
    Field("template", "Template", f"This is the model's own chat template, from its files. {ABOUT_CHATML}"),
    TOKENS,
    Field("content_tokens", "Content", "The tokens that hold any of what you wrote", ","),
    Field(
        "template_tokens",
        "Overhead",
        "The tokens that the template adds: roles, markers, and any text of its own",
        ",",
    ),
    Field("template_share", "Share", "The share of all the tokens that the template adds", ".1%"),
)


@dataclass(frozen=True, eq=False)
class Chat:
    """A conversation as one tokenizer gives it to its model."""

    split: RowSplit  # the text that the template made, and its tokens
    is_content: Flags  # for each token, whether it holds any of a message's content
    is_assumed: bool  # whether ChatML stood in, as the tokenizer has no template


def chat_under(row: TokenizerRow, conversation: Conversation) -> Job[Chat]:
    """Render a conversation with a tokenizer's template, and cut it into tokens.

    This is a job: a generator that pauses while it waits and works.
    """
    template = _template_of(row.tokenizer)
    messages = conversation.messages
    # The outline is the same conversation with stand-ins for the contents. It shows where they go.
    text_variables = _variables(row.tokenizer, conversation, messages)
    outline_variables = _variables(row.tokenizer, conversation, with_stand_ins(messages))
    text, outline = yield from render(template or _CHATML, [text_variables, outline_variables])
    if isinstance(text, UserError):
        raise UserError(f"The chat template of {row.name} {str(text).rstrip('.')}.")
    if isinstance(outline, UserError):
        outline = ""

    text = utf8.without_half_characters(text)
    split = yield from split_by(row, utf8.to_bytes(text), specials=True)
    is_content = _tokens_that_touch(content_spans(text, outline, messages), text, split)
    return Chat(split, is_content, is_assumed=template is None)


def chats_sheet(chats: Sequence[tuple[TokenizerRow, Chat | None, Terms]]) -> Sheet:
    """Return a table with a line for each tokenizer. A chat is None where its template failed.

    The terms are the user's price and context size. Their columns appear if any tokenizer has some.
    """
    is_priced = any(terms != Terms() for _, _, terms in chats)
    fields: tuple[Field, ...] = _FIELDS
    if is_priced:
        fields += (COST, CONTEXT_SHARE)

    lines = []
    for row, chat, terms in chats:
        line: list[CellValue]
        if chat is None:
            line = [row.name, "failed"]
            line += [None] * (len(fields) - len(line))
        else:
            total = len(chat.is_content)
            content = int(chat.is_content.sum())
            overhead = total - content
            template = "ChatML, assumed" if chat.is_assumed else "its own"
            line = [row.name, template, total, content, overhead, share(overhead, total)]
            if is_priced:
                charge = terms.of(total)
                line += [charge.cost, charge.context_share]
        lines.append(tuple(line))
    return Sheet(fields, lines)


def _template_of(tokenizer: Tokenizer) -> str | None:
    """Return the tokenizer's chat template, or None if it has none.

    A config may name several, in a list or an object. Then the one called "default" is taken, or the first.
    """
    given = tokenizer.details.config.get("chat_template")
    if isinstance(given, list):
        given = {str(entry.get("name")): entry.get("template") for entry in given if isinstance(entry, dict)}
    if isinstance(given, dict) and given:
        first = next(iter(given.values()))
        given = given.get("default", first)
    if isinstance(given, str) and given:
        return given
    return None


def _variables(
    tokenizer: Tokenizer, conversation: Conversation, messages: Sequence[Message]
) -> dict[str, Any]:
    """Return the variables that transformers gives a template, with these messages."""
    return {
        **_special_tokens(tokenizer),
        "add_generation_prompt": conversation.asks_for_reply,
        "tools": None,
        "documents": None,
        "messages": [asdict(message) for message in messages],
    }


def _special_tokens(tokenizer: Tokenizer) -> dict[str, str]:
    """Return the special tokens that the config names, such as {"bos_token": "<s>"}."""
    settings = dict(tokenizer.details.config)
    extra = settings.get("extra_special_tokens")
    if isinstance(extra, dict):
        settings.update(extra)

    tokens = {}
    for key, value in settings.items():
        if key.endswith("_token"):
            content = content_of(value)
            if content:
                tokens[key] = content
    return tokens


def _tokens_that_touch(spans: list[ContentSpan], text: str, split: RowSplit) -> Flags:
    """Return which tokens hold any part of the spans. Spans count characters, and tokens count bytes."""
    character_is_content = np.zeros(len(text), np.bool_)
    for span in spans:
        character_is_content[span.start : span.end] = True
    bytes_per_character = utf8.byte_widths(utf8.code_points(text))
    byte_is_content = np.repeat(character_is_content, bytes_per_character)
    content_bytes_before = bounds_of(byte_is_content)  # a running total, for each byte offset
    return content_bytes_before[split.tokens.ends] > content_bytes_before[split.tokens.starts]
