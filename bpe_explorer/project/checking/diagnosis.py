"""This file tries each usual mistake on the corpus, to find those that give a wrong list."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bpe_explorer.analysis.checking.following import Following, follow, steps_given_by
from bpe_explorer.analysis.checking.pair_ledger import RIGHT_COUNTING
from bpe_explorer.analysis.checking.spelled_corpus import SpelledCorpus, spell_corpus
from bpe_explorer.analysis.checking.wrong_step import WrongStep, rules_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokens.alphabet import alphabet_for
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.core.tokens.forms import WORD_END, Rule
from bpe_explorer.core.training.bpe import train_bpe
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.counting import count_pieces
from bpe_explorer.project.checking.mistakes import (
    RARE_MISTAKES,
    Mistake,
    MistakeKind,
    RareMistake,
    usual_mistakes,
)

# The mistakes are tried in Python, which takes some seconds for each megabyte of distinct pieces.
MAX_TRIED_BYTES = 4_000_000
_ACTIVITY = "Trying the usual mistakes"


class TriedMistake(NamedTuple):
    mistake: Mistake
    steps: int  # It gives this many steps of the list, from the first.
    steps_with_any_ties: int  # It gives at least this many if any of the tied pairs may win.


class UntriedMistake(NamedTuple):
    mistake: Mistake
    reason: str


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """How much of a list each mistake accounts for."""

    list_length: int
    ties: Ties  # the rule that the settings ask for
    counted_rightly: Following | None  # It may be None if the corpus `is_too_large`.
    tried: list[TriedMistake]
    untried: list[UntriedMistake]
    is_too_large: bool = False  # Then only our own tie rules were tried.
    rare_fitting: list[RareMistake] = field(default_factory=list)  # Each gives the whole list.

    @property
    def differs_only_in_ties(self) -> bool:
        """Whether every merge is a most frequent pair, but not always the one that the tie rule picks."""
        right = self.counted_rightly
        if right is None:
            return False
        return right.steps == self.list_length and right.steps_by_rule[self.ties] < self.list_length

    @property
    def fitting(self) -> list[Mistake]:
        """The mistakes that give the whole list. Of several of one kind, it has the first."""
        by_cause: dict[MistakeKind, Mistake] = {}
        for tried in self.tried:
            if tried.steps == self.list_length:
                by_cause.setdefault(tried.mistake.cause, tried.mistake)
        return list(by_cause.values())

    @property
    def causes(self) -> list[MistakeKind]:
        causes = [mistake.cause for mistake in self.fitting]
        return [MistakeKind.TIES, *causes] if self.differs_only_in_ties else causes


def diagnose(rules: Sequence[Rule], wrong: WrongStep, corpus: Corpus, training: Training) -> Job[Diagnosis]:
    """Follow the list with right counts, and then with each mistake. No minimum count holds here."""
    settings = training.settings
    right = yield from as_part(Progress(_ACTIVITY, 0), _train_by_other_tie_rules(rules, wrong, training))
    if len(training.pieces.pieces.data) > MAX_TRIED_BYTES:
        return Diagnosis(len(rules), settings.ties, right, [], [], is_too_large=True)
    spelled = yield from spell_corpus(training.pieces, training.recipe.alphabet, settings.limits)
    if right is None:
        right = yield from follow(rules, spelled, RIGHT_COUNTING, list(Ties))
    diagnosis = Diagnosis(len(rules), settings.ties, right, [], [])
    if right.steps_by_rule[settings.ties] == len(rules):
        return diagnosis  # The list only goes on below the minimum count.

    has_markers = any(rule.right.endswith(WORD_END) for rule in rules)
    mistakes = usual_mistakes(settings, corpus.is_count_table, has_markers)
    for done, mistake in enumerate(mistakes, start=1):
        progress = Progress(_ACTIVITY, done / (len(mistakes) + 1))
        try:
            respelled = yield from as_part(progress, _spelled_for(mistake, corpus, training, spelled))
        except UserError as error:
            diagnosis.untried.append(UntriedMistake(mistake, str(error)))
            continue
        if diagnosis.differs_only_in_ties:
            # The list is accounted for, so there is no need to know what two mistakes together would give.
            steps = yield from steps_given_by(rules, respelled, mistake.counting, settings.ties)
            diagnosis.tried.append(TriedMistake(mistake, steps, steps))
        else:
            found = yield from follow(rules, respelled, mistake.counting, [settings.ties])
            diagnosis.tried.append(TriedMistake(mistake, found.steps_by_rule[settings.ties], found.steps))
    if not diagnosis.causes:
        for rare in RARE_MISTAKES:
            if (yield from steps_given_by(rules, spelled, rare.counting, settings.ties)) == len(rules):
                diagnosis.rare_fitting.append(rare)
    return diagnosis


def _train_by_other_tie_rules(
    rules: Sequence[Rule], wrong: WrongStep, training: Training
) -> Job[Following | None]:
    """Return what `follow` would find if one of our tie rules gives the whole list, and otherwise None.

    That is the commonest cause, and the compiled trainer finds it many times faster, on a corpus of any size.
    """
    settings = training.settings
    if not wrong.expected or wrong.given.occurrences != wrong.expected.occurrences:
        return None
    for ties in Ties:
        if ties is not settings.ties:
            other = yield from train_bpe(training.pieces, replace(settings, ties=ties))
            if (yield from rules_of(other.tokenizer)) == list(rules):
                return Following(len(rules), {settings.ties: wrong.step - 1, ties: len(rules)})
    return None


def _spelled_for(
    mistake: Mistake, corpus: Corpus, training: Training, spelled_rightly: SpelledCorpus
) -> Job[SpelledCorpus]:
    settings = mistake.settings
    if settings == training.settings and not mistake.units:
        return spelled_rightly
    pieces = yield from _pieces_for(mistake, corpus, training)
    if mistake.cause is MistakeKind.SPECIALS and pieces.total_bytes == training.pieces.total_bytes:
        return spelled_rightly  # The corpus has no special token.
    units = mistake.units or settings.units
    alphabet = yield from alphabet_for(pieces.pieces, settings.model, units, settings.specials)
    return (yield from spell_corpus(pieces, alphabet, settings.limits))


def _pieces_for(mistake: Mistake, corpus: Corpus, training: Training) -> Job[PieceCounts]:
    """Return the corpus as the mistake cuts it, or raise a `UserError` that says why that cannot be had."""
    pre_tokenizer = mistake.settings.pre_tokenizer
    if pre_tokenizer == training.recipe.pre_tokenizer:
        return training.pieces
    too_large = UserError(f"That is tried only on up to {byte_size(MAX_TRIED_BYTES)} of distinct text.")
    if pre_tokenizer.pattern == "none" and corpus.size > MAX_TRIED_BYTES:
        raise too_large
    if changed := corpus.changed_files():
        name = "standard input" if changed[0].name == "-" else changed[0].name
        raise UserError(f"That needs the corpus a second time, and {name} cannot be read again as it was.")
    _, pieces = yield from count_pieces(corpus.unread, pre_tokenizer)
    if len(pieces.pieces.data) > MAX_TRIED_BYTES:
        raise too_large
    return pieces
