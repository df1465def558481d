"""The table of the formats that can be opened. Each row gathers the parts of one format.

This is the only list of them: the commands, the library, the window and the project file all read it. To add
a format, write a module that recognises it and reads it, and add a row.

Every module that is named here is loaded at each start, so it must import a heavy package only when it reads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats import (
    bare_vocabulary,
    clip_merges,
    companion,
    minbpe,
    rank_settings,
    sentencepiece,
    subword_nmt,
    tekken,
    tiktoken_ranks,
    vocab_and_merges,
    vocab_txt,
)
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.gguf.metadata import is_gguf, metadata_length
from bpe_explorer.formats.hugging_face.reading import is_tokenizer_json, read_tokenizer_json
from bpe_explorer.formats.source import TokenizerSource


@dataclass(frozen=True, kw_only=True)
class FormatRow:
    """The parts of one format. Only the first three are needed."""

    name: str  # shown to the user, and saved in projects, so it must never change
    recognises: Callable[[FileHead], bool]  # tells from the start of a file whether it has this format
    read: Callable[[TokenizerSource], Job[Tokenizer]]  # builds the tokenizer from the bytes of its files
    takes_pattern: bool = False  # the user may say how text is cut, as the files may not
    is_text: bool = True  # if so, the reader is given UTF-8, even if the file was saved as UTF-16

    # In these three, a * stands for any text.
    names_in_folder: tuple[str, ...] = ()  # what to look for when a folder is opened
    # A file that no row recognises is still read as this format if it has such a name. The reader can then
    # say what is wrong with it.
    names_if_damaged: tuple[str, ...] = ()
    never_a_corpus: tuple[str, ...] = ()  # whole names, or *.suffix, of files that are never trained on

    # Gives the other files that may belong with the main one, each under the name of its part. Without this,
    # those are the settings files of transformers, if the main file has a usual name.
    files_beside: Callable[[Path], dict[str, Path]] | None = None
    # Gives the number of bytes at the start of the file that hold the whole tokenizer. Nothing else is read.
    tokenizer_length: Callable[[BinaryIO], Job[int]] | None = None


def _read_gguf(source: TokenizerSource) -> Job[Tokenizer]:
    # It is imported here so that a launch need not load llama.cpp's tables.
    from bpe_explorer.formats.gguf.reading import read_gguf

    return read_gguf(source)


TOKENIZER_JSON = FormatRow(
    name="tokenizer.json",
    recognises=is_tokenizer_json,
    read=read_tokenizer_json,
    names_in_folder=("tokenizer.json",),
    names_if_damaged=("*.json",),
    never_a_corpus=("tokenizer.json",),
)
TEKKEN = FormatRow(
    name="tekken.json",
    recognises=tekken.is_tekken,
    read=tekken.read_tekken,
    names_in_folder=("tekken.json",),
    names_if_damaged=("*tekken*.json",),
    never_a_corpus=("tekken.json",),
)
SENTENCEPIECE = FormatRow(
    name="SentencePiece model",
    recognises=sentencepiece.is_sentencepiece,
    read=sentencepiece.read_sentencepiece,
    is_text=False,
    names_in_folder=sentencepiece.USUAL_NAMES,
    files_beside=sentencepiece.files_beside,
    never_a_corpus=("*.model",),
)
TIKTOKEN = FormatRow(
    name="tiktoken ranks",
    recognises=tiktoken_ranks.is_tiktoken,
    read=tiktoken_ranks.read_tiktoken,
    takes_pattern=True,
    names_in_folder=("*.tiktoken",),
    names_if_damaged=("*.tiktoken",),
    never_a_corpus=("*.tiktoken",),
    files_beside=rank_settings.files_beside,
)
MINBPE = FormatRow(
    name="minbpe model",
    recognises=minbpe.is_minbpe,
    read=minbpe.read_minbpe,
    takes_pattern=True,
    names_in_folder=("*.model",),
    never_a_corpus=("*.model",),
)
GGUF = FormatRow(
    name="GGUF",
    recognises=is_gguf,
    read=_read_gguf,
    takes_pattern=True,
    is_text=False,
    names_in_folder=("*.gguf",),
    never_a_corpus=("*.gguf",),
    tokenizer_length=metadata_length,
)
VOCAB_AND_MERGES = FormatRow(
    name="vocab.json and merges.txt",
    recognises=vocab_and_merges.is_vocab_json,
    read=vocab_and_merges.read_vocab_and_merges,
    takes_pattern=True,
    names_in_folder=("vocab.json", "encoder.json", "*vocab.json"),
    names_if_damaged=("*vocab.json", "encoder.json"),
    never_a_corpus=("vocab.json",),
    files_beside=vocab_and_merges.files_beside,
)
VOCAB_TXT = FormatRow(
    name="vocab.txt",
    recognises=vocab_txt.is_vocab_txt,
    read=vocab_txt.read_vocab_txt,
    names_in_folder=("vocab.txt",),
    names_if_damaged=("*vocab.txt",),
    files_beside=bare_vocabulary.files_beside,
)
CLIP_MERGES = FormatRow(
    name="CLIP merges",
    recognises=clip_merges.is_clip_merges,
    read=clip_merges.read_clip_merges,
    names_in_folder=("bpe_simple_vocab_16e6.txt.gz", "bpe_simple_vocab_16e6.txt"),
    files_beside=lambda main: {},
)
SUBWORD_NMT = FormatRow(
    name="subword-nmt codes",
    recognises=subword_nmt.is_merge_list,
    read=subword_nmt.read_codes,
    takes_pattern=True,
    names_in_folder=("*.codes",),
    names_if_damaged=("*merges.txt", "*codes*"),
    files_beside=companion.files_beside,
)

# The order is that of preference: when two rows recognise a file, or a folder holds two formats.
FORMATS = (
    TOKENIZER_JSON,
    TEKKEN,
    SENTENCEPIECE,
    TIKTOKEN,
    MINBPE,
    GGUF,
    VOCAB_AND_MERGES,
    VOCAB_TXT,
    CLIP_MERGES,
    SUBWORD_NMT,
)


def format_named(name: str) -> FormatRow:
    """Return the format that a saved project calls by this name."""
    for row in FORMATS:
        if row.name == name:
            return row
    raise UserError(f"{name!r} is not a tokenizer format that BPE Explorer reads")
