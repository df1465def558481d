"""The `step` command shows one merge: the pairs that were counted, why one won, and what it replaced."""

from argparse import ArgumentParser, Namespace

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.step.report import StepReport, checked_merge, report_on_step
from bpe_explorer.analysis.step.wording import WHAT_A_CORPUS_ADDS, what_is_joined
from bpe_explorer.cli.common_arguments import (
    STANDARD_OUTPUT,
    add_json_option,
    add_svg_option,
    add_tokenizer_arguments,
)
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.step_output import print_report, step_json
from bpe_explorer.cli.token_json import print_json
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.project.project import Project

_USUAL_TOP = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    parser.add_argument("step", metavar="K", type=int, help="the number of the merge, counted from 1")
    parser.add_argument(
        "--top",
        metavar="N",
        type=int,
        default=_USUAL_TOP,
        help=f"list the N leading pairs (default {_USUAL_TOP}); 0 lists all",
    )
    add_svg_option(parser, "the step")
    add_json_option(parser)


def run(options: Namespace) -> None:
    if options.top < 0:
        raise UserError(f"--top cannot be {options.top}. Give a number of pairs, or 0 for all of them.")
    project = open_tokenizer(options.tokenizer, options.pattern)
    step = checked_merge(project.tokenizer, options.step)
    most = options.top or None
    report = None
    if project.stats:
        corpus = run_job(replay_corpus(project.stats))
        report = run_job(report_on_step(corpus, step, most))

    if options.svg:
        _draw(project, report, options)
    if options.svg == STANDARD_OUTPUT:
        return  # anything more would spoil the picture
    if options.json:
        print_json(step_json(project, step, report))
    elif report:
        print_report(report, most)
    else:
        print(what_is_joined(project.tokenizer, step))
    if not report:
        say(f"{WHAT_A_CORPUS_ADDS} To add one, attach it in the window and save the project.")


def _draw(project: Project, report: StepReport | None, options: Namespace) -> None:
    # These are imported here because they would add about 40 ms to every step that is not drawn.
    from bpe_explorer.cli.svg_output import write_svg
    from bpe_explorer.figures.step_figure import step_figure

    if not report:
        raise UserError("There are no counts to draw, as this tokenizer has no corpus.")
    write_svg(step_figure(project.name, report), options.svg, project)
