"""Trains again under constraints, from the last step that they cannot have changed."""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.trace import Replay
from bpe_explorer.core.training.bpe import Head, Training, merges_wanted
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.loop_setup import Stretches


def head_of(
    earlier: Training, replay: Replay, bounds: Ints, settings: Settings, new: Constraints
) -> Head | None:
    """What a training on the same pieces can take over from `earlier`, whose corpus is replayed here."""
    if (
        replace(earlier.settings, merges=settings.merges, vocabulary_size=settings.vocabulary_size)
        != settings
    ):
        return None
    tokenizer, old = earlier.tokenizer, earlier.constraints
    forced = [*new.forced.values(), *(np.flatnonzero(earlier.forced) + 1).tolist()]
    # A pair counts, if only in a tie, from the step that makes the newer of its tokens.
    forms = Packed.of([form for rule in old.held ^ new.held for form in rule])
    pairs = tokenizer.forms.find(*forms.spans).reshape(-1, 2)
    born = tokenizer.first_steps[pairs[(pairs != MISSING).all(axis=1)]].max(axis=1).tolist()
    goal = merges_wanted(settings, earlier.recipe.alphabet)
    step = min(tokenizer.last_step, goal, *born, *(each - 1 for each in forced))
    return Head(earlier, step, Stretches.replayed(replay, bounds, step)) if step else None
