"""The first bytes of a file, from which each format tells whether the file is one of its own."""

from dataclasses import dataclass
from functools import cached_property

import regex

from bpe_explorer.formats.file_text import as_utf8
from bpe_explorer.formats.gzipped import is_gzip, unpacked_start

HEAD_BYTES = 8192

_JSON_LINES = regex.compile(rb"\s*\{.*\}\s*\n\{")
_JSON_STRING = rb'"(?:[^"\\]|\\.)*+"'
# Two or more entries such as "the": 262, and then nothing but the entry in which the head was cut off.
_TOKENS_AND_IDS = regex.compile(
    rb"\s*\{(?:\s*%s\s*:\s*\d+\s*[,}]){2,}+\s*(?:\Z|[^{}]{0,200}\Z|.{0,80}\Z)" % _JSON_STRING
)
# Two entries such as "0": "h", or else such as "h": "0".
_IDS_IN_QUOTES = regex.compile(
    rb'\s*\{(?:(?:\s*"\d+"\s*:\s*%s\s*[,}]){2}|(?:\s*%s\s*:\s*"\d+"\s*[,}]){2})'
    % (_JSON_STRING, _JSON_STRING)
)


@dataclass(frozen=True)
class FileHead:
    """The first `HEAD_BYTES` of a file, or all of a shorter one."""

    data: bytes

    @cached_property
    def text(self) -> bytes:
        """The head as UTF-8, if it is text. That of a gzip file is unpacked."""
        if is_gzip(self.data):
            return as_utf8(unpacked_start(self.data, HEAD_BYTES))
        return as_utf8(self.data)

    @property
    def lines(self) -> list[bytes]:
        """The lines of the text, without one that may have been cut off."""
        lines = self.text.rstrip().splitlines()
        if len(self.data) == HEAD_BYTES or is_gzip(self.data):
            return lines[:-1]
        return lines

    @property
    def starts_like_json(self) -> bool:
        return self.text.lstrip().startswith(b"{")

    @property
    def is_json_lines(self) -> bool:
        """Whether there is an object on each line. Many corpora are like that, and no tokenizer is."""
        return _JSON_LINES.match(self.text) is not None

    @property
    def is_json_vocabulary(self) -> bool:
        """Whether this is one JSON object that has nothing but tokens and their ids."""
        return not self.is_json_lines and _TOKENS_AND_IDS.match(self.text) is not None

    @property
    def has_ids_in_quotes(self) -> bool:
        """Whether this starts like a vocabulary whose ids are text. A corpus of numbered texts may too."""
        return not self.is_json_lines and _IDS_IN_QUOTES.match(self.text) is not None

    def is_json_with(self, fields: bytes) -> bool:
        """Return whether this is one JSON object in which the regular expression finds these fields.

        A vocabulary never counts, as any name may be one of its tokens.
        """
        if not self.starts_like_json or self.is_json_lines or self.is_json_vocabulary:
            return False
        return regex.search(fields, self.text, regex.DOTALL) is not None
