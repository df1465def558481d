"""Reads the file that the user has opened, and the files beside it that belong to the same tokenizer."""

import io
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.formats import vocab_and_merges
from bpe_explorer.formats.detection import format_to_open
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead
from bpe_explorer.formats.file_text import as_utf8
from bpe_explorer.formats.gzipped import is_gzip, unpacked
from bpe_explorer.formats.model_folder import MAIN_FILES
from bpe_explorer.formats.source import (
    CHAT_TEMPLATE,
    MAIN,
    SETTINGS_FILES,
    TEMPLATES_FOLDER,
    TokenizerSource,
    is_named_template,
)
from bpe_explorer.formats.table import SUBWORD_NMT, VOCAB_AND_MERGES, FormatRow

_MEBIBYTE = 1 << 20
MAX_TOKENIZER_BYTES = 256 * _MEBIBYTE
_MOST_UNPACKED_BYTES = 64 * _MEBIBYTE


def gather(
    path: Path, stream: BinaryIO, pattern: str | None
) -> Job[tuple[TokenizerSource, tuple[Path, ...]]]:
    """Return the bytes of the tokenizer's files, and their paths with the main file's first.

    `stream` is the open file at `path`, and must be able to seek. `pattern` is the user's, if any.
    """
    row = format_to_open(path, FileHead(stream.read(HEAD_BYTES)))
    if row.tokenizer_length:
        length = yield from row.tokenizer_length(stream)
        stream.seek(0)
        return TokenizerSource(row.name, {MAIN: stream.read(length)}, pattern), (path,)

    data = _read_whole(stream)
    if is_gzip(data):
        data = unpacked(data, _MOST_UNPACKED_BYTES + 1)
        if len(data) > _MOST_UNPACKED_BYTES:
            raise UserError(
                f"it unpacks to over {_MOST_UNPACKED_BYTES // _MEBIBYTE} MiB. Unpack it yourself first"
            )
    if row.is_text:
        data = as_utf8(data)
    main = path
    # A merges.txt looks like subword-nmt's codes. Only a vocabulary beside it tells the two apart.
    if row is SUBWORD_NMT:
        vocabulary = vocab_and_merges.vocabulary_beside(path, data)
        if vocabulary:
            row = VOCAB_AND_MERGES
            main = vocabulary

    paths = {MAIN: main} | _files_beside(main, row)
    parts = {}
    for part, file in paths.items():
        parts[part] = data if file == path else _read_beside(file)
    return TokenizerSource(row.name, parts, pattern), tuple(paths.values())


def _files_beside(main: Path, row: FormatRow) -> dict[str, Path]:
    """Return the other files that belong to the tokenizer and that exist, each under the name of its part."""
    if row.files_beside:
        candidates = row.files_beside(main)
    elif main.name in MAIN_FILES:
        candidates = {name: main.with_name(name) for name in SETTINGS_FILES}
    else:
        # Settings belong to the file with a usual name, and not to whatever else is in their folder.
        candidates = {}
    if CHAT_TEMPLATE in candidates:
        for file in sorted(main.parent.glob(f"{TEMPLATES_FOLDER}/*")):
            part = f"{TEMPLATES_FOLDER}/{file.name}"
            # A project could not save a name that is no valid Unicode.
            if is_named_template(part) and part.isprintable():
                candidates[part] = file
    return {part: file for part, file in candidates.items() if file.is_file()}


def _read_beside(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = _read_whole(stream)
    except OSError as error:
        raise UserError(f"{path.name} beside it cannot be read: {error.strerror}") from None
    if data.startswith(b"version https://git-lfs"):
        raise UserError(f"{path.name} beside it is a Git LFS pointer. Fetch the file with “git lfs pull”")
    return as_utf8(data)


def _read_whole(stream: BinaryIO) -> bytes:
    size = stream.seek(0, io.SEEK_END)
    if size > MAX_TOKENIZER_BYTES:
        raise UserError(f"it is over {MAX_TOKENIZER_BYTES // _MEBIBYTE} MiB, the limit for a tokenizer file")
    stream.seek(0)
    return stream.read()
