"""This file has what the library says of ids as they were given: whether their text encodes to them."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from bpe_explorer.analysis.text.given_ids import check_ids
from bpe_explorer.analysis.text.written_ids import WrittenIds, read_ids
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokenizer import Tokenizer


@dataclass(frozen=True)
class Difference:
    """The ids `given` stand for the bytes from `start` to `end`, where encoding gives `canonical`."""

    start: int
    end: int
    given: tuple[int, ...]
    canonical: tuple[int, ...]
    message: str


@dataclass(frozen=True)
class IdsCheck:
    """Whether encoding the `text` of some ids gives the same ids. `ids` is what it gives."""

    text: bytes
    canonical: bool
    ids: tuple[int, ...]
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]  # on unknown ids, masked places, and whatever else was left out


def checked_ids(tokenizer: Tokenizer, ids: Iterable[int] | str) -> IdsCheck:
    """Check some ids, or the text in which they are printed."""
    written = read_ids(ids) if isinstance(ids, str) else WrittenIds([list(map(operator.index, ids))])
    check = finish(check_ids(tokenizer, written))
    differences = tuple(
        Difference(each.start, each.end, each.given, each.canonical, str(each.sentence))
        for each in check.differences
    )
    notes = (check.problem, *check.notes) if check.problem else check.notes
    return IdsCheck(check.text, check.is_canonical, tuple(check.encoded), differences, notes)
