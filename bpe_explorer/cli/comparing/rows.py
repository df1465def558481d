"""This file makes the rows that the `compare` command's arguments name.

A row is one way to cut a text: a tokenizer, a variant of one, or byte patches, which need no vocabulary.
"""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from bpe_explorer.cli.inputs import open_without_notes
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.compare.next_byte import NextByteModel
from bpe_explorer.compare.pricing import Terms
from bpe_explorer.compare.rows import Row
from bpe_explorer.compare.variants import (
    dropout_row,
    dynamic_row,
    entropy_patches,
    fixed_patches,
    space_patches,
    tokenizer_row,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.project import Project

_Number = TypeVar("_Number", int, float)
_MOST_SIZE_DIGITS = 19  # Python refuses to convert a number with thousands of digits


class PricedRow(NamedTuple):
    """A row, with the price and the context size that the user gave for it."""

    row: Row
    terms: Terms


def open_tokenizers(options: Namespace) -> list[Project]:
    """Open each tokenizer, and print any notes on it after its name in the table."""
    projects = []
    for path in options.tokenizers:
        project = _open(path, options.pattern)
        for note in project.tokenizer.details.notes:
            say(f"{path}: {note}")
        projects.append(project)
    return projects


def _open(path: Path, pattern: str | None) -> Project:
    """Open one tokenizer. It is given the pattern only if its files have none."""
    if pattern:
        with suppress(PatternNeeded):
            return run_job(open_project(path))
    return open_without_notes(path, pattern)


def rows_from(options: Namespace, projects: list[Project]) -> list[PricedRow]:
    """Return each tokenizer followed by its variants, and then the byte patches."""
    prices = _one_for_each(options.price, "--price", len(projects))
    contexts = _one_for_each(options.context, "--context", len(projects))
    if options.dropout and not any(project.tokenizer.model.is_editable for project in projects):
        raise UserError("Dropout is for BPE, and none of these tokenizers is.")

    rows = []
    for path, project, price, context in zip(options.tokenizers, projects, prices, contexts, strict=True):
        terms = Terms(price, context)
        for row in _rows_of_tokenizer(str(path), project.tokenizer, options):
            rows.append(PricedRow(row, terms))
    shared_terms = Terms(_shared_value(options.price), _shared_value(options.context))
    for argument in options.patches:
        rows.append(PricedRow(_patches_row(argument, options, projects), shared_terms))
    return rows


def _one_for_each(values: list[_Number], option: str, tokenizer_count: int) -> list[_Number | None]:
    """Return an option's value for each tokenizer. It may be left out, given once, or given for each."""
    if len(values) == tokenizer_count:
        return list(values)
    if len(values) > 1:
        raise UserError(f"Give {option} once, or once for each of the {tokenizer_count} tokenizers.")
    return [_shared_value(values)] * tokenizer_count


def _shared_value(values: list[_Number]) -> _Number | None:
    """Return the value of an option that was given just once, and so holds for every row."""
    return values[0] if len(values) == 1 else None


def _rows_of_tokenizer(name: str, tokenizer: Tokenizer, options: Namespace) -> list[Row]:
    """Return the tokenizer's own row and its variants, without any that repeats another."""
    last_step = tokenizer.last_step
    rows: list[Row] = [tokenizer_row(name, tokenizer, last_step)]
    # Among several tokenizers, --step passes over one without merges. For that one alone, it is a mistake.
    if last_step > 0 or len(options.tokenizers) == 1:
        for step in options.step:
            rows.append(tokenizer_row(name, tokenizer, tokenizer.checked_step(step)))
    if tokenizer.model.is_editable:
        for chance in options.dropout:
            rows.append(dropout_row(name, tokenizer, last_step, chance, options.seed))
    for merges in options.dynamic:
        rows.append(dynamic_row(name, tokenizer, last_step, merges))
    return list(dict.fromkeys(rows))


def _patches_row(argument: str, options: Namespace, projects: list[Project]) -> Row:
    """Return the row for one value of `--patches`."""
    if argument in ("space", "spaces"):
        return space_patches()
    if argument.isascii() and argument.isdigit() and len(argument) <= _MOST_SIZE_DIGITS:
        return fixed_patches(int(argument))
    if argument != "entropy":
        raise UserError(f"--patches takes a number of bytes, space or entropy, not {argument!r}.")
    corpora = [project.corpus for project in projects if project.corpus]
    if not corpora:
        raise UserError("Entropy patches need a corpus. Give a project (.bpex) that was trained on one.")
    return entropy_patches(NextByteModel(corpora[0], options.order), options.threshold)
