"""The `convert` command saves a tokenizer in another format."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bpe_explorer.cli.common_arguments import OUTPUT_HELP, add_step_option, add_tokenizer_arguments
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.files.saving import FORMAT_NAMES, save, target_for


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add("output", metavar="OUT", type=Path, help=OUTPUT_HELP)
    add(
        "--format",
        metavar="NAME",
        help=f"the format to write, whatever OUT's suffix: {', '.join(FORMAT_NAMES)}",
    )
    add_step_option(parser)


def run(options: Namespace) -> None:
    saves_a_project = target_for(options.output, options.format) is None
    if saves_a_project and options.step is not None:
        raise UserError("A project keeps every merge, so --step is for the other formats.")
    project = open_tokenizer(options.tokenizer, options.pattern)
    remarks = run_job(save(project, options.output, options.format, options.step))
    say(*remarks)
