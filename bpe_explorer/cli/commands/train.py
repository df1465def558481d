"""The `train` command learns a tokenizer from a corpus, or adds merges to one, and saves it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.cli.common_arguments import OUTPUT_HELP, REPEATABLE
from bpe_explorer.cli.corpus_arguments import add_corpus_arguments, corpus_from
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import is_watched, run_job, say
from bpe_explorer.cli.settings_arguments import (
    PRESET_HELP,
    add_settings_options,
    settings_from,
    token_limits,
    when_to_stop,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.editing.extending import falls_short
from bpe_explorer.core.settings import (
    DEFAULT_MODEL,
    DEFAULT_VOCABULARY_SIZE,
    MAX_SUPERBPE_WORDS,
    Settings,
)
from bpe_explorer.core.training.result import StopReason
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.reading_log import MOST_SKIPPED_IN_NOTE
from bpe_explorer.formats.own_pattern import OTHER_ENGINE
from bpe_explorer.project.files.new_ids import ID_MAP
from bpe_explorer.project.files.saving import check_target, save, target_for
from bpe_explorer.project.forking.extension import extend, extension_outcome
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_project


class _Learned(NamedTuple):
    """A new tokenizer, and what there is to tell the user of how it went."""

    project: Project
    outcome: str
    is_unforeseen: bool  # whether the outcome says more than the user knows from the command's options
    warnings: tuple[str, ...] = ()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=OUTPUT_HELP)
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "--vocab-size",
        metavar="N",
        type=int,
        help=f"tokens in all, with the alphabet and special tokens (default {DEFAULT_VOCABULARY_SIZE})",
    )
    goal.add_argument("--merges", metavar="N", type=int, help="how many merges to learn")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="NAME", help=PRESET_HELP)
    start.add_argument(
        "--extend", metavar="TOKENIZER", type=Path, help="add merges to this tokenizer, and keep all its ids"
    )
    parser.add_argument(
        "--add-characters",
        action="store_true",
        help="with --extend, first give a token to each character that would be fallback bytes",
    )
    add_settings_options(parser)
    parser.add_argument(
        "--super-from",
        metavar="K",
        type=int,
        help=f"SuperBPE: after K merges, let a token span up to {MAX_SUPERBPE_WORDS} words",
    )
    parser.add_argument(
        "--parity",
        metavar="FILE",
        type=Path,
        **REPEATABLE,
        help="train parity-aware BPE, with this parallel text; give one for each CORPUS, in the same order",
    )
    add_corpus_arguments(parser)


def run(options: Namespace) -> None:
    corpus = corpus_from(options).with_parallel_texts(options.parity)
    # These two refuse an output that cannot be written, before any time goes into training.
    target_for(options.output)
    check_target(options.output, corpus.paths + corpus.parallel_files)
    learned = _extend(options, corpus) if options.extend else _train(options, corpus)
    export_remarks = run_job(save(learned.project, options.output))
    _report(learned, export_remarks)


def _train(options: Namespace, corpus: Corpus) -> _Learned:
    if options.add_characters:
        raise UserError("--add-characters is for --extend. A new tokenizer has all its corpus's characters.")
    settings = replace(settings_from(options), super_from=options.super_from)
    project = run_job(train_project(corpus, settings, is_watched=False))
    training = project.training
    assert training
    return _Learned(project, training.outcome, is_unforeseen=training.stop is not StopReason.GOAL)


def _extend(options: Namespace, corpus: Corpus) -> _Learned:
    _check_extension_options(options)
    old = open_tokenizer(options.extend, options.pattern)
    check_target(options.output, old.inputs)
    ties = options.ties or None
    if ties is None and old.training:
        ties = old.training.settings.ties
    settings = Settings.of(ties=ties, **when_to_stop(options), **token_limits(options))

    advice = "" if options.add_characters else "give --add-characters"
    new = run_job(extend(old, corpus, settings, options.add_characters, advice))
    stopped_early = falls_short(old.tokenizer, new.tokenizer, settings)
    outcome, *warnings = extension_outcome(old.tokenizer, new, settings, advice)
    return _Learned(new, outcome, stopped_early or options.add_characters, tuple(warnings))


def _check_extension_options(options: Namespace) -> None:
    if options.merges is None and options.vocab_size is None:
        raise UserError("Say how far to extend it: --merges N, or --vocab-size N for the new total.")
    if options.special or options.normalize or options.lowercase:
        raise UserError("An extended tokenizer keeps its own special tokens and normalisers.")
    if options.super_from is not None:
        raise UserError("An extended tokenizer keeps its own pattern, so --extend takes no --super-from.")
    if options.parity:
        raise UserError("An extension cannot be parity-aware. Leave out either --extend or --parity.")
    if options.model not in (None, DEFAULT_MODEL.name):
        raise UserError("Only BPE can be extended, so --extend takes no other --model.")


def _report(learned: _Learned, export_remarks: tuple[str, ...]) -> None:
    """Tell a person at a terminal everything, and a script only what it would not expect."""
    corpus = learned.project.corpus
    assert corpus
    say(*corpus.notes)
    if len(corpus.skipped) > MOST_SKIPPED_IN_NOTE:  # then the notes did not name them all
        for skipped_file in corpus.skipped:
            say(f"  {skipped_file}")
    may_be_inexact = any(OTHER_ENGINE in remark for remark in export_remarks)
    # A model whose embedding does not fit the new ids gives no error. So even a script is told of the id map.
    tells_all = is_watched() or learned.project.is_pruned or may_be_inexact
    remarks = [remark for remark in export_remarks if tells_all or ID_MAP in remark]
    say(*remarks)
    if is_watched() or learned.is_unforeseen:
        say(learned.outcome)
    say(*(warning for warning in learned.warnings if warning not in remarks))
