"""The two ways to say when training stops: a number of merges, or the size of the vocabulary.

The vocabulary is the alphabet plus one token for each merge. The field that the user set last is the goal.
The other one follows it, and follows the alphabet when that changes.
"""

from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox

from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.ui.widgets.fields import NumberBox


class GoalFields(QObject):
    """The settings form and the Extend dialog lay the two fields out.

    `start` is what the tooltips call the tokens that are there before the first new merge.
    """

    changed = Signal()  # The user has set one of the fields.

    def __init__(self, start: str = "alphabet") -> None:
        super().__init__()
        self._start = start
        self.merges = NumberBox(minimum=0, maximum=MAX_VOCABULARY_SIZE)
        self.vocabulary_size = NumberBox(minimum=1, maximum=MAX_VOCABULARY_SIZE, suffix=" tokens")
        self.is_by_merges = False
        self._alphabet_size = 0
        self._is_exact = True
        for field in (self.merges, self.vocabulary_size):
            field.setGroupSeparatorShown(True)
            field.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
            field.valueChanged.connect(partial(self._on_set, field))
            # Typing the number that is there already makes it the goal too.
            field.lineEdit().textEdited.connect(partial(self._on_set, field))

    def show_goal_of(self, settings: Settings) -> None:
        self.is_by_merges = settings.merges is not None
        with QSignalBlocker(self.merges), QSignalBlocker(self.vocabulary_size):
            self.merges.setValue(settings.merges or 0)
            self.vocabulary_size.setValue(settings.vocabulary_size)
        self._follow_goal()

    def go_by_size(self) -> None:
        """Make the vocabulary's size the goal, as it stands."""
        self.is_by_merges = False
        self._follow_goal()

    def set_alphabet_size(self, size: int, is_exact: bool = True) -> None:
        """Take the number of tokens before any merge. It is only a guess until the corpus is cut again."""
        self._alphabet_size = size
        self._is_exact = is_exact
        self._follow_goal()

    def _on_set(self, field: QSpinBox, _value: object) -> None:
        self.is_by_merges = field is self.merges
        self._follow_goal()
        self.changed.emit()

    def _follow_goal(self) -> None:
        """Work the other field out from the goal, and say in the tooltips which is which."""
        if self.is_by_merges:
            goal, follower = self.merges, self.vocabulary_size
            value = self._alphabet_size + goal.value()
        else:
            goal, follower = self.vocabulary_size, self.merges
            value = goal.value() - self._alphabet_size
        with QSignalBlocker(follower), QSignalBlocker(goal):
            follower.setValue(value)
            _set_prefix(follower, "" if self._is_exact else "about ")
            _set_prefix(goal, "")
        how = f"The vocabulary is the {self._start}'s {self._alphabet_size:,} tokens, and one for each merge."
        goal.setToolTip(f"Training stops here. {how}")
        follower.setToolTip(f"This follows the other number, until you set it. {how}")


def _set_prefix(field: QSpinBox, prefix: str) -> None:
    if field.prefix() != prefix:  # Setting it writes the whole field again, under the user's cursor.
        field.setPrefix(prefix)
