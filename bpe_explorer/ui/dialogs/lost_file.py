"""Asks where a file or a folder of the corpus has moved to."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from bpe_explorer.corpus.corpus import STANDARD_INPUT
from bpe_explorer.ui.dialogs.files import ask_for_file, ask_for_folder
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace


def ask_where_it_is(parent: QWidget, workspace: Workspace, what_if: WhatIf, lost: Path) -> None:
    """Ask for the new place of `lost`, and point the project there."""
    project = workspace.project
    files = project.corpus.files if project and project.corpus else ()
    was_folder = bool(files) and lost not in files and lost != STANDARD_INPUT
    title = f"Find {lost.name}"
    if was_folder:
        found = ask_for_folder(parent, title, lost.parent)
    else:
        found = ask_for_file(parent, title, lost.parent)
    if found:
        what_if.relocate(lost, found)
