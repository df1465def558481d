"""This file finds what a chat format does not use of a request, so that it can be named.

It does so by trial. The request is laid out again without one of its keys, and if the result is the same,
that key made no difference.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import listed, visible
from bpe_explorer.formats.json_fields import Json

MOST_TRIALS = 20
_LONGEST_NAME = 40  # in characters
REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")  # Three names for one thing, the best first.


class GivenKey(NamedTuple):
    """A key of the request itself, or one that some of its messages have."""

    name: str
    is_of_messages: bool

    def __str__(self) -> str:
        return f"a message's {quoted(self.name)}" if self.is_of_messages else quoted(self.name)

    def removed_from(self, request: Json) -> Json:
        """Return the request without this key. A message's reasoning goes under all of its names."""
        if not self.is_of_messages:
            return _without(request, (self.name,))
        names = names_of_key(self.name)
        return request | {"messages": [_without(message, names) for message in request["messages"]]}


def names_of_key(name: str) -> tuple[str, ...]:
    """Return all the names that this key of a message may have. Only the reasoning has several."""
    return REASONING_KEYS if name in REASONING_KEYS else (name,)


def given_keys(request: Json) -> list[GivenKey]:
    """Return the keys that a format might ignore. Keys whose value is null or empty are left out."""
    keys = []
    for message in request["messages"]:
        for name in _filled_keys(message, but_for=("role", "content")):
            keys.append(GivenKey(name, is_of_messages=True))
    for name in _filled_keys(request, but_for=("messages", "add_generation_prompt")):
        keys.append(GivenKey(name, is_of_messages=False))
    return list(dict.fromkeys(keys))


def notes_on_keys(unused: Sequence[GivenKey | str], untried: list[GivenKey]) -> list[str]:
    """Return the sentences that name the keys that made no difference, and those that had no trial."""
    notes = []
    if unused:
        notes.append(f"The ids are the same without {listed(unused)}.")
    if untried:
        notes.append(f"It was not checked whether the ids depend on {listed(untried)}.")
    return notes


def other_keys_in(entries: object, whose: str, outer: tuple[str, ...], inner: tuple[str, ...]) -> list[str]:
    """Name the unexpected keys in a list of tools or tool calls.

    `outer` are the expected keys of an entry, and `inner` are those of its "function".
    """
    if not isinstance(entries, list):
        return []
    names: list[str] = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("function"), dict):
            names += _filled_keys(entry, but_for=("function", *outer))
            names += _filled_keys(entry["function"], but_for=inner)
    return [f"{whose} {quoted(name)}" for name in names]


def quoted(name: str) -> str:
    """Return a name from the user's JSON in quotes, with no character that could upset a message."""
    return f'"{visible(utf8.to_bytes(utf8.without_half_characters(name)), _LONGEST_NAME)}"'


def _filled_keys(members: Json, but_for: tuple[str, ...]) -> Iterator[str]:
    for name, value in members.items():
        if name not in but_for and value not in (None, "", [], {}):
            yield name


def _without(members: Json, names: tuple[str, ...]) -> Json:
    return {name: value for name, value in members.items() if name not in names}
