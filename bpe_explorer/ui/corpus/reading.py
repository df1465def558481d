"""Reads the corpus on show for the Corpus tab, a page at a time, on the background thread.

A page is a few screens of text with its trace, which gives its tokens at every step. This file keeps the
page's tokens up to date, counts its lines, and runs the jobs that look for a place.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.corpus.browsing.browser import CorpusBrowser
from bpe_explorer.corpus.browsing.present_files import PresentFiles, present_files
from bpe_explorer.corpus.browsing.stretches import Place
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.pages import Page, PageTokens, Screen, encode_page, read_page
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

_SECONDS_BEFORE_A_LONG_COUNT = 0.1


class CorpusReading(QObject):
    """`browser` is None while there is no corpus, or none of its files can be read."""

    opened = Signal(object)  # It tells of a new `browser`, and whether that is for the same files as before.
    page_read = Signal(object)  # It carries a new page, or None if the corpus proves to have no text.
    page_encoded = Signal()  # The page on show has new tokens.
    lines_counted = Signal()
    progress_changed = Signal()
    failed = Signal(object)  # It carries a message.

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._opening = Channel(workspace.worker, Priority.TASK)
        self._finding = Channel(workspace.worker, Priority.TASK)
        self._paging = Channel(workspace.worker, Priority.TYPING)
        self._encoding = Channel(workspace.worker, Priority.TYPING)
        self._counting = Channel(workspace.worker, Priority.IDLE)
        self.corpus: Corpus | None = None
        self.files = PresentFiles(readable=())
        self.browser: CorpusBrowser | None = None
        self.page: Page | None = None  # This is the page on show.
        self.progress: Progress | None = None  # It is None unless the user is kept waiting.
        self._lines_before: dict[Place, int] = {}  # This has what is known, by the start of each block.

    @property
    def is_paging(self) -> bool:
        return self._paging.busy

    @property
    def is_busy(self) -> bool:
        """Whether a place or a page is on its way."""
        return self._finding.busy or self._paging.busy

    def follow_project(self) -> None:
        """Catch up with the corpus, the tokenizer and the step on show."""
        project = self._workspace.project
        corpus = project.corpus if project else None
        if corpus == self.corpus:
            self._opening.cancel()
            self._encode_again()
        else:
            self.look_at_files()

    def look_at_files(self) -> None:
        """See what has become of the corpus's files, and start again if anything has changed."""
        project = self._workspace.project
        if project and project.corpus:
            self._opening.submit(present_files(project.corpus), partial(self._open, project.corpus))
        else:
            self._opening.cancel()
            self._open(None, PresentFiles(readable=()))

    def find(self, job: Job[Any], on_found: Callable[[Any], None]) -> None:
        """Run a job that looks for a place, in place of any such job and of any page that is on its way."""
        self.stop()
        self._run(self._finding, job, on_found)

    def read_page(self, place: Place, screen: Screen) -> None:
        project = self._workspace.project
        if project and self.browser:
            job = read_page(self.browser, place, screen, project.tokenizer, self._workspace.step)
            self._run(self._paging, job, self.page_read.emit)

    def keep_page(self, page: Page | None) -> None:
        """Note that this page is on show now."""
        self.page = page
        self._encode_again()
        self._counting.cancel()
        if not page or not self.browser:
            return
        blocks = {Place(stretch.place.file, stretch.place.block) for stretch in page.layout.stretches}
        uncounted = {block for block in blocks if self.lines_before(block) is None}
        if uncounted:
            # After a jump there may be much to count, and that would slow the painting of the page.
            pause = _SECONDS_BEFORE_A_LONG_COUNT if uncounted == blocks else 0
            job = _count_lines(self.browser, uncounted)
            self._counting.submit(job, self._keep_counts, on_error=self._on_failure, after_seconds=pause)

    def lines_before(self, place: Place) -> int | None:
        """Return what to add to the line of a stretch at this place, or None while that is being counted."""
        if place.block == 0 or (self.browser and not self.browser.is_read_by_seeking(place.file)):
            return 0
        return self._lines_before.get(Place(place.file, place.block))

    def stop(self) -> None:
        """Stop looking for a place, and stop reading a page."""
        self._finding.cancel()
        self._paging.cancel()
        self._set_progress(None)

    def _open(self, corpus: Corpus | None, files: PresentFiles) -> None:
        if corpus == self.corpus and files == self.files:
            self._encode_again()
            return
        old = self.corpus
        is_same_text = bool(old and corpus and (old.name, old.paths) == (corpus.name, corpus.paths))
        is_same_text = is_same_text and files.gone == self.files.gone
        self.stop()
        self._encoding.cancel()
        self._counting.cancel()
        self._lines_before = {}
        self.corpus = corpus
        self.files = files
        self.browser = CorpusBrowser(corpus, files.readable) if corpus and files.readable else None
        self.page = None
        self.opened.emit(is_same_text)

    def _encode_again(self) -> None:
        """Give the page new tokens, unless those that it has still hold."""
        self._encoding.cancel()
        project = self._workspace.project
        step = self._workspace.step
        if project and self.browser and self.page and not self.page.tokens.hold_for(project.tokenizer, step):
            job = encode_page(self.browser, self.page.layout, project.tokenizer, step)
            self._encoding.submit(job, self._keep_tokens, on_error=self._on_failure)

    def _keep_tokens(self, tokens: PageTokens) -> None:
        assert self.page
        self.page = replace(self.page, tokens=tokens)
        self.page_encoded.emit()

    def _keep_counts(self, counts: dict[Place, int]) -> None:
        self._lines_before |= counts
        self.lines_counted.emit()

    def _run(self, channel: Channel, job: Job[Any], on_done: Callable[[Any], None]) -> None:
        """Run a job that the user waits for, and keep `progress` up to date."""

        def done(result: Any) -> None:
            self._set_progress(None)
            on_done(result)

        channel.submit(job, done, on_progress=self._set_progress, on_error=self._on_failure)

    def _set_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.progress_changed.emit()

    def _on_failure(self, error: UserError) -> None:
        self._set_progress(None)
        self.failed.emit(str(error))


def _count_lines(browser: CorpusBrowser, blocks: set[Place]) -> Job[dict[Place, int]]:
    counts = {}
    for block in blocks:
        counts[block] = yield from browser.lines_before(block)
    return counts
