"""This file says what would make a word split as a person expected: another step, or a change to the merges.

`change_search.py` suggests the changes. None is offered until it has been made on a copy of the tokenizer,
and seen to give the split.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence, StepLink
from bpe_explorer.analysis.why_not.change_search import Change, ChangeSearch
from bpe_explorer.analysis.why_not.expected_split import Expected
from bpe_explorer.analysis.why_not.obstacles import Obstacle, TokenAnswer
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.editing.merge_editor import MergeEditor
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.trace import Trace

MOST_SYMBOLS = 300  # no change is looked for in a longer text
_NO_CHANGE = Change()


@dataclass(frozen=True)
class Remedy:
    """A way to get the expected split: a `step` to go to, or a `change` that gives it at the last step."""

    sentence: Sentence
    step: int | None = None
    change: Change = _NO_CHANGE
    tokens_lost: int = 0  # from the vocabulary, by the change


def remedies_for(tokenizer: Tokenizer, trace: Trace, expected: Expected, step: int) -> Job[list[Remedy]]:
    """Return the remedies, the smallest first. There is none for a split that is there already."""
    good_steps = _steps_with_split(trace, expected, tokenizer.last_step)
    if step in good_steps:
        return []
    remedies = []
    if good_steps:
        nearest = good_steps[0] if step < good_steps[0] else good_steps[-1]
        remedies.append(Remedy(Sentence.of("Go to {step}.", step=StepLink(nearest)), step=nearest))
    if tokenizer.last_step not in good_steps and _merges_could_help(tokenizer, trace, expected):
        remedies += yield from _remedies_by_change(tokenizer, trace, expected)
    return remedies


def remedy_heading(verdicts: Sequence[TokenAnswer], remedies: Sequence[Remedy]) -> str:
    """Return the line that goes above the remedies, or that says why there are none."""
    obstacles = {verdict.obstacle for verdict in verdicts}
    if remedies:
        subject = "This" if len(remedies) == 1 else "Each of these"
        return f"{subject} was tried, and gives your split"
    if obstacles == {Obstacle.NONE}:
        return "The word already splits as you expected."
    if Obstacle.PRE_TOKENIZER in obstacles:
        return "No merge joins across the pre-tokenizer's cuts. Only another pattern can give your split."
    if obstacles & {Obstacle.SPECIAL, Obstacle.UNKNOWN_CHARACTER}:
        return "No merge joins a special token, or a character outside the alphabet."
    return "The search found no merges to ban or add that give your split."


def _steps_with_split(trace: Trace, expected: Expected, last_step: int) -> range:
    """Return the steps at which every expected token is whole, and none is joined to a neighbour yet."""
    edges = [edge for edge in expected.edges if edge < len(trace.symbols)]
    inner_gaps = np.setdiff1d(np.arange(expected.first, expected.stop), edges)
    all_whole_at = trace.closes[inner_gaps].max(initial=0)
    first_edge_closes_at = trace.closes[edges].min()
    return range(all_whole_at, min(last_step + 1, first_edge_closes_at))


def _merges_could_help(tokenizer: Tokenizer, trace: Trace, expected: Expected) -> bool:
    """Return whether each expected token lies in one piece, and has only symbols that a merge may join."""
    if expected.stop - expected.first > MOST_SYMBOLS:
        return False
    for first, stop in expected.spans:
        if stop - first > 1:
            _, piece_stop = trace.piece_around(first)
            if stop > piece_stop or not tokenizer.joinable[trace.symbols[first:stop]].all():
                return False
    return True


def _remedies_by_change(tokenizer: Tokenizer, trace: Trace, expected: Expected) -> Job[list[Remedy]]:
    """Return the changes that work, the smallest first. A larger one must lose fewer tokens."""
    changes = yield from ChangeSearch(tokenizer, trace, expected).changes()
    working = []
    for change in changes:
        editor = MergeEditor(tokenizer)
        yield from editor.amend({tokenizer.rule_at(step): step for step in change.banned}, change.added)
        changed = editor.finished()
        if (yield from _gives_split(changed, trace, expected)):
            lost = _count_lost_tokens(tokenizer, changed)
            working.append(Remedy(_describe(tokenizer, change, lost), change=change, tokens_lost=lost))

    kept: list[Remedy] = []
    for remedy in sorted(working, key=_size):
        if all(remedy.tokens_lost < smaller.tokens_lost for smaller in kept):
            kept.append(remedy)
    return kept


def _count_lost_tokens(tokenizer: Tokenizer, changed: Tokenizer) -> int:
    # A lost token's id becomes a gap, which is the lowest kind.
    kinds = tokenizer.vocabulary.kinds
    return int(np.count_nonzero(changed.vocabulary.kinds[: len(kinds)] < kinds))


def _size(remedy: Remedy) -> int:
    """Count a change's edits, and the tokens that it loses beyond one for each ban."""
    return len(remedy.change) + max(0, remedy.tokens_lost - len(remedy.change.banned))


def _gives_split(changed: Tokenizer, trace: Trace, expected: Expected) -> Job[bool]:
    """Encode each whole piece that the word lies in, and return whether the split is the expected one."""
    first, _ = trace.piece_around(expected.first)
    while first < expected.stop:
        _, stop = trace.piece_around(first)
        if stop - first > 1:
            run = yield from run_whole(changed.model, Packed.of([trace.prepared(first, stop)]))
            token_firsts, _ = run.replay.tokens_at(changed.last_step)
            open_gaps = (first + token_firsts).tolist()
            found_edges = [gap for gap in open_gaps if expected.first <= gap <= expected.stop]
            wanted_edges = [edge for edge in expected.edges if first <= edge < stop]
            if found_edges != wanted_edges:
                return False
        first = stop
    return True


def _describe(tokenizer: Tokenizer, change: Change, tokens_lost: int) -> Sentence:
    if change.banned and change.added:
        template = "Ban {bans}, and add {added} after the last merge."
    elif change.banned:
        template = "Ban {bans}."
    else:
        template = "Add {added} after the last merge."
    if tokens_lost:
        template += f" The vocabulary then loses {counted(tokens_lost, 'token')}."
    return Sentence.of(
        template,
        bans=Sentence.listing([naming.merge_at(tokenizer, step) for step in sorted(change.banned)]),
        added=Sentence.listing([naming.rule(rule) for rule in change.added], last=", then "),
    )
