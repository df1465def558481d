"""This file counts a conversation's tokens as a model reads them: through its chat template.

A chat template is a Jinja program, from the model's files, that turns messages into one text. The tokens
that it adds, such as roles and markers, are the overhead, and are counted apart from the contents.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bpe_explorer.compare.content_spans import ContentSpan
from bpe_explorer.compare.conversation import Conversation
from bpe_explorer.compare.mistral_chat import ChatStretch, mistral_stretches
from bpe_explorer.compare.pricing import CONTEXT_SHARE, COST, Terms
from bpe_explorer.compare.rows import RowSplit, TokenizerRow, split_by
from bpe_explorer.compare.sheet import TOKENS, WAY, CellValue, Field, Sheet, share
from bpe_explorer.compare.template_chat import CHATML, notes_on_choice, render_chat, template_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Flags, Packed, bounds_of, owners_of
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.formats.hub_snapshot import EFFECT_OF_GAPS
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.tekken import MistralFormat, mistral_format_of

ABOUT_CHATML = (
    "This tokenizer has no chat template, so ChatML is assumed. Where <|im_start|> and <|im_end|> are not "
    "its tokens they are spelled out, and cost more than in a model that was made for them."
)
_ABOUT_HALF_CHARACTERS = "The conversation holds half of a surrogate pair, or a stray byte, read as U+FFFD."
_ABOUT_TEMPLATE_BESIDE = (
    "The chat template beside the tekken.json is not used, as Mistral's library has none."
)

_FIELDS = (
    WAY,
    Field("template", "Template", f"This is the model's own chat template, from its files. {ABOUT_CHATML}"),
    TOKENS,
    Field("content_tokens", "Content", "The tokens that hold any of the messages' text", ","),
    Field(
        "template_tokens",
        "Overhead",
        "The tokens that the template adds: roles, markers, tools, tool calls, and any text of its own",
        ",",
    ),
    Field("template_share", "Share", "The share of all the tokens that the template adds", ".1%"),
)
_NOTES = Field(
    "note_count", "Notes", "The number of notes on what was not used. Select the row to read them.", ","
)


class ChatFormat(StrEnum):
    """The format in which a conversation is laid out. Each value is shown in the Template column."""

    TEMPLATE = "its own"
    MISTRAL = "Mistral's own"
    CHATML = "ChatML, assumed"


@dataclass(frozen=True, eq=False)
class Chat:
    """A conversation as one tokenizer gives it to its model."""

    split: RowSplit  # the text that the template made, and its tokens
    is_content: Flags  # for each token, whether it holds any of a message's content
    layout: ChatFormat
    notes: tuple[str, ...]  # on what was given and not used

    @property
    def is_assumed(self) -> bool:
        """Whether ChatML stood in, as the tokenizer has no format of its own."""
        return self.layout is ChatFormat.CHATML


def chat_under(row: TokenizerRow, conversation: Conversation) -> Job[Chat]:
    """Lay a conversation out as a tokenizer's model reads it, and cut it into tokens.

    This is a job: a generator that pauses while it waits and works.
    """
    # The request goes through JSON text, so that broken characters are replaced wherever they are in it.
    given = json.dumps(conversation.as_request(), ensure_ascii=False)
    valid = utf8.without_surrogates(given)
    request = json.loads(valid)

    mistral_format = mistral_format_of(row.tokenizer)
    if mistral_format:
        chat = yield from _in_mistrals_format(row, mistral_format, request)
    else:
        chat = yield from _through_template(row, request)
    if valid != given:
        return replace(chat, notes=(*chat.notes, _ABOUT_HALF_CHARACTERS))
    return chat


def chats_sheet(chats: Sequence[tuple[TokenizerRow, Chat | None, Terms]]) -> Sheet:
    """Return a table with a line for each tokenizer. A chat is None where its template failed.

    The terms are the user's price and context size. Their columns appear if any tokenizer has some.
    """
    is_priced = any(terms != Terms() for _, _, terms in chats)
    fields: tuple[Field, ...] = _FIELDS
    if is_priced:
        fields += (COST, CONTEXT_SHARE)
    has_notes = any(chat and chat.notes for _, chat, _ in chats)
    if has_notes:
        fields += (_NOTES,)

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
            line = [row.name, chat.layout.value, total, content, overhead, share(overhead, total)]
            if is_priced:
                charge = terms.of(total)
                line += [charge.cost, charge.context_share]
            if has_notes:
                line.append(len(chat.notes))
        lines.append(tuple(line))
    return Sheet(fields, lines)


def _through_template(row: TokenizerRow, request: Json) -> Job[Chat]:
    template = template_of(row.tokenizer, request)
    try:
        text, spans, notes = yield from render_chat(row.tokenizer, template or CHATML, request)
    except UserError as error:
        raise UserError(f"The chat template of {row.name} {str(error).rstrip('.')}.") from None
    split = yield from split_by(row, utf8.to_bytes(text), specials=True)
    notes = notes_on_choice(row.tokenizer, request) + notes
    if not template:
        # The model may have a template in a file that was never downloaded.
        notes = [note for note in row.tokenizer.details.notes if EFFECT_OF_GAPS in note] + notes
    layout = ChatFormat.TEMPLATE if template else ChatFormat.CHATML
    return Chat(split, _tokens_that_touch(spans, text, split), layout, tuple(notes))


def _in_mistrals_format(row: TokenizerRow, chat_format: MistralFormat, request: Json) -> Job[Chat]:
    try:
        stretches, notes = yield from mistral_stretches(chat_format, request)
        split = yield from _cut_stretches(row, [each for each in stretches if each.text])
    except UserError as error:
        raise UserError(
            f"Cannot put this conversation in Mistral's format for {row.name}: {error}."
        ) from None
    if template_of(row.tokenizer, request):
        notes.append(_ABOUT_TEMPLATE_BESIDE)
    is_content = _tokens_that_touch(_content_spans_of(stretches), utf8.to_text(split.text), split)
    return Chat(split, is_content, ChatFormat.MISTRAL, tuple(notes))


def _cut_stretches(row: TokenizerRow, stretches: list[ChatStretch]) -> Job[RowSplit]:
    """Cut each stretch by itself, and make each marker one token."""
    special_ids = {token.content: token.id for token in row.tokenizer.pipeline.added}
    for stretch in stretches:
        if stretch.is_marker and stretch.text not in special_ids:
            raise UserError(f"the tokenizer lacks the special token {stretch.text}")
    is_marker = np.array([stretch.is_marker for stretch in stretches])

    texts = Packed.of([utf8.to_bytes(utf8.without_surrogates(stretch.text)) for stretch in stretches])
    starts, ends = texts.bounds[:-1], texts.bounds[1:]
    spelled = yield from row.cut(texts, specials=False)
    # The markers were cut like any text. Those tokens are dropped, and each marker's own id is put in.
    kept = ~is_marker[owners_of(spelled.starts, starts)]
    before = np.searchsorted(spelled.starts[kept], starts[is_marker])
    marker_ids = [special_ids[stretch.text] for stretch in stretches if stretch.is_marker]
    tokens = PlacedTokens(
        np.insert(spelled.ids[kept], before, marker_ids),
        np.insert(spelled.starts[kept], before, starts[is_marker]),
        np.insert(spelled.ends[kept], before, ends[is_marker]),
    )
    return RowSplit(row, texts.data.tobytes(), specials=True, tokens=tokens)


def _content_spans_of(stretches: list[ChatStretch]) -> list[ContentSpan]:
    spans = []
    start = 0
    for stretch in stretches:
        end = start + len(stretch.text)
        if stretch.is_content:
            before, after = stretch.frame
            spans.append(ContentSpan(start + before, end - after))
        start = end
    return spans


def _tokens_that_touch(spans: list[ContentSpan], text: str, split: RowSplit) -> Flags:
    """Return which tokens hold any part of the spans. Spans count characters, and tokens count bytes."""
    character_is_content = np.zeros(len(text), np.bool_)
    for span in spans:
        character_is_content[span.start : span.end] = True
    bytes_per_character = utf8.byte_widths(utf8.code_points(text))
    byte_is_content = np.repeat(character_is_content, bytes_per_character)
    content_bytes_before = bounds_of(byte_is_content)  # a running total, for each byte offset
    return content_bytes_before[split.tokens.ends] > content_bytes_before[split.tokens.starts]
