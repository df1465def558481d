"""The Help menu's actions."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMessageBox, QWidget

from bpe_explorer import __version__
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.menus import MenuEntry

if TYPE_CHECKING:
    from bpe_explorer.ui.help.manual import Manual

_ABOUT = f"""BPE Explorer {__version__}

Train a tokenizer, step through it, and see why a word split.

It is free software, under the MIT licence. It uses Qt and PySide6, under the GNU Lesser General Public \
License, version 3."""


def help_actions(window: QWidget) -> list[MenuEntry]:
    @cache
    def manual() -> "Manual":
        from bpe_explorer.ui.help.manual import Manual

        return Manual(window)

    def page(title: str, link: str, *keys: QKeySequence.StandardKey) -> QAction:
        return action(window, title, lambda: manual().bring_up(link), *keys)

    about = action(
        window, "&About BPE Explorer", lambda: QMessageBox.about(window, "About BPE Explorer", _ABOUT)
    )
    about.setMenuRole(QAction.MenuRole.AboutRole)
    about_qt = action(window, "About &Qt", lambda: QMessageBox.aboutQt(window))
    about_qt.setMenuRole(QAction.MenuRole.AboutQtRole)
    return [
        page("User &Guide", "guide.md", QKeySequence.StandardKey.HelpContents),
        page("Colours and &Marks", "window.md#marks"),
        page("&Keys", "window.md#keys"),
        None,
        about,
        about_qt,
    ]
