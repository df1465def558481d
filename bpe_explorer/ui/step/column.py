"""What the Step panel's three columns share: a heading that is one line of the algorithm, and their cells."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from bpe_explorer.analysis.step.excerpt import Chip, Room
from bpe_explorer.ui.state.phases import Phase
from bpe_explorer.ui.widgets.cells import MARGIN, ChipsCell, room_for_chip
from bpe_explorer.ui.widgets.chip_table import ChipTable
from bpe_explorer.ui.widgets.labels import ElidedLabel, heading, restyle

_GAP = 4  # pixels


class PhaseColumn(QWidget):
    """A heading such as "1 Count every pair", above what a subclass adds to `rows`."""

    def __init__(self, phase: Phase) -> None:
        super().__init__()
        self.phase = phase
        self.line = QFrame()
        self.line.setProperty("algorithm", True)
        self.rest_of_line = ElidedLabel()
        line_layout = QHBoxLayout(self.line)
        line_layout.setContentsMargins(MARGIN, 1, 0, 1)
        line_layout.setSpacing(_GAP)
        line_layout.addWidget(heading(f"{phase.value}  {phase.name.capitalize()}"))
        line_layout.addWidget(self.rest_of_line, stretch=1)

        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(_GAP)
        self.rows.addWidget(self.line)

    @property
    def is_lit(self) -> bool:
        return bool(self.line.property("lit"))

    def light(self, is_lit: bool) -> None:
        """Mark this as the line of the algorithm that is running, or take the mark away."""
        if is_lit != self.is_lit:
            self.line.setProperty("lit", is_lit)
            for widget in (self.line, *self.line.findChildren(QWidget)):
                restyle(widget)


def cell_of(chips: Sequence[Chip]) -> ChipsCell:
    """Return a cell in which the tokens that the merge joins are coloured."""
    coloured = frozenset(index for index, chip in enumerate(chips) if chip.is_joined)
    return ChipsCell(
        tuple(chip.token for chip in chips), tuple(chip.label for chip in chips), coloured=coloured
    )


def room_in(table: ChipTable, column: int) -> Room:
    return Room(table.columnWidth(column) - 2 * MARGIN, room_for_chip)
