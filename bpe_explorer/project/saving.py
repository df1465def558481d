"""Saves a project, or exports its tokenizer, in the format that the file's suffix names."""

from pathlib import Path

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.formats.tiktoken_ranks import write_tiktoken
from bpe_explorer.formats.tokenizer_json import write_tokenizer_json
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.project import Project
from bpe_explorer.project.project_file import write_project

PROJECT_SUFFIX = ".bpex"
EXPORTS = {".json": write_tokenizer_json, ".tiktoken": write_tiktoken}


def save(project: Project, path: Path) -> Job[None]:
    check_target(path, project.corpus.paths if project.corpus else ())
    export = EXPORTS.get(path.suffix.lower())
    with atomic_write(path) as stream:
        if export:
            stream.write((yield from export(project.tokenizer)))
        else:
            yield from write_project(project, stream)


def check_target(path: Path, sources: tuple[Path, ...]) -> None:
    """What can be known to be wrong before any work is done."""
    if path.suffix.lower() not in (PROJECT_SUFFIX, *EXPORTS):
        raise UserError(
            f"The suffix of {path.name} names no format. Use {PROJECT_SUFFIX} for a project, "
            ".json for a tokenizer.json, or .tiktoken."
        )
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise UserError(f"{path.name} is the corpus itself. Choose another name.")
