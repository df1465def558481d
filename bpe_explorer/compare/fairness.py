"""Fairness divides the tokens of a tokenizer's most costly language by those of its cheapest."""

from collections.abc import Mapping
from typing import NamedTuple

from bpe_explorer.compare.sheet import Field

FAIRNESS = Field(
    "costliest_over_cheapest",
    "Costliest/cheapest",
    "The tokens of the tokenizer's costliest file, divided by those of its cheapest. "
    "At 1×, the same message costs the same in every language.",
    "{:.2f}×".format,
    gains_by_loss=True,
)


class Fairness(NamedTuple):
    costliest: str  # the name of the file with the most tokens
    cheapest: str
    ratio: float

    def __str__(self) -> str:
        return f"{self.costliest} takes {FAIRNESS.shown(self.ratio)} the tokens of {self.cheapest}."


def fairness_of(tokens_by_file: Mapping[str, int]) -> Fairness | None:
    """Return the figure for files that translate each other, or None if there are not two with tokens.

    >>> fairness_of({"English": 10, "Hindi": 25, "German": 12})
    Fairness(costliest='Hindi', cheapest='English', ratio=2.5)
    """
    if len(tokens_by_file) < 2 or 0 in tokens_by_file.values():
        return None
    cheapest, *_, costliest = sorted(tokens_by_file, key=lambda name: tokens_by_file[name])
    return Fairness(costliest, cheapest, tokens_by_file[costliest] / tokens_by_file[cheapest])
