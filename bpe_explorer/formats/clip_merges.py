"""Reads the one file of OpenAI's CLIP, `bpe_simple_vocab_16e6.txt.gz`, which is a header and then merges.

CLIP's code makes the vocabulary from the merges. This does the same, and reads the result as the vocab.json
and merges.txt that Hugging Face publishes for CLIP.
"""

import json
from dataclasses import replace

from bpe_explorer.core.base.byte_spelling import BYTE_ORDER, spelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.source import MAIN, MERGES, TokenizerSource
from bpe_explorer.formats.vocab_and_merges import read_vocab_and_merges

_MERGES_USED = 48_894  # CLIP's vocabulary has 49,408 tokens, of which 514 are not made by a merge
_SPECIALS = ("<|startoftext|>", "<|endoftext|>")
# The characters that spell the 256 bytes, in the order of their ids.
_SPELLED_BYTES = list(spelled(bytes(BYTE_ORDER)))
_NO_CLEANING = (
    "CLIP's own code first repairs a text with ftfy, and unescapes HTML such as &amp;. "
    "That is not done here, as it is not in transformers."
)


def is_clip_merges(head: FileHead) -> bool:
    # The header is a version line with the file's own name before it.
    first_line = head.text.partition(b"\n")[0]
    return first_line.lstrip(b'"').startswith(b"bpe_simple_vocab") and b"#version" in first_line


def read_clip_merges(source: TokenizerSource) -> Job[Tokenizer]:
    lines = source.lines(MAIN)[1:]
    used = lines[:_MERGES_USED]
    tokens = _SPELLED_BYTES + [symbol + END_OF_WORD for symbol in _SPELLED_BYTES]
    tokens += [line.decode().replace(" ", "") for line in used]
    tokens += _SPECIALS
    id_of = {token: token_id for token_id, token in enumerate(tokens)}
    if len(id_of) < len(tokens):
        raise UserError("two of its merges make the same token, which is not so in CLIP's file")
    yield None
    parts = {MAIN: json.dumps(id_of).encode(), MERGES: b"\n".join(used)}
    tokenizer = yield from read_vocab_and_merges(replace(source, parts=parts))

    notes = [*tokenizer.details.notes, _NO_CLEANING]
    if len(lines) > _MERGES_USED:
        notes.append(f"As in CLIP, only the first {_MERGES_USED:,} of its {len(lines):,} merges are used.")
    elif len(lines) < _MERGES_USED:
        notes.append(f"It has {len(lines):,} merges, and CLIP uses {_MERGES_USED:,}. Is it cut short?")
    return replace(tokenizer, details=replace(tokenizer.details, notes=tuple(notes)))
