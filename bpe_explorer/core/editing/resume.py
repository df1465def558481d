"""Finds how much of an earlier training a fork can take over, so that it need not start from step 0."""

from dataclasses import replace
from itertools import chain

import numpy as np

from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.trace import Replay
from bpe_explorer.core.training.bpe import ResumePoint
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.loop_setup import SpelledPieces, merges_wanted
from bpe_explorer.core.training.result import Training


def resume_point(
    earlier: Training, replay: Replay, bounds: Ints, settings: Settings, constraints: Constraints
) -> ResumePoint | None:
    """Return the last step that new settings and constraints cannot have changed, or None if that is step 0.

    The new training must be on the same pieces. `replay` is the earlier tokenizer's run over them, and
    `bounds` says where each piece's symbols are in it.
    """
    if earlier.parity:  # The replay has neither the languages apart nor their parallel texts.
        return None
    with_same_goal = replace(
        earlier.settings, merges=settings.merges, vocabulary_size=settings.vocabulary_size
    )
    if with_same_goal != settings:
        return None
    tokenizer = earlier.tokenizer
    # Each of these is a step after which the two trainings may differ.
    sure_until = [tokenizer.last_step, merges_wanted(settings, earlier.recipe.alphabet)]

    # Nothing is certain from the first step at which either training forces a merge.
    earlier_forced_steps = (np.flatnonzero(earlier.forced) + 1).tolist()
    for step in [*constraints.forced.values(), *earlier_forced_steps]:
        sure_until.append(step - 1)

    # A pair that only one of them holds back counts, if only in a tie, as soon as both its tokens exist.
    differing_rules = earlier.constraints.held ^ constraints.held
    forms = Packed.of(list(chain.from_iterable(differing_rules)))
    pairs = tokenizer.forms.find(*forms.spans).reshape(-1, 2)
    pairs = pairs[(pairs != MISSING).all(axis=1)]
    sure_until += tokenizer.first_steps[pairs].max(axis=1).tolist()

    step = min(sure_until)
    if step == 0:
        return None
    return ResumePoint(earlier, step, SpelledPieces.at_step(replay, bounds, step))
