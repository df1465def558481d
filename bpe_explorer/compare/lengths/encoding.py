"""Turns a batch of a data set's documents into the ids that a model would read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.compare.chat import chat_under
from bpe_explorer.compare.conversation import Conversation
from bpe_explorer.compare.conversation_file import conversation_in
from bpe_explorer.compare.lengths.batches import Batch
from bpe_explorer.compare.lengths.chat_texts import ChatTexts
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, bounds_of, concatenated
from bpe_explorer.core.encoding.text_ids import ids_of_pieces
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template, Tokenizer
from bpe_explorer.core.tokens.display import counted, readable
from bpe_explorer.corpus.records import RowTally, SkippedRows
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.tekken import mistral_format_of

_MOST_NOTES = 10  # of each kind
_ABOUT_NULL = "A message has null for its content, and calls no tool."
_USUAL_ROLES = ("system", "developer", "user", "assistant", "tool")
_ABOUT_ROLE = (
    f"A message has none of the usual roles ({', '.join(_USUAL_ROLES)}). Many templates leave it out."
)


@dataclass(frozen=True)
class EncodingChoices:
    """How documents are encoded. `specials` and `template` apply to plain texts, and not to conversations."""

    tokenizer: Tokenizer
    specials: bool = False  # whether special tokens are recognised in a text
    template: bool = False  # whether a text gets the tokens that the tokenizer puts around one


class EncodedBatch(NamedTuple):
    """The documents of a batch that could be encoded."""

    kept: Ints  # the index of each in the batch
    sizes: Ints  # the bytes of each one's text
    ids: Ints
    bounds: Ints  # Document i has the ids from `bounds[i]` up to `bounds[i + 1]`.
    template: Template = NO_TEMPLATE  # These ids go around each document's.


class BatchEncoder:
    """Encodes the batches of one data set, and gathers the notes on them."""

    def __init__(self, choices: EncodingChoices) -> None:
        self._choices = choices
        self._tokenizer = choices.tokenizer
        self._chat_texts = ChatTexts(choices.tokenizer)
        self._notes: dict[str, None] = {}  # a set that keeps its order
        self._skipped: dict[str, SkippedRows] = defaultdict(SkippedRows)  # by file
        self._remarks: dict[str, RowTally] = defaultdict(RowTally)  # on rows that were counted, by file

    @property
    def notes(self) -> list[str]:
        """Return the notes on the rows that were skipped, and then those on how the others were counted."""
        on_skipped = []
        for file, skipped in self._skipped.items():
            on_skipped += [f"{file} {note}" for note in skipped.notes()]
        on_counted = [*self._chat_texts.notes, *self._notes]
        for file, tally in self._remarks.items():
            for remark, rows, where in tally.tallied():
                on_counted.append(f"In {rows} of {file}, {where}: {remark}")
        return _first_few(on_skipped) + _first_few(on_counted)

    def encode(self, batch: Batch) -> Job[EncodedBatch]:
        if not batch.holds_conversations:
            return (yield from self._encode_texts(batch.texts))
        conversations = yield from self._conversations_in(batch)
        if mistral_format_of(self._tokenizer):
            return (yield from self._in_mistrals_format(batch, conversations))
        return (yield from self._through_template(batch, conversations))

    def _encode_texts(self, texts: list[bytes]) -> Job[EncodedBatch]:
        around = self._tokenizer.template
        if len(around) and not self._choices.template:
            added = counted(len(around), "token")
            note = f"The lengths leave out the {added} that the tokenizer puts around each text."
            self._notes[f"{note} To change that, tick Template, or add --template."] = None
            around = NO_TEMPLATE
        ids, bounds = yield from _ids_of_each(self._tokenizer, texts, self._choices.specials)
        return EncodedBatch(np.arange(len(texts)), _sizes_of(texts), ids, bounds, around)

    def _conversations_in(self, batch: Batch) -> Job[dict[int, Conversation]]:
        """Return the rows that are conversations, by their index in the batch."""
        conversations = {}
        for index, text in enumerate(batch.texts):
            try:
                conversations[index] = conversation_in(utf8.without_surrogates(utf8.to_text(text)))
            except UserError as error:
                self._skip(batch, index, "that cannot be read as a conversation", str(error))
            yield None
        return conversations

    def _through_template(self, batch: Batch, conversations: dict[int, Conversation]) -> Job[EncodedBatch]:
        requests = {index: conversation.as_request() for index, conversation in conversations.items()}
        rendered = yield from self._chat_texts.render_each(requests)
        kept = []
        texts = []
        for index in requests:
            chat = rendered[index]
            if isinstance(chat, UserError):
                self._skip(batch, index, "that the chat template cannot take", f"It {chat}")
                continue
            self._remark(batch, index, chat.notes + _notes_on_messages(requests[index]["messages"]))
            kept.append(index)
            texts.append(chat.text)
        ids, bounds = yield from _ids_of_each(self._tokenizer, texts, specials=True)
        return EncodedBatch(np.array(kept, np.int64), _sizes_of(texts), ids, bounds)

    def _in_mistrals_format(self, batch: Batch, conversations: dict[int, Conversation]) -> Job[EncodedBatch]:
        row = TokenizerRow("this tokenizer", self._tokenizer, self._tokenizer.last_step)
        kept = []
        splits = []
        for index, conversation in conversations.items():
            try:
                chat = yield from chat_under(row, conversation)
            except UserError as error:
                self._skip(batch, index, "that cannot be counted", str(error))
                continue
            self._remark(batch, index, chat.notes)
            kept.append(index)
            splits.append(chat.split)
        return EncodedBatch(
            np.array(kept, np.int64),
            _sizes_of([split.text for split in splits]),
            concatenated([split.tokens.ids for split in splits]),
            bounds_of([len(split.tokens) for split in splits]),
        )

    def _remark(self, batch: Batch, index: int, notes: Iterable[str]) -> None:
        for note in notes:
            self._remarks[batch.file].add(note, batch.lines[index])

    def _skip(self, batch: Batch, index: int, reason: str, cause: str) -> None:
        """Count a row as skipped. `cause` is a sentence, which goes in brackets after the reason."""
        cause = readable(utf8.to_bytes(cause[0].lower() + cause[1:].rstrip(".")))
        self._skipped[batch.file].add(f"{reason} ({cause})", batch.lines[index])


def _ids_of_each(tokenizer: Tokenizer, texts: list[bytes], specials: bool) -> Job[tuple[Ints, Ints]]:
    """Return the ids of all the texts, and the bounds between those of each."""
    if not texts:
        return np.zeros(0, np.int32), bounds_of([])
    if len(texts) == 1:  # It may be a whole file, and this way takes much less memory.
        ids = yield from tokenizer.encoding(texts[0], tokenizer.last_step, specials)
        return ids, bounds_of([len(ids)])
    # The texts are encoded as one, with a separator after each, which is then taken out again.
    separator = len(tokenizer.vocabulary)  # an id that no token has
    pieces = yield from tokenizer.pipeline.apply(Pieces.each_ended_by(separator, texts), specials)
    ids = yield from ids_of_pieces(tokenizer.model, pieces, tokenizer.last_step)
    is_separator = ids == separator
    lengths = np.diff(np.flatnonzero(is_separator), prepend=-1) - 1
    return ids[~is_separator], bounds_of(lengths)


def _notes_on_messages(messages: list[Json]) -> list[str]:
    """Return notes on what may make a conversation shorter than its author meant."""
    notes = []
    if any(each.get("content") is None and not each.get("tool_calls") for each in messages):
        notes.append(_ABOUT_NULL)
    if any(each["role"] not in _USUAL_ROLES for each in messages):
        notes.append(_ABOUT_ROLE)
    return notes


def _sizes_of(texts: list[bytes]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _first_few(notes: list[str]) -> list[str]:
    if len(notes) <= _MOST_NOTES:
        return notes
    return [*notes[:_MOST_NOTES], f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
