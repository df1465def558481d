"""The changes that the window can make to the project on show: training it again, and editing its forks.

A fork is a copy of the original tokenizer with a list of edits, such as a banned merge. Editing the original
starts a fork. Each method here starts a job on the background thread, whose project then replaces the one on
show. The jobs themselves are in `fork_jobs`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.why_not.change_search import Change
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.editing.pruning import PruningOrder
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.project.corpora.relocating import relocate
from bpe_explorer.project.edits import ByHand, Lift, SpecialsEdit
from bpe_explorer.project.forking import extension, fork_jobs, pruning, specials
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_beside, train_project
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.workspace import Workspace


@dataclass(frozen=True)
class CorpusQuestion:
    """A corpus cannot be read until the user chooses how, for example which column of a table to use."""

    error: ChoiceNeeded
    corpus: Corpus
    button: str  # This is the text of the button that tries again, such as "Train".
    try_again: Callable[[Corpus], None]


class _ChangeWithNotes(NamedTuple):
    project: Project
    notes: Sequence[str]  # These sentences say what came of the change.


class WhatIf(QObject):
    """Makes one change at a time. A change that is asked for while another is on its way is not made."""

    changed = Signal(object)  # It carries the project, with another fork or other edits on show.
    noted = Signal(object)  # It carries a note for the banner.
    other_model_wanted = Signal(object, object)  # It carries the training job, and the handler of its error.
    choice_needed = Signal(object)  # It carries a CorpusQuestion.

    def __init__(self, workspace: Workspace, facts: CorpusFacts) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._facts = facts

    @property
    def is_possible(self) -> bool:
        """Whether the merges on show can be edited now."""
        project = self._workspace.project
        return bool(project and project.tokenizer.model.is_editable and not self._workspace.progress)

    def ban(self, step: int) -> None:
        """Forbid the merge that is made at this step."""
        self._change(lambda project: fork_jobs.ban(project, step, self._facts.replay))

    def lift(self, rule: Rule) -> None:
        """Allow a banned merge again."""
        self._change(lambda project: fork_jobs.edit(project, Lift(rule), self._facts.replay))

    def force(self, rule: Rule, step: int, then: Callable[[], None] | None = None) -> None:
        """Make this merge at this step, whatever its count. `then` is called once the fork is on show."""
        self._change(lambda project: fork_jobs.force(project, rule, step, self._facts.replay), then)

    def fix(self, tokenizer: Tokenizer, change: Change) -> None:
        """Make a change that was found for `tokenizer`, if that is still on show: its steps fit no other."""
        if self._workspace.shows(tokenizer):
            self._change(lambda project: fork_jobs.fix(project, change.banned, change.added))

    def write_by_hand(self, rules: tuple[Rule, ...] = ()) -> None:
        """Replace all the merges by these. With none, the user starts from the alphabet."""
        self._change(lambda project: fork_jobs.edit(project, ByHand(rules)))

    def change_pattern(self, pattern: str) -> None:
        self._change(lambda project: fork_jobs.change_pattern(project, pattern))

    def retrain(self, settings: Settings, corpus: Corpus | None = None) -> None:
        """Train with other settings, or on another corpus, in a fork."""
        on_error = self._error_handler(corpus, "Train in a Fork", partial(self.retrain, settings))
        self._change(
            lambda project: fork_jobs.retrain(project, settings, self._facts.replay, corpus),
            on_error=on_error,
        )

    def train(self, settings: Settings, corpus: Corpus | None = None) -> None:
        """Do what the Train button does: add another kind of model, edit a fork, or replace the original."""
        project = self._workspace.project
        if not project:
            return
        to_read = corpus or project.corpus
        if not to_read:
            return
        if project.training and _is_another_tokenizer(project.training, settings):
            self.train_another(settings, corpus)
        elif project.fork:
            self.retrain(settings, corpus)
        else:
            on_error = self._error_handler(to_read, "Train", partial(self.train, settings))
            self._workspace.load(train_project(to_read, settings, project), on_error=on_error)

    def train_another(self, settings: Settings, corpus: Corpus | None = None) -> None:
        """Train a new tokenizer, by default on the same corpus. The one on show stays open."""
        project = self._workspace.project
        if not project:
            return
        if to_read := corpus or project.corpus:
            on_error = self._error_handler(to_read, "Train", partial(self.train_another, settings))
            self.other_model_wanted.emit(train_beside(project, settings, to_read), on_error)

    def extend(self, corpus: Corpus, settings: Settings, add_characters: bool = False) -> None:
        """Add merges that are learned from a new corpus, and then say what came of it."""
        advice = "" if add_characters else "extend with “Add new characters” ticked"

        def extending(project: Project) -> Job[_ChangeWithNotes]:
            extended = yield from extension.extend(project, corpus, settings, add_characters, advice)
            notes = extension.extension_outcome(project.tokenizer, extended, settings, advice)
            return _ChangeWithNotes(extended, notes)

        try_again = partial(self.extend, settings=settings, add_characters=add_characters)
        on_error = self._error_handler(corpus, "Extend", try_again)
        self._change_and_tell(extending, on_error)

    def prune(self, order: PruningOrder, size: int) -> None:
        """Prune to this size, if the order's tokenizer is still on show, and then say what came of it."""
        from bpe_explorer.compare.pruned_chat import warnings_on_chat  # A launch need not import this.

        advice = "undo this, select them in the Vocabulary tab, choose Pin, and prune again"

        def removing(project: Project) -> Job[_ChangeWithNotes]:
            pruned = yield from pruning.prune(project, order, size)
            warnings = yield from warnings_on_chat(project.tokenizer, pruned.project.tokenizer, advice)
            return _ChangeWithNotes(pruned.project, [pruning.pruning_outcome(pruned), *warnings])

        if self._workspace.shows(order.tokenizer):
            self._change_and_tell(removing)

    def change_specials(self, change: SpecialsEdit) -> None:
        """Add or rename special tokens, and then say what that changed."""

        def changing(project: Project) -> Job[_ChangeWithNotes]:
            changed = yield from specials.change_specials(project, change)
            return _ChangeWithNotes(changed.project, changed.notes)

        self._change_and_tell(changing)

    def undo(self) -> None:
        self._change(lambda project: fork_jobs.undo(project, self._facts.replay))

    def redo(self) -> None:
        self._change(lambda project: fork_jobs.redo(project, self._facts.replay))

    def show(self, number: int) -> None:
        """Show the fork with this number. Number 0 is the original."""
        self._change(lambda project: fork_jobs.show(project, number))

    def new_fork(self) -> None:
        self._change(fork_jobs.new_fork)

    def delete_fork(self, number: int) -> None:
        self._change(lambda project: fork_jobs.delete_fork(project, number))

    def attach(self, corpus: Corpus) -> None:
        """Give a corpus to a tokenizer that was opened without one, so that it has counts and a chart."""
        on_error = self._error_handler(corpus, "Attach", self.attach)
        self._load(lambda project: fork_jobs.attach(project, corpus), on_error=on_error)

    def relocate(self, lost: Path, found: Path) -> None:
        """Note where a file of the corpus has moved to. The selected token stays selected."""
        selected = self._workspace.selected
        self._load(
            lambda project: relocate(project, lost, found),
            on_arrival=lambda _: self._workspace.select(selected),
        )

    def _error_handler(
        self, corpus: Corpus | None, button: str, try_again: Callable[[Corpus], None]
    ) -> Callable[[UserError], None]:
        """Return a handler that asks how to read the corpus if that would help, or else shows the error."""

        def on_error(error: UserError) -> None:
            to_read = corpus
            if not to_read and self._workspace.project:
                to_read = self._workspace.project.corpus
            if to_read and isinstance(error, ChoiceNeeded):
                self.choice_needed.emit(CorpusQuestion(error, to_read, button, try_again))
            else:
                self._workspace.worker.failed.emit(error)

        return on_error

    def _change_and_tell(
        self,
        job_for: Callable[[Project], Job[_ChangeWithNotes]],
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        """Change a fork, and put the job's notes in the banner once that fork is on show."""
        notes: list[str] = []

        def changing(project: Project) -> Job[Project]:
            changed = yield from job_for(project)
            notes.extend(changed.notes)
            return changed.project

        self._change(changing, then=lambda: self.noted.emit(" ".join(notes)), on_error=on_error)

    def _change(
        self,
        job_for: Callable[[Project], Job[Project]],
        then: Callable[[], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        """Change a fork. The user keeps their place in the merge table."""
        old = self._workspace.project
        selected = self._workspace.selected
        step_in_view = self._workspace.merge_in_view

        def on_arrival(new: Project) -> None:
            if old and selected is not None and new.step == new.tokenizer.last_step:
                self._workspace.select(_counterpart(selected, step_in_view, old.tokenizer, new.tokenizer))
            self.changed.emit(new)
            if then:
                then()

        self._load(job_for, on_arrival, on_error)

    def _load(
        self,
        job_for: Callable[[Project], Job[Project]],
        on_arrival: Callable[[Project], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        project = self._workspace.project
        if project and not self._workspace.progress and not self._workspace.retraining.busy:
            job = job_for(replace(project, step=self._workspace.step))
            self._workspace.load(job, on_arrival, on_error)


def _counterpart(token: int, step: int, old: Tokenizer, new: Tokenizer) -> int | None:
    """Return the id in `new` of a token of `old`. If it is gone, return the token that took its step."""
    same_token = new.forms.id_of(old.form_of(token))
    if same_token is not None:
        return same_token
    if 0 < step <= new.last_step:
        return new.id_made_at(step)
    return None


def _is_another_tokenizer(training: Training, settings: Settings) -> bool:
    """Return whether these settings make a tokenizer that should stand beside the trained one."""
    old = training.settings
    if old.model is not settings.model:
        return True
    # A model without merges has no steps to go back to, so each of its sizes is a tokenizer of its own.
    alphabet_size = len(training.recipe.alphabet)
    return not old.model.has_merges and old.by_size(alphabet_size) != settings.by_size(alphabet_size)
