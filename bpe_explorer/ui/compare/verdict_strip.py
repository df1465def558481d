"""The strip at the head of Compare, which says whether two ticked tokenizers give the same ids.

That answer is the *verdict*. A *witness* is a text to which the two give different ids.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.verdict.judging import Verdict, judge, search_further
from bpe_explorer.compare.verdict.witness import Witness
from bpe_explorer.compare.verdict.wording import headline_of, tokens_and_ids
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of
from bpe_explorer.ui.compare.tokenizer_box import TokenizerBox
from bpe_explorer.ui.dialogs.files import ask_to_open
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.chosen_files import read_chosen_files
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.prose import Block, Problem, ProseTable, TallProse


class _FileSearch(NamedTuple):
    """The verdict after a search of the user's files, and the notes on how they were read."""

    verdict: Verdict
    notes: list[str]


class VerdictStrip(QWidget):
    """The strip is empty with fewer than two ticked tokenizers. With more than two, the user picks a pair.

    While the verdict is undecided, the editor's text is searched too, as are any files that the user picks.
    """

    why_wanted = Signal(object)  # It carries a witness, for the window to put in Why.

    def __init__(self, comparison: Comparison, text: UserText, usual_folder: Callable[[], Path]) -> None:
        super().__init__()
        self._comparison = comparison
        self._text = text
        self._usual_folder = usual_folder  # The file dialog starts there.
        self._judging = comparison.activity.new_task()
        self._searching_text = comparison.activity.new_task()
        self._searching_files = comparison.activity.new_task()
        self._pair: tuple[TokenizerRow, TokenizerRow] | None = None
        self._shows_details = False
        self._remark = ""  # It says how the last search of the user's files went.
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
        self._judging.cancelled.connect(self._show_cancelled)
        text.edited.connect(self._search_text)
        text.specials_toggled.connect(self._search_text)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self._search_text()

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
        self._remark = ""
        for task in (self._judging, self._searching_text, self._searching_files):
            task.drop()
        if self._pair:
            self.answer.say(Aside("Working out whether the two give the same ids…"))
            self._judging.run(_judge_rows(*self._pair), self._take_verdict, self._show_error)

    def _take_verdict(self, verdict: Verdict) -> None:
        self._show(verdict)
        self._search_text()

    def _search_text(self) -> None:
        if self.isVisible() and self._pair and self.verdict and self.verdict.is_open_to_texts:
            specials = self._text.recognises_specials
            job = _search_editors_text(self.verdict, *self._pair, self._text.data, specials)
            self._searching_text.run(job, self._show_if_different)

    def _show_if_different(self, verdict: Verdict) -> None:
        if verdict.witness:
            self._searching_files.drop()
            self._remark = ""
            self._show(verdict)

    def _ask_for_files(self) -> None:
        paths = ask_to_open(self, "Search Files for a Text That Differs", self._usual_folder())
        if paths and self._pair and self.verdict and self.verdict.is_open_to_texts:
            job = _search_files(self.verdict, *self._pair, paths)
            self._searching_files.run(job, self._show_search_of_files)

    def _show_search_of_files(self, search: _FileSearch) -> None:
        remarks = list(search.notes)
        if not search.verdict.witness:
            remarks.insert(0, "The text of your files gets the same ids too.")
        self._remark = " ".join(remarks)
        self._show(search.verdict)

    def _show(self, verdict: Verdict) -> None:
        assert self._pair
        self.verdict = verdict
        parts = list(headline_of(verdict).parts)
        separator = " "
        for link in self._links_for(verdict):
            parts += [separator, link]
            separator = " · "
        blocks: list[Block] = [Sentence(tuple(parts))]
        if self._remark:
            blocks.append(Aside(self._remark))
        if self._shows_details and verdict.differences:
            blocks.append(_details_of(verdict, *self._pair))
        self.answer.say(*blocks)

    def _links_for(self, verdict: Verdict) -> list[Link]:
        links = []
        if verdict.witness:
            links.append(Link("Show it in Why", partial(self._ask_why, verdict.witness)))
        if verdict.is_open_to_texts:
            links.append(Link("Search your files…", self._ask_for_files))
        if verdict.differences:
            links.append(Link("Hide the details" if self._shows_details else "Details", self._toggle_details))
        return links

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
            open_tokenizers.switch_to(judged[0], then=partial(self._hand_over, witness, *self._pair))
        else:
            self._hand_over(witness, *self._pair)

    def _hand_over(self, witness: Witness, first: TokenizerRow, second: TokenizerRow) -> None:
        """Why shows one tokenizer and no ids, so a note keeps both answers in sight."""
        self.why_wanted.emit(witness)
        first_answer = _named_tokens(first, witness.first)
        second_answer = _named_tokens(second, witness.second)
        self._comparison.noted.emit(f"{first_answer}. {second_answer}.")


def _tokenizers_of(first: TokenizerRow, second: TokenizerRow) -> Job[tuple[Tokenizer, Tokenizer]]:
    """Return each row's tokenizer, cut back to the row's step."""
    one = at_step(first.tokenizer, first.step)
    yield None
    return one, at_step(second.tokenizer, second.step)


def _judge_rows(first: TokenizerRow, second: TokenizerRow) -> Job[Verdict]:
    one, other = yield from _tokenizers_of(first, second)
    return (yield from judge(one, other))


def _search_editors_text(
    verdict: Verdict, first: TokenizerRow, second: TokenizerRow, text: bytes, specials: bool
) -> Job[Verdict]:
    one, other = yield from _tokenizers_of(first, second)
    return (yield from search_further(verdict, one, other, [Packed.of([text])], specials))


def _search_files(
    verdict: Verdict, first: TokenizerRow, second: TokenizerRow, paths: list[Path]
) -> Job[_FileSearch]:
    files = yield from read_chosen_files(paths, command="diff")
    one, other = yield from _tokenizers_of(first, second)
    verdict = yield from search_further(verdict, one, other, [file.texts for file in files])
    notes: list[str] = []
    for file in files:
        notes += file.notes
    return _FileSearch(verdict, notes)


def _details_of(verdict: Verdict, first: TokenizerRow, second: TokenizerRow) -> ProseTable:
    """Return a table of what each tokenizer makes of the witness, and then of the stages that differ."""
    if verdict.witness:
        about_first = _named_tokens(first, verdict.witness.first)
        about_second = _named_tokens(second, verdict.witness.second)
    else:
        about_first = Sentence((first.name,))
        about_second = Sentence((second.name,))
    lines = [(Aside("First"), about_first), (Aside("Second"), about_second)]
    for difference in verdict.differences:
        lines.append((Aside(difference.stage.in_words.capitalize()), Sentence((difference.message,))))
    return ProseTable(lines)


def _named_tokens(row: TokenizerRow, ids: tuple[int, ...]) -> Sentence:
    return Sentence.of("{name}: {tokens}", name=row.name, tokens=tokens_and_ids(row.tokenizer, ids))
