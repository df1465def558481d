"""This file finds the messages' own words in the text that a chat template made of them.

A plain search would be fooled: a message that says "user" would be found in the role before it. So the
template is rendered a second time, with a numbered stand-in for each content. That gives an outline:

    text      <|user|>Hello<|assistant|>Hi<|end|>
    outline   <|user|>{0}<|assistant|>{1}<|end|>

Whatever the text has where the outline has a stand-in is content.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import regex

from bpe_explorer.compare.unused_input import REASONING_KEYS
from bpe_explorer.formats.json_fields import Json

# A stand-in is a content's number between two characters of Unicode's private use area.
_OPEN = "\ue000"
_CLOSE = "\ue001"
_STAND_IN = regex.compile(_OPEN + "([0-9]{1,9})" + _CLOSE)
_MOST_FAILED_SEARCHES = 100  # A search that fails is slow, because it reads the whole text.


class ContentSpan(NamedTuple):
    """The characters `text[start:end]` are the content of one message."""

    start: int
    end: int


class Content(NamedTuple):
    """One text of a message: its content, a part of that, or its reasoning."""

    text: str
    message_number: int  # from 1
    key: str  # where the message has it

    @property
    def is_part(self) -> bool:
        return self.key == "text"

    def __str__(self) -> str:
        noun = "reasoning" if self.key in REASONING_KEYS else "text"
        return f"the {noun} of message {self.message_number}"


def with_stand_ins(messages: Sequence[Json]) -> tuple[list[Json], list[Content]]:
    """Return the messages from which a template makes the outline, and what each stand-in stands for."""
    contents: list[Content] = []

    def replaced(members: Json, keys: Sequence[str], number: int) -> Json:
        outline = dict(members)
        stand_ins: dict[str, str] = {}  # The same reasoning may be there under two names.
        for key in keys:
            text = members.get(key)
            if not isinstance(text, str) or not text:  # A template may ask whether a content is empty.
                continue
            if text not in stand_ins or key not in REASONING_KEYS:
                stand_ins[text] = f"{_OPEN}{len(contents)}{_CLOSE}"
                contents.append(Content(text, number, key))
            outline[key] = stand_ins[text]
        return outline

    outlines = []
    for number, message in enumerate(messages, start=1):
        outline = replaced(message, (*REASONING_KEYS, "content"), number)
        if isinstance(message["content"], list):
            outline["content"] = [replaced(part, ("text",), number) for part in message["content"]]
        outlines.append(outline)
    return outlines, contents


def left_out(text: str, outline: str, contents: Sequence[Content]) -> list[Content]:
    """Return the contents that the template did not write whole. It may trim them, or quote them as JSON."""
    written = {int(number) for number in _STAND_IN.findall(outline)}
    missing: list[Content] = []
    position = 0
    failed_searches = 0
    for number, content in enumerate(contents):
        if outline and number not in written:
            missing.append(content)
        elif failed_searches < _MOST_FAILED_SEARCHES:
            words = content.text.strip()
            start = text.find(words, position)
            if start >= 0:
                position = start
                continue
            failed_searches += 1
            escaped_words = json.dumps(words, ensure_ascii=False)[1:-1]  # without the quotation marks
            if words not in text and escaped_words not in text:
                missing.append(content)
    return missing


def content_spans(text: str, outline: str, contents: Sequence[Content]) -> list[ContentSpan]:
    """Return where the contents are in `text`. The outline is empty if the template failed to make one."""
    spans = _follow_outline(text, outline, contents)
    if spans:
        return spans
    # The template writes something else around other contents, so its outline is of no use.
    return _search_in_order(text, contents)


def _follow_outline(text: str, outline: str, contents: Sequence[Content]) -> list[ContentSpan]:
    """Walk through the text and the outline together. Return no spans if the two do not fit."""
    # The split gives the template's own words, then a stand-in's number, then its own words, and so on.
    parts = _STAND_IN.split(outline)
    own_words = parts[::2]
    numbers = [int(number) for number in parts[1::2]]

    spans = []
    position = 0
    for index, number in enumerate(numbers):
        before = own_words[index]
        if not text.startswith(before, position) or number >= len(contents):
            return []
        start = position + len(before)
        end = _end_of_content(text, start, contents[number].text, after=own_words[index + 1])
        if end is None:
            return []
        spans.append(ContentSpan(start, end))
        position = end
    return spans


def _end_of_content(text: str, start: int, content: str, after: str) -> int | None:
    """Return where a content that begins at `start` ends, or None if the words `after` it never come."""
    for form in (content, content.strip(), content.lstrip(), content.rstrip()):
        if text.startswith(form + after, start):
            return start + len(form)
    # The template did more than trim the content, so all that comes before its next words is taken.
    if not after:
        return len(text)
    end = text.find(after, start)
    return end if end >= 0 else None


def _search_in_order(text: str, contents: Sequence[Content]) -> list[ContentSpan]:
    """Look for each content after the one before it."""
    spans = []
    position = 0
    for content in contents:
        words = content.text.strip()
        start = text.find(words, position)
        if words and start >= 0:
            position = start + len(words)
            spans.append(ContentSpan(start, position))
    return spans
