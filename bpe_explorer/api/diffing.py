"""This file has what the library's `Tokenizer.diff` does, and the `Diff` that it returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bpe_explorer.api.arguments import as_bytes
from bpe_explorer.compare.verdict.witness import Witness
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer


class StageDifference(NamedTuple):
    """One way in which two tokenizers are built differently. `stage` is a fixed word."""

    stage: str
    message: str


@dataclass(frozen=True)
class Diff:
    """What `Tokenizer.diff` found. `verdict` is "same", "different" or "undecided".

    Only "different" has a `witness`: a text with its ids under each tokenizer. `message` is for people.
    """

    verdict: str
    witness: Witness | None
    differences: tuple[StageDifference, ...]
    message: str


def diff_of(first: Tokenizer, second: Tokenizer, texts: Iterable[str | bytes]) -> Diff:
    # These are imported here because they would slow every first use of the library.
    from bpe_explorer.compare.verdict.judging import judge
    from bpe_explorer.compare.verdict.wording import headline_of

    if isinstance(texts, str | bytes):
        raise TypeError("texts takes several texts. Put a single one in a list.")
    verdict = finish(judge(first, second, [Packed.of([as_bytes(text) for text in texts])]))
    differences = tuple(StageDifference(each.stage.value, each.message) for each in verdict.differences)
    return Diff(verdict.outcome.value, verdict.witness, differences, str(headline_of(verdict)))
