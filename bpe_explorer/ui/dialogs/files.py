"""Qt's standard dialogs: those that ask for files, and the one that asks before anything is lost."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

Button = QMessageBox.StandardButton
_TITLE_BAR_CONTROLS = 180  # A title bar's icon and buttons take about this many pixels.


def ask_to_open(parent: QWidget, title: str, folder: Path) -> list[Path]:
    """Return the files that the user picks, or an empty list if they cancel."""
    names, _filter = QFileDialog.getOpenFileNames(parent, title, str(folder))
    return [Path(name) for name in names]


def ask_for_file(parent: QWidget, title: str, folder: Path) -> Path | None:
    """Return the one file that the user picks, or None if they cancel."""
    name, _filter = QFileDialog.getOpenFileName(parent, title, str(folder))
    return Path(name) if name else None


def ask_to_save(
    parent: QWidget, title: str, kind: str, suggested: Path, other_suffixes: Collection[str] = ()
) -> Path | None:
    """Return the path to save to, or None if the user cancels. `kind` names the type of file.

    The suggestion's suffix is added to a name that ends neither in it nor in one of `other_suffixes`.
    """
    name, _filter = QFileDialog.getSaveFileName(
        parent, title, str(suggested), f"{kind} (*{suggested.suffix})"
    )
    if not name:
        return None
    if Path(name).suffix.lower() in (suggested.suffix.lower(), *other_suffixes):
        return Path(name)
    path = Path(name + suggested.suffix)
    if path.exists():
        # Qt asked about replacing the name as typed, not this one, so it must ask again.
        return ask_to_save(parent, f"{title}: {path.name} exists", kind, path, other_suffixes)
    return path


def ask_for_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    """Return the folder that the user picks, or None if they cancel."""
    name = QFileDialog.getExistingDirectory(parent, title, str(folder))
    return Path(name) if name else None


def may_replace(parent: QWidget, paths: list[Path]) -> bool:
    """Ask before replacing any of these files that exist. Return True if all of them may be written."""
    existing = [path.name for path in paths if path.exists()]
    if not existing:
        return True
    question = f"Replace {' and '.join(existing)} in {paths[0].parent}?"
    return ask(parent, "Replace Files", question, Button.Yes) == Button.Yes


def ask(parent: QWidget, title: str, question: str, answers: QMessageBox.StandardButton) -> int:
    """Return the button that the user presses. Cancel is always offered, and Enter presses it."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", answers | Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setDefaultButton(Button.Cancel)
    _widen_for_title(box, title)
    return box.exec()


def _widen_for_title(box: QMessageBox, title: str) -> None:
    """Make room for the whole title. A message box takes its width from its label, and ignores any other."""
    font = box.font()
    font.setBold(True)
    if label := box.findChild(QLabel, "qt_msgbox_label"):
        label.setMinimumWidth(QFontMetrics(font).horizontalAdvance(title) + _TITLE_BAR_CONTROLS)
