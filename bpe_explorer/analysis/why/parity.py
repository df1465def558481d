"""Says why parity-aware training left a pair unmerged. Its count in the whole corpus decided nothing."""

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason
from bpe_explorer.core.tokens.display import counted, times
from bpe_explorer.core.training.result import StopReason, Training


def not_chosen(gap: int, left: int, right: int, training: Training, evidence: Evidence) -> ExplainedBoundary:
    """Explain a pair that the corpus has, and that a language was free to choose."""
    parity = training.parity
    assert parity
    counts = [pairs.of(left, right) for pairs in evidence.last_pairs_by_language]
    language = int(np.argmax(counts))
    name = parity.names[language]
    if counts[language] < training.settings.min_count:
        reason = Reason.TOO_RARE
        why = f"A pair must occur at least {times(training.settings.min_count)} in one language to be merged."
    else:
        reason = Reason.NOT_CHOSEN
        chosen = np.count_nonzero(parity.choosers == language)
        share = f"{chosen:,}" if chosen else "none"
        why = (
            f"The costliest language chooses each merge, and {name} chose {share} "
            f"of the {counted(len(parity.choosers), 'merge')}. {_how_it_ended(training)}"
        )
    where = f"in {name}, and in no other language"
    if sum(counts) > counts[language]:
        where = f"in the corpus, and most often in {name} ({times(counts[language])})"
    sentence = Sentence.of(
        "{pair} occurs {times} {where}. {why}",
        pair=naming.pair(training.tokenizer, left, right),
        times=times(sum(counts)),
        where=where,
        why=why,
    )
    return ExplainedBoundary(gap, reason, sentence)


def _how_it_ended(training: Training) -> str:
    if training.stop is StopReason.GOAL:
        return "The vocabulary was full before any language chose this pair."
    return "Training stopped before any language chose this pair."
