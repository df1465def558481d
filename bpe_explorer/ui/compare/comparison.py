"""The rows that are compared, and the terms for each. Every open tokenizer is one; the user adds more."""

from contextlib import suppress
from dataclasses import astuple, replace
from functools import partial
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from bpe_explorer.compare.pricing import Terms
from bpe_explorer.compare.rows import Row, TokenizerRow, told_apart
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, quietly, with_progress
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_beside
from bpe_explorer.ui.compare.activity import Activity
from bpe_explorer.ui.compare.entries import RowChoice, RowKind
from bpe_explorer.ui.compare.held_out_files import HeldOutFiles
from bpe_explorer.ui.compare.page_list import HAS_CONTEXT
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.workspace import Workspace


class Comparison(QObject):
    changed = Signal()
    terms_changed = Signal()
    said = Signal(object)

    def __init__(
        self,
        workspace: Workspace,
        open_tokenizers: OpenTokenizers,
        facts: CorpusFacts,
        preferences: Preferences,
    ) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.open_tokenizers = open_tokenizers
        self.preferences = preferences
        self._facts = facts
        self.activity = Activity(workspace)
        self.files = HeldOutFiles(self.activity, preferences)
        self.entries: list[RowChoice] = []
        self._closed: dict[int, RowChoice] = {}  # those of the last tokenizer to be closed, by their places
        self._titles: dict[OpenTokenizer, str] = {}
        self._fetched: dict[
            OpenTokenizer, Project | None
        ] = {}  # of the tokenizers that are only on disk; None until read
        self._terms: dict[str, Terms] = {}  # by title, so that they outlast a launch
        self._ticked: list[RowChoice] = []  # the longest ticked first
        self._listed: object = None
        self._training, self._opening = self.activity.task(), self.activity.task()
        self._restore()
        self.files.said.connect(self.said)
        for signal in (open_tokenizers.changed, workspace.step_changed, facts.changed):
            signal.connect(self.refresh)
        self.refresh()

    @property
    def shown(self) -> list[RowChoice]:
        return [entry for entry in self.entries if entry.is_shown and entry.row]

    @property
    def rows(self) -> list[Row]:
        return [entry.row for entry in self.shown if entry.row]

    @property
    def tokenizers(self) -> list[tuple[RowChoice, TokenizerRow]]:
        return [(entry, entry.row) for entry in self.shown if type(entry.row) is TokenizerRow]

    @property
    def colours(self) -> dict[str, int]:
        """A number for each row's name, which stays when others are hidden or closed."""
        return {entry.row.name: entry.colour or 0 for entry in self.entries if entry.row}

    def title_of(self, entry: RowChoice) -> str:
        return self._titles.get(entry.opened, "") if entry.opened else entry.kind

    def project_of(self, opened: OpenTokenizer | None) -> Project | None:
        return (opened.project or self._fetched.get(opened)) if opened else None

    def terms_of(self, entry: RowChoice) -> Terms:
        return self._terms.get(self._owner_of_terms(entry), Terms())

    def set_terms(self, entry: RowChoice, terms: Terms) -> None:
        self._terms[self._owner_of_terms(entry)] = terms
        self.preferences.set_json("terms", {title: astuple(each) for title, each in self._terms.items()})
        self._remember()
        self.terms_changed.emit()

    def add(self, kind: RowKind, opened: OpenTokenizer | None) -> RowChoice:
        entry = RowChoice(kind, None if kind in (RowKind.FIXED, RowKind.SPACES) else opened)
        if kind is RowKind.STEP and opened and (project := self.project_of(opened)):
            last = project.tokenizer.last_step
            entry.values = [opened.step if opened.step < last else last // 10 or last // 2]
        self.entries.append(entry)
        self.refresh()
        return entry

    def colour_afresh(self) -> None:
        """In the rows' order, as if none had been there before."""
        self._ticked, self._listed = [], None
        for entry in self.entries:
            entry.colour = None
        self.refresh()

    def remove(self, entry: RowChoice) -> None:
        self.entries.remove(entry)
        self.refresh()

    def train(self, opened: OpenTokenizer, *models: ModelKind) -> None:
        """On its corpus, with its settings. Each joins the open tokenizers when it is done."""
        project = self.project_of(opened)
        assert project and project.training and project.corpus
        settings, corpus = project.training.settings, project.corpus

        def training() -> Job[None]:
            for model in models:
                job = quietly(train_beside(project, settings.with_model(model), corpus))
                trained = yield from with_progress(job, partial(_of_model, model))
                yield Progress(model.heading, 1, trained)

        self._training.run(training(), on_partial=self.open_tokenizers.add_aside)

    def refresh(self) -> None:
        if self.workspace.growing:
            return
        all_open = self.open_tokenizers.all
        self._titles = dict(zip(all_open, told_apart([opened.title for opened in all_open]), strict=True))
        self._fetched = {
            opened: each
            for opened, each in self._fetched.items()
            if opened in all_open and not opened.project
        }
        self._follow_open_tokenizers(all_open)
        self._give_colours()
        for entry in self.entries:
            entry.make_row(self.title_of(entry), self.project_of(entry.opened))
        made = [(entry, entry.row) for entry in self.entries if entry.row]
        for (entry, row), name in zip(made, told_apart([row.name for _, row in made]), strict=True):
            if isinstance(row, TokenizerRow):
                row = replace(row, evidence=self._facts.evidence_for(row.tokenizer))
            entry.row = replace(row, name=name)
        self._fetch_one()
        listed = [(each, each.row, each.row and each.row.name, each.is_shown) for each in self.entries]
        if (listed, self._facts.evidence) != self._listed:
            self._listed = listed, self._facts.evidence
            self._remember()
            self.changed.emit()

    def _follow_open_tokenizers(self, all_open: list[OpenTokenizer]) -> None:
        if any(entry.opened in all_open for entry in self._closed.values()):
            for at, entry in self._closed.items():
                self.entries.insert(at, entry)
            self._closed = {}
        if closed := self.open_tokenizers.last_closed:
            self._closed = {
                at: each for at, each in enumerate(self.entries) if each.opened is closed
            } or self._closed
        known = {entry.opened for entry in self.entries if entry.kind is RowKind.TOKENIZER}
        self.entries += [RowChoice(RowKind.TOKENIZER, opened) for opened in all_open if opened not in known]
        self.entries = [entry for entry in self.entries if not entry.opened or entry.opened in all_open]

    def _give_colours(self) -> None:
        """No two ticked rows share one. Where they would, the one that was ticked last gives way."""
        in_turn = dict.fromkeys([*self._ticked, *self.entries])
        self._ticked = [entry for entry in in_turn if entry.is_shown and entry in self.entries]
        owners = {entry.colour: entry for entry in reversed(self._ticked) if entry.colour is not None}
        free = (colour for colour in count() if colour not in owners)
        for entry in self._ticked:
            if entry not in owners.values():
                entry.colour = next(free)

    def _owner_of_terms(self, entry: RowChoice) -> str:
        return entry.kind if entry.kind is RowKind.ENTROPY else self.title_of(entry)

    def _fetch_one(self) -> None:
        def arrived(opened: OpenTokenizer, project: Project) -> None:
            self._fetched[opened] = project
            self.refresh()

        def failed(error: UserError) -> None:
            self.workspace.worker.failed.emit(error)
            self.refresh()

        wanted = (
            entry.opened
            for entry in self.entries
            if entry.is_shown and entry.opened and not entry.opened.project
        )
        opened = next((opened for opened in wanted if opened not in self._fetched), None)
        if opened and opened.autosave_file and not self._opening.busy:
            self._fetched[opened] = None
            self._opening.run(
                open_project(opened.autosave_file), partial(arrived, opened), failed, can_be_cancelled=False
            )

    def _remember(self) -> None:
        listed = [
            [
                each.kind,
                self._titles.get(each.opened) if each.opened else None,
                each.values,
                each.is_shown,
                each.colour,
            ]
            for each in self.entries
        ]
        self.preferences.set_json("compared", listed)
        has_context = any(self.terms_of(each).context for each in self.entries if each.is_shown)
        self.preferences.set(HAS_CONTEXT, has_context)

    def _restore(self) -> None:
        """The first time, a lone tokenizer gets an earlier step of its own to be compared with."""
        all_open = self.open_tokenizers.all
        known = [*all_open, *filter(None, [self.open_tokenizers.last_closed])]
        by_title = dict(zip(told_apart([opened.title for opened in known]), known, strict=True))
        listed: Any = self.preferences.get_json("compared")
        with suppress(TypeError, ValueError, AttributeError, UserError):
            self._terms = {title: Terms(*each) for title, each in self.preferences.get_json("terms").items()}
        with suppress(TypeError, ValueError):
            self.entries = [
                RowChoice(
                    RowKind(kind),
                    by_title.get(title),
                    values,
                    bool(is_shown),
                    next((each for each in colour if isinstance(each, int)), None),
                )
                for kind, title, values, is_shown, *colour in listed
                if title in by_title or kind in (RowKind.FIXED, RowKind.SPACES)
            ]
        if listed is None and len(all_open) == 1 and self.workspace.last_step:
            self.entries = [RowChoice(RowKind.TOKENIZER, all_open[0])]
            self.add(RowKind.STEP, all_open[0])


def _of_model(model: ModelKind, progress: Progress) -> Progress:
    return replace(progress, activity=f"{model.heading}: {progress.activity.lower()}")
