"""The Help menu."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from bpe_explorer import __version__
from bpe_explorer.ui.help.manual import Manual
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.menus import SEPARATOR, fill

_ABOUT = f"""BPE Explorer {__version__}

Train a tokenizer, step through it, and see why a word split.

It is free software, under the MIT licence. It uses Qt and PySide6, under the GNU Lesser General Public \
License, version 3."""


class HelpMenu(QMenu):
    def __init__(self, window: QWidget) -> None:
        super().__init__("&Help", window)
        self._window = window
        self._manual: Manual | None = None  # Its window is made when it is first wanted, and then kept.
        # On macOS, Qt's standard key for help is ⌘?, which the system takes to search the menus.
        guide = action(self, "User &Guide", partial(self._open_manual, "guide.md"), "F1")
        marks = action(self, "Colours and &Marks", partial(self._open_manual, "guide.md#marks"))
        keys = action(self, "&Keys", partial(self._open_manual, "guide.md#keys"))
        about = action(self, "&About BPE Explorer", self._say_about)
        about.setMenuRole(QAction.MenuRole.AboutRole)
        about_qt = action(self, "About &Qt", lambda: QMessageBox.aboutQt(window))
        about_qt.setMenuRole(QAction.MenuRole.AboutQtRole)
        fill(self, [guide, marks, keys, SEPARATOR, about, about_qt])

    def _open_manual(self, link: str) -> None:
        if not self._manual:
            self._manual = Manual(self._window)
        self._manual.bring_up(link)

    def _say_about(self) -> None:
        QMessageBox.about(self._window, "About BPE Explorer", _ABOUT)
