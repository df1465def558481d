"""The `train` command learns a tokenizer from a corpus, or adds merges to one, and saves it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from bpe_explorer.cli.common_arguments import OUTPUT_HELP, REPEATABLE
from bpe_explorer.cli.corpus_arguments import add_corpus_arguments, corpus_from
from bpe_explorer.cli.progress import run_job
from bpe_explorer.cli.settings_arguments import PRESET_HELP, add_settings_options, settings_from
from bpe_explorer.cli.training_report import Learned, report
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import DEFAULT_VOCABULARY_SIZE, MAX_SUPERBPE_WORDS
from bpe_explorer.core.training.result import StopReason
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.files.saving import check_target, save, target_for
from bpe_explorer.project.training import train_project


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
    if options.extend:
        # It is imported here so that other trainings need not load the code that opens and edits tokenizers.
        from bpe_explorer.cli.extension import extend_tokenizer

        learned = extend_tokenizer(options, corpus)
    else:
        learned = _train(options, corpus)
    export_remarks = run_job(save(learned.project, options.output))
    report(learned, export_remarks)


def _train(options: Namespace, corpus: Corpus) -> Learned:
    if options.add_characters:
        raise UserError("--add-characters is for --extend. A new tokenizer has all its corpus's characters.")
    settings = replace(settings_from(options), super_from=options.super_from)
    project = run_job(train_project(corpus, settings, is_watched=False))
    training = project.training
    assert training
    return Learned(project, training.outcome, is_unforeseen=training.stop is not StopReason.GOAL)
