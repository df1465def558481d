"""Finds and reads the files that make up a tokenizer, from one of them or from their folder."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.formats import source
from bpe_explorer.formats.detection import HEAD_BYTES, as_utf8, format_of, refuse_if_mistaken
from bpe_explorer.formats.gguf.metadata import read_metadata
from bpe_explorer.formats.source import COMPANION, MAIN, MERGES, TokenizerFormat, TokenizerSource

MAX_TOKENIZER_BYTES = 256 << 20
# In a folder, the first of these is the tokenizer.
MAIN_FILES = (
    *("tokenizer.json", "tekken.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
    *("vocab.json", "encoder.json", "vocab.txt", "*.tiktoken", "*.model", "*.gguf", "*vocab.json", "*.codes"),
)
SETTINGS_FILES = (source.CONFIG, source.SPECIALS_MAP, source.ADDED_TOKENS, source.CHAT_TEMPLATE)
FOR_BARE_VOCABULARIES = (source.MODEL_CONFIG,)
_PARTNERS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
# For a file too damaged to show what it is, so that its reader can say what is wrong with it.
_BY_NAME = {
    "*tekken*.json": TokenizerFormat.TEKKEN,
    "*vocab.json": TokenizerFormat.VOCAB_AND_MERGES,
    "*.json": TokenizerFormat.HUGGING_FACE,
    "*.tiktoken": TokenizerFormat.TIKTOKEN,
    "*vocab.txt": TokenizerFormat.VOCAB_LINES,
    "*merges.txt": TokenizerFormat.SUBWORD_NMT,
    "*codes*": TokenizerFormat.SUBWORD_NMT,
}


def main_file_in(folder: Path) -> Path | None:
    for place in _places_in(folder):
        for pattern in MAIN_FILES:
            if found := sorted(path for path in place.glob(pattern) if path.is_file()):
                return found[0]
    return None


def files_of_model(main: Path) -> list[Path]:
    """If this is a model's folder, all in it that may be its tokenizer, in any format."""
    names = (*MAIN_FILES, *SETTINGS_FILES, *(merges for _, merges in _PARTNERS))
    return [main.with_name(name) for name in names if "*" not in name and main.name in names]


def companion_of(path: Path) -> Path:
    """Where our exports keep what their format has no place for."""
    return path.with_name(path.name + ".json")


def gather(
    path: Path, stream: BinaryIO, pattern: str | None
) -> Job[tuple[TokenizerSource, tuple[Path, ...]]]:
    """The source, and the files that it was read from. `stream` is the file at `path`, and can seek."""
    found = _format(path, stream.read(HEAD_BYTES))
    if found is TokenizerFormat.GGUF:
        yield from read_metadata(stream)
        length = stream.tell()
        stream.seek(0)
        return TokenizerSource(found, {MAIN: stream.read(length)}, pattern), (path,)
    data, paths = as_utf8(_whole(stream)), {MAIN: path}
    if found is TokenizerFormat.SUBWORD_NMT and (vocabulary := _partner(path, 1)):
        found, paths = TokenizerFormat.VOCAB_AND_MERGES, {MAIN: vocabulary, MERGES: path}
    elif found is TokenizerFormat.SUBWORD_NMT and "Ġ".encode() in data[:HEAD_BYTES] and b"</w>" not in data:
        raise UserError("it holds only merges, and needs its vocab.json (or encoder.json) beside it")
    elif found is TokenizerFormat.VOCAB_AND_MERGES:
        if not (merges := _partner(path, 0)):
            raise UserError("it holds only a vocabulary, and needs its merges.txt (or vocab.bpe) beside it")
        paths[MERGES] = merges
    if found in (TokenizerFormat.TIKTOKEN, TokenizerFormat.SUBWORD_NMT):
        beside = {COMPANION: companion_of(path)}
    else:
        is_bare = found in (TokenizerFormat.VOCAB_AND_MERGES, TokenizerFormat.VOCAB_LINES)
        names = SETTINGS_FILES + FOR_BARE_VOCABULARIES * is_bare
        # Settings belong to the files with the usual names, not to whatever else is in their folder.
        beside = {name: path.with_name(name) for name in names if is_bare or path.name in MAIN_FILES}
    paths |= {part: each for part, each in beside.items() if each.is_file()}
    parts = {part: data if each is path else _read(each) for part, each in paths.items()}
    return TokenizerSource(found, parts, pattern), tuple(paths.values())


def _format(path: Path, head: bytes) -> TokenizerFormat:
    if not head.strip():
        raise UserError("it is empty")
    if found := format_of(head):
        return found
    refuse_if_mistaken(head)
    if as_utf8(head).lstrip()[:5].lower() in (b"<!doc", b"<html"):
        raise UserError("it is a web page. Download the raw file, not the page that shows it")
    if named := next(
        (found for name, found in _BY_NAME.items() if Path(path.name.lower()).match(name)), None
    ):
        return named
    raise UserError("it is not a project (.bpex) or a tokenizer in a format that is known here")


def _places_in(folder: Path) -> Iterator[Path]:
    yield from (folder, folder / "tokenizer", folder / "original")
    # A model's folder in Hugging Face's cache.
    with suppress(OSError, ValueError):
        yield folder / "snapshots" / Path((folder / "refs/main").read_text().strip()).name
    yield from sorted(folder.glob("snapshots/*"))


def _partner(path: Path, side: int) -> Path | None:
    """By the usual pairs of names, which may have a prefix."""
    for pair in _PARTNERS:
        if path.name.endswith(pair[side]):
            partner = path.with_name(path.name.removesuffix(pair[side]) + pair[1 - side])
            if partner.is_file():
                return partner
    others = (path.with_name(pair[1]) for pair in _PARTNERS if side == 0)
    return next(filter(Path.is_file, others), None)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = _whole(stream)
    except OSError as error:
        raise UserError(f"{path.name} beside it cannot be read: {error.strerror}") from None
    if data.startswith(b"version https://git-lfs"):
        raise UserError(f"{path.name} beside it is a Git LFS pointer. Fetch the file with “git lfs pull”")
    return as_utf8(data)


def _whole(stream: BinaryIO) -> bytes:
    if stream.seek(0, io.SEEK_END) > MAX_TOKENIZER_BYTES:
        raise UserError(f"it is over {MAX_TOKENIZER_BYTES >> 20} MiB, the limit for a tokenizer file")
    stream.seek(0)
    return stream.read()
