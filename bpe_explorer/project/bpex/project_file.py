"""The `.bpex` file: a zip of a JSON manifest and plain little-endian arrays. See docs/formats.md."""

import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import TokenizerFormat, TokenizerSource
from bpe_explorer.project.bpex.fork_file import FORKS, fork_members, forks_in
from bpe_explorer.project.bpex.manifest import (
    corpus_fields,
    corpus_in,
    corpus_members,
    numbers_in,
    optional,
    pieces_in,
    require,
    strings,
    typed,
)
from bpe_explorer.project.bpex.trained_file import (
    learned_members,
    recipe_fields,
    tokenizer_in,
    training_fields,
    training_in,
    training_members,
)
from bpe_explorer.project.forking.fork_jobs import show
from bpe_explorer.project.project import MANIFEST, Project

FORMAT = "bpe-explorer-project"
VERSION = 5
MAX_UNPACKED_BYTES = 2 << 30
_SLICE = 1 << 20
_SOURCE = "source/"


class _NewerVersion(UserError):
    pass


def write_project(project: Project, stream: BinaryIO) -> Job[None]:
    original = replace(project.original, step=project.step)
    members = {MANIFEST: json.dumps(_manifest(original), indent=2).encode(), **_contents(original)}
    members |= fork_members(project.forks) if project.forks else {}
    total, done = sum(map(len, members.values())), 0
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            with archive.open(name, "w") as member:
                for at in range(0, len(data), _SLICE):
                    done += member.write(data[at : at + _SLICE])
                    yield Progress("Saving", done / total)


def read_project(stream: BinaryIO, name: str) -> Job[Project]:
    try:
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UserError(f"it would unpack to more than {MAX_UNPACKED_BYTES >> 30} GiB")
            manifest = json.loads(archive.read(MANIFEST))
            require(manifest["format"] == FORMAT, "its manifest is not a project's")
            if typed(manifest["version"], int) > VERSION:
                raise _NewerVersion(
                    f"{name} was saved by a newer BPE Explorer (format {manifest['version']}; "
                    f"this one reads up to {VERSION}). Upgrade to open it."
                )
            members, names = {}, archive.namelist()
            for member in names:
                members[member] = archive.read(member)
                yield Progress("Opening", len(members) / len(names))
        return (yield from _project(manifest, members))
    except _NewerVersion:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError) as error:
        cause = f"the archive is cut short or corrupt ({error})"
    except KeyError as error:
        cause = f"a part is missing ({error.args[0]})"
    except (UserError, ValueError, TypeError, AttributeError, OverflowError) as error:
        cause = str(error).rstrip(".")
    raise UserError(f"{name} is a damaged project: {cause}.")


def _manifest(project: Project) -> dict[str, Any]:
    source, corpus, training = project.source, project.corpus, project.training
    recipe = None if source else project.tokenizer.recipe
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": project.name,
        "step": project.step,
        "tokenizer": recipe and recipe_fields(recipe),
        "source": source
        and {"format": source.format, "pattern": source.pattern, "files": list(map(str, project.files))},
        "training": training and training_fields(training),
        "corpus": corpus and corpus_fields(corpus),
    }


def _contents(project: Project) -> dict[str, bytes]:
    contents = {"text.txt": utf8.to_bytes(project.text)}
    if project.source:
        contents |= {_SOURCE + part: data for part, data in project.source.parts.items()}
    elif recipe := project.tokenizer.recipe:
        contents |= learned_members(project.tokenizer, recipe)
    if project.corpus and (stats := project.stats):
        contents |= corpus_members(project.corpus, stats.pieces) | {
            "merge_counts.i64": stats.counts.astype("<i8").tobytes(),
            "corpus_tokens.i64": stats.totals.astype("<i8").tobytes(),
        }
    if project.training:
        contents |= training_members(project.training)
    return contents


def _project(manifest: dict[str, Any], members: dict[str, bytes]) -> Job[Project]:
    source = corpus = stats = None
    files: tuple[Path, ...] = ()
    if (fields := manifest.get("source")) is not None:  # format 1 has none
        source, files = _source(fields, members), tuple(map(Path, strings(fields["files"])))
        tokenizer = yield from read_tokenizer(source)
    else:
        tokenizer = tokenizer_in(manifest["tokenizer"], members)
    if manifest["corpus"] is not None or manifest["training"] is not None:
        corpus = corpus_in(manifest["corpus"], members)
        stats = _survey(tokenizer, corpus.size, members)
        if manifest["training"] is not None:
            stats = training_in(stats, manifest["training"], members)
    name, text = typed(manifest["name"], str), utf8.to_text(members["text.txt"])
    project = Project(name, tokenizer, corpus, stats, text, 0, None, source, files)
    if FORKS in members:
        forks = forks_in(members, project.family.original)
        project = yield from show(replace(project, forks=replace(forks, shown=0)), forks.shown)
    return replace(project, step=project.tokenizer.checked_step(typed(manifest["step"], int)))


def _source(fields: dict[str, Any], members: dict[str, bytes]) -> TokenizerSource:
    parts = {name.removeprefix(_SOURCE): data for name, data in members.items() if name.startswith(_SOURCE)}
    pattern = optional(fields["pattern"], str)
    return TokenizerSource(TokenizerFormat(fields["format"]), parts, pattern)


def _survey(tokenizer: Tokenizer, size: int, members: dict[str, bytes]) -> CorpusStats:
    pieces, counts, totals = (
        pieces_in(members),
        *(numbers_in(members, name) for name in ("merge_counts", "corpus_tokens")),
    )
    require(
        len(counts) == len(totals) - 1 == tokenizer.last_step,
        "its history does not fit its merges",
    )
    require(totals.min() >= 0 and counts.min(initial=0) >= 0, "its history holds an impossible count")
    return CorpusStats(tokenizer, pieces, counts, totals, size)
