"""This file writes the two answers of the `explain` command, each as JSON and as text.

One is why a text splits as it does. The other, for `--instead`, is why it does not split in another way.
"""

import textwrap
from typing import NamedTuple

from bpe_explorer.analysis.why.boundary_list import BoundaryEntry, boundary_list, remark_list
from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.analysis.why.rounds import round_at, rounds_of
from bpe_explorer.analysis.why_not.obstacles import TokenAnswer
from bpe_explorer.analysis.why_not.remedies import Remedy, remedy_heading
from bpe_explorer.cli.token_json import JsonObject, placed_tokens_json, token_json
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.forms import token_for
from bpe_explorer.core.trace import Trace

# Each round repeats the whole text, so the rounds grow as the square of its length.
_MOST_SYMBOLS_IN_PRINTED_ROUNDS = 60
_MOST_SYMBOLS_IN_JSON_ROUNDS = 2000


class WhyNot(NamedTuple):
    """The answer to `--instead`."""

    verdicts: tuple[TokenAnswer, ...]  # what stands in the way of each token that the user expected
    remedies: list[Remedy]  # what would give that split


def explanation_json(explanation: WordExplanation, step: int) -> JsonObject:
    trace = explanation.trace
    summary = explanation.summary_at(step)
    return {
        "summary": {"cause": summary.cause, "message": str(summary.sentence)},
        "tokens": placed_tokens_json(explanation.tokenizer, trace, step),
        "merges": [
            {"step": join.merge, **_offsets_json(trace, join.first, join.stop)}
            for join in explanation.merges_by(step)
        ],
        "rounds": _rounds_json(explanation, step),
        "boundaries": [
            {
                "offset": int(trace.starts[boundary.gap]),
                "reason": boundary.reason,
                "message": str(boundary.sentence),
                "steps": boundary.steps,
            }
            for boundary in explanation.reasons_at(step)
        ],
        "notes": [str(remark.sentence) for remark in explanation.remarks_at(step)],
    }


def _rounds_json(explanation: WordExplanation, step: int) -> list[JsonObject] | None:
    """Return the tokens' texts after each step that fires, or None if the text is too long for that."""
    if explanation.stop > _MOST_SYMBOLS_IN_JSON_ROUNDS:
        return None
    tokenizer = explanation.tokenizer
    return [
        {"step": row.step, "tokens": [tokenizer.token(token).text for token in row.tokens]}
        for row in rounds_of(explanation, step)
    ]


def why_not_json(trace: Trace, answer: WhyNot) -> JsonObject:
    return {
        "tokens": [_verdict_json(trace, verdict) for verdict in answer.verdicts],
        "fixes": [_remedy_json(remedy) for remedy in answer.remedies],
    }


def _verdict_json(trace: Trace, verdict: TokenAnswer) -> JsonObject:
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
    print(explanation.summary_at(step).sentence)

    if explanation.merges_by(step):
        print("\nMerges, in firing order:")
        print(*_merge_lines(explanation, step), sep="\n")

    entries = boundary_list(explanation, step)
    if entries:
        print("\nBoundaries:")
    for entry in entries:
        print(f"  {_places_of(entry)}  {entry.sentence}")

    for remark in remark_list(explanation, step):
        print()
        if remark.title:
            print(f"{remark.title}:")
            print(textwrap.indent(str(remark.sentence), "  "))
        else:
            print(remark.sentence)


def _places_of(entry: BoundaryEntry) -> str:
    places = ", ".join("|".join(place) for place in entry.places)
    return f"{places} and {entry.unnamed:,} more" if entry.unnamed else places


def _merge_lines(explanation: WordExplanation, step: int) -> list[str]:
    """Return a line for each merge that fires. In a short text, it ends with the tokens after that step."""
    tokenizer = explanation.tokenizer
    fires_at = {join.merge: join.step for join in explanation.merges_by(step)}
    merges = [_merge_line(tokenizer, merge) for merge in fires_at]
    if explanation.stop > _MOST_SYMBOLS_IN_PRINTED_ROUNDS:
        return merges
    beginnings = ["  start", *merges]
    width = max(map(len, beginnings))
    lines = []
    for beginning, row_step in zip(beginnings, [0, *fires_at.values()], strict=True):
        labels = [label(tokenizer.token(token)) for token in round_at(explanation, row_step).tokens]
        lines.append(f"{beginning:<{width}}    {' '.join(labels)}")
    return lines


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
        print(f"  {label(verdict.token)}  {verdict.sentence}")

    heading = remedy_heading(answer.verdicts, answer.remedies)
    if answer.remedies:
        heading += ":"
    print(f"\n{heading}")
    for remedy in answer.remedies:
        print(f"  {remedy.sentence}")
