"""A user who does anything, and mostly does not wait. pytest-qt fails on any exception or Qt warning."""

import os
import random

import pytest
from driver import LEFT, submenu_of
from effort import THOROUGH
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMessageBox, QPushButton, QTextBrowser, QWidget
from support import FRAGMENTS, sample_text

import bpe_explorer
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.corpus.lengths_page import LengthsPage
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.dialogs.extend import ExtendDialog
from bpe_explorer.ui.dialogs.sources import SourcesDialog
from bpe_explorer.ui.editor.findings import Findings
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.panels.audit_view import AuditView
from bpe_explorer.ui.panels.prune_view import PruneView
from bpe_explorer.ui.panels.vocabulary_panel import VocabularyPanel
from bpe_explorer.ui.practice.quiz import Quiz

ACTIONS = int(os.environ.get("BPE_EXPLORER_ACTIONS", 500 if THOROUGH else 200))
SEEDS = int(os.environ.get("BPE_EXPLORER_SEEDS", 3 if THOROUGH else 1))
WORDS = [
    *FRAGMENTS,
    *[" walking", " bookshelf", " the", "singing", "<s>", "<", "endoftext", ">", " पानी", "1024"],
]
TYPED = [
    "",
    "a",
    "in",
    "t + h",
    "·t+he",
    "w|alk|ing",
    "a|b",
    "#3",
    "id 99999",
    "/^.$/",
    "/(/",
    r"\w+|\W",
    "3",
    "300",
]


def is_for_pruning(button):
    return button.text() in ("Pin", "Unpin", "Unpin All", "Prune…", "Prune", "Corpus…")


def close_dialogs():
    while dialog := QApplication.activeModalWidget():
        dialog.reject()


class Monkey:
    def __init__(self, user, rng, files, saved):
        self.user, self.window, self.rng, self.files, self.saved = user, user.window, rng, files, saved
        self.unseen = [*PanelId, AuditView, PruneView, LengthsPage, Findings, Quiz]

    def act(self):
        if dialog := QApplication.activeModalWidget():
            self.rng.choice([self.type_somewhere, self.type_somewhere, self.wait, self.leave])(dialog)
            return
        weights = {
            self.click_somewhere: 40,
            self.follow_a_link: 10,
            self.choose_from_a_menu: 22,
            self.type_somewhere: 6,
            self.edit_text: 6,
            self.pick_from_a_list: 5,
            self.open_a_file: 2,
            self.train_another_model: 1,
            self.train_superbpe: 1,
            self.add_a_row: 3,
            self.pin_or_prune: 3,
            self.visit_a_view: 20 if self.unseen else 4,
            self.wait: 14,
        }
        self.rng.choices(list(weights), list(weights.values()))[0](self.window)
        QApplication.processEvents()

    def one_of(self, parent, kind, is_fit=lambda widget: True):
        found = [
            each
            for each in parent.findChildren(kind)
            if each.isVisible() and each.isEnabled() and is_fit(each)
        ]
        return self.rng.choice(found) if found else None

    def wait(self, _):
        self.user.settle()

    def leave(self, dialog):
        self.user.settle()
        if (
            isinstance(dialog, CheckedDialog | ExtendDialog | SourcesDialog)
            and dialog.main_button.isEnabled()
        ):
            QTest.mouseClick(dialog.main_button, LEFT)
        else:
            dialog.reject()

    def click_somewhere(self, window):
        self.click_at(QPoint(self.rng.randrange(window.width()), self.rng.randrange(30, window.height())))

    def click_at(self, point):
        window = self.window
        widget = window.childAt(point)
        # A menu or a list that drops down would wait for the next click.
        if widget and not isinstance(widget, QComboBox) and not getattr(widget, "menu", lambda: None)():
            QTest.mouseClick(widget, LEFT, pos=widget.mapFrom(window, point))

    def follow_a_link(self, window):
        tabs = self.rng.choice(list(window.places.tabs.values()))
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(self.rng.randrange(tabs.count())).center())
        if view := self.one_of(window, QTextBrowser, lambda each: not each.openLinks()):
            for _ in range(self.rng.randrange(1, 12)):
                view.focusNextPrevChild(True)
            QTest.keyClick(view, Qt.Key.Key_Return)

    def choose_from_a_menu(self, window):
        *menus, _lessons, _help = (submenu_of(each) for each in window.menuBar().actions())  # other windows
        menu = self.rng.choice(menus + [self.user.menu("What If")] * 3)
        entry = self.rng.choice(menu.actions())
        if not entry.isEnabled():  # A submenu that is greyed cannot be opened.
            return
        entry = (
            self.rng.choice(submenu_of(entry).actions())
            if submenu_of(entry) and submenu_of(entry).actions()
            else entry
        )
        self.user.answer_dialogs(self.saved if "Save" in entry.text() else self.rng.choice(self.files))
        if "Worksheet" in entry.text():
            self.user.answer_dialogs(self.saved.with_suffix(".html"))
        if entry.isEnabled() and entry.text() != "&Quit" and entry is not window.files.models:
            entry.trigger()

    def type_somewhere(self, parent):
        if field := self.one_of(
            parent, QWidget, lambda each: hasattr(each, "selectAll") and hasattr(each, "paste")
        ):
            QGuiApplication.clipboard().setText(self.rng.choice(TYPED))
            field.selectAll()
            field.paste()

    def edit_text(self, window):
        QGuiApplication.clipboard().setText("".join(self.rng.choices(WORDS, k=self.rng.randrange(1, 9))))
        QTest.keyClick(self.user.editor, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(
            self.user.editor, self.rng.choice([Qt.Key.Key_Backspace, Qt.Key.Key_Space, Qt.Key.Key_Home])
        )

    def pick_from_a_list(self, window):
        if box := self.one_of(window, QComboBox):
            QTest.keyClick(box, self.rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def train_another_model(self, window):
        window.panels.corpus.form.model.setCurrentIndex(
            self.rng.randrange(window.panels.corpus.form.model.count())
        )
        window.panels.corpus.training.train.trigger()

    def train_superbpe(self, window):
        window.panels.corpus.form.super_from.setValue(self.rng.choice([-1, 0, 3, 300]))
        window.panels.corpus.training.train.trigger()

    def add_a_row(self, window):
        if window.panels.compare.isVisible():
            entry = self.rng.choice(window.panels.compare.content.rows.add.menu().actions()[3:])
            is_offered = entry.isEnabled()
            entry = self.rng.choice(submenu_of(entry).actions()) if submenu_of(entry) else entry
            if is_offered and entry.isEnabled():
                entry.trigger()

    def pin_or_prune(self, window):
        panel = window.findChild(VocabularyPanel)
        if panel and (button := self.one_of(panel, QPushButton, is_for_pruning)):
            self.user.answer_dialogs(self.files[0])
            QTest.mouseClick(button, LEFT)

    def visit_a_view(self, window):
        """Bring up a view, first those that have not been on show yet, and click about in it."""
        view = self.rng.choice(self.unseen or [*PanelId])
        widget = self.bring_up(view)
        QApplication.processEvents()
        if widget and widget.isVisible():
            if view in self.unseen:
                self.unseen.remove(view)
            for _ in range(3):
                if not QApplication.activeModalWidget():
                    point = QPoint(self.rng.randint(0, widget.width()), self.rng.randint(0, widget.height()))
                    self.click_at(widget.mapTo(window, point))

    def bring_up(self, view):
        places = self.window.places
        if isinstance(view, PanelId):
            return places.bring_up(view)
        if view is Quiz:
            self.window.practice.quiz_me.trigger()
        elif view is Findings:
            places.bring_up(PanelId.TEXT)
            QGuiApplication.clipboard().setText("tensor([[3, 4, 5, -100], [6, 99999999, 7, 8]])")
            self.user.entry("Paste Ids").trigger()
            self.user.settle()
        elif view is LengthsPage:
            places.bring_up(PanelId.CORPUS)
            self.user.panel(PanelId.CORPUS).lengths_button.setChecked(True)
        else:
            places.bring_up(PanelId.VOCABULARY)
            panel = self.user.panel(PanelId.VOCABULARY)
            panel.show_table()
            QTest.mouseClick(panel.audit_button if view is AuditView else panel.prune_button, LEFT)
        return self.window.findChild(view)

    def open_a_file(self, _):
        self.user.drop(self.rng.choice(self.files))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_after_any_actions_the_colours_are_those_of_a_fresh_encoding(
    user, seed, model_files, tmp_path, monkeypatch, caplog
):
    rng = random.Random(seed)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.standardButton(rng.choice(box.buttons())))
    (corpus := tmp_path / "corpus.txt").write_text(sample_text("code", "languages"), "utf-8")
    files = [corpus, corpus, saved := tmp_path / "work.bpex"]
    files += [model_files[name] for name in ("gpt2", "llama2", "bert", "t5", "tekken", "codes")]
    languages = [RESOURCES / "parallel" / f"{name}.txt" for name in ("English", "Russian", "Thai")]
    bpe_explorer.train(languages, parity=languages).save(fair := tmp_path / "fair.bpex")
    files += [fair, fair]
    monkey = Monkey(user.answer_dialogs(corpus), rng, files, saved)
    for _ in range(ACTIONS):
        monkey.act()
    for _ in range(3 * len(monkey.unseen)):  # Some views are only for a tokenizer that was trained here.
        close_dialogs()
        if monkey.unseen:
            monkey.visit_a_view(user.settle().choose("Five words").window)
    assert not monkey.unseen
    close_dialogs()
    window = user.settle().window
    window.activateWindow()  # Offscreen, nothing gives it the focus back when a dialog closes.
    if window.panels.steps.playing:
        window.panels.steps.play.trigger()
    # Only the tokens in view have boxes, so the editor must have room for all of the text.
    user.choose("Usual Size").choose("Reset Layout").click_tab("Text").paste("The walking bookshelf, 1024.")
    user.press("Ctrl+Home").settle()
    tokenizer, step = user.workspace.project.tokenizer, user.workspace.step
    assert (
        list(user.boxes().tokens)
        == tokenizer.encode(window.state.text.text, step=step, specials=True).tolist()
    )
    assert not [record.exc_info for record in caplog.records]
