"""Says why a text splits where it does."""

from argparse import Namespace
from pathlib import Path

from bpe_explorer.analysis.corpus_replay import gather_evidence, replay_corpus
from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.explanation import explain as explain_symbols
from bpe_explorer.analysis.why_not.expected_split import expected_in
from bpe_explorer.analysis.why_not.obstacles import check_answerable, verdicts_on
from bpe_explorer.analysis.why_not.remedies import remedies_for
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.reports import (
    explanation_json,
    instead_json,
    print_explanation,
    print_instead,
)
from bpe_explorer.cli.sources import opened
from bpe_explorer.cli.token_json import print_json
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project

_STANDARD_OUTPUT = Path("-")


def run(options: Namespace) -> None:
    project = opened(options.tokenizer, options.pattern)
    tokenizer = project.tokenizer
    step = tokenizer.checked_step(options.step)
    trace = run_job(tokenizer.trace(utf8.to_bytes(options.text), options.specials, step))
    evidence = run_job(gather_evidence(run_job(replay_corpus(project.stats)))) if project.stats else None
    explainer, instead = explainer_for(tokenizer, trace, evidence), None
    explanation = run_job(explain_symbols(explainer, 0, len(trace.symbols), step))
    if options.instead is not None:
        check_answerable(tokenizer)
        expected = expected_in(tokenizer, trace, 0, len(trace.symbols), options.instead)
        verdicts = run_job(verdicts_on(explainer, expected, step))
        instead = verdicts, run_job(remedies_for(tokenizer, trace, expected, step))
    if options.svg:
        _draw(project, explanation, step, options.svg)
        if options.svg == _STANDARD_OUTPUT:
            return
    if options.json:
        print_json(
            explanation_json(explanation, step)
            | ({"instead": instead_json(trace, *instead)} if instead else {})
        )
        return
    print_explanation(explanation, step)
    if instead:
        print_instead(*instead)


def _draw(project: Project, explanation: WordExplanation, step: int, path: Path) -> None:
    from bpe_explorer.figures.canvas import Look
    from bpe_explorer.figures.diagram import diagram_figure
    from bpe_explorer.project.atomic_write import atomic_write
    from bpe_explorer.project.files.saving import check_target

    if path.suffix.lower() in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UserError(f"--svg writes SVG, so name the file {path.stem}.svg. The window can save a PNG.")
    figure = diagram_figure(project.name, explanation, step)
    svg = figure.picture(Look()).svg
    if path == _STANDARD_OUTPUT:
        print(svg, end="")
    else:
        check_target(path, (*project.inputs, *filter(None, [project.origin])))
        with atomic_write(path) as stream:
            stream.write(svg.encode())
    say((figure.warning,) * bool(figure.warning))
