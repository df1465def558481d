"""Saves a project, or exports its tokenizer, in the format that is named or that the path suggests.

The window, the commands and the library all write through here.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT
from bpe_explorer.formats.export_table import (
    EXPORT_FORMATS,
    HUGGING_FACE,
    TRANSFORMERS,
    VOCAB_AND_MERGES,
    ExportFormat,
)
from bpe_explorer.project.atomic_write import atomic_write, check_replaceable, write_together
from bpe_explorer.project.files.exporting import Export, prepare_export
from bpe_explorer.project.files.new_ids import warnings_on_earlier_map
from bpe_explorer.project.project import PROJECT_SUFFIX, Project

_PROJECT = "project"
FORMAT_NAMES = (_PROJECT, *(target.name for target in EXPORT_FORMATS))


def target_for(path: Path, name: str | None = None) -> ExportFormat | None:
    """Return the export format with this name, or else the one for this path. Return None for a project."""
    suffix = "" if path.is_dir() else path.suffix.lower()
    if name is not None:
        target = _target_named(name)
        if target is HUGGING_FACE and not suffix:  # a folder gets a config too
            return TRANSFORMERS
        return target
    if suffix == PROJECT_SUFFIX:
        return None
    if path.name == VOCAB_AND_MERGES.file_name:
        return VOCAB_AND_MERGES
    for target in EXPORT_FORMATS:
        if target.suffix == suffix:
            return target
    others = [target.suffix for target in EXPORT_FORMATS if target.suffix and target is not HUGGING_FACE]
    raise UserError(
        f"The suffix of {path.name} names no format. Use {PROJECT_SUFFIX} for a project, .json for a "
        f"tokenizer.json, {', '.join(others)}, or none for a folder."
    )


def _target_named(name: str) -> ExportFormat | None:
    if name == _PROJECT:
        return None
    for target in EXPORT_FORMATS:
        if target.name == name:
            return target
    raise UserError(f"There is no format {name!r}. The formats are {', '.join(FORMAT_NAMES)}.")


def save(
    project: Project, path: Path, name: str | None = None, step: int | None = None
) -> Job[tuple[str, ...]]:
    """Write a project or an export, and return any remarks on using it.

    `name` is the name of a format. `step` is only for an export, as a project keeps all its merges.
    """
    target = target_for(path, name)
    check_target(path, project.inputs)
    if target is None:
        # It is imported here so that a command that exports need not load the code of projects and forks.
        from bpe_explorer.project.bpex.project_file import write_project

        with atomic_write(path) as stream:
            yield from write_project(project, stream)
        return ()
    export = yield from prepare_export(project, target, project.tokenizer.checked_step(step))
    warnings = write_export(export, path, project.inputs)
    return export.remarks + warnings


def write_export(export: Export, path: Path, inputs: tuple[Path, ...]) -> tuple[str, ...]:
    """Write an export's files, but never over the `inputs`. None is put in place until all are written.

    Return any warning on the files of an earlier export, which stay as they are.
    """
    files = export.files(path)
    warnings = _warnings_on_folder(export.target, list(files))
    is_new_folder = path not in files and not path.is_dir()
    if is_new_folder:
        try:
            path.mkdir()
        except OSError as error:
            raise UserError(f"Cannot make the folder {path}: {error.strerror}.") from None
    try:
        for file in files:
            check_target(file, inputs)
        write_together(files)
    except BaseException:
        if is_new_folder:
            with suppress(OSError):
                path.rmdir()
        raise
    return warnings


def _warnings_on_folder(target: ExportFormat, files: list[Path]) -> tuple[str, ...]:
    """Warn of what an earlier export left, if these files will be the tokenizer that their folder opens."""
    if target.is_folder or any(file.name == target.file_name for file in files):
        return warnings_on_earlier_map(files[0].parent, files)
    return ()


def check_target(path: Path, inputs: tuple[Path, ...]) -> None:
    """Refuse a path that cannot be written, or is one of the `inputs`. Call this before any long work."""
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and _is_among(path.stat(), inputs):
        raise UserError(
            f"{path.name} is one of the files that this came from. Choose another name or folder."
        )
    check_replaceable(path)


def _is_among(status: os.stat_result, inputs: tuple[Path, ...]) -> bool:
    """Return whether the file with this status is one of the inputs, under any name."""
    for file in inputs:
        try:
            input_status = os.fstat(sys.stdin.fileno()) if file == STANDARD_INPUT else file.stat()
        except (OSError, ValueError, AttributeError):  # the file is gone, or a window has no standard input
            continue
        if os.path.samestat(status, input_status):
            return True
    return False
