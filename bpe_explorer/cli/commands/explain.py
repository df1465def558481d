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
    STANDARD_OUTPUT,
    add_json_option,
    add_specials_option,
    add_step_option,
    add_svg_option,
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
from bpe_explorer.cli.progress import run_job
from bpe_explorer.cli.token_json import print_json
from bpe_explorer.core.base import utf8
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add("text", metavar="TEXT")
    add("--instead", metavar="'a|b'", help="say why the text, or a word of it, does not split like this")
    add_svg_option(parser, "its merges")
    add_specials_option(parser)
    add_step_option(parser)
    add_json_option(parser)


def run(options: Namespace) -> None:
    project = open_tokenizer(options.tokenizer, options.pattern)
    tokenizer = project.tokenizer
    step = tokenizer.checked_step(options.step)
    trace = run_job(tokenizer.trace(utf8.to_bytes(options.text), options.specials, step))
    evidence = run_job(evidence_from(project.stats))
    explainer = explainer_for(tokenizer, trace, evidence, project.original.tokenizer)
    explanation = run_job(explain(explainer, 0, len(trace.symbols), step))
    why_not = None
    if options.instead is not None:
        why_not = _ask_why_not(explainer, options.instead, step)

    if options.svg:
        _draw(project, explanation, step, options.svg)
    if options.svg == STANDARD_OUTPUT:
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
    from bpe_explorer.cli.svg_output import write_svg
    from bpe_explorer.figures.diagram import diagram_figure

    write_svg(diagram_figure(project.name, explanation, step), path, project)
