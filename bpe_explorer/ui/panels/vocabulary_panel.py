"""The Vocabulary tab: the table of tokens, with the buttons that pin, prune, export and audit them.

The audit and the pruning each take the table's place. `vocabulary_table.py` has the table and its search.
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from bpe_explorer.audit.page import write_page
from bpe_explorer.compare.token_sheet import tokens_for_pasting, write_tokens
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.dialogs.files import ask_to_save
from bpe_explorer.ui.panels.audit_view import AuditView
from bpe_explorer.ui.panels.prune_view import PruneView
from bpe_explorer.ui.panels.vocabulary_table import VocabularyTable
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.file_writer import FileWriter
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace


class VocabularyPanel(VocabularyTable):
    """The panel shows one of three views: the table, the audit or the pruning."""

    text_wanted = Signal(str)  # It carries an example of the audit, for the editor.
    audit_toggled = Signal(bool)  # It carries whether the audit is now on show.
    said = Signal(object)  # It carries a message for the status bar.

    def __init__(
        self,
        workspace: Workspace,
        facts: CorpusFacts,
        what_if: WhatIf,
        writer: FileWriter,
        usual_folder: Callable[[], Path],
    ) -> None:
        super().__init__(workspace, facts)
        self._writer = writer
        self._usual_folder = usual_folder  # The file dialog starts there.
        self._copying = Channel(workspace.worker, Priority.TASK)

        self.audit = AuditView(workspace, usual_folder)
        self.pruning = PruneView(workspace, what_if, self._pins, usual_folder)
        self.pin = QPushButton("Pin")
        self.pin.setToolTip("Pinned tokens stay when the vocabulary is pruned")
        self.prune_button = QPushButton("Prune…")
        self.prune_button.setToolTip("Keep only the tokens that a corpus uses most")
        self.export = QPushButton("Export…")
        self.audit_button = QPushButton("Audit")
        self._lay_out_footer()

        self.listed.connect(self._show_buttons)
        self.table.copy_wanted.connect(self._copy)
        self.export.clicked.connect(self._export)
        self.table.selectionModel().selectionChanged.connect(self._show_pin_button)
        self.pin.clicked.connect(self._toggle_pins)
        self._pins.changed.connect(self._show_pin_button)
        self.prune_button.clicked.connect(lambda: self._show_only(self.pruning))
        self.pruning.back.clicked.connect(self.show_table)
        self.audit_button.clicked.connect(self._toggle_audit)
        self.audit.changed.connect(self._show_buttons)
        self.audit.story_wanted.connect(self.story_wanted)
        self.audit.text_wanted.connect(self.text_wanted)

    def show_table(self) -> None:
        self._show_only(self.table)

    def _lay_out_footer(self) -> None:
        for view in (self.audit, self.pruning):
            view.hide()
            self.rows.addWidget(view)
        footer = QHBoxLayout()
        footer.addWidget(self.summary, stretch=1)
        footer.addStretch()  # It keeps the buttons in their place while the summary is hidden.
        for button in (self.pin, self.prune_button, self.export, self.audit_button):
            footer.addWidget(button)
        self.rows.addLayout(footer)
        self._show_buttons()

    def _toggle_audit(self) -> None:
        """Put the audit in the place of the table and its controls, or the other way round."""
        self._show_only(self.audit if self.audit.isHidden() else self.table)

    def _show_only(self, view: QWidget) -> None:
        """Show the table, the audit or the pruning, with the controls that belong to it."""
        for widget in (self.search, self.trait, self.script, self.order, self.table, self.summary):
            widget.setVisible(view is self.table)
        for button in (self.pin, self.prune_button):
            button.setVisible(view is self.table)
        for button in (self.export, self.audit_button):
            button.setVisible(view is not self.pruning)
        self.audit.setVisible(view is self.audit)
        self.pruning.setVisible(view is self.pruning)
        self._show_buttons()
        self.audit_toggled.emit(view is self.audit)

    def _show_buttons(self) -> None:
        self._show_pin_button()
        if self.audit.isHidden():
            self.audit_button.setText("Audit")
            self.audit_button.setToolTip("Check for lost text, odd tokens and a bad fit to the model")
            self.export.setToolTip("Save the listed tokens as CSV, or the selected ones if there are several")
            self.export.setEnabled(len(self._token_in_row) > 0)
        else:
            self.audit_button.setText("Back to Tokens")
            self.audit_button.setToolTip("")
            self.export.setToolTip("Save the audit as one HTML page")
            self.export.setEnabled(self.audit.report is not None)

    def _show_pin_button(self) -> None:
        tokens = self._pins.pinnable(self._selected_tokens())
        self.pin.setEnabled(len(tokens) > 0)
        self.pin.setText("Unpin" if len(tokens) and self._pins.has_all(tokens) else "Pin")

    def _toggle_pins(self) -> None:
        self._pins.toggle(self._pins.pinnable(self._selected_tokens()))

    def _copy(self) -> None:
        assert self._census
        tokens = self._selected_tokens()

        def put_on_clipboard(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self.said.emit(f"Copied {counted(len(tokens), 'token')}.")

        self._copying.submit(tokens_for_pasting(self._census, tokens), put_on_clipboard)

    def _export(self) -> None:
        project = self._workspace.project
        if not project:
            return
        folder = self._usual_folder()
        if self.audit.isHidden():
            self._export_tokens(folder / f"{project.file_stem}-tokens.csv", project.inputs)
        else:
            inputs = (*project.inputs, *self.audit.paths)
            self._export_audit(folder / f"{project.file_stem}-audit.html", inputs)

    def _export_tokens(self, suggested: Path, inputs: tuple[Path, ...]) -> None:
        census = self._census
        selected = self._selected_tokens()
        tokens = selected if len(selected) > 1 else self._token_in_row
        how_many = counted(len(tokens), "token")
        if census and (path := ask_to_save(self, f"Export {how_many}", "CSV", suggested)):
            job = write_tokens(census, tokens, path, inputs)
            self._writer.write(job, lambda: self.said.emit(f"Saved {how_many} in {path}."))

    def _export_audit(self, suggested: Path, inputs: tuple[Path, ...]) -> None:
        report = self.audit.report
        if report and (path := ask_to_save(self, "Export the Audit", "HTML", suggested)):
            self._writer.write(write_page(report, path, inputs), lambda: self.said.emit(f"Saved {path}."))
