"""Explanations, as JSON and as text."""

import textwrap
from typing import Any

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why_not.obstacles import Verdict
from bpe_explorer.analysis.why_not.remedies import Remedy, remedy_heading
from bpe_explorer.cli.token_json import as_json, placed_tokens
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.core.trace import Trace


def explanation_json(explanation: WordExplanation, step: int) -> dict[str, Any]:
    trace = explanation.trace
    return {
        "tokens": placed_tokens(explanation.tokenizer, trace, step),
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


def print_explanation(explanation: WordExplanation, step: int) -> None:
    tokenizer = explanation.tokenizer
    labels = [label(tokenizer.token(token), None) for token in explanation.trace.tokens_at(step)[1].tolist()]
    print("|".join(labels))
    fired = dict.fromkeys(join.merge for join in explanation.merges_by(step))
    if fired:
        print("\nMerges, in firing order:")
    for number in fired:
        tokens = (*tokenizer.merges[number - 1], tokenizer.id_made_at(number))
        line = "  step {:>7,}  {} + {} → {}".format(
            number, *(label(tokenizer.token(token)) for token in tokens)
        )
        print(line + "  (supermerge)" * tokenizer.is_superword(tokens[2]))
    if explanation.boundaries:
        print("\nBoundaries:")
    for left, right, boundary in zip(labels, labels[1:], explanation.boundaries, strict=False):
        print(f"  {left}|{right}  [{boundary.reason}]  {boundary.sentence}")
    for remark in explanation.remarks_at(step):
        heading = f"{remark.title.capitalize()}:\n" * bool(remark.title)
        print("\n" + heading + textwrap.indent(str(remark.sentence), "  " * bool(heading)))


def instead_json(trace: Trace, verdicts: tuple[Verdict, ...], remedies: list[Remedy]) -> dict[str, Any]:
    return {
        "tokens": [
            {
                **as_json(verdict.token),
                "start": int(trace.starts[verdict.first]),
                "end": int(trace.ends[verdict.stop - 1]),
                "reason": verdict.obstacle,
                "message": str(verdict.sentence),
                "steps": verdict.steps,
            }
            for verdict in verdicts
        ],
        "fixes": [
            {
                "step": remedy.step,
                "ban": sorted(remedy.change.banned),
                "add": [[as_json(token_for(form)) for form in rule] for rule in remedy.change.added],
                "tokens_lost": remedy.tokens_lost,
                "message": str(remedy.sentence),
            }
            for remedy in remedies
        ],
    }


def print_instead(verdicts: tuple[Verdict, ...], remedies: list[Remedy]) -> None:
    print(f"\nWhy not {'|'.join(label(verdict.token, None) for verdict in verdicts)}:")
    for verdict in verdicts:
        print(f"  {label(verdict.token)}  [{verdict.obstacle}]  {verdict.sentence}")
    print("\n" + remedy_heading(verdicts, remedies) + ":" * bool(remedies))
    for remedy in remedies:
        print(f"  {remedy.sentence}")
