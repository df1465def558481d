"""The sentence at the head of the Step panel. At step 0 it is the line that invites a newcomer to begin."""

from collections.abc import Callable
from typing import NamedTuple

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Link, Sentence
from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.ui.state.phases import Phase
from bpe_explorer.ui.step.reports import MergeOnShow


class Invitations(NamedTuple):
    """What the sentence's links do."""

    play: Callable[[], None]
    step_forward: Callable[[], None]
    open_file: Callable[[], None]


def headline_for(shown: MergeOnShow, is_slow: bool, invitations: Invitations) -> Sentence:
    tokenizer = shown.tokenizer
    if not tokenizer.model.has_steps:
        return Sentence((why_no_steps(tokenizer),))
    if not shown.has_merge:
        return _after_the_last_merge(shown)
    if shown.phase is Phase.REPLACE:
        if shown.report:
            return wording.what_it_did(shown.report)
        return wording.what_is_joined(tokenizer, shown.merge)

    if shown.merge == 1 and not is_slow:
        template = "Nothing is merged yet. Press {play} to watch it learn, or {open} of your own."
    elif shown.phase is Phase.COUNT:
        template = "Step {step} begins by counting the pairs. {forward} to pick one."
    else:
        template = "Step {step} picks {pair}. {forward} to replace it."
    return Sentence.of(
        template,
        step=f"{shown.merge:,}",
        pair=naming.merge(tokenizer, shown.merge),
        play=Link("Play", invitations.play),
        forward=Link("Step forward", invitations.step_forward),
        open=Link("open a file", invitations.open_file),
    )


def _after_the_last_merge(shown: MergeOnShow) -> Sentence:
    opening = "That was the last merge." if shown.tokenizer.last_step else "There are no merges yet."
    if not shown.report or not shown.report.candidates:
        return Sentence((opening,))
    if shown.tokenizer.model.is_editable:
        return Sentence((f"{opening} To add one, click a pair and press Merge next.",))
    return Sentence((f"{opening} These pairs are left.",))
