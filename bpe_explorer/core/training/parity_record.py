"""What a parity-aware training records: which language chose each merge, and what each language cost."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.base.piece_counts import Language

NO_LANGUAGE = -1  # This stands for the chooser of a merge that the user forced.


@dataclass(frozen=True, eq=False)
class ParityRecord:
    """A language is known by its index in `names`. Its cost is the number of tokens in its parallel text."""

    names: tuple[str, ...]
    choosers: Ints  # for each merge: the language whose commonest pair it was
    costs: Ints  # a row for each step, from 0, with a column for each language

    def chooser_at(self, step: int) -> int | None:
        """Return the language that chose this merge, or None if the user forced it."""
        chooser = int(self.choosers[step - 1])
        return None if chooser == NO_LANGUAGE else chooser

    def chooser_name_at(self, step: int) -> str | None:
        chooser = self.chooser_at(step)
        return None if chooser is None else self.names[chooser]

    def costliest_first(self, step: int) -> list[int]:
        """Return the languages in the order in which they may choose, after this many merges."""
        order: list[int] = np.argsort(-self.costs[step], kind="stable").tolist()
        return order

    def gap_at(self, step: int) -> str:
        """Compare the costliest language with the cheapest: "Hindi costs 1.10× as much as English"."""
        costliest, *_, cheapest = self.costliest_first(step)
        ratio = self.costs[step, costliest] / self.costs[step, cheapest]
        return f"{self.names[costliest]} costs {ratio:.2f}× as much as {self.names[cheapest]}"


class ParityRecorder:
    """Fills in a `ParityRecord`, one merge at a time."""

    def __init__(self, languages: tuple[Language, ...], most_merges: int) -> None:
        self.most_merges = most_merges
        self._names = tuple(language.name for language in languages)
        self._choosers = np.zeros(most_merges, np.int32)
        self._costs = np.zeros((most_merges + 1, len(languages)), np.int64)
        self._step = 0

    @property
    def record(self) -> ParityRecord:
        """The record so far, which later merges do not change."""
        return ParityRecord(self._names, self._choosers[: self._step], self._costs[: self._step + 1])

    def start(self, costs: list[int]) -> None:
        self._costs[0] = costs

    def add(self, chooser: int, costs: list[int]) -> None:
        self._choosers[self._step] = chooser
        self._step += 1
        self._costs[self._step] = costs
