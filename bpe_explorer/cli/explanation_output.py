"""This file writes the two answers of the `explain` command, each as JSON and as text.

One is why a text splits as it does. The other, for `--instead`, is why it does not split in another way.
"""

import textwrap
from itertools import pairwise
from typing import NamedTuple

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why_not.obstacles import Verdict
from bpe_explorer.analysis.why_not.remedies import Remedy, remedy_heading
from bpe_explorer.cli.token_json import JsonObject, placed_tokens_json, token_json
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.core.trace import Trace


class WhyNot(NamedTuple):
    """The answer to `--instead`."""

    verdicts: tuple[Verdict, ...]  # what stands in the way of each token that the user expected
    remedies: list[Remedy]  # what would give that split


def explanation_json(explanation: WordExplanation, step: int) -> JsonObject:
    trace = explanation.trace
    return {
        "tokens": placed_tokens_json(explanation.tokenizer, trace, step),
        "merges": [
            {"step": join.merge, **_offsets_json(trace, join.first, join.stop)}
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


def why_not_json(trace: Trace, answer: WhyNot) -> JsonObject:
    return {
        "tokens": [_verdict_json(trace, verdict) for verdict in answer.verdicts],
        "fixes": [_remedy_json(remedy) for remedy in answer.remedies],
    }


def _verdict_json(trace: Trace, verdict: Verdict) -> JsonObject:
    return {
        **token_json(verdict.token),
        **_offsets_json(trace, verdict.first, verdict.stop),
        "reason": verdict.obstacle,
        "message": str(verdict.sentence),
        "steps": verdict.steps,
    }


def _remedy_json(remedy: Remedy) -> JsonObject:
    added = remedy.change.added
    return {
        "step": remedy.step,
        "ban": sorted(remedy.change.banned),
        "add": [[token_json(token_for(left)), token_json(token_for(right))] for left, right in added],
        "tokens_lost": remedy.tokens_lost,
        "message": str(remedy.sentence),
    }


def _offsets_json(trace: Trace, first: int, stop: int) -> JsonObject:
    """Return where the symbols from `first` up to `stop` are in the text, in bytes."""
    return {"start": int(trace.starts[first]), "end": int(trace.ends[stop - 1])}


def print_explanation(explanation: WordExplanation, step: int) -> None:
    tokenizer = explanation.tokenizer
    _, ids = explanation.trace.tokens_at(step)
    labels = [label(tokenizer.token(token), limit=None) for token in ids.tolist()]
    print("|".join(labels))

    fired_steps = dict.fromkeys(join.merge for join in explanation.merges_by(step))
    if fired_steps:
        print("\nMerges, in firing order:")
    for fired_step in fired_steps:
        print(_merge_line(tokenizer, fired_step))

    if explanation.boundaries:
        print("\nBoundaries:")
    for (left, right), boundary in zip(pairwise(labels), explanation.boundaries, strict=False):
        print(f"  {left}|{right}  [{boundary.reason}]  {boundary.sentence}")

    for remark in explanation.remarks_at(step):
        print()
        if remark.title:
            print(f"{remark.title.capitalize()}:")
            print(textwrap.indent(str(remark.sentence), "  "))
        else:
            print(remark.sentence)


def _merge_line(tokenizer: Tokenizer, step: int) -> str:
    left, right = map(tokenizer.token, tokenizer.merges[step - 1])
    made = tokenizer.token(tokenizer.id_made_at(step))
    line = f"  step {step:>7,}  {label(left)} + {label(right)} → {label(made)}"
    if tokenizer.is_superword(made.id):
        line += "  (supermerge)"
    return line


def print_why_not(answer: WhyNot) -> None:
    expected = "|".join(label(verdict.token, limit=None) for verdict in answer.verdicts)
    print(f"\nWhy not {expected}:")
    for verdict in answer.verdicts:
        print(f"  {label(verdict.token)}  [{verdict.obstacle}]  {verdict.sentence}")

    heading = remedy_heading(answer.verdicts, answer.remedies)
    if answer.remedies:
        heading += ":"
    print(f"\n{heading}")
    for remedy in answer.remedies:
        print(f"  {remedy.sentence}")
