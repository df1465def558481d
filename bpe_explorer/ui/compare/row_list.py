"""The list of rows: which are shown, the menu that adds one, and the chosen one's numbers."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.entries import PARAMETERS, RowChoice, RowKind
from bpe_explorer.ui.compare.page import controls, settled
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.widgets import menus, theme
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.icons import swatch
from bpe_explorer.ui.widgets.labels import as_tooltip, heading, named, plain_label

_BASELINES = tuple(kind for kind in MODEL_KINDS if kind.is_baseline)
_VARIANTS = {
    RowKind.STEP: ("At Another Step", "Only its first merges"),
    RowKind.ORIGINAL: ("The Original of This Fork", "As it was before your changes"),
    RowKind.DROPOUT: ("With BPE-Dropout", "Merges are left out by chance"),
    RowKind.DYNAMIC: ("With Dynamic Merges", "More merges, learned from the text at hand"),
    RowKind.FIXED: ("Patches of a Fixed Size", "No tokenizer: so many bytes at a time"),
    RowKind.SPACES: ("Patches at Spaces", "No tokenizer: a patch ends with its whitespace"),
    RowKind.ENTROPY: (
        "Patches by Entropy",
        "No tokenizer: a patch starts where the corpus's next byte is hard to guess",
    ),
}


class RowList(QWidget):
    def __init__(self, comparison: Comparison, openers: list[QAction]) -> None:
        super().__init__()
        self._comparison = comparison
        self._listed: list[RowChoice] = []
        self.list = named(QListWidget(), "Rows")
        self.add = QPushButton("Add")
        self.remove = action(self, "Remove Row", self._remove)
        self.numbers = [settled(QDoubleSpinBox()) for _ in range(max(map(len, PARAMETERS.values())))]
        self._titles = [plain_label() for _ in self.numbers]
        self._form = QFormLayout()
        self.about = plain_label(muted=True, wraps=True)
        self._variants = {
            kind: action(self, title, partial(self._add, kind)) for kind, (title, _) in _VARIANTS.items()
        }
        self._models = QMenu("Train on the Same Corpus", self)
        self._of_whom = action(self, "", lambda: None)
        self._lay_out(openers)
        self.list.itemChanged.connect(self._toggle)
        self.list.currentRowChanged.connect(self._show_chosen)
        for box in self.numbers:
            box.valueChanged.connect(self._take_numbers)
        comparison.changed.connect(self._refresh)
        self._refresh()
        theme.on_change(self._refresh)

    @property
    def chosen(self) -> RowChoice | None:
        return (
            self._listed[self.list.currentRow()] if 0 <= self.list.currentRow() < len(self._listed) else None
        )

    @property
    def _opened(self) -> OpenTokenizer | None:
        """That new rows are made from."""
        return (self.chosen.opened if self.chosen else None) or self._comparison.open_tokenizers.current

    def _lay_out(self, openers: list[QAction]) -> None:
        self.list.setProperty("card", True)
        self.list.setWordWrap(True)
        self.remove.setIconText("Remove")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        for kind, (_, tip) in _VARIANTS.items():
            self._variants[kind].setToolTip(tip)
        for model in MODEL_KINDS:
            self._models.addAction(entry := action(self, model.heading, partial(self._train, model)))
            entry.setToolTip(model.summary)
        menus.fill(
            self._models, [None, action(self, "All Three Baselines", partial(self._train, *_BASELINES))]
        )
        self._of_whom.setEnabled(False)
        variants, menu = list(self._variants.values()), QMenu(self)
        menus.fill(
            menu,
            [*openers, None, self._of_whom, self._models, *variants[:4], variants[6], None, *variants[4:6]],
        )
        for each in (menu, self._models):
            each.setToolTipsVisible(True)
        self.add.setMenu(menu)
        for title, box in zip(self._titles, self.numbers, strict=True):
            self._form.addRow(title, box)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(controls(heading("Rows"), None, button_for(self.remove), self.add))
        layout.addWidget(self.list, 1)
        layout.addLayout(self._form)
        layout.addWidget(self.about)

    def _refresh(self) -> None:
        chosen, self._listed = self.chosen, list(self._comparison.entries)
        with QSignalBlocker(self.list):
            while self.list.count() > len(self._listed):
                self.list.takeItem(self.list.count() - 1)
            for at, entry in enumerate(self._listed):
                item = self.list.item(at) or QListWidgetItem(self.list)
                item.setText(entry.row.name if entry.row else self._name_without_row(entry))
                item.setToolTip(as_tooltip(item.text()))
                colours, is_drawn = theme.current(), entry.row and entry.is_shown
                item.setIcon(swatch(colours.of_series(entry.colour or 0) if is_drawn else colours.line))
                item.setCheckState(Qt.CheckState.Checked if entry.is_shown else Qt.CheckState.Unchecked)
            self.list.setCurrentRow(self._listed.index(chosen) if chosen in self._listed else -1)
        self._show_chosen()

    def _name_without_row(self, entry: RowChoice) -> str:
        kind = f": {_VARIANTS[entry.kind][0]}" if entry.kind in _VARIANTS else ""
        return (
            self._comparison.title_of(entry) + kind + " (opening…)" * (entry.is_shown and not entry.problem)
        )

    def _show_chosen(self) -> None:
        entry, project = self.chosen, self._comparison.project_of(self._opened)
        parameters = PARAMETERS.get(entry.kind, ()) if entry else ()
        for at, (title, box) in enumerate(zip(self._titles, self.numbers, strict=True)):
            self._form.setRowVisible(box, at < len(parameters))
            if entry and at < len(parameters):
                each, last = parameters[at], project.tokenizer.last_step if project else 0
                title.setText(each.title)
                box.setAccessibleName(each.title)
                box.setToolTip(each.tip)
                with QSignalBlocker(box):
                    box.setDecimals(0 if each.stride == 1 else 2)
                    box.setRange(each.lowest, last if entry.kind is RowKind.STEP else each.highest)
                    box.setSingleStep(each.stride)
                    box.setValue(entry.values[at])
        self.remove.setEnabled(bool(entry and entry.kind is not RowKind.TOKENIZER))
        is_on_disk = bool(entry and not entry.row and not entry.is_shown)
        self.about.setText(entry.problem or "It is opened when you tick it." * is_on_disk if entry else "")
        self.about.setVisible(bool(self.about.text()))
        self._of_whom.setText(f"From {self._opened.title[:60].replace('&', '&&')}:" if self._opened else "")
        self._models.setEnabled(bool(project and project.training))
        for kind, need in (
            (RowKind.STEP, project and project.tokenizer.last_step),
            (RowKind.ORIGINAL, project and project.fork),
            (RowKind.DROPOUT, project and project.tokenizer.model.is_editable),
            (RowKind.DYNAMIC, project),
            (RowKind.ENTROPY, project and project.corpus and not project.corpus.is_count_table),
        ):
            self._variants[kind].setEnabled(bool(need))

    def _toggle(self, item: QListWidgetItem) -> None:
        self._listed[self.list.row(item)].is_shown = item.checkState() == Qt.CheckState.Checked
        self._comparison.refresh()

    def _take_numbers(self) -> None:
        if entry := self.chosen:
            entry.values = [box.value() for box in self.numbers[: len(entry.values)]]
            self._comparison.refresh()

    def _add(self, kind: RowKind) -> None:
        entry = self._comparison.add(kind, self._opened)
        self.list.setCurrentRow(self._listed.index(entry) if entry in self._listed else -1)

    def _remove(self) -> None:
        if self.chosen:
            self._comparison.remove(self.chosen)

    def _train(self, *models: ModelKind) -> None:
        if self._opened:
            self._comparison.train(self._opened, *models)
