"""The job that checks a list of merges. The window, the `check` command and the library all run it."""

from dataclasses import dataclass, replace

from bpe_explorer.analysis.checking.wrong_step import WrongStep, look_at_step, rules_of
from bpe_explorer.analysis.merge_lists.spelling import agreeing_steps, spell_list
from bpe_explorer.analysis.merge_lists.written import WrittenList
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.training.bpe import train_bpe
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.checking.diagnosis import Diagnosis, diagnose
from bpe_explorer.project.checking.mistakes import MistakeKind
from bpe_explorer.project.project import Project

# A list of so few merges is quickly mended, so a token that it never makes is refused wherever it stands.
_SHORT_LIST = 3


@dataclass(frozen=True, eq=False)
class ListCheck:
    """What a check found. `wrong` and `diagnosis` are None if the list is right."""

    list_length: int
    training: Training  # It has as many merges as the list, unless it had to stop sooner.
    notes: tuple[str, ...]  # They name what was ignored or guessed in reading the list.
    wrong: WrongStep | None = None
    diagnosis: Diagnosis | None = None
    # This message names a line after the wrong step that uses a token not made yet, if there is one.
    # The diagnosis is then about the merges before that line.
    unmade: str = ""

    @property
    def causes(self) -> list[MistakeKind]:
        """The kinds of mistake that give the whole list."""
        return self.diagnosis.causes if self.diagnosis and not self.unmade else []


def check_list(
    written: WrittenList, corpus: Corpus, pieces: PieceCounts, settings: Settings
) -> Job[ListCheck]:
    """Train for as many merges as the list has, whatever the settings' goal, and compare the two.

    Raise a `UserError` with the line if the list's first fault is a token that is not made yet.
    """
    require_bpe(settings)
    training = yield from train_bpe(pieces, replace(settings, merges=len(written.merges)))
    right_rules = yield from rules_of(training.tokenizer)
    spelled = yield from spell_list(
        written, training.recipe.alphabet, pieces.pieces.data.tobytes(), right_rules
    )
    rules = spelled.rules
    notes = (*written.notes, *spelled.notes)
    right_steps = agreeing_steps(rules, right_rules)
    if right_steps == len(rules):
        if spelled.unmade:
            raise UserError(spelled.unmade)
        return ListCheck(len(rules), training, notes)
    if spelled.unmade and len(written.merges) <= _SHORT_LIST:
        raise UserError(f"{spelled.unmade} The list also goes wrong before that, at step {right_steps + 1}.")
    wrong = yield from look_at_step(training, right_steps + 1, rules[right_steps])
    diagnosis = yield from diagnose(rules, wrong, corpus, training)
    return ListCheck(len(written.merges), training, notes, wrong, diagnosis, spelled.unmade)


def check_against_project(written: WrittenList, project: Project) -> Job[ListCheck]:
    """Check a list with the corpus and the settings of the tokenizer on show."""
    corpus, training = training_to_check_by(project)
    check = yield from check_list(written, corpus, training.pieces, training.settings)
    if project.fork and (not project.training or project.training.constraints.held):
        note = "The merges that this fork bans, forces or adds were left aside."
        return replace(check, notes=(*check.notes, note))
    return check


def training_to_check_by(project: Project) -> tuple[Corpus, Training]:
    """Return the corpus and the training behind a project, or raise a `UserError` if it has none of BPE."""
    if not project.training:
        project = project.original
    if not project.training or not project.corpus:
        raise UserError(
            "A list is checked against a corpus and its training settings, and this tokenizer was not "
            "trained here. Train on the corpus that the list came from, and check again."
        )
    require_bpe(project.training.settings)
    if project.training.parity:
        raise UserError(
            "Only a list of plain BPE's merges can be checked, and this tokenizer is parity-aware. "
            "Train it without the parallel texts, and check again."
        )
    return project.corpus, project.training


def require_bpe(settings: Settings) -> None:
    if settings.model != Bpe.kind:
        name = settings.model.heading
        raise UserError(
            f"Only a list of BPE's merges can be checked. Choose the model BPE in place of {name}."
        )
    if settings.super_from is not None:
        raise UserError(
            "A list is checked against one cutting of the corpus, and SuperBPE has two. "
            "Train without SuperBPE, and check again."
        )
