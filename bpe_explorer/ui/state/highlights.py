"""The two tokens that every panel outlines wherever it draws them, and the pair that the panels light."""

from dataclasses import dataclass
from typing import NamedTuple


class ChosenPair(NamedTuple):
    """A pair that the user chose in the Step panel. It is lit wherever it stood when it was counted.

    That may be one step before the step on show, when a merge has since taken one of its two tokens.
    """

    left: int
    right: int
    step: int  # The pair was counted after this many merges.


@dataclass(frozen=True)
class Highlights:
    """Each is a token's id, or None if there is no such token."""

    just_made: int | None  # The current step's merge made this token.
    selected: int | None  # The user clicked this token.

    def among(self, tokens: set[int]) -> "Highlights":
        """Return only the highlights that fall on one of these tokens."""
        return Highlights(
            just_made=self.just_made if self.just_made in tokens else None,
            selected=self.selected if self.selected in tokens else None,
        )
