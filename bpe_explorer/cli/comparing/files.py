"""This file reads the texts on which the `compare` command measures: `--file` and `--languages`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.compare.held_out import HeldOut, bundled_languages, check_parallel, names_for, read_held_out
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.preview import preview_of


def read_files(options: Namespace) -> list[HeldOut]:
    """Return the user's files, named as in the arguments, and then the bundled languages if asked for."""
    files = []
    for source in _sources(options):
        files.append(run_job(read_held_out(source, str(source.path), options.keep_line_ends)))
    for file in files:
        say(*file.notes)
    languages = _language_paths(options)
    for path, name in zip(languages, names_for(languages), strict=True):
        files.append(run_job(read_held_out(CorpusSource(path), name)))
    return files


def reference_among(files: list[HeldOut], options: Namespace) -> HeldOut | None:
    """Return the file that the others are translations of, or None if they are not parallel texts.

    `files` are those from `read_files`.
    """
    wanted = options.relative_to
    if wanted is None:
        # The bundled languages are parallel, and English is the first of them.
        return None if options.file else files[0]
    paths = options.file + _language_paths(options)
    for path, file in zip(paths, files, strict=True):
        if wanted.casefold() == file.name.casefold() or Path(wanted).resolve() == path.resolve():
            check_parallel(files, file)
            return file
    names = ", ".join(file.name for file in files)
    raise UserError(f"--relative-to names {wanted}, which is not one of: {names}.")


def _language_paths(options: Namespace) -> list[Path]:
    return bundled_languages() if options.languages else []


def _sources(options: Namespace) -> list[CorpusSource]:
    """Return how to read each `--file`. Among tables and plain texts, `--column` is for the tables."""
    sources = [CorpusSource(path, column=options.column, encoding=options.encoding) for path in options.file]
    if options.column is None:
        return sources
    plain_texts = [source for source in sources if _is_plain_text(source)]
    if len(plain_texts) == len(sources):
        return sources  # `--column` is a mistake then, and reading them will say so
    return [replace(source, column=None) if source in plain_texts else source for source in sources]


def _is_plain_text(source: CorpusSource) -> bool:
    """Return whether the file reads well as running text, and cannot be read as a table with its column."""
    if not source.path.is_file():  # a pipe can be read only once
        return False
    without_column = run_job(preview_of(Corpus(""), replace(source, column=None)))
    if without_column.fields or without_column.problem:
        return False
    with_column = run_job(preview_of(Corpus(""), source))
    return bool(with_column.problem)
