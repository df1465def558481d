"""The job that trains a project: it counts the corpus's pieces, and hands them to the model's trainer."""

from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, with_progress
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.alphabet import Alphabet, alphabet_for
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.training.loop_setup import merges_wanted
from bpe_explorer.core.training.result import Training
from bpe_explorer.core.training.superbpe import NEEDS_TEXT, check_room_for_second_stage
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus
from bpe_explorer.corpus.counting import count_pieces
from bpe_explorer.corpus.languages import count_languages
from bpe_explorer.corpus.listing import has_changed
from bpe_explorer.model_table.table import train_model
from bpe_explorer.project.forks import ForkFamily
from bpe_explorer.project.project import Project

_HOW_TO_RELOCATE = "Open Sources… to say where the file is now."


class AlphabetSize(NamedTuple):
    tokens: int
    is_exact: bool


def train_project(
    corpus: Corpus, settings: Settings, previous: Project | None = None, is_watched: bool = True
) -> Job[Project]:
    """Train a tokenizer. The new project takes the place of `previous`, and keeps that one's forks.

    It is named after its corpus, unless the user had renamed `previous`.
    If the job `is_watched`, its progress reports may carry a project of the merges so far.
    """
    corpus, pieces = yield from pieces_for(corpus, settings, previous)

    name = previous.name if previous and previous.is_renamed else corpus.name

    def project_of(training: Training) -> Project:
        project = Project.of(name, training.tokenizer, corpus, training)
        if previous is None:
            return project
        return replace(project, family=previous.family.based_on(project.family.original))

    def with_partial_project(progress: Progress) -> Progress:
        if progress.partial is None:
            return progress
        return replace(progress, partial=project_of(progress.partial))

    training = yield from with_progress(train_model(pieces, settings, is_watched), with_partial_project)
    return project_of(training)


def train_beside(project: Project, settings: Settings, corpus: Corpus) -> Job[Project]:
    """Train a separate project, which may borrow this one's piece counts but not its forks."""
    without_forks = replace(project, family=ForkFamily(project.family.snapshot))
    if project.corpus and not project.is_renamed:  # A fork may have a corpus of another name.
        without_forks = replace(without_forks, name=project.corpus.name)
    return train_project(corpus, settings, without_forks)


def has_same_alphabet(one: Settings, other: Settings) -> bool:
    """Return whether the two differ only in what has no effect on the alphabet."""
    deciding = attrgetter("model", "preset", "pattern", "specials", "normalisers")
    return bool(deciding(one) == deciding(other))


def alphabet_size_for(training: Training, settings: Settings) -> Job[AlphabetSize]:
    """Return the size of the alphabet that other settings would give, without reading the corpus again.

    Another way of cutting may keep or drop a few characters, such as the space. Then the size is a guess.
    """
    pieces = training.pieces.pieces
    alphabet = yield from alphabet_for(pieces, settings.model, settings.units, settings.specials)
    is_cut_alike = settings.pre_tokenizer == training.recipe.pre_tokenizer
    return AlphabetSize(len(alphabet), is_exact=is_cut_alike or settings.units is Units.BYTES)


def pieces_for(
    corpus: Corpus, settings: Settings, previous: Project | None
) -> Job[tuple[Corpus, PieceCounts]]:
    """Return the corpus as it was read, and its piece counts. It reuses those of `previous` if it can."""
    _check_before_reading(corpus, settings)
    pre_tokenizer = settings.pre_tokenizer
    needs_order = settings.model.needs_piece_order

    earlier = previous.training if previous and previous.corpus == corpus else None
    if earlier:
        # A project keeps only the counts of its pieces, and not their order.
        can_reuse = earlier.recipe.pre_tokenizer == pre_tokenizer and not needs_order
        why_unreadable = _why_unreadable(corpus.files + corpus.parallel_files)
        if why_unreadable:
            if not can_reuse:
                raise _cannot_read_again(why_unreadable, settings)
            # The counts are in the project alone now, and must not be lost.
            return _with_note_on_kept_counts(corpus, why_unreadable), earlier.pieces
        if can_reuse and not (yield from has_changed(corpus)):
            return corpus, earlier.pieces
    if corpus.parallel_files:
        return (yield from count_languages(corpus, pre_tokenizer))
    return (yield from count_pieces(corpus, pre_tokenizer, needs_order))


def _check_before_reading(corpus: Corpus, settings: Settings) -> None:
    """Refuse the settings that can be seen not to work before any of the corpus is read."""
    if settings.units is Units.BYTES and not settings.model.has_fixed_size:
        alphabet = Alphabet(settings.model, Units.BYTES, specials=settings.specials)
        merges_wanted(settings, alphabet)  # this refuses a vocabulary that is smaller than the alphabet
        check_room_for_second_stage(settings, alphabet)
    if settings.super_from is not None and corpus.is_count_table:
        raise UserError(NEEDS_TEXT)
    if corpus.parallel_files:
        check_suits_parity(settings)


def check_suits_parity(settings: Settings) -> None:
    """Raise `UserError` if training with these settings cannot be parity-aware."""
    remedy = "or train without the parallel texts"
    if settings.model != Bpe.kind:
        raise UserError(
            f"Only BPE can be parity-aware. Choose it in place of {settings.model.heading}, {remedy}."
        )
    if settings.super_from is not None:
        raise UserError(f"SuperBPE cannot be parity-aware. Turn it off, {remedy}.")


def _why_unreadable(files: tuple[Path, ...]) -> str | None:
    """Return why these files cannot be read a second time, or None if they can."""
    for path in files:
        if path == STANDARD_INPUT:
            return "it came from standard input"
        if not path.exists():
            return f"{path} does not exist"
    return None


def _cannot_read_again(why: str, settings: Settings) -> UserError:
    purpose = "To be cut another way"
    if settings.model.needs_piece_order:
        purpose = "To see which words stand together"
    return UserError(f"{purpose}, the corpus must be read again, but {why}. {_HOW_TO_RELOCATE}")


def _with_note_on_kept_counts(corpus: Corpus, why: str) -> Corpus:
    note = (
        f"The corpus was not read again, as {why}. Training used the counts that were kept. "
        f"{_HOW_TO_RELOCATE}"
    )
    if note in corpus.notes:
        return corpus
    return replace(corpus, notes=(*corpus.notes, note))
