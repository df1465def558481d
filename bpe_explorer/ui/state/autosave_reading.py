"""Reads the project of an open tokenizer that is still only in its autosave file, and words any failure."""

import io
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.project.bpex.project_file import read_project
from bpe_explorer.project.project import Project
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer

_MOST_SPARE_BYTES = 200_000_000  # for all the tokenizers of a window together


def read_autosave(opened: OpenTokenizer) -> Job[Project]:
    """Return the entry's project. An error names the tokenizer, as the file's name would mean nothing."""
    try:
        with _stream_of(opened) as stream:
            return (yield from read_project(stream, "Its autosave"))
    except OSError as error:
        cause = f"Its autosave cannot be read: {error.strerror}."
    except UserError as error:
        cause = str(error)
    raise UserError(f"{_opening_of_error(opened)}{cause}")


def name_unreadable(errors: dict[OpenTokenizer, str], folder: Path) -> str:
    """Join several errors of `read_autosave` in one message. `folder` is where the files are set aside."""
    titles_by_cause: dict[str, list[str]] = {}
    for opened, error in errors.items():
        cause = error.removeprefix(_opening_of_error(opened))
        titles_by_cause.setdefault(cause, []).append(opened.title)
    lines = [f"{len(errors)} tokenizers could not be opened again since the launch."]
    for cause, titles in titles_by_cause.items():
        lines.append(f"{', '.join(titles)}: {cause}")
    lines.append(f"Damaged autosaves are kept in {folder}, under names that start with “unreadable-”.")
    return "\n".join(lines)


def take_spare_copies(entries: list[OpenTokenizer]) -> Job[None]:
    """Read the entries' files into memory, so that they can be written again if they are removed."""
    room = _MOST_SPARE_BYTES
    for opened in entries:
        yield None
        size, _ = opened.autosave_stamp
        if opened.autosave_file and not opened.project and 0 < size <= room:
            try:
                opened.spare_copy = opened.autosave_file.read_bytes()
            except OSError:
                continue  # The user hears of it when they ask for that tokenizer.
            room -= size


def _opening_of_error(opened: OpenTokenizer) -> str:
    return f"{opened.title} could not be opened again. "


def _stream_of(opened: OpenTokenizer) -> BinaryIO:
    if opened.spare_copy:
        return io.BytesIO(opened.spare_copy)
    if not opened.autosave_file or not opened.autosave_file.is_file():
        raise UserError("Its autosave has been removed.")
    return opened.autosave_file.open("rb")
