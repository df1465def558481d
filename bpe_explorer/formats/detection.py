"""Tells a tokenizer's format from the start of its file, or else says what the file is instead."""

from pathlib import Path

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.table import FORMATS, VOCAB_AND_MERGES, FormatRow

_INSTEAD = "Open the model's folder, or the tokenizer.json in it"
# The files that people take for a tokenizer: a regular expression that finds each, and what it really is.
_MISTAKEN_FILES = {
    rb"\Aversion https://git-lfs": "a Git LFS pointer, not the file itself. Fetch that with “git lfs pull”",
    rb'\A\s*\{.*"(?:architectures|model_type|transformers_version)"\s*:': (
        f"a model's configuration, not its tokenizer. {_INSTEAD}"
    ),
    rb'\A\s*\{.*"(?:tokenizer_class|added_tokens_decoder|do_lower_case|model_max_length|..[sk]_token)"\s*:': (
        f"a tokenizer's settings, without its vocabulary. {_INSTEAD}"
    ),
    rb'\A.{8}\{"(?:__metadata__|[^"]+":\{"dtype)"': f"a model's weights, not its tokenizer. {_INSTEAD}",
}
_TOKEN_AND_SCORE = regex.compile(rb".*\t(?:0|-[\d.e+-]+)")
_WEB_PAGE_STARTS = (b"<!doc", b"<html")


def format_of(head: FileHead) -> FormatRow | None:
    """Return the format that recognises this file, or None if none does."""
    for row in FORMATS:
        if row.recognises(head):
            return row
    return None


def format_to_open(path: Path, head: FileHead) -> FormatRow:
    """Return the format in which to read a file that the user has given as a tokenizer, or refuse it."""
    if not head.data.strip():
        raise UserError("it is empty")
    if head.has_ids_in_quotes:
        return VOCAB_AND_MERGES
    if _is_sentencepiece_listing(head):
        raise UserError(
            "it is SentencePiece's list of tokens, which does not say how to encode. "
            f"Open the .model file that was made with it, which is usually called {path.stem}.model"
        )
    if recognised := format_of(head):
        return recognised
    if what_it_is := _mistaken_file(head):
        raise UserError(f"it is {what_it_is}")
    if head.text.lstrip().lower().startswith(_WEB_PAGE_STARTS):
        raise UserError("it is a web page. Download the raw file, not the page that shows it")
    if path.suffix.lower() == ".vocab":
        raise UserError(
            f"it is only a list of tokens. Open the {path.stem}.model or the codes that were made with it"
        )
    if by_name := _format_by_name(path):
        return by_name
    raise UserError("it is not a project (.bpex), or a tokenizer in a format that BPE Explorer reads")


def is_meant_as_tokenizer(path: Path, head: FileHead) -> bool:
    """Return whether this is a tokenizer, a damaged one, or a file that people mistake for one.

    Such a file is opened or refused with a reason. It is never trained on as a corpus.
    """
    any_with_suffix = "*" + path.suffix.lower()
    for row in FORMATS:
        if path.name in row.never_a_corpus or any_with_suffix in row.never_a_corpus:
            return True
    return format_of(head) is not None or _mistaken_file(head) is not None or _is_sentencepiece_listing(head)


def _is_sentencepiece_listing(head: FileHead) -> bool:
    """Recognise SentencePiece's .vocab. It looks like a table of word counts, but no score is above 0."""
    lines = head.lines
    if not lines or not all(_TOKEN_AND_SCORE.fullmatch(line) for line in lines):
        return False
    return any(line.startswith((b"<unk>\t", "▁".encode())) for line in lines)


def _mistaken_file(head: FileHead) -> str | None:
    """Return what the file is, if it is one that people mistake for a tokenizer."""
    if head.is_json_lines:
        return None
    for pattern, what_it_is in _MISTAKEN_FILES.items():
        if regex.search(pattern, head.text, regex.DOTALL):
            return what_it_is
    return None


def _format_by_name(path: Path) -> FormatRow | None:
    """Return the format that a damaged file's name suggests. The pattern with the most letters wins."""
    name = Path(path.name.lower())
    best = None
    best_length = 0
    for row in FORMATS:
        for pattern in row.names_if_damaged:
            length = len(pattern.replace("*", ""))
            if length > best_length and name.match(pattern):
                best = row
                best_length = length
    return best
