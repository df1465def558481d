"""The combo box with which Compare's Size and Vocabularies pages let the user pick a ticked tokenizer."""

from bpe_explorer.ui.compare.comparison import TickedTokenizer
from bpe_explorer.ui.compare.row_choice import RowChoice
from bpe_explorer.ui.widgets.fields import set_width_in_characters
from bpe_explorer.ui.widgets.title_box import TitleBox


class TokenizerBox(TitleBox):
    """The box stays on the user's pick while that is offered, and otherwise on the item at `default_index`.

    A negative index counts from the end.
    """

    def __init__(self, accessible_name: str, default_index: int) -> None:
        super().__init__()
        self._default_index = default_index
        self._offered: list[TickedTokenizer | None] = []  # None is the item that stands for all
        self._picked: RowChoice | None = None
        self.setAccessibleName(accessible_name)
        set_width_in_characters(self, 30)
        self.activated.connect(self._remember_pick)

    @property
    def current(self) -> TickedTokenizer | None:
        """The chosen tokenizer, or None if there is none or all are chosen."""
        return self._offered[self.currentIndex()] if self._offered else None

    def offer(self, tokenizers: list[TickedTokenizer], item_for_all: str = "") -> None:
        """Replace the items with these. If there is an `item_for_all`, it comes first."""
        self._offered = [None, *tokenizers] if item_for_all else [*tokenizers]
        self.clear()
        self.addItems([tokenizer.row.name if tokenizer else item_for_all for tokenizer in self._offered])
        choices = [tokenizer.choice if tokenizer else None for tokenizer in self._offered]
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
        picked = self._offered[index]
        self._picked = picked.choice if picked else None
