"""This file has what the library's `Tokenizer.check` does, and the `Check` that it returns."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.analysis.checking.wrong_step import PairAtStep
from bpe_explorer.api.records import CountedPair, Token
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.project import Project

MergesToCheck = str | os.PathLike[str] | Iterable[object]


@dataclass(frozen=True)
class Check:
    """What `Tokenizer.check` found. `first_wrong_step`, `expected` and `given` are None for a right list.

    `causes` has a fixed word for each usual mistake that gives the whole list, and `message` is for people.
    `notes` name whatever was ignored in the list.
    """

    first_wrong_step: int | None
    expected: CountedPair | None
    given: CountedPair | None
    causes: tuple[str, ...]
    message: str
    notes: tuple[str, ...]


def check_merges(project: Project, merges: MergesToCheck) -> Check:
    # These are imported here because compiling their patterns would slow every first use of the library.
    from bpe_explorer.analysis.merge_lists.reading import read_list
    from bpe_explorer.project.checking.check import check_against_project
    from bpe_explorer.project.checking.list_file import read_list_file
    from bpe_explorer.project.checking.wording import message_of

    if isinstance(merges, os.PathLike):
        text = read_list_file(Path(merges))
    elif isinstance(merges, str):
        text = merges
    elif isinstance(merges, bytes | set | frozenset):
        raise TypeError(f"The merges are a text, a Path, a list or a dict, not {type(merges).__name__}.")
    else:
        text = repr(dict(merges) if isinstance(merges, Mapping) else list(merges))

    check = finish(check_against_project(finish(read_list(text)), project))
    wrong = check.wrong
    return Check(
        first_wrong_step=wrong.step if wrong else None,
        expected=_counted_pair(wrong.expected) if wrong and wrong.expected else None,
        given=_counted_pair(wrong.given) if wrong else None,
        causes=tuple(cause.value for cause in check.causes),
        message=message_of(check),
        notes=check.notes,
    )


def _counted_pair(pair: PairAtStep) -> CountedPair:
    left, right = (Token(token.id, token.text, token.data) for token in (pair.left, pair.right))
    return CountedPair(left, right, pair.occurrences, score=None)
