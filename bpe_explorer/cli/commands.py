"""One function for each command."""

import json
import sys
import textwrap
from argparse import Namespace
from functools import cache
from pathlib import Path
from typing import Any

from bpe_explorer.analysis.boundaries import Explainer
from bpe_explorer.analysis.corpus_replay import gather_evidence, replay_corpus
from bpe_explorer.analysis.display import label, parse_ids
from bpe_explorer.analysis.explanation import Explanation
from bpe_explorer.analysis.explanation import explain as explain_symbols
from bpe_explorer.cli.progress import run_job
from bpe_explorer.core import utf8
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.patterns import ALTERNATIVES
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.core.training import Stop
from bpe_explorer.core.vocabulary import Token
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, open_file
from bpe_explorer.formats.source import PatternNeeded
from bpe_explorer.project.opening import open_project
from bpe_explorer.project.project import Project, train_project
from bpe_explorer.project.saving import check_target, save, target_for


def train(options: Namespace) -> None:
    settings = Settings.of(
        options.preset,
        options.pattern,
        options.ties,
        vocabulary_size=options.vocab_size,
        merges=options.merges,
        min_count=options.min_count,
        specials=tuple(dict.fromkeys(options.special)),
    )
    corpus = Corpus.of_files(options.corpora, options.counts)
    target_for(options.output)
    check_target(options.output, corpus.paths)
    project = run_job(train_project(corpus, settings))
    remarks = run_job(save(project, options.output))
    assert project.corpus and project.training
    _say(project.corpus.notes + remarks * sys.stderr.isatty())
    if project.training.stop is not Stop.GOAL or sys.stderr.isatty():
        print(project.training.outcome, file=sys.stderr)


def merges(options: Namespace) -> None:
    project = _opened(options)
    tokenizer, training = project.tokenizer, project.training
    unknown = [None] * tokenizer.last_step
    counts = project.survey.counts.tolist() if project.survey else unknown
    ties = training.tied.tolist() if training else unknown
    if not tokenizer.last_step and not isinstance(tokenizer.model, Bpe):
        _say((f"A {tokenizer.model.name} tokenizer has no merges.",))
    token = cache(tokenizer.token)
    rows = []
    for step, (pair, count, tied) in enumerate(zip(tokenizer.merges.tolist(), counts, ties, strict=True), 1):
        left, right, made = map(token, (*pair, tokenizer.id_made_at(step)))
        if options.json:
            tokens = {"left": _as_json(left), "right": _as_json(right), "token": _as_json(made)}
            rows.append({"step": step, **tokens, "count": count, "tied": tied})
        else:
            labels = (label(each, None) for each in (left, right, made))
            print(step, *labels, made.id, "" if count is None else count, "tied" if tied else "", sep="\t")
    if options.json:
        _print_json(rows)


def encode(options: Namespace) -> None:
    tokenizer = _opened(options).tokenizer
    step = tokenizer.checked_step(options.step)
    text = _given_or_read(options.text, options.file, "TEXT")
    if options.json:
        tokens = _placed_tokens(tokenizer, run_job(tokenizer.trace(text, options.specials)), step)
        if options.template:
            before, after = (
                [_as_json(tokenizer.token(token)) for token in side]
                for side in (tokenizer.template.before, tokenizer.template.after)
            )
            tokens = before + tokens + after
        _print_json({"ids": [token["id"] for token in tokens], "tokens": tokens})
        return
    ids = tokenizer.encode(text, step=step, specials=options.specials, template=options.template)
    for at in range(0, len(ids), 100_000):
        sys.stdout.write(" " * (at > 0) + " ".join(map(str, ids[at : at + 100_000].tolist())))
    print()


def decode(options: Namespace) -> None:
    tokenizer = _opened(options).tokenizer
    listed = _given_or_read(" ".join(options.ids) or None, options.file, "ids")
    # Windows PowerShell redirects to UTF-16.
    text = (
        listed.decode("utf-16", "replace")
        if listed[:2] in (b"\xff\xfe", b"\xfe\xff")
        else utf8.to_text(listed)
    )
    sys.stdout.buffer.write(tokenizer.decode(parse_ids(text)))


def explain(options: Namespace) -> None:
    project = _opened(options)
    tokenizer = project.tokenizer
    step = tokenizer.checked_step(options.step)
    trace = run_job(tokenizer.trace(utf8.to_bytes(options.text), options.specials))
    evidence = run_job(gather_evidence(run_job(replay_corpus(project.survey)))) if project.survey else None
    explanation = run_job(explain_symbols(Explainer(tokenizer, trace, evidence), 0, len(trace.symbols), step))
    if options.json:
        _print_json(_explanation_json(explanation, step))
    else:
        _print_explanation(explanation, step)


def convert(options: Namespace) -> None:
    if not target_for(options.output, options.format) and options.step is not None:
        raise UserError("A project keeps every merge, so --step is for the other formats.")
    _say(run_job(save(_opened(options), options.output, options.format, options.step)))


def _opened(options: Namespace) -> Project:
    try:
        project = run_job(open_project(options.tokenizer, options.pattern))
    except PatternNeeded as error:
        raise UserError(
            f"{error} Give --pattern: a regular expression, or one of {', '.join(ALTERNATIVES)}."
        ) from None
    _say(project.tokenizer.details.notes)
    return project


def _say(notes: tuple[str, ...]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


def _explanation_json(explanation: Explanation, step: int) -> dict[str, Any]:
    trace = explanation.trace
    return {
        "tokens": _placed_tokens(explanation.tokenizer, trace, step),
        "merges": [
            {
                "step": join.merge,
                "start": int(trace.starts[join.first]),
                "end": int(trace.ends[join.stop - 1]),
            }
            for join in explanation.merges_by(step)
        ],
        "boundaries": [
            {
                "offset": int(trace.starts[boundary.gap]),
                "reason": boundary.reason,
                "message": str(boundary.sentence),
                "steps": boundary.steps,
            }
            for boundary in explanation.boundaries
        ],
        "notes": [str(remark.sentence) for remark in explanation.remarks_at(step)],
    }


def _print_explanation(explanation: Explanation, step: int) -> None:
    tokenizer = explanation.tokenizer
    labels = [label(tokenizer.token(token), None) for token in explanation.trace.tokens_at(step)[1].tolist()]
    print("|".join(labels))
    fired = dict.fromkeys(join.merge for join in explanation.merges_by(step))
    if fired:
        print("\nMerges, in firing order:")
    for number in fired:
        tokens = (*tokenizer.merges[number - 1], tokenizer.id_made_at(number))
        print(
            "  step {:>7,}  {} + {} → {}".format(number, *(label(tokenizer.token(token)) for token in tokens))
        )
    if explanation.boundaries:
        print("\nBoundaries:")
    for left, right, boundary in zip(labels, labels[1:], explanation.boundaries, strict=False):
        print(f"  {left}|{right}  [{boundary.reason}]  {boundary.sentence}")
    for remark in explanation.remarks_at(step):
        heading = f"{remark.title.capitalize()}:\n" * bool(remark.title)
        print("\n" + heading + textwrap.indent(str(remark.sentence), "  " * bool(heading)))


def _given_or_read(given: str | None, path: Path | None, what: str) -> bytes:
    if given is not None and path is not None:
        raise UserError(f"Give {what} or --file, not both.")
    if given not in (None, "-"):
        return utf8.to_bytes(given or "")
    if given is None and path is None and sys.stdin.isatty():
        raise UserError(f"Give {what}, or --file.")
    with open_file(path or STANDARD_INPUT) as stream:
        return stream.read()


def _as_json(token: Token) -> dict[str, Any]:
    return {"id": token.id, "text": token.text, "hex": token.data.hex()}


def _placed_tokens(tokenizer: Tokenizer, trace: Trace, step: int) -> list[dict[str, Any]]:
    ids, starts, ends = (column.tolist() for column in trace.spans_at(step))
    described = {token: _as_json(tokenizer.token(token)) for token in set(ids)}
    return [
        {**described[token], "start": start, "end": end}
        for token, start, end in zip(ids, starts, ends, strict=True)
    ]


def _print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))
