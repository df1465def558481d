"""The What If menu. Its actions ask for any details in a dialog, and leave the change itself to `WhatIf`.

Each change goes into a fork: a copy of the tokenizer with a list of edits, which can be undone.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QMenu, QPlainTextEdit, QWidget

from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.display import counted, quoted_rule
from bpe_explorer.project.edits import Force
from bpe_explorer.ui.dialogs.extend import ExtendDialog
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.dialogs.force_merge import dialog_to_add, dialog_to_move
from bpe_explorer.ui.dialogs.rules import RulesDialog
from bpe_explorer.ui.dialogs.specials import AddSpecialsDialog, RenameSpecialDialog
from bpe_explorer.ui.dialogs.workbench import WorkbenchDialog
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.menus import SEPARATOR, fill
from bpe_explorer.ui.widgets.platform_keys import key_name


class WhatIfActions(QObject):
    picking_started = Signal()  # The user is about to pick each merge by hand.

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        text: UserText,
        what_if: WhatIf,
        usual_folder: Callable[[], Path],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._text = text
        self._what_if = what_if
        self._usual_folder = usual_folder  # The file dialog starts there.
        self._last_typed: dict[type[QDialog], str] = {}  # Each dialog held this when it last closed.

        self.ban = action(self, "&Ban This Merge", lambda: what_if.ban(workspace.merge_in_view), "Ctrl+B")
        self.move = action(
            self, "&Move This Merge…", lambda: self.ask_to_move(workspace.merge_in_view), "Ctrl+M"
        )
        self.force = action(self, "&Force a Merge…", self._ask_for_merge, "Ctrl+Shift+M")
        self.workbench = action(self, "&Pattern Workbench…", self._open_workbench, "Ctrl+Shift+P")
        self.from_alphabet = action(self, "Start from the &Alphabet", self._start_picking)
        self.rules = action(self, "Write the Ru&les…", self._ask_for_rules)
        self.extend = action(self, "&Extend from a Corpus…", self._ask_to_extend)
        self.add_specials = action(self, "Add &Special Tokens…", self._ask_to_add_specials)
        self.rename_special = action(self, "Rename a Special T&oken…", self._ask_to_rename_special)
        self.undo = action(self, "&Undo Change", what_if.undo, "Ctrl+Shift+B")
        self.redo = action(self, "&Redo Change", what_if.redo, "Ctrl+Shift+R")
        self.new_fork = action(self, "&New Fork", what_if.new_fork)
        self.delete_fork = action(self, "&Delete This Fork", self._delete_fork)
        self.ties = QMenu("&Tie Rule", window)
        self._tie_entries: dict[Ties, QAction] = {}
        self.menu = QMenu("&What If", window)
        self._name_the_buttons()
        self._fill_menus()

        for signal in (workspace.step_changed, workspace.selection_changed, workspace.progress_changed):
            signal.connect(self._enable)
        self.ban.hovered.connect(self._name_the_merge)
        self.move.hovered.connect(self._name_the_merge)
        what_if.changed.connect(lambda _: self._last_typed.clear())
        self._enable()

    def ask_to_move(self, step: int) -> None:
        """Ask where the merge of this step should go instead, and force it there."""
        if project := self._workspace.project:
            dialog = dialog_to_move(self._window, self._workspace.worker, project, step)
            dialog.chosen.connect(self._force)
            dialog.open()

    def _ask_for_merge(self) -> None:
        if project := self._workspace.project:
            dialog = dialog_to_add(self._window, self._workspace.worker, project, self._workspace.step)
            dialog.chosen.connect(self._force)
            dialog.open()

    def _force(self, force: Force) -> None:
        self._what_if.force(force.rule, force.step)

    def _name_the_buttons(self) -> None:
        """Set the short texts that the actions have as buttons in the panels."""
        self.ban.setIconText("Ban")
        self.move.setIconText("Move…")
        self.undo.setIconText("Undo")
        self.redo.setIconText("Redo")
        self.from_alphabet.setIconText("By hand")
        self.from_alphabet.setToolTip("Start a fork from the alphabet, and pick each merge yourself")

    def _fill_menus(self) -> None:
        for ties in Ties:
            entry = action(self, ties.value, partial(self._change_ties, ties))
            entry.setCheckable(True)
            self.ties.addAction(entry)
            self._tie_entries[ties] = entry
        fill(self.menu, [self.ban, self.move, self.force, self.workbench, self.ties, SEPARATOR])
        fill(self.menu, [self.from_alphabet, self.rules, self.extend, SEPARATOR])
        fill(self.menu, [self.add_specials, self.rename_special, SEPARATOR])
        fill(self.menu, [self.undo, self.redo, SEPARATOR])
        fill(self.menu, [self.new_fork, self.delete_fork])

    def _enable(self) -> None:
        project = self._workspace.project
        fork = project.fork if project else None
        training = project.training if project else None
        can_change = self._what_if.is_possible
        for entry in (self.force, self.from_alphabet, self.rules, self.extend, self.new_fork):
            entry.setEnabled(can_change)
        self.add_specials.setEnabled(can_change)
        self.rename_special.setEnabled(can_change and bool(project and project.tokenizer.pipeline.added))
        for entry in (self.ban, self.move):
            entry.setEnabled(can_change and self._workspace.merge_in_view > 0)
        self.undo.setEnabled(can_change and bool(fork and fork.edits))
        self.redo.setEnabled(can_change and bool(fork and fork.undone))
        self.delete_fork.setEnabled(can_change and bool(fork))
        self.ties.menuAction().setEnabled(can_change and bool(training))
        for ties, entry in self._tie_entries.items():
            entry.setChecked(bool(training and training.settings.ties == ties))

    def _name_the_merge(self) -> None:
        """Say in the tooltips of Ban and Move which merge they would change."""
        project = self._workspace.project
        step = self._workspace.merge_in_view
        if not project or not step:
            return
        merge = f"{quoted_rule(project.tokenizer.rule_at(step))} (step {step:,})"
        self.ban.setToolTip(
            as_tooltip(f"What if {merge} were never made?", f"Try it in a fork ({key_name('Ctrl+B')})")
        )
        self.move.setToolTip(
            as_tooltip(f"What if {merge} came earlier, or later?", f"Try it in a fork ({key_name('Ctrl+M')})")
        )

    def _change_ties(self, ties: Ties) -> None:
        project = self._workspace.project
        if project and project.training and project.training.settings.ties is not ties:
            self._what_if.retrain(replace(project.training.settings, ties=ties))
        self._enable()  # The click has moved the tick, but that must show the rule that is in force.

    def _start_picking(self) -> None:
        self._what_if.write_by_hand()
        self.picking_started.emit()

    def _ask_for_rules(self) -> None:
        if project := self._workspace.project:
            dialog = RulesDialog(self._window, self._workspace, project, self._text.text)
            dialog.chosen.connect(self._what_if.write_by_hand)
            self._open_as_last_typed(dialog, dialog.rules)

    def _ask_to_extend(self) -> None:
        if project := self._workspace.project:
            dialog = ExtendDialog(self._window, project, self._usual_folder())
            dialog.chosen.connect(self._what_if.extend)
            dialog.open()

    def _ask_to_add_specials(self) -> None:
        if project := self._workspace.project:
            dialog = AddSpecialsDialog(self._window, self._workspace.worker, project.tokenizer)
            dialog.chosen.connect(self._what_if.change_specials)
            self._open_as_last_typed(dialog, dialog.names)

    def _ask_to_rename_special(self) -> None:
        workspace = self._workspace
        if project := workspace.project:
            dialog = RenameSpecialDialog(
                self._window, workspace.worker, project.tokenizer, workspace.selected
            )
            dialog.chosen.connect(self._what_if.change_specials)
            dialog.open()

    def _open_workbench(self) -> None:
        if project := self._workspace.project:
            dialog = WorkbenchDialog(self._window, self._workspace.worker, project, self._text.text)
            dialog.chosen.connect(self._what_if.change_pattern)
            self._open_as_last_typed(dialog, dialog.pattern)

    def _open_as_last_typed(self, dialog: QDialog, field: QPlainTextEdit) -> None:
        """Open the dialog with what was last typed in its field. A change to a fork forgets that."""
        kind = type(dialog)
        usual_text = field.toPlainText()
        if kind in self._last_typed:
            field.selectAll()
            field.insertPlainText(self._last_typed.pop(kind))

        def keep_typing() -> None:
            if field.toPlainText() != usual_text:
                self._last_typed[kind] = field.toPlainText()

        dialog.finished.connect(keep_typing)
        dialog.open()

    def _delete_fork(self) -> None:
        project = self._workspace.project
        if not project or not project.fork:
            return
        fork = project.fork
        question = f"Delete {fork.name} and its {counted(len(fork.edits), 'change')}? This cannot be undone."
        if not fork.edits or ask(self._window, "Delete Fork", question, Button.Yes) == Button.Yes:
            self._what_if.delete_fork(fork.number)
