"""Writes and reads the project file, `.bpex`: a zip of a JSON manifest and plain arrays. See docs/formats.md.

A trained tokenizer is saved as its recipe and what it learned. An opened one is saved as the files that it
was read from, and is opened by reading them again. Nothing in the file is ever run as code.
"""

import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import CorpusStats, CutCorpus
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import TokenizerSource
from bpe_explorer.model_table.saved import Arrays
from bpe_explorer.model_table.table import row_of
from bpe_explorer.project.bpex.checks import Fields, optional, require, strings, typed
from bpe_explorer.project.bpex.corpus_file import (
    corpus_fields,
    corpus_in,
    corpus_members,
    pieces_in,
    with_languages_in,
)
from bpe_explorer.project.bpex.fork_file import FORKS, fork_members, forks_in
from bpe_explorer.project.bpex.members import Members, arrays_in, members_of, members_under, moved_under
from bpe_explorer.project.bpex.trained_file import (
    recipe_fields,
    tokenizer_in,
    training_arrays,
    training_fields,
    training_in,
)
from bpe_explorer.project.forking.fork_jobs import show
from bpe_explorer.project.forks import ForkFamily, Snapshot
from bpe_explorer.project.project import MANIFEST, Project

FORMAT = "bpe-explorer-project"
VERSION = 6
MAX_UNPACKED_BYTES = 2 << 30
_BYTES_BETWEEN_PAUSES = 1 << 20
_SOURCE_FOLDER = "source/"


class _NewerVersion(UserError):
    """The file is not damaged, but too new for this program."""


def write_project(project: Project, stream: BinaryIO) -> Job[None]:
    """Write the original and all its forks to a stream."""
    members = {MANIFEST: json.dumps(_manifest_of(project), indent=2).encode(), **_members_of(project)}
    total = sum(len(data) for data in members.values())
    done = 0
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            with archive.open(name, "w") as member:
                for start in range(0, len(data), _BYTES_BETWEEN_PAUSES):
                    done += member.write(data[start : start + _BYTES_BETWEEN_PAUSES])
                    yield Progress("Saving", done / total)


def read_project(stream: BinaryIO, name: str) -> Job[Project]:
    """Read a project of this version or any earlier one. `name` is what an error calls the file."""
    try:
        manifest, members = yield from _unpack(stream, name)
        return (yield from _project_in(manifest, members))
    except _NewerVersion:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError) as error:
        cause = f"the archive is cut short or corrupt ({error})"
    except KeyError as error:
        cause = f"a part is missing ({error.args[0]})"
    except (UserError, ValueError, TypeError, AttributeError, OverflowError) as error:
        cause = str(error).rstrip(".")
    raise UserError(f"{name} is a damaged project: {cause}.")


def _manifest_of(project: Project) -> Fields:
    """Return the JSON that describes the project and its original."""
    original = project.family.original
    manifest: Fields = {
        "format": FORMAT,
        "version": VERSION,
        "name": project.name,
        "step": project.step,
        "tokenizer": None,
        "source": None,
        "training": None,
        "corpus": None,
    }
    if project.source:
        files = [path.as_posix() for path in project.files]
        manifest["source"] = {
            "format": project.source.format,
            "pattern": project.source.pattern,
            "follows_class": project.source.follows_class,
            "main_name": project.source.main_name,
            "notes": list(project.source.notes),
            "files": files,
        }
    elif original.tokenizer.recipe:
        manifest["tokenizer"] = recipe_fields(original.tokenizer.recipe)
    if original.training:
        manifest["training"] = training_fields(original.training)
    if original.corpus:
        manifest["corpus"] = corpus_fields(original.corpus)
    return manifest


def _members_of(project: Project) -> dict[str, bytes]:
    """Return every member but the manifest."""
    original = project.family.original
    members = {"text.txt": utf8.to_bytes(project.text)}
    if project.source:
        members |= moved_under(_SOURCE_FOLDER, project.source.parts)
    elif original.tokenizer.recipe:
        members |= members_of(row_of(original.tokenizer.model.kind).save(original.tokenizer))
    if original.corpus and original.stats:
        members |= corpus_members(original.corpus, original.stats.pieces)
        members |= members_of(
            {"merge_counts.i64": original.stats.counts, "corpus_tokens.i64": original.stats.totals}
        )
    if original.training:
        members |= members_of(training_arrays(original.training))
    if project.forks:
        members |= fork_members(project.family)
    return members


def _unpack(stream: BinaryIO, name: str) -> Job[tuple[Fields, Members]]:
    """Return the manifest and all the members, once the file's size and version have been checked."""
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
        names = archive.namelist()
        members = {}
        for member in names:
            members[member] = archive.read(member)
            yield Progress("Opening", len(members) / len(names))
    return manifest, members


def _project_in(manifest: Fields, members: Members) -> Job[Project]:
    """Build the project again, with the same fork and step on show."""
    arrays = arrays_in(members)
    source_fields = manifest.get("source")  # format 1 has no such field
    if source_fields is None:
        source = None
        files: tuple[Path, ...] = ()
        tokenizer = tokenizer_in(manifest["tokenizer"], arrays)
    else:
        source = _source_in(source_fields, members)
        files = tuple(Path(file) for file in strings(source_fields["files"]))
        tokenizer = yield from read_tokenizer(source)
    original = yield from _original_in(manifest, members, arrays, tokenizer)
    text = utf8.to_text(members["text.txt"])
    project = Project(
        typed(manifest["name"], str), ForkFamily(original), text=text, source=source, files=files
    )
    if FORKS in members:
        forks, shown = forks_in(members)
        project = yield from show(replace(project, family=ForkFamily(original, forks)), shown)
    return replace(project, step=project.tokenizer.checked_step(typed(manifest["step"], int)))


def _source_in(fields: Fields, members: Members) -> TokenizerSource:
    """Return the saved files of an opened tokenizer, and how they are to be read."""
    notes = strings(fields.get("notes", []))
    require(all(note.isprintable() for note in notes), "a note on its tokenizer is not plain text")
    return TokenizerSource(
        typed(fields["format"], str),
        members_under(_SOURCE_FOLDER, members),
        optional(fields["pattern"], str),
        # Earlier projects have neither of these, and keep the ids that they were saved with.
        follows_class=typed(fields.get("follows_class", False), bool),
        main_name=typed(fields.get("main_name", ""), str),
        notes=notes,
    )


def _original_in(manifest: Fields, members: Members, arrays: Arrays, tokenizer: Tokenizer) -> Job[Snapshot]:
    """Give the tokenizer the corpus that it was trained on, or that was attached to it, if there is one."""
    if manifest["corpus"] is None and manifest["training"] is None:
        return Snapshot(tokenizer)
    corpus = corpus_in(manifest["corpus"], members)
    pieces = with_languages_in(members, corpus, pieces_in(arrays))
    counts = arrays["merge_counts.i64"]
    totals = arrays["corpus_tokens.i64"]
    has_every_step = len(counts) == tokenizer.last_step and len(totals) == tokenizer.last_step + 1
    require(has_every_step, "its history does not fit its merges")
    require(totals.min() >= 0 and counts.min(initial=0) >= 0, "its history holds an impossible count")
    if manifest["training"] is not None:
        stats = CorpusStats(tokenizer, CutCorpus.of(pieces), counts, totals)
        return Snapshot(tokenizer, corpus, training_in(stats, manifest["training"], arrays))
    added_tokens = yield from _added_tokens(tokenizer, pieces, first_total=int(totals[0]))
    size = pieces.total_bytes if corpus.weighted_size is None else corpus.weighted_size
    cut = CutCorpus(pieces, added_tokens, size)
    return Snapshot(tokenizer, corpus, CorpusStats(tokenizer, cut, counts, totals))


def _added_tokens(tokenizer: Tokenizer, pieces: PieceCounts, first_total: int) -> Job[int]:
    """Return how many added tokens a corpus holds. They are in its first total, but not in its pieces."""
    history = yield from tokenizer.model.history(pieces)
    return first_total - int(history.tokens[0])
