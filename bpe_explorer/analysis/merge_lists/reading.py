"""This file tells which way a list of merges is written, and reads it."""

import regex

from bpe_explorer.analysis.merge_lists.lines import STRING, TWO_SYMBOLS, read_lines
from bpe_explorer.analysis.merge_lists.printed import read_printed
from bpe_explorer.analysis.merge_lists.table import find_header, read_table
from bpe_explorer.analysis.merge_lists.written import (
    MAX_LIST_CHARACTERS,
    MAX_LIST_MERGES,
    WrittenList,
    WrittenMerge,
    error_on,
)
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job

LIST_TOO_LONG = f"A list of merges may have up to {MAX_LIST_CHARACTERS:,} characters. Check its first part."

_BYTE_VALUES = 256
_CODE_FENCE = regex.compile(r"(?m)^```\w*$")  # Markdown puts these lines around a list.
_OPENING_COMMENTS = regex.compile(r"(?:\s*+(?:#|//) *[A-Za-z]{2}.*\n)++")
_LINE_END = regex.compile(r"\r\n?")
# A printed value may have a name in front, as in "merges = [", and a type, as in "OrderedDict([".
_OPENS_A_VALUE = regex.compile(r"\s*+(?:\w++ *[=:] *)?(?:\w++\()?(?:[\[{]|\(\s*[(\[])")
# These open a line of a list that has one printed pair on each: ["t", "h"], or (('t', 'h'), 28).
_OPENS_A_PAIR = regex.compile(
    rf"""\s*+(?:\[ *(?!"[^" ]+ [^" ]+"|'[^' ]+ [^' ]+')(?:{STRING}|\d+) *,|\(\(.*\d\)\n)"""
)


def read_list(text: str) -> Job[WrittenList]:
    """Return the merges in a text. Raise a `UserError` with the line if it is empty or malformed."""
    if len(text) > MAX_LIST_CHARACTERS:
        raise UserError(LIST_TOO_LONG)
    text = _LINE_END.sub("\n", utf8.without_half_characters(text.removeprefix("\ufeff")))
    text = _CODE_FENCE.sub("", text)
    comments = _OPENING_COMMENTS.match(text)
    comments_end = comments.end() if comments else 0
    yield None
    if header := find_header(text):
        written = yield from read_table(text, header)
    elif _is_one_value(text[comments_end:]):
        blank_lines = "\n" * text.count("\n", 0, comments_end)  # These keep the line numbers right.
        written = read_printed(blank_lines + text[comments_end:])
        if comments_end:
            written.notes.append("The comment above the list was skipped.")
    else:
        written = yield from read_lines(text)
    if not written.merges:
        last_line = text.rstrip().count("\n") + 1
        raise error_on(last_line, "the list has no merges. Write one on each line, as in “t + h”.")
    if len(written.merges) > MAX_LIST_MERGES:
        raise UserError(f"A list may have up to {MAX_LIST_MERGES:,} merges. Check its first part.")
    return _with_ids_spelled(written)


def _is_one_value(text: str) -> bool:
    first_line = text.lstrip().partition("\n")[0].strip()
    # The first merge of a plain list may well join a bracket: "[ 1", or "[ + 1".
    if TWO_SYMBOLS.fullmatch(first_line.replace(" + ", " ")):
        return False
    return bool(_OPENS_A_VALUE.match(text)) and not _OPENS_A_PAIR.match(text)


def _with_ids_spelled(written: WrittenList) -> WrittenList:
    """Put bytes in the place of ids. As in minbpe, ids below 256 are bytes, and each merge makes the next."""
    if not any(merge.has_id for merge in written.merges):
        return written
    bytes_by_id: dict[object, bytes] = {byte: bytes([byte]) for byte in range(_BYTE_VALUES)}
    # A number beside a pair may be its count. Ids, unlike counts, go up by one from each merge to the next.
    first_id = written.merges[0].new_id or 0
    has_ids = all(merge.new_id == first_id + index for index, merge in enumerate(written.merges))
    if not has_ids or first_id < _BYTE_VALUES:
        first_id = _BYTE_VALUES

    note = f"The numbers were read as ids: 0 to 255 are the bytes, and the first merge makes id {first_id}."
    notes = [*written.notes, note]
    merges: list[WrittenMerge] = []
    total_bytes = 0
    for index, merge in enumerate(written.merges):
        for token in (merge.left, merge.right):
            if token not in bytes_by_id:
                known = f"Ids 0 to 255 are the bytes, and the first merge makes id {first_id}."
                problem = f"{token!r:.40} is not the id of a token yet. {known}"
                if not isinstance(token, int):
                    raise written.error_at(index, problem)
                return WrittenList(merges + written.merges[index:], notes, unmade_id=problem)
        left = bytes_by_id[merge.left]
        right = bytes_by_id[merge.right]
        total_bytes += len(left) + len(right)
        if total_bytes > MAX_LIST_CHARACTERS:
            raise written.error_at(index, f"the tokens so far are over {MAX_LIST_CHARACTERS:,} bytes in all.")
        bytes_by_id[first_id + index] = left + right
        merges.append(merge._replace(left=left, right=right))
    return WrittenList(merges, notes)
