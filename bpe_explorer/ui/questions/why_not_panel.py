"""Why the word does not split as the user expected, and what would make it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from bpe_explorer.analysis.sentence import Aside, Link, Quote, Sentence
from bpe_explorer.analysis.why.words import WordSpan, letters_of
from bpe_explorer.analysis.why_not.expected_split import Expected, expected_in
from bpe_explorer.analysis.why_not.obstacles import Obstacle, Verdict, check_answerable, verdicts_on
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
from bpe_explorer.ui.widgets.card import Card
from bpe_explorer.ui.widgets.labels import named
from bpe_explorer.ui.widgets.prose import Block, Heading, Problem, ProseTable, TallProse

_HINT = (
    "Mark the split that you expected: a click between two letters adds a cut, or removes one. Or type it."
)
_FIELD_WIDTH = 170


class WhyNotPanel(Card):
    workbench_wanted = Signal()

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts, what_if: WhatIf) -> None:
        super().__init__("Why not")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._what_if = what_if
        self._judging = Asker(self, workspace.worker, self._ask)
        self._searching = Asker(self, workspace.worker)
        self._marked: tuple[bytes, str] = b"", ""  # a word and its split, which outlast a change of tokenizer
        self._shown: tuple[WordSpan, Expected] | None = None
        self.picker = SplitPicker()
        self.typed = named(QLineEdit(placeholderText="book|shelf"), "The split that you expected")
        self.answer = TallProse("What stands in its way", workspace)
        self._lay_out()
        self.picker.toggled.connect(self._toggle)
        self.typed.textEdited.connect(self._mark)
        for signal in (text.encoded, text.cursor_moved, facts.changed, workspace.step_changed):
            signal.connect(self._ask)

    def _lay_out(self) -> None:
        self.typed.setProperty("search", True)
        self.typed.setFont(theme.token_font())
        self.typed.setMinimumWidth(110)
        self.typed.setMaximumWidth(_FIELD_WIDTH + 60)
        header = QHBoxLayout()
        header.setContentsMargins(0, 0, 10, 0)
        header.addWidget(self.picker, 0, Qt.AlignmentFlag.AlignLeft)
        header.addWidget(self.typed)
        self.rows.addLayout(header)
        self.rows.addWidget(self.answer)
        self.rows.addStretch(1)

    def _toggle(self, gap: int) -> None:
        if self._shown:
            word, expected = self._shown
            edges = ({word.first, *expected.edges, word.stop} ^ {gap}) & set(self.picker.places)
            self._mark(Expected(tuple(sorted(edges))).typed(word.tokenizer, word.trace))

    def _mark(self, typed: str) -> None:
        if word := self._text.word:
            self._marked = word.text, typed
            self._ask()

    def _ask(self) -> None:
        if self._text.is_encoding or not self.isVisible():
            return
        word, step = self._text.word, self._workspace.step
        try:
            if not word:
                raise UserError(self._text.why_no_word)
            check_answerable(word.tokenizer)
        except UserError as error:
            self._shown = None
            self.picker.show_split([], set(), 0)
            self.typed.hide()
            self._stop(Aside(str(error)))
            return
        step = min(step, word.tokenizer.last_step)
        as_it_is = Expected((*word.trace.tokens_at(step, word.first, word.stop)[0].tolist(), word.stop))
        is_marked = self._marked[0] == word.text
        self._put_typed(self._marked[1] if is_marked else as_it_is.typed(word.tokenizer, word.trace))
        try:
            expected = self._expected(word) if is_marked and self._marked[1] else as_it_is
        except UserError as error:
            self._show_split(word, as_it_is)
            self._stop(Problem(str(error)))
            return
        self._show_split(word, expected)
        if not is_marked or not self._marked[1]:
            self._stop(Aside(_HINT))
            return
        explainer = explainer_for(word.tokenizer, word.trace, self._facts.evidence_for(word.tokenizer))
        self._judging.ask(
            verdicts_on, (explainer, expected, step), partial(self._judged, word, expected, step)
        )

    def _expected(self, word: WordSpan) -> Expected:
        return expected_in(word.tokenizer, word.trace, word.first, word.stop, self._marked[1])

    def _put_typed(self, typed: str) -> None:
        self.typed.show()
        if typed != self.typed.text():
            self.typed.setText(typed)

    def _show_split(self, word: WordSpan, expected: Expected) -> None:
        if (word, expected) != self._shown:
            self._shown = word, expected
            letters = letters_of(word.tokenizer, word.trace, word.first, word.stop)
            self.picker.show_split(letters, set(expected.edges), self.width() - _FIELD_WIDTH - 30)

    def _stop(self, why: Block) -> None:
        self._judging.forget()
        self._searching.forget()
        self.answer.say(why)

    def _judged(self, word: WordSpan, expected: Expected, step: int, verdicts: tuple[Verdict, ...]) -> None:
        def found(remedies: list[Remedy]) -> None:
            heading = remedy_heading(verdicts, remedies)
            is_cut = any(verdict.obstacle is Obstacle.PRE_TOKENIZER for verdict in verdicts)
            workbench = [Link("Try a pattern…", self.workbench_wanted.emit)] * is_cut
            offers = ProseTable([(self._offer(word, each), each.sentence) for each in remedies])
            ending = (Heading(heading), offers) if remedies else (Sentence((heading, " ", *workbench)),)
            self.answer.say(_table_of(verdicts), *ending)

        self.answer.say(_table_of(verdicts), Aside("Looking for a change that gives this split…"))
        self._searching.forget()
        self._searching.ask(remedies_for, (word.tokenizer, word.trace, expected, step), found)

    def _offer(self, word: WordSpan, remedy: Remedy) -> Link:
        if remedy.step is not None:
            return Link("Go there", partial(self._workspace.set_step, remedy.step))
        return Link("Do it in a fork", partial(self._what_if.fix, word.tokenizer, remedy.change))


def _table_of(verdicts: tuple[Verdict, ...]) -> ProseTable:
    rows = []
    for verdict in verdicts:
        token, is_there = verdict.token, verdict.obstacle is Obstacle.NONE
        quote = Quote(label(token, 16), token.id if token.id >= 0 else None)
        rows.append(
            (
                quote,
                Aside("as expected" if is_there else verdict.obstacle.value),
                "" if is_there else verdict.sentence,
            )
        )
    return ProseTable(rows)
