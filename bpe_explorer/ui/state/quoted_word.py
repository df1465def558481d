"""A word that the user clicked in the Corpus tab, to ask why it splits so.

It is kept with the text around it. That text is encoded again for each new tokenizer, so the panels go on
explaining the same word after a merge is banned.
"""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace

Tracer = Callable[[Tokenizer, int], Job[Trace]]  # It encodes one text with any tokenizer, at any step.


class PlaceInTrace(NamedTuple):
    tokenizer: Tokenizer
    trace: Trace
    offset: int  # This is a byte of the trace's text.


class QuotedWord(QObject):
    """`place` is None while no word is quoted."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._tracer: Tracer | None = None
        self._corpus: Corpus | None = None  # The word is dropped when this is no longer the corpus on show.
        self.place: PlaceInTrace | None = None
        workspace.step_changed.connect(self._encode_again)  # It also follows each new project.

    def quote(self, place: PlaceInTrace, tracer: Tracer) -> None:
        project = self._workspace.project
        self._corpus = project.corpus if project else None
        self._tracer = tracer
        self._show(place)
        self._encode_again()

    def drop(self) -> None:
        if self.place:
            self._channel.cancel()
            self._tracer = None
            self._show(None)

    def _encode_again(self) -> None:
        """Encode the text again, unless its trace still holds."""
        project = self._workspace.project
        if not (project and self.place and self._tracer):
            return
        if project.corpus != self._corpus:
            self.drop()
            return
        tokenizer = project.tokenizer
        offset = self.place.offset
        self._channel.cancel()
        if tokenizer is not self.place.tokenizer or not tokenizer.model.traces_every_step:
            self._channel.submit(
                self._tracer(tokenizer, self._workspace.step),
                on_done=lambda trace: self._show(PlaceInTrace(tokenizer, trace, offset)),
                on_error=lambda _: self.drop(),
            )

    def _show(self, place: PlaceInTrace | None) -> None:
        self.place = place
        self.changed.emit()
