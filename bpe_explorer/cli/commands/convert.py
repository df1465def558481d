"""Saves a tokenizer in another format."""

from argparse import Namespace

from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.sources import opened
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.files.saving import save, target_for


def run(options: Namespace) -> None:
    if not target_for(options.output, options.format) and options.step is not None:
        raise UserError("A project keeps every merge, so --step is for the other formats.")
    say(
        run_job(
            save(opened(options.tokenizer, options.pattern), options.output, options.format, options.step)
        )
    )
