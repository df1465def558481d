"""SuperBPE's training (Liu et al., 2025). Its slow twin is in `core/reference/plain_superbpe.py`.

It is BPE in two stages. The first learns merges inside words, as usual. The second goes on in *phrases*,
which are the same text cut again, but not at spaces. The finished tokenizer cuts every text into phrases.

So the first stage's merges end up running on phrases, where they may give other tokens than on words. Take
"a  b", whose words are "a", " " and " b". In the phrase, a merge of two spaces can take the space from " b".
The second stage must count the tokens that the finished tokenizer really gives, so it encodes the phrases
afresh. The record's totals are those of the phrases too, at every step.
"""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Packed, owners_of, strides
from bpe_explorer.core.base.piece_counts import PieceCounter, PieceCounts
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.alphabet import Alphabet, alphabet_for
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.training.bpe import ResumePoint, train_bpe
from bpe_explorer.core.training.constraints import UNCONSTRAINED, Constraints
from bpe_explorer.core.training.loop_setup import SpelledPieces, merges_wanted
from bpe_explorer.core.training.result import Training

NEEDS_TEXT = "SuperBPE needs text: word counts do not say which words stand together."


def train_superbpe(
    phrases: PieceCounts,
    settings: Settings,
    constraints: Constraints = UNCONSTRAINED,
    resume: ResumePoint | None = None,
    is_watched: bool = False,
) -> Job[Training]:
    """Learn `settings.super_from` merges from the corpus's words, and the rest from its phrases.

    If the words run out of pairs before that, the second stage begins sooner. The other arguments are those
    of `train_bpe`, but only the second stage can be resumed or watched.
    """
    words = phrases.words
    if words is None:
        raise UserError(NEEDS_TEXT)
    alphabet = yield from alphabet_for(words.pieces, settings.model, settings.units, settings.specials)
    check_room_for_second_stage(settings, alphabet)
    if resume is None or not resume.training.is_in_second_stage(resume.step):
        resume = yield from _first_stage(words, phrases, settings, constraints)
    return (yield from train_bpe(phrases, settings, constraints, resume, is_watched))


def check_room_for_second_stage(settings: Settings, alphabet: Alphabet) -> None:
    """Refuse settings in which the first stage would take all the merges that are wanted."""
    goal = merges_wanted(settings, alphabet)
    if settings.super_from is not None and settings.super_from >= goal:
        raise UserError(
            f"SuperBPE's second stage would begin after {counted(settings.super_from, 'merge')}, but "
            f"training ends after {goal:,}. Begin it sooner, or ask for a larger vocabulary."
        )


def _first_stage(
    words: PieceCounts, phrases: PieceCounts, settings: Settings, constraints: Constraints
) -> Job[ResumePoint]:
    """Learn the merges inside words, and return the phrases as those merges leave them."""
    assert settings.super_from is not None
    plain_settings = replace(settings, super_from=None, merges=settings.super_from)
    learning = train_bpe(words, plain_settings, constraints.for_first_stage(settings.super_from))
    on_words = yield from as_part(Progress("Merging inside words", 0), learning)
    tokenizer = on_words.tokenizer
    sections = yield from _sections_of(phrases, tokenizer.model)
    history = yield from tokenizer.model.history(sections)
    on_phrases = replace(on_words, totals=history.tokens, first_stage_steps=tokenizer.last_step)
    spelled = yield from _encoded(phrases.pieces, tokenizer)
    return ResumePoint(on_phrases, tokenizer.last_step, spelled)


def _sections_of(phrases: PieceCounts, model: Model) -> Job[PieceCounts]:
    """Cut the phrases where no token can span. Those sections repeat as words do, and so are quick to run."""
    if not model.may_cut:
        return phrases
    counter = PieceCounter()
    for first, stop in strides(phrases.pieces.bounds):
        yield Progress("Measuring phrases", first / len(phrases.counts))
        some = phrases.pieces.part(first, stop)
        starts, ends = model.sections(*some.spans)
        counter.add(some.data, starts, ends, phrases.counts[first + owners_of(starts, starts=some.bounds)])
    return counter.result()


def _encoded(phrases: Packed, tokenizer: Tokenizer) -> Job[SpelledPieces]:
    """Return the phrases in this tokenizer's tokens, from which the second stage starts."""
    parts = []
    for first, stop in strides(phrases.bounds):
        yield Progress("Encoding phrases", first / len(phrases))
        parts.append((yield from tokenizer.model.ids_of(phrases.part(first, stop), tokenizer.last_step)))
    return SpelledPieces(iter(parts), most_tokens=sum(len(ids) for ids, _ in parts))
