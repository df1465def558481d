"""This is the Linux bundle's `add-to-menu` program, which puts BPE Explorer in the user's applications menu.

The bundle is the folder that runs without an installed Python. A menu entry, an icon and the `.bpex` file
type are three files in the user's share folder, which is usually ~/.local/share.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.system_check import show_on_desktop, what_is_missing

DESCRIPTION = (
    "Adds the Linux bundle to this user's applications menu, with the `.bpex` file type; or removes it."
)
SOURCES = Path(__file__).with_name("linux")
# These places are within the share folder. The entry is filled in, and the others are copied as they are.
ENTRY = "applications/bpe-explorer.desktop"
COPIES = {
    "icons/hicolor/scalable/apps/bpe-explorer.svg": RESOURCES / "icon.svg",
    "mime/packages/bpe-explorer.xml": SOURCES / "bpe-explorer.xml",
}


def add(program: Path, share: Path) -> str:
    """Write the files that put `program` in the menu, and return a message for the user."""
    entry = (SOURCES / "bpe-explorer.desktop").read_text("utf-8")
    entry = entry.replace("Exec=bpe-explorer", f"Exec={_as_command(program)}")
    _write(share / ENTRY, entry.encode())
    for place, source in COPIES.items():
        _write(share / place, source.read_bytes())
    _tell_the_desktop(share)
    return "BPE Explorer is in your applications menu, and opens .bpex files."


def remove(share: Path) -> str:
    """Delete the files that `add` wrote, and return a message for the user."""
    for place in (ENTRY, *COPIES):
        (share / place).unlink(missing_ok=True)
    _tell_the_desktop(share)
    return "BPE Explorer is not in your applications menu any more."


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _as_command(program: Path) -> str:
    """Quote a path for a menu entry. The specification has it escaped as an argument, and then as a value."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    value = argument.replace("\\", "\\\\").replace("%", "%%")
    # Desktops look for the first word's file before they turn %% back into %, so `env` has to go first.
    if "%" in value:
        return f'env "{value}"'
    return f'"{value}"'


def _tell_the_desktop(share: Path) -> None:
    """Have the desktop read its file types, menu entries and icons again."""
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool) and (share / folder).is_dir():
            subprocess.run([tool, share / folder], capture_output=True, check=False)
    with suppress(FileNotFoundError):
        os.utime(share / "icons/hicolor")  # The folder's date says that the icons have changed.


def ask(program: Path, share: Path) -> None:
    """Ask in a dialog whether to add or to remove, and do it."""
    # Qt cannot be imported where a system library is missing. `main` looks for that first, and names it.
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication, QMessageBox

    application = QApplication(sys.argv[:1])
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    question = "Add BPE Explorer to your applications menu, and open .bpex files with it?"
    box = QMessageBox(QMessageBox.Icon.Question, "Add to Menu", question, QMessageBox.StandardButton.Cancel)
    add_button = box.addButton("&Add", QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(add_button)
    remove_button = box.addButton("&Remove", QMessageBox.ButtonRole.DestructiveRole)
    remove_button.setEnabled((share / ENTRY).exists())
    box.exec()
    try:
        if box.clickedButton() is add_button:
            QMessageBox.information(None, "BPE Explorer", add(program, share))
        elif box.clickedButton() is remove_button:
            QMessageBox.information(None, "BPE Explorer", remove(share))
    except OSError as error:
        QMessageBox.warning(None, "BPE Explorer", _explained(error))


def _explained(error: OSError) -> str:
    return f"Cannot change {error.filename}: {error.strerror}."


def main() -> str | None:
    """Run the program. Return what went wrong, which `sys.exit` prints, or None if all went well."""
    parser = argparse.ArgumentParser("add-to-menu", description=DESCRIPTION)
    parser.add_argument("action", nargs="?", choices=("add", "remove"), help="without one, a dialog asks")
    action = parser.parse_args().action
    program = Path(sys.executable).with_name("bpe-explorer")
    share = platformdirs.user_data_path()

    if action is None:
        if problem := what_is_missing():
            show_on_desktop(problem)
            return problem
        ask(program, share)
        return None

    try:
        message = add(program, share) if action == "add" else remove(share)
        print(message)
    except OSError as error:
        return _explained(error)
    return None


if __name__ == "__main__":
    sys.exit(main())
