"""This file has a list of merges as it was written, before anything is known of the corpus."""

from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import cut_short

MAX_LIST_CHARACTERS = 2_000_000
MAX_LIST_MERGES = 100_000
_LONGEST_QUOTE = 40  # characters

# A token is written as a text, as Python's bytes, or as an id.
WrittenToken = str | bytes | int


class WrittenMerge(NamedTuple):
    left: WrittenToken
    right: WrittenToken
    line: int
    new_id: int | None = None  # the id that the list gives to the merged token, if it gives one

    @property
    def has_id(self) -> bool:
        """Whether either token is written as an id."""
        return isinstance(self.left, int) or isinstance(self.right, int)


class WrittenList(NamedTuple):
    merges: list[WrittenMerge]
    notes: list[str]  # sentences that name what was ignored
    # A list of ids may use one that no earlier merge makes. This message then names that id, and the merges
    # from there on still have ids in place of bytes.
    unmade_id: str = ""

    def error_at(self, index: int, problem: str) -> UserError:
        """Return an error that names this merge's line, and its number too if the line has several."""
        line = self.merges[index].line
        if sum(merge.line == line for merge in self.merges) > 1:
            return UserError(f"Line {line:,}, merge {index + 1:,}: {problem}")
        return error_on(line, problem)


def error_on(line: int, problem: str) -> UserError:
    return UserError(f"Line {line:,}: {problem}")


def quoted(text: str) -> str:
    """Quote a part of the list, cut short if it is long."""
    return f"“{cut_short(text, _LONGEST_QUOTE)}”"
