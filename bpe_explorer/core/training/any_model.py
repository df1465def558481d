"""Trains whichever model the settings name."""

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.training.bpe import Training, train


def train_model(pieces: PieceCounts, settings: Settings, is_watched: bool = True) -> Job[Training]:
    """Only BPE has partial results, and only if it is watched."""
    if settings.model is ModelKind.BPE:
        return train(pieces, settings, is_watched=is_watched)
    from bpe_explorer.core.training import baselines, boundless, unigram, wordpiece

    trainers = {
        ModelKind.WORDPIECE: wordpiece.train_wordpiece,
        ModelKind.UNIGRAM: unigram.train_unigram,
        ModelKind.BOUNDLESS: boundless.train_boundless,
        ModelKind.WORD: baselines.train_words,
        ModelKind.CHARACTER: baselines.train_symbols,
        ModelKind.BYTE: baselines.train_symbols,
    }
    return trainers[settings.model](pieces, settings)
