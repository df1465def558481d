"""Where the text's tokens go."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Part, Quote, Sentence
from bpe_explorer.analysis.text.costs import Costs, Share, costs_of
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.card import Card
from bpe_explorer.ui.widgets.chips import draw_box
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable, TallProse

_CHOOSERS = {"WordPiece": "longest match", "Unigram": "the scores"}


class StackedBar(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="The text's tokens, by cause")
        self.parts: dict[str, int] = {}
        self.setFixedHeight(56)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        colours, total = theme.current(), sum(self.parts.values())
        left, key, room = 10.0, 10, self.width() - 20
        with QPainter(self) as painter:
            for (name, count), colour in zip(self.parts.items(), colours.tokens, strict=False):
                box = QRectF(round(left), 10, round(room * count / max(1, total)) - 1, 20)
                left += box.width() + 1
                share = f"{count / max(1, total):.0%}"
                if count:
                    draw_box(painter, box, colour)
                painter.setPen(colours.ink)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, share * (box.width() > 34))
                draw_box(painter, QRectF(key, 40, 12, 12), colour)
                painter.drawText(key + 17, 51, text := f"{name.capitalize()} {'+' * (key > 10)}{count:,}")
                key += self.fontMetrics().horizontalAdvance(text) + 34


class CostsPanel(Card):
    word_wanted = Signal(object)  # its offset in the text

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__("Where the tokens go")
        self._workspace = workspace
        self._text = text
        self._asker = Asker(self, workspace.worker, self._ask)
        self.bar = StackedBar()
        self.words = TallProse("The words that cost most", workspace)
        self.rows.addWidget(self.bar)
        self.rows.addWidget(self.words)
        self.rows.addStretch(1)
        for signal in (text.encoded, text.template_toggled, workspace.step_changed):
            signal.connect(self._ask)

    def _ask(self) -> None:
        if self._text.is_encoding or not self.isVisible():
            return
        encoding = self._text.current
        if encoding and len(encoding.trace.symbols):
            # The vocabulary grows with every step, so the answer may change although the tokens do not.
            step = min(self._workspace.step, encoding.tokenizer.last_step)
            self._asker.forget()
            self._asker.ask(costs_of, (encoding.tokenizer, encoding.trace, step), self._show)
        else:
            self._asker.forget()
            self.bar.hide()
            self.words.say(Aside("Type or paste a text, to see what its tokens are spent on."))

    def _show(self, costs: Costs) -> None:
        chooser, around = _CHOOSERS.get(costs.tokenizer.model.name, "merge order"), len(self._text.template)
        has_choice = bool(chooser in _CHOOSERS.values() or costs.tokenizer.last_step or costs.order.tokens)
        self.bar.parts = (
            {"pieces": costs.floor.tokens, "vocabulary": costs.vocabulary.tokens}
            | ({chooser.removeprefix("the "): costs.order.tokens} if has_choice else {})
            | ({"template": around} if around else {})
        )
        self.bar.show()
        self.bar.update()
        blocks = list(self._losses(costs))
        if costs.vocabulary.tokens or not costs.unknown:
            why = "more for the vocabulary: no split into its tokens is shorter"
            blocks += self._section(costs, costs.vocabulary, why)
        if has_choice:
            blocks += self._section(costs, costs.order, f"more for {chooser}: a shorter split exists")
        blocks += self._section(costs, costs.floor, "for the pieces: the pre-tokenizer allows no fewer")
        self.words.say(*blocks)

    def _losses(self, costs: Costs) -> Iterator[Block]:
        if not costs.unknown:
            return
        are = "is" if costs.unknown == 1 else "are"
        lost = f"{costs.unknown:,} of {counted(costs.total, 'token')} {are} unknown"
        yield Heading(f"{lost}: what the vocabulary lacks is lost")
        rows: list[list[Sentence | Part | int]] = []
        for each in costs.losses:
            link = Link("why", partial(self.word_wanted.emit, each.offset))
            rows.append([each.occurrences, Quote(visible(each.text, 40)), link])
        yield ProseTable(rows)

    def _section(self, costs: Costs, share: Share, why: str) -> Iterator[Block]:
        yield Heading(
            f"{counted(share.tokens, 'token')} {why}"
            if share.tokens
            else f"No tokens {why.split(':')[0].removeprefix('more ')}"
        )
        if share is costs.vocabulary and costs.inner_words:
            yield Aside(f"{costs.inner_words:,} of them start a word: this tokenizer does not cut at spaces.")
        rows: list[list[Sentence | Part | int]] = []
        for word in share.words:
            real, fewest = (naming.split(costs.tokenizer, each) for each in (word.tokens, word.shortest))
            shown = Sentence((real, "…" * word.is_cut_short))
            if len(word.shortest) < len(word.tokens) and not word.is_cut_short:
                is_best = share is costs.vocabulary
                shown = Sentence(
                    (fewest, Aside(" at best")) if is_best else (real, Aside(" could be "), fewest)
                )
            link = Link("why", partial(self.word_wanted.emit, word.offset))
            rows.append([word.cost, shown, Aside(f"×{word.occurrences:,}" * (word.occurrences > 1)), link])
        yield ProseTable(rows)
