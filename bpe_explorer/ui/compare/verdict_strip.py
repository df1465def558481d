"""The strip at the head of Compare, which says whether two ticked tokenizers give the same ids."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.verdict.judging import Verdict, judge
from bpe_explorer.compare.verdict.witness import Witness
from bpe_explorer.compare.verdict.wording import headline_of, tokens_and_ids
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.compare.tokenizer_box import TokenizerBox
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.prose import Block, Problem, ProseTable, TallProse


class VerdictStrip(QWidget):
    """It is empty with fewer than two ticked tokenizers. With more than two, the user picks the pair."""

    why_wanted = Signal(object)  # It carries a witness, for the window to put in Why.

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self._comparison = comparison
        self._task = comparison.activity.new_task()
        self._pair: tuple[TokenizerRow, TokenizerRow] | None = None
        self._shows_details = False
        self.verdict: Verdict | None = None

        # The two that were opened last are the likeliest to be the ones in question.
        self.first = TokenizerBox("First tokenizer of the verdict", default_index=-2)
        self.second = TokenizerBox("Second tokenizer of the verdict", default_index=-1)
        self.answer = TallProse("The verdict on two tokenizers", comparison.workspace)
        self.answer.document().setDocumentMargin(2)
        self._pickers = Holder()
        line = line_of("Verdict on", self.first, "Against", self.second, SPARE_ROOM)
        line.setSpacing(6)
        self._pickers.rows.addLayout(line)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self._pickers)
        layout.addWidget(self.answer)

        comparison.changed.connect(self._refresh)
        self.first.activated.connect(self._refresh)
        self.second.activated.connect(self._refresh)
        self._task.cancelled.connect(self._show_cancelled)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        tokenizers = self._comparison.tokenizers
        has_choice = len(tokenizers) > 2
        self.first.offer(tokenizers)
        self.second.offer(tokenizers)
        self._pickers.setVisible(has_choice)
        self.answer.setVisible(len(tokenizers) >= 2)

        pair = None
        if has_choice and self.first.current and self.second.current:
            pair = (self.first.current.row, self.second.current.row)
        elif len(tokenizers) == 2:
            pair = (tokenizers[0].row, tokenizers[1].row)
        is_new = pair != self._pair
        self._pair = pair  # An equal pair may have new names.
        if is_new:
            self._start()
        elif self.verdict:
            self._show(self.verdict)

    def _start(self) -> None:
        self.verdict = None
        if self._pair:
            self.answer.say(Aside("Working out whether the two give the same ids…"))
            self._task.run(_judge_rows(*self._pair), self._show, self._show_error)
        else:
            self._task.drop()

    def _show(self, verdict: Verdict) -> None:
        assert self._pair
        self.verdict = verdict
        witness = verdict.witness
        parts = list(headline_of(verdict).parts)
        if witness:
            parts += [" ", Link("Show it in Why", partial(self._ask_why, witness))]
        if verdict.differences:
            parts += [
                " · ",
                Link("Hide the details" if self._shows_details else "Details", self._toggle_details),
            ]
        blocks: list[Block] = [Sentence(tuple(parts))]
        if self._shows_details:
            blocks.append(_details_of(verdict, *self._pair))
        self.answer.say(*blocks)

    def _toggle_details(self) -> None:
        self._shows_details = not self._shows_details
        if self.verdict:
            self._show(self.verdict)

    def _show_error(self, error: UserError) -> None:
        self.answer.say(Problem(str(error)))

    def _show_cancelled(self) -> None:
        self.answer.say(Sentence(("The verdict was cancelled. ", Link("Work it out", self._start))))

    def _ask_why(self, witness: Witness) -> None:
        """Why explains the tokenizer on show. If that is neither of the two, the first takes its place."""
        assert self._pair
        open_tokenizers = self._comparison.open_tokenizers
        judged = [each.choice.opened for each in self._comparison.tokenizers if each.row in self._pair]
        if judged and judged[0] and open_tokenizers.current not in judged:
            open_tokenizers.switch_to(judged[0], then=partial(self.why_wanted.emit, witness))
        else:
            self.why_wanted.emit(witness)


def _judge_rows(first: TokenizerRow, second: TokenizerRow) -> Job[Verdict]:
    one = at_step(first.tokenizer, first.step)
    yield None
    other = at_step(second.tokenizer, second.step)
    return (yield from judge(one, other))


def _details_of(verdict: Verdict, first: TokenizerRow, second: TokenizerRow) -> ProseTable:
    """Return a table of what each tokenizer makes of the witness, and then of the stages that differ."""
    witness = verdict.witness
    lines = []
    for which, row, ids in (
        ("First", first, witness.first if witness else None),
        ("Second", second, witness.second if witness else None),
    ):
        said = Sentence((row.name,))
        if ids is not None:
            said = Sentence.of("{name}: {tokens}", name=row.name, tokens=tokens_and_ids(row.tokenizer, ids))
        lines.append((Aside(which), said))
    for difference in verdict.differences:
        lines.append((Aside(difference.stage.in_words.capitalize()), Sentence((difference.message,))))
    return ProseTable(lines)
