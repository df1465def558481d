"""Reads what the windows that are gone left in the state folder, and saves what it can from any damage."""

import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import stamp_of
from bpe_explorer.project.project import MANIFEST, PROJECT_SUFFIX
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.state_folder import StateFolder, files_in, time_of_change
from bpe_explorer.ui.state.window_list import WindowList, from_listed

# Reading a damaged file can raise any of these.
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError)
_DAMAGE_TO_A_ZIP = (*_DAMAGE, zipfile.BadZipFile, zlib.error, EOFError)


@dataclass
class LeftOpen:
    """What was open in one window that is gone, or in all of them."""

    tokenizers: list[OpenTokenizer] = field(default_factory=list)
    current: OpenTokenizer | None = None
    text: str = ""  # This was in the editor.
    other_texts: list[str] = field(default_factory=list)
    crashed: bool = False
    is_damaged: bool = False
    is_lesson: bool = False
    problems: list[str] = field(default_factory=list)  # These are messages for the user.

    @property
    def files(self) -> set[Path]:
        return {opened.autosave_file for opened in self.tokenizers if opened.autosave_file}


def read_slot(folder: StateFolder, slot: str) -> LeftOpen:
    """Return what one window left. A damaged list is set aside, and the copy of its text stands in."""
    left = LeftOpen()
    path = folder.list_of(slot)
    try:
        _read_list(path, folder, left)
    except _DAMAGE:
        left.is_damaged = True
        if where_it_is := folder.set_aside(path):
            left.problems.append(f"The list of your open work is damaged. {where_it_is}")
    with suppress(OSError):
        copy = utf8.to_text(_read_ordinary_file(folder.text_of(slot)))
        if left.is_damaged and not left.text:
            left.text = copy
        elif copy != left.text:  # The window ended between writing the copy and writing the list.
            left.other_texts.append(copy)
    return left


def join_windows(windows: list[LeftOpen]) -> LeftOpen:
    """Join the work of several windows, newest first. The first that is not a lesson comes back as it was."""
    whole = LeftOpen()
    for place, left in enumerate(sorted(windows, key=lambda left: left.is_lesson)):
        if place == 0:
            whole.text = left.text
        else:
            whole.other_texts.append(left.text)
        # Two lists name the same file if a window was killed just as it took one of them over.
        known_files = whole.files
        new = [opened for opened in left.tokenizers if opened.autosave_file not in known_files]
        whole.tokenizers += new
        if not whole.current and left.current in new:
            whole.current = left.current
        whole.other_texts += left.other_texts
        whole.problems += left.problems
        whole.crashed |= left.crashed
        whole.is_damaged |= left.is_damaged
    return whole


def recover_unlisted(folder: StateFolder, left: LeftOpen, open_slots: list[str]) -> list[OpenTokenizer]:
    """Add to `left` the projects that no list names, and return them. `open_slots` are other windows'."""
    files = files_in(folder.projects, PROJECT_SUFFIX)
    unlisted = [file for file in files if file not in left.files]
    for slot in open_slots:
        theirs = LeftOpen()
        try:
            _read_list(folder.list_of(slot), folder, theirs)
            listed_at = time_of_change(folder.list_of(slot))
        except _DAMAGE:
            listed_at = 0
        unlisted = [file for file in unlisted if file not in theirs.files]
        if not left.is_damaged:  # A newer file is then one that the open window is about to list.
            unlisted = [file for file in unlisted if time_of_change(file) < listed_at]

    recovered = []
    for file in unlisted:
        try:
            recovered.append(_entry_for(file))
        except _DAMAGE_TO_A_ZIP:
            if where_it_is := folder.set_aside(file):
                left.problems.append(f"An autosaved tokenizer is damaged. {where_it_is}")
    if recovered:
        left.tokenizers += recovered
        left.current = left.current or recovered[0]
        found = counted(len(recovered), "autosaved tokenizer")
        left.problems.append(f"The list at the top left has {found} that could be recovered.")
    return recovered


def _read_list(path: Path, folder: StateFolder, left: LeftOpen) -> None:
    """Fill `left` in from a list. The texts come first, so that they outlast damage to the rest."""
    window_list: WindowList = json.loads(_read_ordinary_file(path))
    left.text = utf8.without_half_characters(window_list["text"])
    for listed in window_list["works"]:
        if listed["text"]:
            left.other_texts.append(utf8.without_half_characters(listed["text"]))
    left.tokenizers = [from_listed(listed, folder.projects) for listed in window_list["works"]]
    if left.tokenizers:
        left.current = left.tokenizers[window_list["current"]]
    left.crashed = not window_list["closed"]
    left.is_lesson = bool(window_list.get("lesson"))


def _read_ordinary_file(path: Path) -> bytes:
    if not path.is_file():  # Reading a pipe would wait for ever.
        raise FileNotFoundError(path)
    return path.read_bytes()


def _entry_for(file: Path) -> OpenTokenizer:
    """Return an entry for a project that no list names. Only its small manifest is read."""
    with zipfile.ZipFile(file) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    return OpenTokenizer(
        title=f"{manifest['name']} · recovered",
        project=None,
        step=int(manifest["step"]),
        autosave_file=file,
        autosave_stamp=stamp_of(file),
        was_modified=True,
    )
