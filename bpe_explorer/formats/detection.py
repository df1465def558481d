"""Tells a tokenizer's format from the start of its file."""

import codecs

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.gguf.metadata import MAGIC
from bpe_explorer.formats.source import TokenizerFormat

HEAD_BYTES = 8192

_BOMS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_STRING = rb'"(?:[^"\\]|\\.)*+"'
_NAMES_AND_IDS = regex.compile(
    rb"\s*\{(?:\s*%s\s*:\s*\d+\s*[,}]){2,}+\s*(?:\Z|[^{}]{0,200}\Z|.{0,80}\Z)" % _STRING
)
_JSON_KEYS = {
    TokenizerFormat.TEKKEN: rb'"(?:default_num_special_tokens|token_bytes)"\s*:',
    TokenizerFormat.HUGGING_FACE: rb'"(?:added_tokens|pre_tokenizer|post_processor|truncation)"\s*:\s*[\[{n]'
    rb'|"model"\s*:\s*\{.*"(?:vocab|merges)"\s*:',
}
# Files that people take for the tokenizer, each with what it is.
_INSTEAD = "Open the model's folder, or the tokenizer.json in it"
_MISTAKEN = {
    rb"\Aversion https://git-lfs": "a Git LFS pointer, not the file itself. Fetch that with “git lfs pull”",
    rb'\A\s*\{.*"(?:architectures|model_type|transformers_version)"\s*:': (
        f"a model's configuration, not its tokenizer. {_INSTEAD}"
    ),
    rb'\A\s*\{.*"(?:tokenizer_class|added_tokens_decoder|do_lower_case|model_max_length|..[sk]_token)"\s*:': (
        f"a tokenizer's settings, without its vocabulary. {_INSTEAD}"
    ),
    rb'\A.{8}\{"(?:__metadata__|[^"]+":\{"dtype)"': f"a model's weights, not its tokenizer. {_INSTEAD}",
}
_JSON_LINES = regex.compile(rb"\s*\{.*\}\s*\n\{")
_RANKS = regex.compile(rb"\s*(?:[\w+/]{2}== +\d+\s+){2}")
_PAIR = regex.compile(rb"[^ ]+ [^ ]+ ?")


def as_utf8(data: bytes) -> bytes:
    """Text as editors and PowerShell save it. A file without a byte-order mark stays as it is."""
    encoding = next((name for mark, name in _BOMS.items() if data.startswith(mark)), None)
    return data.decode(encoding, "replace").encode() if encoding else data


def format_of(head: bytes) -> TokenizerFormat | None:
    """A list of merges is called codes here: only a vocabulary beside it could make it a merges.txt."""
    text = as_utf8(head)
    if head.startswith(MAGIC) and 0 in head[4:8]:  # its version, which no text has
        return TokenizerFormat.GGUF
    if len(head) > 4 and head[0] == head[2] == 10 and head[4 + head[3] :][:1] in (b"\x15", b"\x18"):
        return TokenizerFormat.SENTENCEPIECE
    if _JSON_LINES.match(text):
        return None
    if text.lstrip().startswith(b"{"):
        keyed = (found for found, keys in _JSON_KEYS.items() if regex.search(keys, text, regex.DOTALL))
        return TokenizerFormat.VOCAB_AND_MERGES if _NAMES_AND_IDS.match(text) else next(keyed, None)
    if text.startswith(b"minbpe v"):
        return TokenizerFormat.MINBPE
    if _RANKS.match(text):
        return TokenizerFormat.TIKTOKEN
    lines = text.rstrip().splitlines()[: -1 if len(head) == HEAD_BYTES else None]
    if text.startswith(b"#version:") or _are_merges(lines):
        return TokenizerFormat.SUBWORD_NMT
    if b"[UNK]" in lines and not any(b" " in line.strip() for line in lines):
        return TokenizerFormat.VOCAB_LINES
    return None


def refuse_if_mistaken(head: bytes) -> None:
    text = as_utf8(head)
    for start, what in _MISTAKEN.items():
        if regex.search(start, text, regex.DOTALL) and not _JSON_LINES.match(text):
            raise UserError(f"it is {what}")


def _are_merges(lines: list[bytes]) -> bool:
    marked = any(line.endswith(b"</w>") or line.startswith("Ġ".encode()) for line in lines)
    return marked and all(map(_PAIR.fullmatch, lines))
