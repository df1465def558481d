"""The base of the Compare tab's pages.

To add a page, subclass `ComparePage`, give it a `PanelId` and a row in `page_list.py`, and make it in
`panel.py`.
"""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.figures.offer import FigureOffer
from bpe_explorer.ui.widgets.containers import Holder

NO_ROWS = "Tick a row on the left, or add one."


class ComparePage(QWidget):
    """A page does its work only while it is on show, and catches up each time that it appears."""

    uses_files = False  # If this is true, the list of held-out files is shown beside the page.

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.comparison = comparison
        self.task = comparison.activity.new_task()  # It runs the page's main job in the background.
        self.editor_slot: Holder | None = None  # A page that has this borrows the window's text editor.
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(5)
        comparison.changed.connect(self.refresh_if_shown)

    @property
    def sheet(self) -> Sheet | None:
        """The table that the Export button writes, or None if there is none yet."""
        raise NotImplementedError

    def offer_figure(self) -> FigureOffer:
        """Offer the page's figure. A page has this if its row in `page_list.py` names a figure."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Bring the page up to date with the comparison. Anything slow is left to `task`."""
        raise NotImplementedError

    def refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
