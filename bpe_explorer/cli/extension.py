"""This file does the work of `train --extend`, which adds merges to a tokenizer and keeps all its ids."""

from argparse import Namespace

from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job
from bpe_explorer.cli.settings_arguments import token_limits, when_to_stop
from bpe_explorer.cli.training_report import Learned
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.editing.extending import falls_short
from bpe_explorer.core.settings import DEFAULT_MODEL, Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.project.forking.extension import extend, extension_outcome


def extend_tokenizer(options: Namespace, corpus: Corpus) -> Learned:
    _check_options(options)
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
    return Learned(new, outcome, stopped_early or options.add_characters, tuple(warnings))


def _check_options(options: Namespace) -> None:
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
