"""The menu of the Add button, above Compare's list of rows. A row is one way to cut a text."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.project.project import Project
from bpe_explorer.ui.compare.row_choice import RowKind
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import as_menu_text
from bpe_explorer.ui.widgets.menus import SEPARATOR, fill

_LONGEST_TITLE = 60  # in characters


class KindLabel(NamedTuple):
    """How the menu offers one kind of row."""

    title: str
    tip: str


KIND_LABELS = {
    RowKind.STEP: KindLabel("At Another Step", "The same tokenizer, with only its first merges"),
    RowKind.ORIGINAL: KindLabel("The Original of This Fork", "The tokenizer as it was before your changes"),
    RowKind.DROPOUT: KindLabel("With BPE-Dropout", "The same tokenizer, but each merge is skipped by chance"),
    RowKind.DYNAMIC: KindLabel(
        "With Dynamic Merges", "The same tokenizer, with more merges that it learns from your text"
    ),
    RowKind.ENTROPY: KindLabel(
        "Patches by Entropy", "Cut the bytes into patches, which start where the next byte is hard to guess"
    ),
    RowKind.FIXED: KindLabel(
        "Patches of a Fixed Size", "Cut the bytes into patches of equal length, with no tokenizer"
    ),
    RowKind.SPACES: KindLabel(
        "Patches at Spaces", "Cut the bytes into patches after each run of whitespace, with no tokenizer"
    ),
}


class AddRowMenu(QMenu):
    """The menu has three parts: the `openers` of tokenizers, the rows made from one, and other rows."""

    row_wanted = Signal(object)  # It carries a RowKind.
    training_wanted = Signal(object)  # It carries a list of ModelKinds.

    def __init__(self, parent: QWidget, openers: list[QAction]) -> None:
        super().__init__(parent)
        self._heading = QAction(self)  # It names the tokenizer that the second part is about.
        self._heading.setEnabled(False)
        self._training = self._training_menu()
        self._step = self._row_action(RowKind.STEP)
        self._original = self._row_action(RowKind.ORIGINAL)
        self._dropout = self._row_action(RowKind.DROPOUT)
        self._dynamic = self._row_action(RowKind.DYNAMIC)
        self._entropy = self._row_action(RowKind.ENTROPY)
        fill(self, [*openers, SEPARATOR, self._heading, self._training])
        fill(self, [self._step, self._original, self._dropout, self._dynamic, self._entropy, SEPARATOR])
        fill(self, [self._row_action(RowKind.FIXED), self._row_action(RowKind.SPACES)])
        self.setToolTipsVisible(True)

    def offer_rows_from(self, title: str | None, project: Project | None) -> None:
        """Name the tokenizer that new rows are made from, and enable the entries that suit its project."""
        if title is None:
            self._heading.setText("")
        else:
            self._heading.setText(as_menu_text(f"From {title[:_LONGEST_TITLE]}:"))
        self._training.setEnabled(bool(project and project.training))
        self._step.setEnabled(bool(project and project.tokenizer.last_step))
        self._original.setEnabled(bool(project and project.fork))
        self._dropout.setEnabled(bool(project and project.tokenizer.model.is_editable))
        self._dynamic.setEnabled(bool(project))
        self._entropy.setEnabled(bool(project and project.corpus and not project.corpus.is_count_table))

    def _row_action(self, kind: RowKind) -> QAction:
        label = KIND_LABELS[kind]
        entry = action(self, label.title, partial(self.row_wanted.emit, kind))
        entry.setToolTip(label.tip)
        return entry

    def _training_menu(self) -> QMenu:
        menu = QMenu("Train on the Same Corpus", self)
        menu.setToolTipsVisible(True)
        for model in MODEL_KINDS:
            entry = action(self, model.heading, partial(self.training_wanted.emit, [model]))
            entry.setToolTip(model.summary)
            menu.addAction(entry)
        menu.addSeparator()
        baselines = [model for model in MODEL_KINDS if model.is_baseline]
        menu.addAction(action(self, "All Three Baselines", partial(self.training_wanted.emit, baselines)))
        return menu
