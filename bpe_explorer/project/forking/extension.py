"""Extends a tokenizer with merges that are learned from another corpus, and says what came of that."""

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed, bounds_of, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.editing.extending import falls_short, learn_more, more_wanted
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.editing.new_characters import (
    check_alphabet_can_grow,
    has_byte_fallback,
    missing_characters,
    with_characters,
)
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, times, visible
from bpe_explorer.core.tokens.id_gaps import remark_on_gaps
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.attaching import count_for
from bpe_explorer.project.edits import Extend
from bpe_explorer.project.forking.fork_jobs import edit
from bpe_explorer.project.project import Project

_SHARE_WORTH_A_NOTE = 0.01
_WHITESPACE = list(b" \t\n\r\f\v")
_LONGEST_EXAMPLE = 20  # characters


def extend(
    project: Project,
    corpus: Corpus,
    settings: Settings,
    add_characters: bool = False,
    how_to_add_characters: str = "",
) -> Job[Project]:
    """Add the new merges as an edit of the fork on show, or as a new fork. Every old id is kept.

    With `add_characters`, the corpus's characters that would be fallback bytes first join the alphabet.
    If the user has not asked for that, `how_to_add_characters` tells them how, as in "give --add-characters".
    """
    tokenizer = project.tokenizer
    # These refuse what cannot be done before the corpus is read.
    model_with_merges(tokenizer)
    wanted = more_wanted(tokenizer, settings)
    if add_characters:
        check_alphabet_can_grow(tokenizer)
    source = yield from count_for(tokenizer, corpus)

    characters = ""
    if add_characters:
        characters = yield from missing_characters(tokenizer, source.cut.pieces, settings.min_count)
    if settings.merges is None and len(characters) >= wanted:  # then no room is left for merges
        return (yield from edit(project, Extend((), source, settings.limits, characters[:wanted], settings)))
    if characters:
        tokenizer = with_characters(tokenizer, characters)
    rules = yield from learn_more(tokenizer, source.cut.pieces, settings)
    if not rules and not characters:
        on_alphabet = _warning_on_alphabet(tokenizer, source.cut.pieces, how_to_add_characters)
        often = times(settings.min_count)
        raise UserError(
            f"{corpus.name} gives no new merges: no pair of tokens occurs {often} in it. "
            f"{on_alphabet or 'Choose a larger corpus.'}"
        )
    return (yield from edit(project, Extend(rules, source, settings.limits, characters, settings)))


def extension_outcome(
    old: Tokenizer, extended: Project, settings: Settings, how_to_add_characters: str = ""
) -> tuple[str, ...]:
    """Return a message that says what was added, and after it any warning."""
    new = extended.tokenizer
    added = counted(new.last_step - old.last_step, "merge")
    if characters := len(new.model.alphabet_ids) - len(old.model.alphabet_ids):
        added = f"{counted(characters, 'character')} and {added}"
    on_ids = "An export renumbers the ids." if extended.is_pruned else "Every old id is kept."
    message = f"Added {added}, for a vocabulary of {new.size:,} tokens. {on_ids}"
    if falls_short(old, new, settings):
        pairs = "none that the rules allow" if settings.limits else "none left"
        message += f" Then the pairs ran out: {pairs} occurs {times(settings.min_count)}."
    assert extended.stats
    warnings = [_warning_on_alphabet(new, extended.stats.pieces, how_to_add_characters)]
    if not extended.is_pruned:
        warnings.append(remark_on_gaps(new.vocabulary))
    return (message, *(warning for warning in warnings if warning))


def _warning_on_alphabet(tokenizer: Tokenizer, words: PieceCounts, how_to_add_characters: str) -> str | None:
    """Warn if many of the corpus's words have characters that the tokenizer's alphabet lacks."""
    words = _without_whitespace(words)
    if not len(words.counts):
        return None
    spelling = model_with_merges(tokenizer).speller.spell(*words.pieces.spans)
    is_outside = sums_between(~tokenizer.joinable[spelling.symbols], spelling.bounds) > 0
    counts_outside = np.where(is_outside, words.counts, 0)
    share = counts_outside.sum() / words.total
    if share < _SHARE_WORTH_A_NOTE:
        return None
    example = visible(words.pieces[int(counts_outside.argmax())], _LONGEST_EXAMPLE)
    warning = (
        f"{share:.0%} of the corpus's words, such as “{example}”, have characters outside the alphabet, "
        "which no merge can join."
    )
    if how_to_add_characters and has_byte_fallback(tokenizer):
        warning += f" To add those characters to it, {how_to_add_characters}."
    return warning


def _without_whitespace(words: PieceCounts) -> PieceCounts:
    """Return the words alone. Many alphabets lack the line end, but that is no part of any word."""
    is_kept = ~np.isin(words.pieces.data, _WHITESPACE)
    bare = Packed(words.pieces.data[is_kept], bounds_of(is_kept)[words.pieces.bounds])
    left = np.flatnonzero(bare.lengths)
    return PieceCounts(bare.take(left), words.counts[left])
