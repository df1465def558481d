"""The box in which a source's weight is typed."""

from fractions import Fraction

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QDoubleSpinBox

from bpe_explorer.corpus.weights import MAX_WEIGHT, Weight
from bpe_explorer.ui.error_guard import guarded_returning

_DECIMALS = 3


class WeightBox(QDoubleSpinBox):
    """The box takes a few decimals, but shows only those that are needed."""

    def __init__(self, weight: Weight) -> None:
        super().__init__(prefix="× ", decimals=_DECIMALS, maximum=MAX_WEIGHT)
        self.setValue(float(weight))
        self.setAccessibleName("Weight")
        self.setToolTip("How many times the source counts, such as 3 or 0.5. 0 leaves it out.")

    @property
    def weight(self) -> Weight:
        return Fraction(f"{self.value():.{_DECIMALS}f}")

    @guarded_returning("")
    def textFromValue(self, value: float) -> str:
        locale = self.locale()
        locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
        return locale.toString(value, "f", QLocale.FloatingPointPrecisionOption.FloatingPointShortest)
