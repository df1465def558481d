"""The `explain` command says why a text splits where it does. It can also draw the text's merges."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bpe_explorer.analysis.corpus_replay import evidence_from
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.explanation import WordExplanation, explain
from bpe_explorer.analysis.why_not.expected_split import expected_in
from bpe_explorer.analysis.why_not.obstacles import check_answerable, verdicts_on
from bpe_explorer.analysis.why_not.remedies import remedies_for
from bpe_explorer.cli.common_arguments import (
    add_json_option,
    add_specials_option,
    add_step_option,
    add_tokenizer_arguments,
)
from bpe_explorer.cli.explanation_output import (
    WhyNot,
    explanation_json,
    print_explanation,
    print_why_not,
    why_not_json,
)
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import print_json
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.project import Project

_STANDARD_OUTPUT = Path("-")
_OTHER_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf")


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add("text", metavar="TEXT")
    add("--instead", metavar="'a|b'", help="say why the text, or a word of it, does not split like this")
    add("--svg", metavar="FILE", type=Path, help="also draw its merges in this file; - is standard output")
    add_specials_option(parser)
    add_step_option(parser)
    add_json_option(parser)


def run(options: Namespace) -> None:
    project = open_tokenizer(options.tokenizer, options.pattern)
    tokenizer = project.tokenizer
    step = tokenizer.checked_step(options.step)
    trace = run_job(tokenizer.trace(utf8.to_bytes(options.text), options.specials, step))
    explainer = explainer_for(tokenizer, trace, run_job(evidence_from(project.stats)))
    explanation = run_job(explain(explainer, 0, len(trace.symbols), step))
    why_not = None
    if options.instead is not None:
        why_not = _ask_why_not(explainer, options.instead, step)

    if options.svg:
        _draw(project, explanation, step, options.svg)
    if options.svg == _STANDARD_OUTPUT:
        return  # anything more would spoil the picture
    if options.json:
        answer = explanation_json(explanation, step)
        if why_not:
            answer["instead"] = why_not_json(trace, why_not)
        print_json(answer)
    else:
        print_explanation(explanation, step)
        if why_not:
            print_why_not(why_not)


def _ask_why_not(explainer: Explainer, typed_split: str, step: int) -> WhyNot:
    """Find out why the text does not split as the user typed, such as "un|do"."""
    tokenizer = explainer.tokenizer
    trace = explainer.trace
    check_answerable(tokenizer)
    expected = expected_in(tokenizer, trace, 0, len(trace.symbols), typed_split)
    return WhyNot(
        verdicts=run_job(verdicts_on(explainer, expected, step)),
        remedies=run_job(remedies_for(tokenizer, trace, expected, step)),
    )


def _draw(project: Project, explanation: WordExplanation, step: int, path: Path) -> None:
    """Write the diagram of the merges as SVG."""
    # These are imported here because they would add about 40 ms to every explanation that is not drawn.
    from bpe_explorer.figures.canvas import Look
    from bpe_explorer.figures.diagram import diagram_figure
    from bpe_explorer.project.files.saving import check_target

    if path.suffix.lower() in _OTHER_PICTURE_SUFFIXES:
        raise UserError(f"--svg writes SVG, so name the file {path.stem}.svg. The window can save a PNG.")
    figure = diagram_figure(project.name, explanation, step)
    svg = figure.picture(Look()).svg
    if path == _STANDARD_OUTPUT:
        print(svg, end="")
    else:
        files_to_keep = project.inputs
        if project.origin:
            files_to_keep += (project.origin,)
        check_target(path, files_to_keep)
        with atomic_write(path) as stream:
            stream.write(svg.encode())
    if figure.warning:
        say(figure.warning)
