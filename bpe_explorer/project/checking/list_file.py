"""This file reads the text of a file that holds a list of merges."""

from pathlib import Path

from bpe_explorer.analysis.merge_lists.reading import LIST_TOO_LONG
from bpe_explorer.analysis.merge_lists.written import MAX_LIST_CHARACTERS, error_on
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import open_file
from bpe_explorer.formats.file_text import as_utf8

_MOST_BYTES = utf8.LONGEST_CHARACTER * MAX_LIST_CHARACTERS


def read_list_file(path: Path) -> str:
    """Return the file's text, with a line feed at the end of each line. "-" is standard input."""
    with open_file(path) as stream:
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise UserError(LIST_TOO_LONG)
    data = as_utf8(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise error_on(line, f"{path.name} is not Unicode text. Save the list as text, in UTF-8.") from None
    if len(text) > MAX_LIST_CHARACTERS:
        raise UserError(LIST_TOO_LONG)
    return text
