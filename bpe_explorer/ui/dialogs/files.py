"""Asking for files, and before anything is lost."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Button = QMessageBox.StandardButton


def ask_to_open(parent: QWidget, title: str, folder: Path) -> list[Path]:
    return list(map(Path, QFileDialog.getOpenFileNames(parent, title, str(folder))[0]))


def ask_for_file(parent: QWidget, title: str, folder: Path) -> Path | None:
    chosen = QFileDialog.getOpenFileName(parent, title, str(folder))[0]
    return Path(chosen) if chosen else None


def ask_to_save(
    parent: QWidget, title: str, kind: str, suggested: Path, others: Collection[str] = ()
) -> Path | None:
    """The answer has the suggestion's suffix, unless one of the `others` is typed."""
    chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), f"{kind} (*{suggested.suffix})")[0]
    if not chosen or Path(chosen).suffix.lower() in (suggested.suffix.lower(), *others):
        return Path(chosen) if chosen else None
    # The dialog asked about replacing the name as typed, not this one.
    path = Path(chosen + suggested.suffix)
    return ask_to_save(parent, f"{title}: {path.name} exists", kind, path, others) if path.exists() else path


def ask_for_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(folder))
    return Path(chosen) if chosen else None


def may_replace(parent: QWidget, paths: list[Path]) -> bool:
    """For the files of an export that the file dialog did not ask about."""
    if not (existing := [path.name for path in paths if path.exists()]):
        return True
    question = f"Replace {' and '.join(existing)} in {paths[0].parent}?"
    return ask(parent, "Replace Files", question, Button.Yes) == Button.Yes


def ask(parent: QWidget, title: str, question: str, answers: QMessageBox.StandardButton) -> int:
    """Cancel is always among the answers, and is the one that Enter gives."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", answers | Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setDefaultButton(Button.Cancel)
    return box.exec()
