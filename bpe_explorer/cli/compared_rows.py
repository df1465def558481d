"""The rows that the `compare` command's arguments name, and the user's terms for each."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from bpe_explorer.cli.progress import run_job
from bpe_explorer.cli.sources import opened
from bpe_explorer.compare.next_byte import DEFAULT_ORDER, NextByteModel
from bpe_explorer.compare.patches import DEFAULT_THRESHOLD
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
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.project import Project

Number = TypeVar("Number", int, float)


def projects_from(options: Namespace) -> list[Project]:
    """The pattern is only for those that need one."""

    def project_at(path: Path) -> Project:
        if options.pattern:
            with suppress(PatternNeeded):
                return run_job(open_project(path))
        return opened(path, options.pattern)

    return list(map(project_at, options.tokenizers))


def rows_from(options: Namespace, projects: list[Project]) -> list[tuple[Row, Terms]]:
    """Each is named as its tokenizer was in the arguments."""
    prices, contexts = (
        _for_each(options.price, "--price", projects),
        _for_each(options.context, "--context", projects),
    )
    rows: list[tuple[Row, Terms]] = []
    if options.dropout and not any(project.tokenizer.model.is_editable for project in projects):
        raise UserError("Dropout is for BPE, and none of these tokenizers is.")
    for path, project, terms in zip(options.tokenizers, projects, map(Terms, prices, contexts), strict=True):
        name, tokenizer = str(path), project.tokenizer
        last, has_steps = tokenizer.last_step, tokenizer.last_step or len(projects) == 1
        own: list[Row] = [tokenizer_row(name, tokenizer, last)]
        own += [
            tokenizer_row(name, tokenizer, tokenizer.checked_step(step)) for step in options.step if has_steps
        ]
        own += [
            dropout_row(name, tokenizer, last, chance, options.seed)
            for chance in options.dropout
            if tokenizer.model.is_editable
        ]
        own += [dynamic_row(name, tokenizer, last, merges) for merges in options.dynamic]
        rows += [(row, terms) for row in dict.fromkeys(own)]
    shared = Terms(*(each[0] if len(each) == 1 else None for each in (options.price, options.context)))
    return rows + [(_patches(kind, options, projects), shared) for kind in options.patches]


def _for_each(given: list[Number], option: str, projects: list[Project]) -> list[Number | None]:
    if len(given) not in (0, 1, len(projects)):
        raise UserError(f"Give {option} once, or once for each of the {len(projects)} tokenizers.")
    return list(given) if len(given) > 1 else [given[0] if given else None] * len(projects)


def _patches(kind: str, options: Namespace, projects: list[Project]) -> Row:
    if kind in ("space", "spaces"):
        return space_patches()
    if kind.isascii() and kind.isdigit() and len(kind) < 20:
        return fixed_patches(int(kind))
    if kind != "entropy":
        raise UserError(f"--patches takes a number of bytes, space or entropy, not {kind!r}.")
    if not (corpus := next((project.corpus for project in projects if project.corpus), None)):
        raise UserError("Entropy patches need a corpus. Give a project (.bpex) that was trained on one.")
    model = NextByteModel(corpus, DEFAULT_ORDER if options.order is None else options.order)
    return entropy_patches(model, DEFAULT_THRESHOLD if options.threshold is None else options.threshold)
