"""Pruning, which takes the place of the table in the Vocabulary tab when the user asks for it.

One job works out the order in which the tokens go. That gives the cost of every size, so choosing a size
starts no job. The box `vocabulary_size` holds the chosen size, and the chart and the slider follow it.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSlider, QVBoxLayout, QWidget

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.editing.pruning import PruningOrder, check_is_prunable, pruning_order
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.ui.charts.pruning_chart import PruningChart
from bpe_explorer.ui.dialogs.files import ask_to_open
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.pins import Pins
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.fields import NumberBox
from bpe_explorer.ui.widgets.labels import ElidedLabel, named

_SLIDER_STOPS = 500
_USUAL_EXTRA_COST = 0.01  # At first, the smallest size is chosen that costs at most this share more.


class PruneView(QWidget):
    """Shows what each size would cost on the corpus, and prunes the tokenizer on show to the chosen one."""

    def __init__(
        self, workspace: Workspace, what_if: WhatIf, pins: Pins, usual_folder: Callable[[], Path]
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._what_if = what_if
        self._pins = pins
        self._usual_folder = usual_folder  # The file dialog starts there.
        self._ordering = Asker(self, workspace.worker, on_show=self._ask)
        self._order: PruningOrder | None = None
        self._is_size_chosen = False  # A new tokenizer or corpus resets this, but new pins do not.
        self._size_at_stop: Ints = np.zeros(0, np.int64)

        self.chart = PruningChart()
        self.corpus = QPushButton("Corpus…")
        self.corpus.setToolTip("Choose the text files whose tokens matter")
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Size of the pruned vocabulary")
        self.vocabulary_size = named(NumberBox(suffix=" tokens"), "Tokens to keep")
        self.prune = QPushButton("Prune")
        self.prune.setToolTip("Remove the other tokens, in a fork")
        self.summary = ElidedLabel(muted=True)
        self.unpin_all = QPushButton("Unpin All")
        self.back = QPushButton("Back to Tokens")
        self.back.setToolTip("To keep a token, select it there and choose Pin")
        self._lay_out()

        self.chart.x_chosen.connect(self._choose_nearest)
        self.slider.valueChanged.connect(self._follow_slider)
        self.vocabulary_size.valueChanged.connect(self._show_size)
        self.corpus.clicked.connect(self._ask_for_corpus)
        self.prune.clicked.connect(self._prune)
        self.unpin_all.clicked.connect(pins.clear)
        pins.changed.connect(self._ask)
        workspace.project_changed.connect(self._start_again)
        workspace.progress_changed.connect(self._enable)
        self._start_again()

    def _lay_out(self) -> None:
        # The box takes a size that cannot be had, so that the reason can be given.
        self.vocabulary_size.setMaximum(MAX_VOCABULARY_SIZE)
        self.vocabulary_size.setKeyboardTracking(False)
        self.vocabulary_size.setGroupSeparatorShown(True)
        self.prune.setProperty("primary", True)
        controls = QHBoxLayout()
        controls.addWidget(self.slider, stretch=1)
        controls.addWidget(self.vocabulary_size)
        controls.addWidget(self.prune)
        footer = QHBoxLayout()
        footer.addWidget(self.summary, stretch=1)
        for button in (self.unpin_all, self.corpus, self.back):
            footer.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.chart, stretch=1)
        layout.addLayout(controls)
        layout.addLayout(footer)

    def _start_again(self) -> None:
        self._is_size_chosen = False
        self._ordering.forget()
        self._show_message("Pruning can start when the tokenizer is ready.")
        self._ask()

    def _ask(self) -> None:
        self._show_summary()
        project = self._workspace.project
        if not project or self._workspace.growing:
            return
        try:
            check_is_prunable(project.tokenizer)
        except UserError as error:
            self._show_message(str(error))
            return
        if not project.stats:
            self._show_message("Pruning keeps the tokens that a corpus uses most. Choose one with Corpus…")
            return
        if not self._order or self._order.pinned != self._pins.ids:
            self._ordering.forget()
            self._show_message("Ordering the tokens by their uses…")
            arguments = (project.tokenizer, project.stats.cut, self._pins.ids)
            self._ordering.ask(pruning_order, arguments, self._take_order)

    def _show_summary(self) -> None:
        project = self._workspace.project
        pins = counted(len(self._pins.ids), "pinned token") if self._pins.ids else "no pinned tokens"
        self.summary.setText(f"For {project.corpus.name}, with {pins}" if project and project.corpus else "")
        self.unpin_all.setVisible(bool(self._pins.ids))

    def _show_message(self, message: str) -> None:
        """Show these words in place of the chart."""
        self._order = None
        self.chart.show_note("")
        self.chart.show_message(message)
        self._enable()

    def _take_order(self, order: PruningOrder) -> None:
        if not len(order.tokens):
            self._show_message(
                "No token can be removed. Each is in the alphabet, or is added or pinned, "
                "or is needed to make such a token."
            )
            return
        self._order = order
        largest = order.tokenizer.size - 1
        stops = np.geomspace(order.smallest, largest, _SLIDER_STOPS)
        self._size_at_stop = np.unique(stops.round().astype(np.int64))
        with QSignalBlocker(self.slider), QSignalBlocker(self.vocabulary_size):
            self.slider.setRange(0, len(self._size_at_stop) - 1)
            if self._is_size_chosen:
                self._choose_nearest(self.vocabulary_size.value())
            else:
                self._choose_nearest(order.smallest_within(_USUAL_EXTRA_COST))
        self._is_size_chosen = True
        self.chart.show_order(order)
        self._show_size()
        self._enable()

    def _follow_slider(self, stop: int) -> None:
        if self._order:
            self.vocabulary_size.setValue(int(self._size_at_stop[stop]))

    def _choose_nearest(self, size: int) -> None:
        self.vocabulary_size.setValue(self._nearest_possible(size))

    def _nearest_possible(self, size: int) -> int:
        if not self._order:
            return size
        return min(max(size, self._order.smallest), self._order.tokenizer.size - 1)

    def _show_size(self) -> None:
        size = self._nearest_possible(self.vocabulary_size.value())
        self.chart.move_cursor(size)
        self.chart.show_note(self._why_size_is_refused())
        with QSignalBlocker(self.slider):
            self.slider.setValue(int(np.searchsorted(self._size_at_stop, size)))

    def _why_size_is_refused(self) -> str:
        """Return why the vocabulary cannot have the size in the box, or "" if it can."""
        if self._order:
            try:
                self._order.removed_for(self.vocabulary_size.value())
            except UserError as error:
                return str(error)
        return ""

    def _enable(self) -> None:
        has_order = self._order is not None
        self.slider.setEnabled(has_order)
        self.vocabulary_size.setEnabled(has_order)
        self.prune.setEnabled(has_order and self._what_if.is_possible)
        self.corpus.setEnabled(self._what_if.is_possible)

    def _ask_for_corpus(self) -> None:
        if paths := ask_to_open(self, "Choose a Corpus to Prune For", self._usual_folder()):
            self._what_if.attach(Corpus.of_files(paths))

    def _prune(self) -> None:
        self.vocabulary_size.interpretText()
        if self._order:
            self._what_if.prune(self._order, self.vocabulary_size.value())
