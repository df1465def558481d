"""Adds the Linux bundle to this user's applications menu, with the `.bpex` file type; or removes it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from bpe_explorer.project.corpora.samples import RESOURCES
from bpe_explorer.ui.system_check import show_on_desktop, what_is_missing

SOURCES = Path(__file__).with_name("linux")
ENTRY = "applications/bpe-explorer.desktop"
COPIES = {
    "icons/hicolor/scalable/apps/bpe-explorer.svg": RESOURCES / "icon.svg",
    "mime/packages/bpe-explorer.xml": SOURCES / "bpe-explorer.xml",
}


def add(program: Path, share: Path) -> str:
    entry = (SOURCES / "bpe-explorer.desktop").read_text("utf-8")
    entry = entry.replace("Exec=bpe-explorer", f"Exec={_as_command(program)}")
    files = {ENTRY: entry.encode()} | {place: source.read_bytes() for place, source in COPIES.items()}
    for place, data in files.items():
        (share / place).parent.mkdir(parents=True, exist_ok=True)
        (share / place).write_bytes(data)
    _tell_the_desktop(share)
    return "BPE Explorer is in your applications menu, and opens .bpex files."


def remove(share: Path) -> str:
    for place in (ENTRY, *COPIES):
        (share / place).unlink(missing_ok=True)
    _tell_the_desktop(share)
    return "BPE Explorer is not in your applications menu any more."


def _as_command(program: Path) -> str:
    """Escaped twice, as the specification asks: as an argument, and then as a value."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    quoted = '"' + argument.replace("\\", "\\\\").replace("%", "%%") + '"'
    # Desktops look for the first word before they turn %% back into %.
    return f"env {quoted}" if "%" in quoted else quoted


def _tell_the_desktop(share: Path) -> None:
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool) and (share / folder).is_dir():
            subprocess.run([tool, share / folder], capture_output=True, check=False)
    with suppress(FileNotFoundError):
        os.utime(share / "icons/hicolor")  # its date says that the icons have changed


def ask(program: Path, share: Path) -> None:
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication, QMessageBox

    application = QApplication(sys.argv[:1])
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    question = "Add BPE Explorer to your applications menu, and open .bpex files with it?"
    box = QMessageBox(QMessageBox.Icon.Question, "Add to Menu", question, QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(adding := box.addButton("&Add", QMessageBox.ButtonRole.AcceptRole))
    removing = box.addButton("&Remove", QMessageBox.ButtonRole.DestructiveRole)
    removing.setEnabled((share / ENTRY).exists())
    box.exec()
    try:
        if box.clickedButton() in (adding, removing):
            outcome = add(program, share) if box.clickedButton() is adding else remove(share)
            QMessageBox.information(None, "BPE Explorer", outcome)
    except OSError as error:
        QMessageBox.warning(None, "BPE Explorer", _explained(error))


def _explained(error: OSError) -> str:
    return f"Cannot change {error.filename}: {error.strerror}."


def main() -> str | None:
    """Gives what went wrong."""
    parser = argparse.ArgumentParser("add-to-menu", description=__doc__)
    parser.add_argument("action", nargs="?", choices=("add", "remove"), help="without one, a dialog asks")
    action = parser.parse_args().action
    program, share = Path(sys.executable).with_name("bpe-explorer"), platformdirs.user_data_path()
    if action:
        try:
            print(add(program, share) if action == "add" else remove(share))
        except OSError as error:
            return _explained(error)
    elif problem := what_is_missing():
        show_on_desktop(problem)
        return problem
    else:
        ask(program, share)
    return None


if __name__ == "__main__":
    sys.exit(main())
