"""The changes that the window can make to the open project's forks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.project.corpora.relocating import relocate
from bpe_explorer.project.edits import ByHand, Lift
from bpe_explorer.project.forking import extension, fork_jobs
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_beside, train_project
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.workspace import Workspace

if TYPE_CHECKING:
    from bpe_explorer.analysis.why_not.remedies import Change


class WhatIf(QObject):
    """One at a time: a change that is asked for while another is on its way is not made."""

    changed = Signal(object)  # the project, with another fork or other edits on show
    said = Signal(object)
    other_model_wanted = Signal(object, object)  # the job that trains it, and what to do if that fails
    choice_needed = Signal(
        object, object, object, object
    )  # the error, its corpus, a verb, and how to try again

    def __init__(self, workspace: Workspace, facts: CorpusFacts) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._facts = facts

    @property
    def is_possible(self) -> bool:
        project = self._workspace.project
        return bool(project and project.tokenizer.model.is_editable and not self._workspace.progress)

    def ban(self, step: int) -> None:
        self._change(lambda project: fork_jobs.ban(project, step, self._facts.replay))

    def lift(self, rule: Rule) -> None:
        self._change(lambda project: fork_jobs.edit(project, Lift(rule), self._facts.replay))

    def force(self, rule: Rule, step: int) -> None:
        self._change(lambda project: fork_jobs.force(project, rule, step, self._facts.replay))

    def fix(self, tokenizer: Tokenizer, change: "Change") -> None:
        """Its steps mean nothing in another tokenizer."""
        if self._workspace.project and self._workspace.project.tokenizer is tokenizer:
            self._change(lambda project: fork_jobs.fix(project, change.banned, change.added))

    def write_by_hand(self, rules: tuple[Rule, ...] = ()) -> None:
        self._change(lambda project: fork_jobs.edit(project, ByHand(rules)))

    def change_pattern(self, pattern: str) -> None:
        self._change(lambda project: fork_jobs.change_pattern(project, pattern))

    def retrain(self, settings: Settings, corpus: Corpus | None = None) -> None:
        failed = self._asking(corpus, "Train in a Fork", partial(self.retrain, settings))
        self._change(
            lambda project: fork_jobs.retrain(project, settings, self._facts.replay, corpus), on_error=failed
        )

    def train(self, settings: Settings, corpus: Corpus | None = None) -> None:
        """What the Train button does: the original is replaced, a fork is edited, another model is added."""
        project = self._workspace.project
        if not project or not (read := corpus or project.corpus):
            return
        failed = self._asking(read, "Train", partial(self.train, settings))
        if project.training and _stays_beside(project.training, settings):
            self.train_another(settings, corpus)
        elif project.fork:
            self.retrain(settings, corpus)
        else:
            self._workspace.load(train_project(read, settings, project), on_error=failed)

    def train_another(self, settings: Settings, corpus: Corpus | None = None) -> None:
        """On the same corpus. The one on show stays open."""
        if (project := self._workspace.project) and (read := corpus or project.corpus):
            failed = self._asking(read, "Train", partial(self.train_another, settings))
            self.other_model_wanted.emit(train_beside(project, settings, read), failed)

    def extend(self, corpus: Corpus, settings: Settings) -> None:
        def extending(project: Project) -> Job[Project]:
            extended = yield from extension.extend(project, corpus, settings)
            outcome.extend(extension.extension_outcome(project.tokenizer, extended, settings))
            return extended

        outcome: list[str] = []
        failed = self._asking(corpus, "Extend", partial(self.extend, settings=settings))
        self._change(extending, lambda: self.said.emit(" ".join(outcome)), failed)

    def undo(self) -> None:
        self._change(lambda project: fork_jobs.undo(project, self._facts.replay))

    def redo(self) -> None:
        self._change(lambda project: fork_jobs.redo(project, self._facts.replay))

    def show(self, number: int) -> None:
        self._change(lambda project: fork_jobs.show(project, number))

    def new_fork(self) -> None:
        self._change(fork_jobs.new_fork)

    def delete_fork(self, number: int) -> None:
        self._change(lambda project: fork_jobs.delete_fork(project, number))

    def attach(self, corpus: Corpus) -> None:
        self._load(
            lambda project: fork_jobs.attach(project, corpus),
            on_error=self._asking(corpus, "Attach", self.attach),
        )

    def relocate(self, lost: Path, found: Path) -> None:
        selected = self._workspace.selected
        self._load(lambda project: relocate(project, lost, found), lambda _: self._workspace.select(selected))

    def _asking(
        self, corpus: Corpus | None, verb: str, again: Callable[[Corpus], None]
    ) -> Callable[[UserError], None]:
        def failed(error: UserError) -> None:
            project = self._workspace.project
            if isinstance(error, ChoiceNeeded) and (read := corpus or (project and project.corpus)):
                self.choice_needed.emit(error, read, verb, again)
            else:
                self._workspace.worker.failed.emit(error)

        return failed

    def _change(
        self,
        job_for: Callable[[Project], Job[Project]],
        then: Callable[[], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        workspace = self._workspace
        old, selected, step = workspace.project, workspace.selected, workspace.merge_in_view

        def arrived(project: Project) -> None:
            # The user keeps their place: at the same token, or else at the merge that took its step.
            tokenizer = project.tokenizer
            if old and selected is not None and project.step == tokenizer.last_step:
                there = tokenizer.id_made_at(step) if 0 < step <= tokenizer.last_step else None
                same = tokenizer.forms.id_of(old.tokenizer.form_of(selected))
                workspace.select(there if same is None else same)
            self.changed.emit(project)
            if then:
                then()

        self._load(job_for, arrived, on_error)

    def _load(
        self,
        job_for: Callable[[Project], Job[Project]],
        on_arrival: Callable[[Project], None] | None = None,
        on_error: Callable[[UserError], None] | None = None,
    ) -> None:
        if (project := self._workspace.project) and not self._workspace.progress:
            self._workspace.load(job_for(replace(project, step=self._workspace.step)), on_arrival, on_error)


def _stays_beside(training: Training, settings: Settings) -> bool:
    """A model without merges has no steps to go back to, so each of its sizes is a tokenizer of its own."""
    old, alphabet = training.settings, len(training.recipe.alphabet)
    if old.model is not settings.model:
        return True
    return not old.model.has_merges and old.by_size(alphabet) != settings.by_size(alphabet)
