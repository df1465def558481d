"""The menu bar, which holds every action of the window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from bpe_explorer.ui.help.actions import help_actions
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.menus import MenuEntry, editing_actions, fill, menu_of, mirror_of
from bpe_explorer.ui.window.lessons_menu import LessonsMenu

if TYPE_CHECKING:
    from bpe_explorer.ui.window.main_window import MainWindow

_KEYS = QKeySequence.StandardKey
# Those that no other menu leads to, by their names in `Places`.
_PANELS = {
    "text": ("&Text", "Ctrl+E"),
    "ids": ("&Ids", "Ctrl+I"),
    "settings": ("Training &Settings",),
    "words": ("&Word List",),
    "merges": ("&Merges",),
    "next_pairs": ("&Next Pairs",),
    "chart": ("&Chart",),
    "what_if": ("What I&f",),
}


def fill_menu_bar(window: "MainWindow") -> None:
    bar = window.menuBar()
    for title, entries in (
        ("&File", _file),
        ("&Edit", _edit),
        ("&View", _view),
        ("&Tokenizer", _tokenizer),
        ("&Step", _step),
        ("&Ask", _ask),
    ):
        fill(menu := bar.addMenu(title), entries(window, menu))
    bar.addMenu(window.changes.menu)
    fill(bar.addMenu("&Compare"), [*window.compare.pages, None, *window.compare.tools])
    bar.addMenu(LessonsMenu(window, window.start_lesson))
    fill(bar.addMenu("&Help"), help_actions(window))


def _file(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    files = window.files
    quit_ = action(menu, "&Quit", window.close, _KEYS.Quit, "Ctrl+Q")
    quit_.setMenuRole(QAction.MenuRole.QuitRole)
    opening = files.open, files.models, files.open_folder, files.open_counts, files.sources.edit
    saving = files.save, files.save_as, files.export, window.figures.menu
    return [*opening, files.recent, files.paste, files.samples, None, *saving, None, quit_]


def _edit(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    panel, changes = window.text_panel, window.changes
    return [
        *editing_actions(window, panel.editor, {"undo": changes.undo, "redo": changes.redo}),
        None,
        *panel.token_actions,
        None,
        action(menu, "Select the To&ken at the Cursor", panel.describe_token, "Ctrl+K"),
        action(menu, "&Find a Merge", partial(window.places.search, "merges"), _KEYS.Find),
    ]


def _view(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    places, appearance, panels = window.places, window.appearance, QMenu("&Go to", menu)
    for name, (title, *keys) in _PANELS.items():
        panels.addAction(action(panels, title, partial(places.focus, name), *keys))
    panels.addSeparator()
    panels.addAction(action(panels, "Ne&xt Panel", partial(places.move_focus, 1), "F6"))
    panels.addAction(action(panels, "&Previous Panel", partial(places.move_focus, -1), "Shift+F6"))
    return [
        panels,
        None,
        *(dock.toggleViewAction() for dock in places.docks),
        action(menu, "&Reset Layout", places.reset),
        None,
        appearance.zoom_in,
        appearance.zoom_out,
        appearance.actual_size,
        window.presentation.toggle,
        None,
        appearance.themes,
        mirror_of(window.log_scale, "&Log Scale", menu),
    ]


def _tokenizer(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    switcher, panel = window.switcher, window.text_panel
    return [
        *(window.corpus.train, window.corpus.train_another, window.corpus.cancel, window.files.attach, None),
        mirror_of(panel.specials, "Recognise &Special Tokens", menu),
        mirror_of(panel.template, "Add the Te&mplate", menu),
        *(None, switcher.next, switcher.previous, switcher.close_one, switcher.reopen),
    ]


def _step(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    steps = window.steps
    return [
        *(steps.play, menu_of(steps.speed, "&Speed"), None),
        *(steps.first, steps.back, steps.forward, steps.last, steps.type_step, None),
        *(steps.next_change, steps.previous_change),
        mirror_of(window.merges.only_new, "&Only Merges That Add a Token", menu),
    ]


def _ask(window: "MainWindow", menu: QMenu) -> list[MenuEntry]:
    search = partial(window.places.search, "vocabulary")
    return [
        *window.questions.asks.values(),
        None,
        action(menu, "Search the &Vocabulary", search, "Ctrl+Shift+F"),
    ]
