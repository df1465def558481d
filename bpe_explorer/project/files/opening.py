"""Opens whatever file or folder the user gives, for the window, the commands and the library.

Projects, tokenizers and corpora are told apart by their content, and only then by their names.
"""

import io
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.pipeline.patterns import compile_pattern, name_of
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus, open_file
from bpe_explorer.formats.detection import is_meant_as_tokenizer
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead
from bpe_explorer.formats.gathering import MAX_TOKENIZER_BYTES, gather
from bpe_explorer.formats.hub_snapshot import as_cached
from bpe_explorer.formats.model_folder import (
    MAIN_FILES,
    check_class_needs_merges,
    files_of_model,
    is_part_of_sentencepiece,
    main_file_in,
    notes_on_tekken,
    other_ggufs_beside,
)
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.formats.table import VOCAB_AND_MERGES, VOCAB_TXT
from bpe_explorer.project.bpex.project_file import read_project
from bpe_explorer.project.files.lesson_file import IsLesson, looks_like_lesson
from bpe_explorer.project.project import MANIFEST, PROJECT_SUFFIX, Project
from bpe_explorer.project.training import train_project

_USUAL_SUBFOLDER = regex.compile(r"tokenizer(_\d)?|original")  # its name says nothing of the model
_ZIP_SIGNATURE = b"PK"
_FIRST_NAME_IN_ZIP = 30  # the offset at which a zip has the name of its first member


class FileKind(Enum):
    """What a file or a folder holds."""

    PROJECT = auto()
    TOKENIZER = auto()
    CORPUS = auto()


def kind_of(path: Path) -> FileKind:
    if path.is_dir():
        return FileKind.TOKENIZER if main_file_in(path) else FileKind.CORPUS
    if path.exists() and not path.is_file():  # looking into a pipe would use it up
        return FileKind.CORPUS
    with open_file(path) as stream:
        head = stream.read(HEAD_BYTES)
    if _is_project(path, head):
        return FileKind.PROJECT
    if is_meant_as_tokenizer(path, FileHead(head)):
        return FileKind.TOKENIZER
    return FileKind.CORPUS


def _is_project(path: Path, head: bytes) -> bool:
    suffix = path.suffix.lower()
    if suffix == PROJECT_SUFFIX:
        return True
    if suffix == ".zip":  # an archive of text may have a manifest too
        return False
    return head.startswith(_ZIP_SIGNATURE) and head.startswith(MANIFEST.encode(), _FIRST_NAME_IN_ZIP)


def open_files(paths: list[Path], settings: Settings) -> Job[Project]:
    """Train on the files if all are text. If all are projects or tokenizers, open the first.

    Raise `IsLesson` if one of them is a lesson.
    """
    for path in paths:
        if looks_like_lesson(path):
            raise IsLesson(path)
    not_text = [path for path in paths if kind_of(path) is not FileKind.CORPUS]
    if not not_text:
        return (yield from train_project(Corpus.of_files(paths), settings))
    if len(not_text) < len(paths):
        raise UserError(
            f"{not_text[0].name} is a project or a tokenizer. Open it by itself, without text files."
        )
    return (yield from open_project(paths[0]))


def open_project(path: Path, pattern: str | None = None, name: str | None = None) -> Job[Project]:
    """Open a project, a tokenizer's file, or a model's folder.

    `pattern` says how text is cut, for files that do not. `name` replaces a tokenizer's name from its path.
    """
    if pattern is not None:
        pattern = name_of(pattern)
        compile_pattern(pattern)  # refuses a bad one before anything is read
    if is_part_of_sentencepiece(path):
        path = path.parent
    is_folder = path.is_dir()
    if is_folder:
        main = main_file_in(path)
        if main is None:
            raise UserError(
                f"{path} is a folder with no tokenizer in it. Choose one with a file such as tokenizer.json."
            )
        path = main
    yield Progress("Opening", 0)
    with open_file(path) as file:
        # A pipe cannot seek, so it is read into memory. One byte over the limit gets it refused.
        stream = file if file.seekable() else io.BytesIO(file.read(MAX_TOKENIZER_BYTES + 1))
        head = stream.read(HEAD_BYTES)
        stream.seek(0)
        if not _is_project(path, head):
            return (yield from _open_tokenizer(path, stream, pattern, name, is_folder))
        if pattern:
            raise UserError(f"{path.name} is a project, which has its pattern already. Open it without one.")
        project = yield from read_project(stream, path.name)
        return replace(project, origin=path)


def _open_tokenizer(
    path: Path, stream: BinaryIO, pattern: str | None, name: str | None, is_folder: bool
) -> Job[Project]:
    try:
        check_class_needs_merges(path)
        source, paths = yield from gather(path, stream, pattern)
        # A file by itself gives the ids of its own library. For a bare vocabulary that is transformers.
        is_bare = source.format in (VOCAB_AND_MERGES.name, VOCAB_TXT.name)
        notes = _notes_on_place(paths[0].absolute(), is_folder) + notes_on_tekken(paths[0], source, is_folder)
        source = replace(
            source, follows_class=is_folder or is_bare, main_name=paths[0].name, notes=tuple(notes)
        )
        tokenizer = yield from read_tokenizer(source)
    except PatternNeeded as error:
        raise PatternNeeded(f"{path.name} needs a pattern: {error}.") from None
    except UserError as error:
        cause = str(error).rstrip(".")
        raise UserError(f"Cannot open {path.name}: {cause}.{_hint_at_other_file(path)}") from None
    files = tuple(file.absolute() for file in paths)
    project = Project.of(name or name_for(files[0]), tokenizer)
    return replace(project, source=source, files=files)


def _notes_on_place(main: Path, is_folder: bool) -> list[str]:
    """Say which files are missing beside this one, and which others its folder could have meant."""
    notes = []
    cached = as_cached(main)
    if cached and cached.note_on_gaps:
        notes.append(f"{cached.note_on_gaps} Download, under Models…, opens it with the rest.")
    others = other_ggufs_beside(main) if is_folder else []
    if others:
        notes.append(f"The folder has several models. {main.name!r} was opened, and not {others[0].name!r}.")
    return notes


def _hint_at_other_file(path: Path) -> str:
    """Return a sentence on the same tokenizer in another format beside this file, or "" if there is none."""
    for other in files_of_model(path):
        if other != path and other.name in MAIN_FILES and other.is_file():
            return f" The {other.name} beside it may open instead."
    return ""


def name_for(path: Path) -> str:
    """Return what to call the tokenizer in this file. Most have the same few names, so the folder helps."""
    if path.name not in MAIN_FILES:
        return path.name
    if cached := as_cached(path):
        return cached.name
    folder = path.parent
    if _USUAL_SUBFOLDER.fullmatch(folder.name) and folder.parent.name:
        return f"{folder.parent.name}/{folder.name}"
    if path.name == "tokenizer.json" and folder.name:
        return folder.name
    return f"{folder.name}/{path.name}"
