"""The dialog that asks for a corpus from which a tokenizer is to learn more merges, and how many."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QSpinBox,
    QWidget,
)

from bpe_explorer.core.editing.new_characters import has_byte_fallback
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.files import ask_to_open
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.fields import LARGEST_IN_SPIN_BOX
from bpe_explorer.ui.widgets.goal_fields import GoalFields
from bpe_explorer.ui.widgets.labels import ElidedLabel, plain_label
from bpe_explorer.ui.widgets.limit_fields import LimitFields

_USUAL_MERGES = 1000


class ExtendDialog(QDialog):
    """The dialog only asks, and its owner extends the tokenizer. The file dialog opens in `folder`."""

    # It carries the corpus, the settings to train with, and whether to add characters to the alphabet.
    chosen = Signal(object, object, bool)

    def __init__(self, parent: QWidget, project: Project, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Extend from a Corpus")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # Ties between pairs are broken by the rule that trained the project, or else by the default one.
        self._ties = project.training.settings.ties if project.training else None
        self._folder = folder
        self._corpus: Corpus | None = None
        self.corpus_name = ElidedLabel()
        self.corpus_name.setText("None chosen")
        self.choose = QPushButton("Choose Files…", autoDefault=False)
        self._goal = GoalFields(start="tokenizer")
        self.merges = self._goal.merges
        self.vocabulary_size = self._goal.vocabulary_size
        self._suggest_goal(project)
        self.min_count = QSpinBox(minimum=1, maximum=LARGEST_IN_SPIN_BOX, value=Settings.min_count)
        self.limits = LimitFields()
        if project.training:
            self.limits.show_limits_of(project.training.settings)
        self.add_characters = QCheckBox("Add new characters", self)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.main_button = buttons.addButton("Extend", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(project, buttons)
        self.choose.clicked.connect(self._ask_for_files)
        buttons.accepted.connect(self._accept_choice)
        buttons.rejected.connect(self.reject)

    def _suggest_goal(self, project: Project) -> None:
        """After a prune, the goal is the original's size, so that a model keeps its number of rows."""
        size = project.tokenizer.size
        original_size = project.family.original.tokenizer.size
        self.merges.setMinimum(1)
        # New characters add tokens without merges, and a merge may make an old token.
        self._goal.set_alphabet_size(size, is_exact=False)
        if project.is_pruned and size < original_size:
            self._goal.show_goal_of(Settings.of(vocabulary_size=original_size))
        else:
            self._goal.show_goal_of(Settings.of(merges=_USUAL_MERGES))

    def _lay_out(self, project: Project, buttons: QDialogButtonBox) -> None:
        self.main_button.setProperty("primary", True)
        self.main_button.setEnabled(False)
        about = (
            f"A fork of {project.name} gets more merges, learned from a new corpus. "
            f"Its {project.tokenizer.size:,} tokens keep their ids, and the new ones come after them."
        )
        if project.is_pruned:
            original_size = project.family.original.tokenizer.size
            about += f" An export renumbers the ids. The original has {original_size:,} tokens."
        files = QHBoxLayout()
        files.addWidget(self.corpus_name, 1)
        files.addWidget(self.choose)
        form = QFormLayout(self)
        form.setVerticalSpacing(10)
        form.addRow(plain_label(about, wraps=True))
        form.addRow("Corpus", files)
        form.addRow("More merges", self.merges)
        form.addRow("Or a total size", self.vocabulary_size)
        form.addRow("Minimum count", self.min_count)
        form.addRow("Longest new token", self.limits.longest_token)
        form.addRow("", self.limits.whole_characters)
        form.addRow("", self.add_characters)
        form.setRowVisible(self.add_characters, has_byte_fallback(project.tokenizer))
        self.add_characters.setToolTip(
            "Give a token to each character that would be fallback bytes, so that merges can join it"
        )
        form.addRow(buttons)
        self.setMinimumWidth(theme.scaled(440))

    def _ask_for_files(self) -> None:
        if paths := ask_to_open(self, "Choose the Corpus", self._folder):
            self._corpus = Corpus.of_files(paths)
            self.corpus_name.setText(self._corpus.name)
            self.main_button.setEnabled(True)

    def _accept_choice(self) -> None:
        settings = Settings.of(
            ties=self._ties,
            merges=self.merges.value() if self._goal.is_by_merges else None,
            vocabulary_size=self.vocabulary_size.value(),
            min_count=self.min_count.value(),
            max_token_bytes=self.limits.max_token_bytes,
            whole_characters=self.limits.whole_characters.isChecked(),
        )
        self.accept()
        self.chosen.emit(self._corpus, settings, self.add_characters.isChecked())
