"""This is the strip under the editor that shows what the text alone would hide.

It has the ids that were just pasted, as they were given, and the text's invisible characters. Under
"Show ids" it also says whether more text could cut the last tokens anew. With nothing to say it is hidden.
A *trap* is an ending, such as a space, whose tokens the usual next text would change. While the user types,
a trap is only named, in the row of controls, so that nothing moves.
"""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy

from bpe_explorer.analysis.sentence import Link, Sentence
from bpe_explorer.analysis.text.given_ids import GivenIds
from bpe_explorer.analysis.text.invisible import Invisible, invisible_in, sentence_on_invisible
from bpe_explorer.analysis.text.prompt_end import ChangedEnd, recuts_of
from bpe_explorer.analysis.text.prompt_trap import PromptEnd, judge_end
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.editor.finding_lists import all_invisible, all_recuts
from bpe_explorer.ui.editor.pasted_ids import blocks_on_ids
from bpe_explorer.ui.state.text_encoding import Encoding
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.full_list import FullListDialog, open_full_lists
from bpe_explorer.ui.widgets.prose import Block, Prose

_MOST_LINES = 13  # More than these scroll.
_MOST_SHARE_OF_WINDOW = 0.27
_MARGIN = 5  # pixels
_PAUSE_MILLISECONDS = 700  # The end is judged after such a pause, and not at each space between two words.


class Findings(Prose):
    """The strip. It is as tall as its text, within bounds."""

    changed = Signal()  # It has come or gone, or it has another height or other pasted ids.
    offset_clicked = Signal(object)  # It carries a byte offset in the editor's text.
    trap_found = Signal(str)  # It carries the name of a trap that the strip does not show, or "".

    def __init__(self, workspace: Workspace, text: UserText, show_ids: QCheckBox) -> None:
        super().__init__("Pasted ids, invisible characters and the end of the text", workspace)
        self._text = text
        self._show_ids = show_ids
        self.tells_of_safe_end = True  # A lesson turns this off, as its text is no prompt.
        self._pasted: GivenIds | None = None
        self._pasted_blocks: list[Block] = []
        self._invisible_blocks: list[Block] = []
        self._end_blocks: list[Block] = []
        self._counting = Channel(workspace.worker, Priority.TASK)
        self._judging = Channel(workspace.worker, Priority.TASK)
        self._listing = Channel(workspace.worker, Priority.TASK)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._judge_the_end)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(_MARGIN)
        self.hide()
        open_full_lists(self, workspace)

        # The call is queued. A new height inside a resize starts another, and Qt can recurse and crash.
        self.document().documentLayout().documentSizeChanged.connect(
            self._fit_height, Qt.ConnectionType.QueuedConnection
        )
        text.edited.connect(self._follow_edit)
        text.encoded.connect(self._count_invisible)
        workspace.project_changed.connect(self._follow_project)
        for signal in (text.encoded, workspace.step_changed, show_ids.toggled):
            signal.connect(self._judge_the_end_again)

    @property
    def has_pasted_ids(self) -> bool:
        return self._pasted is not None

    def start(self) -> None:
        """Look at the text that the editor holds already."""
        self._count_invisible()
        self._judge_the_end_again()

    def show_pasted(self, pasted: GivenIds | None) -> None:
        """Show these ids until the text or the tokenizer changes."""
        self._pasted = pasted
        self._pasted_blocks = blocks_on_ids(pasted, close=partial(self.show_pasted, None)) if pasted else []
        self._refresh()
        self.verticalScrollBar().setValue(0)
        self.changed.emit()

    def _follow_project(self) -> None:
        if self._pasted and not self._workspace.shows(self._pasted.tokenizer):
            self.show_pasted(None)

    def _follow_edit(self) -> None:
        self._judging.cancel()
        self.trap_found.emit("")
        if self._pasted:
            self.show_pasted(None)

    def _count_invisible(self) -> None:
        self._counting.submit(invisible_in(self._text.data), self._show_invisible)

    def _show_invisible(self, found: list[Invisible]) -> None:
        self._invisible_blocks = []
        if found:
            listed = all_invisible(found, go_to=self.offset_clicked.emit)
            self._invisible_blocks = [
                Sentence((*sentence_on_invisible(found).parts, " ", Link("List them", listed)))
            ]
        self._refresh()

    def _judge_the_end_again(self) -> None:
        """Judge the end at once under "Show ids". Otherwise wait for a pause in the typing."""
        self._listing.cancel()
        self._judging.cancel()
        self._pause.stop()
        self.trap_found.emit("")
        if self._text.current and self._text.data and self._show_ids.isChecked():
            self._judge_the_end()
            return
        self._end_blocks = []
        self._refresh()
        if self._text.is_users_own:
            self._pause.start()

    def _judge_the_end(self) -> None:
        if encoding := self._text.current:
            specials = self._text.recognises_specials
            job = judge_end(encoding.tokenizer, encoding.trace, self._step_of(encoding), specials)
            self._judging.submit(job, partial(self._show_end, encoding))

    def _step_of(self, encoding: Encoding) -> int:
        return min(self._workspace.step, encoding.tokenizer.last_step)  # The encoding may be another's.

    def _show_end(self, encoding: Encoding, end: PromptEnd) -> None:
        if not self._show_ids.isChecked():
            self.trap_found.emit(end.trap)
            return
        sentence = end.sentence
        if end.examples:
            sentence = Sentence(
                (*sentence.parts, " ", Link("Show all", partial(self._list_recuts, encoding)))
            )
        is_worth_saying = bool(end.trap) or (self.tells_of_safe_end and self._text.is_users_own)
        self._end_blocks = [sentence] if is_worth_saying else []
        self._refresh()

    def _list_recuts(self, encoding: Encoding) -> None:
        specials = self._text.recognises_specials
        job = recuts_of(encoding.tokenizer, encoding.trace, self._step_of(encoding), specials)
        self._listing.submit(job, partial(self._open_recuts, encoding.tokenizer))

    def _open_recuts(self, tokenizer: Tokenizer, recuts: list[ChangedEnd]) -> None:
        if recuts:
            FullListDialog(self, self._workspace, all_recuts(tokenizer, recuts)).open()

    def _refresh(self) -> None:
        # The pasted ids come last, as they may be long enough to push the warnings out of sight.
        blocks = [*self._end_blocks, *self._invisible_blocks, *self._pasted_blocks]
        self.say(*blocks)
        should_hide = not blocks
        if self.isHidden() != should_hide:
            self.setHidden(should_hide)
            self.changed.emit()

    def _fit_height(self) -> None:
        needed = round(self.document().size().height()) + 2 * self.frameWidth()
        most_by_lines = _MOST_LINES * self.fontMetrics().lineSpacing()
        height = min(needed, most_by_lines, round(self.window().height() * _MOST_SHARE_OF_WINDOW))
        if height != self.maximumHeight():
            self.setFixedHeight(height)
            self.changed.emit()
