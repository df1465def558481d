"""Opens files, telling projects, tokenizers and corpora apart by their content."""

import io
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

import regex

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus, open_file
from bpe_explorer.formats.tokenizer_json import read_tokenizer_json
from bpe_explorer.project.project import Project, train_project
from bpe_explorer.project.project_file import MANIFEST, read_project
from bpe_explorer.project.saving import PROJECT_SUFFIX

MAX_TOKENIZER_BYTES = 256 << 20
_HEAD = 4096
_TOKENIZER_START = regex.compile(
    rb'(?:\xef\xbb\xbf)?\s*\{.*"(?:added_tokens|pre_tokenizer)"\s*:', regex.DOTALL
)


class Kind(Enum):
    PROJECT = auto()
    TOKENIZER = auto()
    CORPUS = auto()


def open_files(paths: list[Path], settings: Settings) -> Job[Project]:
    """One project or tokenizer; or text files, which are trained on."""
    others = [path for path in paths if kind_of(path) is not Kind.CORPUS]
    if not others:
        return (yield from train_project(Corpus.of_files(paths), settings))
    if len(paths) > 1:
        raise UserError(f"{others[0].name} is a project or a tokenizer. Open it by itself.")
    return (yield from open_project(paths[0]))


def open_project(path: Path) -> Job[Project]:
    with open_file(path) as opened:
        stream = opened if opened.seekable() else io.BytesIO(opened.read(MAX_TOKENIZER_BYTES))
        head = stream.read(_HEAD)
        stream.seek(0)
        kind = _kind(head, path)
        if not head:
            raise UserError(f"{path.name} is empty.")
        if kind is Kind.PROJECT:
            return replace((yield from read_project(stream, path.name)), origin=path)
        if kind is Kind.CORPUS and not head.lstrip().startswith(b"{"):
            raise UserError(f"{path.name} is not a project (.bpex) or a tokenizer.json.")
        data = stream.read(MAX_TOKENIZER_BYTES + 1)
    if len(data) > MAX_TOKENIZER_BYTES:
        raise UserError(
            f"{path.name} is over {MAX_TOKENIZER_BYTES >> 20} MiB, the limit for a tokenizer file."
        )
    tokenizer = yield from read_tokenizer_json(data, path.name)
    return Project(path.name, tokenizer, step=tokenizer.last_step)


def kind_of(path: Path) -> Kind:
    if path.exists() and not path.is_file():  # looking into a pipe would use it up
        return Kind.CORPUS
    with open_file(path) as stream:
        return _kind(stream.read(_HEAD), path)


def _kind(head: bytes, path: Path) -> Kind:
    # A project too damaged to show what it is must still be called damaged, not trained on.
    if (head.startswith(b"PK") and MANIFEST.encode() in head) or path.suffix.lower() == PROJECT_SUFFIX:
        return Kind.PROJECT
    return Kind.TOKENIZER if _TOKENIZER_START.match(head) else Kind.CORPUS
