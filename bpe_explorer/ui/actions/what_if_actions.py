"""The What If menu's actions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QMenu, QPlainTextEdit, QWidget

from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.display import counted, quoted_rule
from bpe_explorer.ui.dialogs.files import Button, ask
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import menus
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.labels import as_tooltip


class WhatIfActions(QObject):
    picking_started = Signal()

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        text: UserText,
        what_if: WhatIf,
        folder: Callable[[], Path],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._text = text
        self._what_if = what_if
        self._folder = folder
        self._typed: dict[type, str] = {}  # in each dialog, when it was last closed
        self.ban = action(self, "&Ban This Merge", lambda: what_if.ban(workspace.merge_in_view), "Ctrl+B")
        self.move = action(
            self, "&Move This Merge…", lambda: self.ask_to_move(workspace.merge_in_view), "Ctrl+M"
        )
        self.force = action(self, "&Force a Merge…", lambda: self.ask_to_move(0), "Ctrl+Shift+M")
        self.workbench = action(self, "&Pattern Workbench…", self._open_workbench, "Ctrl+Shift+P")
        self.from_alphabet = action(self, "Start from the &Alphabet", self._start_picking)
        self.rules = action(self, "Write the Ru&les…", self._ask_for_rules)
        self.extend = action(self, "&Extend from a Corpus…", self._ask_to_extend)
        self.undo = action(self, "&Undo Change", what_if.undo, "Ctrl+Alt+Z")
        self.redo = action(self, "&Redo Change", what_if.redo, "Ctrl+Alt+Shift+Z")
        self.new_fork = action(self, "&New Fork", what_if.new_fork)
        self.delete_fork = action(self, "&Delete This Fork", self._delete_fork)
        short = {
            self.ban: "Ban",
            self.move: "Move…",
            self.from_alphabet: "By hand",
            self.undo: "Undo",
            self.redo: "Redo",
        }
        for each, name in short.items():
            each.setIconText(name)
        self.from_alphabet.setToolTip("Start a fork from the alphabet, and pick each merge yourself")
        self.ties = QMenu("&Tie Rule", window)
        for rule in Ties:
            self.ties.addAction(entry := action(self, rule.value, partial(self._change_ties, rule)))
            entry.setCheckable(True)
        self.menu = QMenu("&What If", window)
        changes: list[menus.MenuEntry] = [self.ban, self.move, self.force, self.workbench, self.ties]
        own = [self.from_alphabet, self.rules, self.extend]
        menus.fill(
            self.menu,
            [*changes, None, *own, None, self.undo, self.redo, None, self.new_fork, self.delete_fork],
        )
        for signal in (workspace.step_changed, workspace.selection_changed, workspace.progress_changed):
            signal.connect(self._enable)
        for each in (self.ban, self.move):
            each.hovered.connect(self._name_the_merge)
        what_if.changed.connect(lambda _: self._typed.clear())
        self._enable()

    def ask_to_move(self, step: int) -> None:
        """Step 0 asks for a new merge."""
        from bpe_explorer.ui.dialogs.placing import PlacingDialog

        if project := self._workspace.project:
            dialog = PlacingDialog(self._window, self._workspace.worker, project, step, self._workspace.step)
            dialog.chosen.connect(lambda force: self._what_if.force(force.rule, force.step))
            dialog.open()

    def _enable(self) -> None:
        project, is_possible = self._workspace.project, self._what_if.is_possible
        fork, training = (project.fork, project.training) if project else (None, None)
        needs: dict[QAction, object] = {
            **dict.fromkeys((self.force, self.from_alphabet, self.rules, self.extend, self.new_fork), True),
            **dict.fromkeys((self.ban, self.move), self._workspace.merge_in_view),
            self.ties.menuAction(): training,
            self.undo: fork and fork.edits,
            self.redo: fork and fork.undone,
            self.delete_fork: fork,
        }
        for each, need in needs.items():
            each.setEnabled(is_possible and bool(need))
        for entry in self.ties.actions():
            entry.setChecked(bool(training and training.settings.ties == entry.text()))

    def _name_the_merge(self) -> None:
        if (project := self._workspace.project) and (step := self._workspace.merge_in_view):
            merge = f"{quoted_rule(project.tokenizer.rule_at(step))} (step {step:,})"
            self.ban.setToolTip(as_tooltip(f"What if {merge} were never made?", "Try it in a fork (Ctrl+B)"))
            self.move.setToolTip(
                as_tooltip(f"What if {merge} came earlier, or later?", "Try it in a fork (Ctrl+M)")
            )

    def _change_ties(self, ties: Ties) -> None:
        project = self._workspace.project
        if project and project.training and project.training.settings.ties is not ties:
            self._what_if.retrain(replace(project.training.settings, ties=ties))
        self._enable()

    def _start_picking(self) -> None:
        self._what_if.write_by_hand()
        self.picking_started.emit()

    def _ask_for_rules(self) -> None:
        from bpe_explorer.ui.dialogs.rules import RulesDialog

        if project := self._workspace.project:
            dialog = RulesDialog(self._window, self._workspace, project, self._text.text)
            dialog.chosen.connect(self._what_if.write_by_hand)
            self._open_with_memory(dialog, dialog.rules)

    def _ask_to_extend(self) -> None:
        from bpe_explorer.ui.dialogs.extend import ExtendDialog

        if project := self._workspace.project:
            dialog = ExtendDialog(self._window, project, self._folder())
            dialog.chosen.connect(self._what_if.extend)
            dialog.open()

    def _open_workbench(self) -> None:
        from bpe_explorer.ui.dialogs.workbench import Workbench

        if project := self._workspace.project:
            dialog = Workbench(self._window, self._workspace.worker, project, self._text.text)
            dialog.chosen.connect(self._what_if.change_pattern)
            self._open_with_memory(dialog, dialog.pattern)

    def _open_with_memory(self, dialog: QDialog, field: QPlainTextEdit) -> None:
        """What was typed there comes back, until a change is made to a fork."""
        kind, given = type(dialog), field.toPlainText()
        if kind in self._typed:
            field.selectAll()
            field.insertPlainText(self._typed.pop(kind))
        dialog.finished.connect(
            lambda: self._typed.update({kind: field.toPlainText()} if field.toPlainText() != given else {})
        )
        dialog.open()

    def _delete_fork(self) -> None:
        if not self._workspace.project or not (fork := self._workspace.project.fork):
            return
        question = f"Delete {fork.name} and its {counted(len(fork.edits), 'change')}? This cannot be undone."
        if not fork.edits or ask(self._window, "Delete Fork", question, Button.Yes) == Button.Yes:
            self._what_if.delete_fork(fork.number)
