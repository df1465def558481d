"""Chooses the settings that a new corpus starts with, given those that are on show.

They pass on as they are, except between a toy and a real corpus. Six merges suit five words, but not a book.
"""

from dataclasses import replace

from bpe_explorer.core.settings import DEFAULT_MIN_COUNT, DEFAULT_VOCABULARY_SIZE, Settings
from bpe_explorer.project.project import Project

TYPED_MIN_COUNT = 1  # in a few typed words, most pairs occur only once
_MOST_MERGES_OF_A_TOY = 100


def settings_for_typing(on_show: Settings) -> Settings:
    """Return the settings for a corpus that is about to be typed."""
    if on_show.min_count == DEFAULT_MIN_COUNT:
        return replace(on_show, min_count=TYPED_MIN_COUNT)
    return on_show


def settings_after_typing(on_show: Settings) -> Settings:
    """Take back what `settings_for_typing` did."""
    if on_show.min_count == TYPED_MIN_COUNT:
        return replace(on_show, min_count=DEFAULT_MIN_COUNT)
    return on_show


def settings_for_real_corpus(on_show: Settings, project: Project | None) -> Settings:
    """Return the settings for a file or pasted text, given the project that those on show are from.

    A toy's settings give way to the defaults, unless the user has changed them since it was trained.
    """
    original = project.original if project else None
    if not original or not original.training or not original.corpus or original.corpus.sources:
        return on_show
    alphabet_size = len(original.training.recipe.alphabet)
    wanted = on_show.by_size(alphabet_size)
    trained = original.training.settings.by_size(alphabet_size)
    if trained.vocabulary_size > alphabet_size + _MOST_MERGES_OF_A_TOY:
        return on_show
    if settings_after_typing(wanted) == settings_after_typing(trained):
        return Settings.of()
    if wanted.vocabulary_size == trained.vocabulary_size:  # The user has changed something, but not the size.
        return replace(on_show, vocabulary_size=DEFAULT_VOCABULARY_SIZE, merges=None)
    return on_show
