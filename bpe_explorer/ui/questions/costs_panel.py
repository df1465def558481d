"""The Costs section, which says what the tokens of the editor's text are spent on.

There are three shares. Each piece needs one token, which is the floor. The vocabulary's share is what even
the shortest split needs beyond that. The order's share is what the real split has beyond the shortest.
"""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Quote, Sentence
from bpe_explorer.analysis.text.costs import CostedWord, Costs, Share, costs_of
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.ui.charts.stacked_bar import StackedBar
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.containers import Card
from bpe_explorer.ui.widgets.prose import Block, Heading, ProseTable, TallProse


class CostsPanel(Card):
    """A bar of the shares, and under it the words that cost most in each."""

    word_wanted = Signal(object)  # It carries the offset in the text of a word that is to be explained.

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__("Where the tokens go")
        self._workspace = workspace
        self._text = text
        self._asker = Asker(self, workspace.worker, on_show=self._ask)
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
        self._asker.forget()  # The same question needs a new answer if the template has been toggled.
        encoding = self._text.current
        if encoding and len(encoding.trace.symbols):
            # The vocabulary grows with every step, so the answer may change although the tokens do not.
            step = min(self._workspace.step, encoding.tokenizer.last_step)
            self._asker.ask(costs_of, (encoding.tokenizer, encoding.trace, step), self._show)
        else:
            self.bar.hide()
            self.words.say(Aside("Type or paste a text, to see what its tokens are spent on."))

    def _show(self, costs: Costs) -> None:
        chooser = _what_chooses_the_split(costs)
        parts = {"pieces": costs.floor.tokens, "vocabulary": costs.vocabulary.tokens}
        if chooser:
            parts[chooser.removeprefix("the ")] = costs.order.tokens
        if len(self._text.template):
            parts["template"] = len(self._text.template)
        self.bar.show_parts(parts)

        blocks: list[Block] = []
        if costs.unknown:
            blocks += self._about_unknown_tokens(costs)
        if costs.vocabulary.tokens or not costs.unknown:
            blocks += self._about_vocabulary(costs)
        if chooser:
            blocks += self._about_order(costs, chooser)
        blocks += self._about_pieces(costs)
        self.words.say(*blocks)

    def _about_unknown_tokens(self, costs: Costs) -> Iterator[Block]:
        verb = "is" if costs.unknown == 1 else "are"
        how_many = f"{costs.unknown:,} of {counted(costs.total, 'token')}"
        yield Heading(f"{how_many} {verb} unknown: what the vocabulary lacks is lost")
        rows = []
        for loss in costs.losses:
            rows.append((loss.occurrences, Quote(visible(loss.text, limit=40)), self._why_link(loss.offset)))
        yield ProseTable(rows)

    def _about_vocabulary(self, costs: Costs) -> Iterator[Block]:
        yield _heading_for_extra(costs.vocabulary, "the vocabulary", "no split into its tokens is shorter")
        if costs.inner_words:
            yield Aside(f"{costs.inner_words:,} of them start a word: this tokenizer does not cut at spaces.")
        yield self._table_of(costs, costs.vocabulary)

    def _about_order(self, costs: Costs, chooser: str) -> Iterator[Block]:
        yield _heading_for_extra(costs.order, chooser, "a shorter split exists")
        yield self._table_of(costs, costs.order)

    def _about_pieces(self, costs: Costs) -> Iterator[Block]:
        if costs.floor.tokens:
            tokens = counted(costs.floor.tokens, "token")
            yield Heading(f"{tokens} for the pieces: the pre-tokenizer allows no fewer")
        else:
            yield Heading("No tokens for the pieces")
        yield self._table_of(costs, costs.floor)

    def _table_of(self, costs: Costs, share: Share) -> ProseTable:
        rows = []
        for word in share.words:
            split = _split_of(word, costs, share)
            repeats = f"×{word.occurrences:,}" if word.occurrences > 1 else ""
            rows.append((word.cost, split, Aside(repeats), self._why_link(word.offset)))
        return ProseTable(rows)

    def _why_link(self, offset: int) -> Link:
        return Link("why", partial(self.word_wanted.emit, offset))


def _what_chooses_the_split(costs: Costs) -> str | None:
    """Return what makes a split longer than the shortest, or None if this tokenizer has no such choice."""
    if costs.tokenizer.model.chooses_split_by:
        return costs.tokenizer.model.chooses_split_by
    if costs.tokenizer.last_step or costs.order.tokens:
        return "merge order"
    return None


def _heading_for_extra(share: Share, cause: str, why: str) -> Heading:
    if not share.tokens:
        return Heading(f"No tokens for {cause}")
    return Heading(f"{counted(share.tokens, 'token')} more for {cause}: {why}")


def _split_of(word: CostedWord, costs: Costs, share: Share) -> Sentence:
    """Return the word's tokens, as they are listed under this share."""
    real = naming.split(costs.tokenizer, word.tokens)
    if word.is_cut_short:
        return Sentence((real, "…"))
    if len(word.tokens) <= len(word.shortest):
        return Sentence((real,))
    shortest = naming.split(costs.tokenizer, word.shortest)
    if share is costs.vocabulary:  # This share is measured on the shortest split alone.
        return Sentence((shortest, Aside(" at best")))
    return Sentence((real, Aside(" could be "), shortest))
