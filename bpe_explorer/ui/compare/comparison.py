"""The state that all of Compare's pages share: which rows are compared, and on which files.

A row is one way to cut a text. A choice is one line in the user's list of rows, and holds the row that is
made of it. Every open tokenizer has a choice, and the user adds more. Only the ticked ones are compared.
A row's terms are the price and the context size that the user has typed for it.
"""

from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from bpe_explorer.compare.pricing import Terms
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.core.base.job import Job, Progress, with_progress, without_partial_results
from bpe_explorer.core.tokens.display import with_repeats_numbered
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.project.corpora.samples import sample_of
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_beside
from bpe_explorer.ui.compare.activity import Activity
from bpe_explorer.ui.compare.held_out_files import HeldOutFiles
from bpe_explorer.ui.compare.page_list import HAS_CONTEXT
from bpe_explorer.ui.compare.project_loader import ProjectLoader
from bpe_explorer.ui.compare.row_choice import KINDS_WITHOUT_TOKENIZER, RowChoice, RowKind
from bpe_explorer.ui.compare.saved_choices import load_choices, load_terms, save_choices, save_terms
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.open_tokenizers import OpenTokenizers
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.state.workspace import Workspace


class TickedTokenizer(NamedTuple):
    """A ticked choice whose row is a plain tokenizer."""

    choice: RowChoice
    row: TokenizerRow


class Comparison(QObject):
    """Keeps the choices in line with the open tokenizers. Call `refresh` after changing a choice."""

    changed = Signal()  # The choices, or their rows, have changed.
    terms_changed = Signal()
    noted = Signal(object)  # It carries a note for the banner.
    failed = Signal(object)  # It carries an error for the banner.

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
        self._facts = facts
        self._preferences = preferences

        self.activity = Activity(workspace)
        self.files = HeldOutFiles(self, self.activity.new_task(), preferences)
        self._training = self.activity.new_task()
        self._loader = ProjectLoader(self, self.activity.new_task())

        self.choices: list[RowChoice] = []
        self._in_order_of_ticking: list[RowChoice] = []
        # The last tokenizer to be closed may be reopened, so its choices are kept, by their old indices.
        self._closed_choices: dict[int, RowChoice] = {}
        self._titles: dict[OpenTokenizer, str] = {}  # The user sees these names.
        self._keys: dict[OpenTokenizer, str] = {}  # The preferences have these names.
        self._terms = load_terms(preferences)  # They are kept by title, so that they outlast a launch.
        self._last_announced: object = None

        self.failed.connect(workspace.worker.failed)
        self.files.noted.connect(self.noted)
        self.files.failed.connect(self.failed)
        self._loader.failed.connect(open_tokenizers.give_up)
        self._loader.finished.connect(self.refresh)
        self._restore_choices()
        open_tokenizers.changed.connect(self.refresh)
        workspace.step_changed.connect(self.refresh)
        facts.changed.connect(self.refresh)
        self.refresh()

    # What the pages read.

    @property
    def compared(self) -> list[RowChoice]:
        """The choices that are ticked and have a row."""
        return [choice for choice in self.choices if choice.is_ticked and choice.row]

    @property
    def rows(self) -> list[Row]:
        """The rows of the ticked choices."""
        return [choice.row for choice in self.choices if choice.is_ticked and choice.row]

    @property
    def tokenizers(self) -> list[TickedTokenizer]:
        """The ticked rows that are plain tokenizers. A subclass, such as the row with dropout, is not one."""
        return [
            TickedTokenizer(choice, choice.row)
            for choice in self.compared
            if type(choice.row) is TokenizerRow
        ]

    @property
    def colours(self) -> dict[str, int]:
        """The number of each row's colour, by the row's name. It stays when others are unticked or closed."""
        return {choice.row.name: choice.colour or 0 for choice in self.choices if choice.row}

    def title_of(self, choice: RowChoice) -> str:
        """Return the title of the choice's tokenizer, or else its kind."""
        if choice.opened:
            return self._titles.get(choice.opened, "")
        return choice.kind

    def project_of(self, opened: OpenTokenizer | None) -> Project | None:
        """Return an open tokenizer's project, or None if it has not been read from disk."""
        return self._loader.project_of(opened) if opened else None

    def terms_of(self, choice: RowChoice) -> Terms:
        return self._terms.get(self._terms_key(choice), Terms())

    # What the user changes.

    def set_terms(self, choice: RowChoice, terms: Terms) -> None:
        self._preferences.flush()
        self._terms |= load_terms(self._preferences)  # What another window has typed must not be lost.
        self._terms[self._terms_key(choice)] = terms
        save_terms(self._preferences, self._terms)
        self._save()
        self.terms_changed.emit()

    def add(self, kind: RowKind, opened: OpenTokenizer | None) -> RowChoice:
        """Add a choice of this kind to the list, made from this tokenizer if it needs one, and return it."""
        if kind in KINDS_WITHOUT_TOKENIZER:
            opened = None
        choice = RowChoice(kind, opened)
        project = self.project_of(opened)
        if kind is RowKind.STEP and opened and project:
            choice.values = [_step_to_compare(opened.step, project.tokenizer.last_step)]
        self.choices.append(choice)
        self.refresh()
        return choice

    def remove(self, choice: RowChoice) -> None:
        self.choices.remove(choice)
        self.refresh()

    def colour_afresh(self) -> None:
        """Give the rows their colours in the order of the list, as if none had had one before."""
        self._in_order_of_ticking = []
        self._last_announced = None
        for choice in self.choices:
            choice.colour = None
        self.refresh()

    def train(self, opened: OpenTokenizer, *models: ModelKind) -> None:
        """Train other models with a tokenizer's corpus and settings. Each is opened when it is done."""
        project = self.project_of(opened)
        assert project
        self._training.run(_train_each(project, models), on_partial=self.open_tokenizers.add_aside)

    # Keeping up to date.

    def refresh(self) -> None:
        """Make every row again, and emit `changed` if anything is different."""
        if self.workspace.growing:  # The tokenizer on show is still being trained.
            return
        all_open = self.open_tokenizers.all
        self._titles = self.open_tokenizers.distinct_titles()
        self._keys = _keys_of(all_open)
        self._loader.drop_unneeded(all_open)
        self._put_back_reopened(all_open)
        self._set_aside_closed()
        self._match_choices_to(all_open)
        self._give_colours()
        self._make_rows()
        self._loader.load_next([each.opened for each in self.choices if each.is_ticked and each.opened])
        self._announce_if_changed()

    def _put_back_reopened(self, all_open: list[OpenTokenizer]) -> None:
        if any(choice.opened in all_open for choice in self._closed_choices.values()):
            for index, choice in self._closed_choices.items():
                self.choices.insert(index, choice)
            self._closed_choices = {}

    def _set_aside_closed(self) -> None:
        closed = self.open_tokenizers.last_closed
        if not closed:
            return
        its_choices = {index: choice for index, choice in enumerate(self.choices) if choice.opened is closed}
        if its_choices:
            self._closed_choices = its_choices

    def _match_choices_to(self, all_open: list[OpenTokenizer]) -> None:
        """Give each open tokenizer a choice, and drop the choices of those that are closed."""
        listed = {choice.opened for choice in self.choices if choice.kind is RowKind.TOKENIZER}
        own = [opened for opened in all_open if not (opened.project and sample_of(opened.project))]
        for opened in all_open:
            if opened not in listed:
                # The launch's sample is left out, if the user has already opened enough to compare.
                is_ticked = opened in own or len(own) < 2 or opened is self.open_tokenizers.current
                self.choices.append(RowChoice(RowKind.TOKENIZER, opened, is_ticked=is_ticked))
        self.choices = [choice for choice in self.choices if not choice.opened or choice.opened in all_open]

    def _give_colours(self) -> None:
        """Give each ticked choice a colour of its own. Of two with one colour, the last ticked gives way."""
        ticked = [choice for choice in self.choices if choice.is_ticked]
        still_ticked = [choice for choice in self._in_order_of_ticking if choice in ticked]
        newly_ticked = [choice for choice in ticked if choice not in still_ticked]
        self._in_order_of_ticking = still_ticked + newly_ticked

        taken: set[int] = set()
        needing_colour = []
        for choice in self._in_order_of_ticking:
            if choice.colour is None or choice.colour in taken:
                needing_colour.append(choice)
            else:
                taken.add(choice.colour)
        free_colours = (colour for colour in count() if colour not in taken)
        for choice in needing_colour:
            choice.colour = next(free_colours)

    def _make_rows(self) -> None:
        """Make each choice's row, with a name of its own and with what is known of its corpus."""
        rows: dict[RowChoice, Row] = {}
        for choice in self.choices:
            choice.make_row(self.title_of(choice), self.project_of(choice.opened))
            if choice.row:
                rows[choice] = choice.row
        names = with_repeats_numbered([row.name for row in rows.values()])
        for (choice, row), name in zip(rows.items(), names, strict=True):
            if isinstance(row, TokenizerRow):
                row = replace(row, evidence=self._facts.evidence_for(row.tokenizer))
            choice.row = replace(row, name=name)

    def _announce_if_changed(self) -> None:
        # Two rows that cut alike are equal, so the names and the corpus's facts must be compared too.
        state: list[object] = [self._facts.evidence]
        for choice in self.choices:
            name = choice.row.name if choice.row else None
            state.append((choice, choice.row, name, choice.is_ticked, choice.problem))
        if state != self._last_announced:
            self._last_announced = state
            self._save()
            self.changed.emit()

    # Between launches.

    def _terms_key(self, choice: RowChoice) -> str:
        """Return whose terms a choice has. The rows of one tokenizer share them, but patches do not."""
        if choice.kind is RowKind.ENTROPY or not choice.opened:
            return choice.kind
        return self._keys.get(choice.opened, "")

    def _save(self) -> None:
        save_choices(self._preferences, self.choices, self._keys)
        has_context = any(self.terms_of(choice).context for choice in self.choices if choice.is_ticked)
        self._preferences.set(HAS_CONTEXT, has_context)

    def _restore_choices(self) -> None:
        all_open = self.open_tokenizers.all
        known = list(all_open)
        if self.open_tokenizers.last_closed:
            known.append(self.open_tokenizers.last_closed)
        saved = load_choices(self._preferences, _keys_of(known))
        if saved is not None:
            self.choices = saved
        elif len(all_open) == 1 and self.workspace.last_step:
            # The first time, a lone tokenizer is compared with an earlier step of its own.
            (only,) = all_open
            self.choices = [RowChoice(RowKind.TOKENIZER, only)]
            self.add(RowKind.STEP, only)


def _keys_of(tokenizers: list[OpenTokenizer]) -> dict[OpenTokenizer, str]:
    """Return each one's title, with a number after any that repeats. Users have these keys on disk."""
    titles = with_repeats_numbered([opened.title for opened in tokenizers])
    return dict(zip(tokenizers, titles, strict=True))


def _step_to_compare(step_on_show: int, last_step: int) -> int:
    """Return the step at which a new "At Another Step" row starts: the one on show, unless it is the last."""
    if step_on_show < last_step:
        return step_on_show
    if last_step >= 10:
        return last_step // 10
    return last_step // 2


def _train_each(project: Project, models: tuple[ModelKind, ...]) -> Job[None]:
    """Train one model after another. Each new project is handed over as a partial result."""
    assert project.training and project.corpus
    for model in models:
        settings = project.training.settings.with_model(model)
        job = without_partial_results(train_beside(project, settings, project.corpus))
        trained = yield from with_progress(job, partial(_with_model_name, model))
        yield Progress(model.heading, fraction=1, partial=trained)


def _with_model_name(model: ModelKind, progress: Progress) -> Progress:
    return replace(progress, activity=f"{model.heading}: {progress.activity.lower()}")
