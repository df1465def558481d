"""Trains a tokenizer on a corpus, or extends one."""

import sys
from argparse import Namespace
from typing import Any

from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.sources import corpus_from, opened
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.editing.extending import more_wanted
from bpe_explorer.core.settings import DEFAULT_MODEL, DEFAULT_PRESET, DEFAULT_VOCABULARY_SIZE, Settings
from bpe_explorer.core.training.result import StopReason
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.model_table.table import model_named
from bpe_explorer.project.files.saving import check_target, save, target_for
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_project


def run(options: Namespace) -> None:
    corpus = corpus_from(options)
    target_for(options.output)
    check_target(options.output, corpus.paths)
    project, outcome = _extended(options, corpus) if options.extend else _trained(options, corpus)
    remarks = run_job(save(project, options.output))
    assert project.corpus
    skipped = tuple(f"  {line}" for line in project.corpus.skipped) * (len(project.corpus.skipped) > 3)
    say(project.corpus.notes + skipped + remarks * sys.stderr.isatty() + outcome)


def _trained(options: Namespace, corpus: Corpus) -> tuple[Project, tuple[str, ...]]:
    settings = Settings.of(
        DEFAULT_PRESET if options.preset is None else options.preset,
        options.pattern,
        options.ties,
        model=model_named(options.model or DEFAULT_MODEL.name),
        specials=tuple(dict.fromkeys(options.special)),
        normalisers=(
            *[(options.normalize or "").upper()] * bool(options.normalize),
            *["Lowercase"] * options.lowercase,
        ),
        **_goal(options),
    )
    project = run_job(train_project(corpus, settings, is_watched=False))
    assert project.training
    return project, (project.training.outcome,) * (
        project.training.stop is not StopReason.GOAL or sys.stderr.isatty()
    )


def _extended(options: Namespace, corpus: Corpus) -> tuple[Project, tuple[str, ...]]:
    from bpe_explorer.project.forking.extension import extend, extension_outcome

    if options.merges is None and options.vocab_size is None:
        raise UserError("Say how far to extend it: --merges N, or --vocab-size N for the new total.")
    if options.special or options.normalize or options.lowercase:
        raise UserError("An extended tokenizer keeps its own special tokens and normalisers.")
    if options.model not in (None, DEFAULT_MODEL.name):
        raise UserError("Only BPE can be extended, so --extend takes no other --model.")
    project = opened(options.extend, options.pattern)
    check_target(options.output, project.inputs)
    ties = options.ties or (project.training.settings.ties if project.training else None)
    settings = Settings.of(ties=ties, **_goal(options))
    extended = run_job(extend(project, corpus, settings))
    is_short = extended.tokenizer.last_step - project.tokenizer.last_step < more_wanted(
        project.tokenizer, settings
    )
    said = extension_outcome(project.tokenizer, extended, settings)
    return extended, (said[0],) * (is_short or sys.stderr.isatty()) + said[1:]


def _goal(options: Namespace) -> dict[str, Any]:
    size = DEFAULT_VOCABULARY_SIZE if options.vocab_size is None else options.vocab_size
    return {"vocabulary_size": size, "merges": options.merges, "min_count": options.min_count}
