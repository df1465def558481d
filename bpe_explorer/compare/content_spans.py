"""This file finds the messages' own words in the text that a chat template made of them.

A plain search would be fooled: a message that says "user" would be found in the role before it. So the
template is rendered a second time, with a numbered stand-in for each content. That gives an outline:

    text      <|user|>Hello<|assistant|>Hi<|end|>
    outline   <|user|>{0}<|assistant|>{1}<|end|>

Whatever the text has where the outline has a stand-in is content.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from bpe_explorer.compare.conversation import Message

# A stand-in is a message's number between two characters of Unicode's private use area.
_OPEN = "\ue000"
_CLOSE = "\ue001"
_STAND_IN = regex.compile(_OPEN + "([0-9]{1,9})" + _CLOSE)


class ContentSpan(NamedTuple):
    """The characters `text[start:end]` are the content of one message."""

    start: int
    end: int


def with_stand_ins(messages: Sequence[Message]) -> list[Message]:
    """Return the messages from which a template makes the outline."""
    return [replace(message, content=f"{_OPEN}{number}{_CLOSE}") for number, message in enumerate(messages)]


def content_spans(text: str, outline: str, messages: Sequence[Message]) -> list[ContentSpan]:
    """Return where the contents are in `text`. The outline is empty if the template failed to make one."""
    spans = _follow_outline(text, outline, messages)
    if spans:
        return spans
    # The template writes something else around other contents, so its outline is of no use.
    return _search_in_order(text, messages)


def _follow_outline(text: str, outline: str, messages: Sequence[Message]) -> list[ContentSpan]:
    """Walk through the text and the outline together. Return no spans if the two do not fit."""
    # The split gives the template's own words, then a stand-in's number, then its own words, and so on.
    parts = _STAND_IN.split(outline)
    own_words = parts[::2]
    numbers = [int(number) for number in parts[1::2]]

    spans = []
    position = 0
    for index, number in enumerate(numbers):
        before = own_words[index]
        if not text.startswith(before, position) or number >= len(messages):
            return []
        start = position + len(before)
        end = _end_of_content(text, start, messages[number].content, after=own_words[index + 1])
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


def _search_in_order(text: str, messages: Sequence[Message]) -> list[ContentSpan]:
    """Look for each content after the one before it."""
    spans = []
    position = 0
    for message in messages:
        content = message.content.strip()
        start = text.find(content, position)
        if content and start >= 0:
            position = start + len(content)
            spans.append(ContentSpan(start, position))
    return spans
