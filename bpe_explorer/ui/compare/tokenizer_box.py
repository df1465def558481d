"""The combo box with which Compare's Size and Vocabularies pages let the user pick a ticked tokenizer."""

from PySide6.QtWidgets import QComboBox

from bpe_explorer.ui.compare.comparison import TickedTokenizer
from bpe_explorer.ui.compare.controls import set_width_in_characters
from bpe_explorer.ui.compare.row_choice import RowChoice


class TokenizerBox(QComboBox):
    """It stays on the user's pick while that is offered. Otherwise it is on the item at `default_index`.

    A negative index counts from the end.
    """

    def __init__(self, accessible_name: str, default_index: int) -> None:
        super().__init__()
        self._default_index = default_index
        self._offered: list[TickedTokenizer] = []
        self._picked: RowChoice | None = None
        self.setAccessibleName(accessible_name)
        set_width_in_characters(self, 30)
        self.activated.connect(self._remember_pick)

    @property
    def current(self) -> TickedTokenizer | None:
        return self._offered[self.currentIndex()] if self._offered else None

    def offer(self, tokenizers: list[TickedTokenizer]) -> None:
        """Replace the items with these."""
        self._offered = tokenizers
        self.clear()
        self.addItems([tokenizer.row.name for tokenizer in tokenizers])
        choices = [tokenizer.choice for tokenizer in tokenizers]
        if self._picked in choices:
            self.setCurrentIndex(choices.index(self._picked))
        elif choices:
            self.setCurrentIndex(self._default_among(len(choices)))

    def _default_among(self, count: int) -> int:
        """Return the index of the default item, or of the nearest one if there are too few."""
        if self._default_index < 0:
            return max(count + self._default_index, 0)
        return min(self._default_index, count - 1)

    def _remember_pick(self, index: int) -> None:
        self._picked = self._offered[index].choice
