"""The fields for the rules that limit a merge's token. The settings form and the Extend dialog share them."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox

from bpe_explorer.core.settings import HIGHEST_BYTE_LIMIT, Settings
from bpe_explorer.ui.widgets.fields import NumberBox

_ANY_LENGTH = 1  # No limit can be this low, so the box's lowest value stands for none.


class LimitFields(QObject):
    """The owner lays the two fields out."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.longest_token = NumberBox(minimum=_ANY_LENGTH, maximum=HIGHEST_BYTE_LIMIT, suffix=" bytes")
        self.longest_token.setSpecialValueText("Any length")
        self.longest_token.setToolTip("Pass over any pair that would make a token of more bytes than this")
        self.whole_characters = QCheckBox("Whole characters")
        self.whole_characters.setToolTip(
            "Pass over any pair that would give neither whole characters nor the start of one"
        )
        self.longest_token.valueChanged.connect(self.changed)
        self.whole_characters.toggled.connect(self.changed)

    @property
    def max_token_bytes(self) -> int | None:
        value = self.longest_token.value()
        return None if value == _ANY_LENGTH else value

    def show_limits_of(self, settings: Settings) -> None:
        self.longest_token.setValue(settings.max_token_bytes or _ANY_LENGTH)
        self.whole_characters.setChecked(settings.whole_characters)
