"""Opens files, telling projects, tokenizers and corpora apart by their content."""

import io
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.pipeline.patterns import compile_pattern, name_of
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus, open_file
from bpe_explorer.formats.detection import HEAD_BYTES, format_of, refuse_if_mistaken
from bpe_explorer.formats.gathering import (
    MAIN_FILES,
    MAX_TOKENIZER_BYTES,
    files_of_model,
    gather,
    main_file_in,
)
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.project import MANIFEST, PROJECT_SUFFIX, Project
from bpe_explorer.project.training import train_project

_TOKENIZER_NAMES = ("tokenizer.json", "tekken.json", "vocab.json")
_TOKENIZER_SUFFIXES = (".tiktoken", ".gguf", ".model")


class FileKind(Enum):
    PROJECT = auto()
    TOKENIZER = auto()
    CORPUS = auto()


def open_files(paths: list[Path], settings: Settings) -> Job[Project]:
    """Text files, which are trained on; or else the first of these projects and tokenizers."""
    others = [path for path in paths if kind_of(path) is not FileKind.CORPUS]
    if not others:
        return (yield from train_project(Corpus.of_files(paths), settings))
    if len(others) < len(paths):
        raise UserError(
            f"{others[0].name} is a project or a tokenizer. Open it by itself, without text files."
        )
    return (yield from open_project(paths[0]))


def open_project(path: Path, pattern: str | None = None, name: str | None = None) -> Job[Project]:
    """A project, a tokenizer's file, or a model's folder. `pattern` is for files that hold none."""
    if pattern is not None:
        compile_pattern(pattern := name_of(pattern))
    if path.is_dir():
        if not (main := main_file_in(path)):
            raise UserError(f"{path} is a folder with no tokenizer in it, such as a tokenizer.json.")
        path = main
    yield Progress("Opening", 0)
    with open_file(path) as opened:
        stream = opened if opened.seekable() else io.BytesIO(opened.read(MAX_TOKENIZER_BYTES + 1))
        is_project = _is_project(stream.read(HEAD_BYTES), path)
        stream.seek(0)
        if is_project:
            from bpe_explorer.project.bpex.project_file import read_project

            if pattern:
                raise UserError(f"{path.name} is a project, which has its pattern already.")
            return replace((yield from read_project(stream, path.name)), origin=path)
        try:
            source, paths = yield from gather(path, stream, pattern)
            tokenizer = yield from read_tokenizer(source)
        except PatternNeeded as error:
            raise PatternNeeded(f"{path.name} needs a pattern: {error}.") from None
        except UserError as error:
            raise UserError(f"Cannot open {path.name}: {str(error).rstrip('.')}.{_other_way(path)}") from None
    paths = tuple(each.absolute() for each in paths)
    return replace(Project.of(name or name_for(paths[0]), tokenizer), source=source, files=paths)


def _other_way(path: Path) -> str:
    others = (each for each in files_of_model(path) if each.name in MAIN_FILES and each != path)
    other = next(filter(Path.is_file, others), None)
    return f" The {other.name} beside it may open instead." if other else ""


def name_for(path: Path) -> str:
    """Most tokenizers' files have the same few names, so it is their folder that tells them apart."""
    if path.name not in MAIN_FILES:
        return path.name
    for folder in path.parents:
        if folder.name.startswith("models--"):
            return folder.name.removeprefix("models--").replace("--", "/")
    return (
        path.parent.name
        if path.name == "tokenizer.json" and path.parent.name
        else f"{path.parent.name}/{path.name}"
    )


def kind_of(path: Path) -> FileKind:
    if path.is_dir():
        return FileKind.TOKENIZER if main_file_in(path) else FileKind.CORPUS
    if path.exists() and not path.is_file():  # looking into a pipe would use it up
        return FileKind.CORPUS
    with open_file(path) as stream:
        head = stream.read(HEAD_BYTES)
    if _is_project(head, path):
        return FileKind.PROJECT
    # What is plainly meant for a tokenizer must be called damaged or mistaken, not trained on.
    if format_of(head) or path.name in _TOKENIZER_NAMES or path.suffix.lower() in _TOKENIZER_SUFFIXES:
        return FileKind.TOKENIZER
    try:
        refuse_if_mistaken(head)
    except UserError:
        return FileKind.TOKENIZER
    return FileKind.CORPUS


def _is_project(head: bytes, path: Path) -> bool:
    return (
        head.startswith(b"PK") and head[30:].startswith(MANIFEST.encode()) and path.suffix.lower() != ".zip"
    ) or path.suffix.lower() == PROJECT_SUFFIX
