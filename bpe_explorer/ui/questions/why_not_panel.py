"""The Why not section. It says why the word does not split as the user expected, and what would make it.

The user marks a split, by clicks or by typing. The panel first gives a verdict on each expected token, which
names what stands in its way. It then looks for remedies: another step, or a change to the merges.
"""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from bpe_explorer.analysis.sentence import Aside, Link, Part, Quote, Sentence
from bpe_explorer.analysis.why.words import WordSpan, letters_of
from bpe_explorer.analysis.why_not.expected_split import Expected, expected_in
from bpe_explorer.analysis.why_not.obstacles import Obstacle, TokenAnswer, check_answerable, verdicts_on
from bpe_explorer.analysis.why_not.remedies import Remedy, remedies_for, remedy_heading
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import label
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.ui.questions.split_picker import SplitPicker
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import Card
from bpe_explorer.ui.widgets.labels import named
from bpe_explorer.ui.widgets.prose import Block, Heading, Problem, ProseTable, TallProse

_HINT = (
    "Mark the split that you expected: a click between two letters adds a cut, or removes one. Or type it."
)
_NARROWEST_FIELD = 110
_WIDEST_FIELD = 230
_ROOM_FOR_FIELD = 200  # The picker tries to leave this much of the panel's width.
_LONGEST_LABEL = 16


class WhyNotPanel(Card):
    """The picker and the field show the same split, and the answer stands under them."""

    workbench_wanted = Signal()  # The user wants the dialog for trying out patterns.

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__("Why not")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._what_if = what_if
        self._judging = Asker(self, workspace.worker, on_show=self._ask)
        self._searching = Asker(self, workspace.worker)
        # What the user marked is kept as text, such as "book|shelf", so it outlasts a change of tokenizer.
        self._marked_word = b""
        self._marked_split = ""
        self._in_picker: tuple[WordSpan, Expected] | None = None

        self.picker = SplitPicker()
        self.typed = named(QLineEdit(placeholderText="book|shelf"), "The split that you expected")
        self.answer = TallProse("What stands in its way", workspace)
        self._lay_out()

        self.picker.toggled.connect(self._toggle_cut)
        self.typed.textEdited.connect(self._mark)
        for signal in (text.encoded, text.cursor_moved, facts.changed, workspace.step_changed):
            signal.connect(self._ask)

    def _lay_out(self) -> None:
        self.typed.setProperty("search", True)
        self._fit_to_zoom()
        theme.on_change(self._fit_to_zoom)
        header = QHBoxLayout()
        header.setContentsMargins(0, 0, 10, 0)
        header.addWidget(self.picker, alignment=Qt.AlignmentFlag.AlignLeft)
        header.addWidget(self.typed)
        self.rows.addLayout(header)
        self.rows.addWidget(self.answer)
        self.rows.addStretch(1)

    def _fit_to_zoom(self) -> None:
        self.typed.setFont(theme.token_font())
        self.typed.setMinimumWidth(theme.scaled(_NARROWEST_FIELD))
        self.typed.setMaximumWidth(theme.scaled(_WIDEST_FIELD))
        self._in_picker = None  # The picker must lay its letters out again.
        self._ask()

    def _toggle_cut(self, gap: int) -> None:
        if not self._in_picker:
            return
        word, expected = self._in_picker
        cuts = {word.first, *expected.edges, word.stop}
        if gap in cuts:
            cuts.remove(gap)
        else:
            cuts.add(gap)
        # The tokenizer may cut between the bytes of one letter. The picker has no place for such a cut.
        edges = sorted(cut for cut in cuts if cut in self.picker.places)
        self._mark(Expected(tuple(edges)).typed(word.tokenizer, word.trace))

    def _mark(self, split: str) -> None:
        if word := self._text.word:
            self._marked_word = word.text
            self._marked_split = split
            self._ask()

    def _ask(self) -> None:
        if self._text.is_encoding or not self.isVisible():
            return
        word = self._text.word
        if not word:
            self._show_no_word(self._text.why_no_word)
            return
        try:
            check_answerable(word.tokenizer)
        except UserError as error:
            self._show_no_word(str(error))
            return
        self._ask_about(word, step=min(self._workspace.step, word.tokenizer.last_step))

    def _ask_about(self, word: WordSpan, step: int) -> None:
        firsts, _ = word.trace.tokens_at(step, word.first, word.stop)
        real_split = Expected((*firsts.tolist(), word.stop))
        is_marked = word.text == self._marked_word
        self._show_in_field(self._marked_split if is_marked else real_split.typed(word.tokenizer, word.trace))
        if not is_marked or not self._marked_split:
            self._show_in_picker(word, real_split)
            self._say_instead(Aside(_HINT))
            return
        try:
            expected = expected_in(word.tokenizer, word.trace, word.first, word.stop, self._marked_split)
        except UserError as error:
            self._show_in_picker(word, real_split)
            self._say_instead(Problem(str(error)))
            return
        self._show_in_picker(word, expected)
        explainer = explainer_for(word.tokenizer, word.trace, self._facts.evidence_for(word.tokenizer))
        on_answer = partial(self._show_verdicts, word, expected, step)
        self._judging.ask(verdicts_on, (explainer, expected, step), on_answer)

    def _show_no_word(self, why: str) -> None:
        self._in_picker = None
        self.picker.show_split([], set(), room=0)
        self.typed.hide()
        self._say_instead(Aside(why))

    def _show_in_field(self, split: str) -> None:
        self.typed.show()
        if split != self.typed.text():  # Setting it again would move the cursor while the user types.
            self.typed.setText(split)

    def _show_in_picker(self, word: WordSpan, split: Expected) -> None:
        if (word, split) != self._in_picker:
            self._in_picker = (word, split)
            letters = letters_of(word.tokenizer, word.trace, word.first, word.stop)
            room = self.width() - theme.scaled(_ROOM_FOR_FIELD)
            self.picker.show_split(letters, set(split.edges), room)

    def _say_instead(self, message: Block) -> None:
        """Show a message in place of the answer, and drop any answer that is on its way."""
        self._judging.forget()
        self._searching.forget()
        self.answer.say(message)

    def _show_verdicts(
        self, word: WordSpan, expected: Expected, step: int, verdicts: tuple[TokenAnswer, ...]
    ) -> None:
        self.answer.say(_table_of(verdicts), Aside("Looking for a change that gives your split…"))
        on_answer = partial(self._show_remedies, word, verdicts)
        self._searching.forget()
        self._searching.ask(remedies_for, (word.tokenizer, word.trace, expected, step), on_answer)

    def _show_remedies(
        self, word: WordSpan, verdicts: tuple[TokenAnswer, ...], remedies: list[Remedy]
    ) -> None:
        heading = remedy_heading(verdicts, remedies)
        if remedies:
            rows = [(self._link_to(remedy, word), remedy.sentence) for remedy in remedies]
            self.answer.say(_table_of(verdicts), Heading(heading), ProseTable(rows))
            return
        ending: list[Part] = [heading, " "]
        if any(verdict.obstacle is Obstacle.PRE_TOKENIZER for verdict in verdicts):
            ending.append(Link("Try a pattern…", self.workbench_wanted.emit))
        self.answer.say(_table_of(verdicts), Sentence(tuple(ending)))

    def _link_to(self, remedy: Remedy, word: WordSpan) -> Link:
        if remedy.step is not None:
            return Link("Go there", partial(self._workspace.set_step, remedy.step))
        return Link("Do it in a fork", partial(self._what_if.fix, word.tokenizer, remedy.change))


def _table_of(verdicts: tuple[TokenAnswer, ...]) -> ProseTable:
    rows: list[tuple[Quote, Aside | Sentence]] = []
    for verdict in verdicts:
        token = verdict.token
        is_in_vocabulary = token.id >= 0
        quote = Quote(label(token, _LONGEST_LABEL), token.id if is_in_vocabulary else None)
        if verdict.obstacle is Obstacle.NONE:
            rows.append((quote, Aside("as expected")))
        else:
            rows.append((quote, verdict.sentence))
    return ProseTable(rows)
