"""Saves a project, or exports its tokenizer, in the format that is named or that the path suggests."""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import STANDARD_INPUT
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files import exporting
from bpe_explorer.project.files.exporting import TARGETS, Export, ExportFormat
from bpe_explorer.project.project import PROJECT_SUFFIX, Project

FORMAT_NAMES = ("project", *(target.name for target in TARGETS))
_BY_SUFFIX = {
    ".json": exporting.HUGGING_FACE,
    ".tiktoken": exporting.TIKTOKEN,
    ".codes": exporting.SUBWORD_NMT,
    ".csv": exporting.CSV,
    "": exporting.TRANSFORMERS,
}


def target_for(path: Path, name: str | None = None) -> ExportFormat | None:
    """None is a project."""
    if name is not None and name not in FORMAT_NAMES:
        raise UserError(f"There is no format {name!r}. The formats are {', '.join(FORMAT_NAMES)}.")
    suffix = "" if path.is_dir() else path.suffix.lower()
    if name:
        target = next((target for target in TARGETS if target.name == name), None)
        return exporting.TRANSFORMERS if target is exporting.HUGGING_FACE and not suffix else target
    if suffix not in (PROJECT_SUFFIX, *_BY_SUFFIX):
        raise UserError(
            f"The suffix of {path.name} names no format. Use {PROJECT_SUFFIX} for a project, .json for a "
            "tokenizer.json, .tiktoken, .codes, .csv, or none for a folder."
        )
    return exporting.VOCAB_AND_MERGES if path.name == "vocab.json" else _BY_SUFFIX.get(suffix)


def save(
    project: Project, path: Path, name: str | None = None, step: int | None = None
) -> Job[tuple[str, ...]]:
    """Gives an export's remarks. A project keeps all its merges, whatever the step."""
    target = target_for(path, name)
    check_target(path, project.inputs)
    if not target:
        from bpe_explorer.project.bpex.project_file import write_project

        with atomic_write(path) as stream:
            yield from write_project(project, stream)
        return ()
    export = yield from exporting.prepare_export(project, target, project.tokenizer.checked_step(step))
    write_export(export, path, project.inputs)
    return export.remarks


def write_export(export: Export, path: Path, inputs: tuple[Path, ...]) -> None:
    """No file takes its place until all are written."""
    files = export.files(path)
    if (folder := next(iter(files)).parent) == path:
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for each in files:
        check_target(each, inputs)
    with ExitStack() as stack:
        for each, data in files.items():
            stack.enter_context(atomic_write(each)).write(data)


def check_target(path: Path, inputs: tuple[Path, ...]) -> None:
    """What can be known to be wrong before any work is done."""
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and any(_is_same_file(path, each) for each in inputs):
        raise UserError(
            f"{path.name} is one of the files that this came from. Choose another name or folder."
        )


def _is_same_file(path: Path, other: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):  # a window may have no standard input
        status = os.fstat(sys.stdin.fileno()) if other == STANDARD_INPUT else other.stat()
        return os.path.samestat(path.stat(), status)
    return False
