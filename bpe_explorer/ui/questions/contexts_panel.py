"""The Contexts section, which shows how the word at the cursor splits in other surroundings and spellings.

Each context, such as the word with a capital letter, has a row. The first row is the word as it is. Under
them is every spelling of the word that is one token.
"""

from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QGuiApplication

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Link, Part, Sentence, StepLink
from bpe_explorer.analysis.text.contexts import Context, contexts_and_spellings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.prose import Block, Prose, ProseTable


class _Answer(NamedTuple):
    tokenizer: Tokenizer
    contexts: list[Context]
    spellings: list[int]  # These are the ids of the spellings that are one token.


class ContextsPanel(Prose):
    """A table of each context's title, its tokens, their number, and how its merges differ."""

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__("The word in other contexts", workspace)
        self._text = text
        self._asker = Asker(self, workspace.worker, on_show=self._ask)
        self._shown: _Answer | None = None
        text.encoded.connect(self._ask)
        text.cursor_moved.connect(self._ask)
        workspace.step_changed.connect(self._draw_step)

    def _ask(self) -> None:
        if self._text.is_encoding or not self.isVisible():
            return
        word = self._text.word
        if not word:
            self._asker.forget()
            self._shown = None
            self.say(Aside(self._text.why_no_word))
            return
        # If the model replays its merges, one answer holds for every step.
        step = None if word.tokenizer.model.replays_merges else self._workspace.step
        self._asker.ask(
            contexts_and_spellings, (word.tokenizer, word.text, step), partial(self._show, word.tokenizer)
        )
        self._draw_step()  # The step may have moved while the panel was hidden.

    def _show(self, tokenizer: Tokenizer, answer: tuple[list[Context], list[int]]) -> None:
        contexts, spellings = answer
        self._shown = _Answer(tokenizer, contexts, spellings)
        self._draw_step()

    def _draw_step(self) -> None:
        if not self._shown or not self.isVisible():
            return
        tokenizer, contexts, spellings = self._shown
        if contexts:
            step = self._workspace.step
            self.say(_table_of(tokenizer, contexts, step), _sentence_on_spellings(tokenizer, spellings, step))
        else:
            self.say(
                Aside("The cursor is on whitespace. Click a word, to see how its context changes its split.")
            )


def _table_of(tokenizer: Tokenizer, contexts: list[Context], step: int) -> ProseTable:
    headings = ["", "Tokens"]
    if _fires_merges(tokenizer):
        headings += ["Count", "The first merge that differs"]
    rows: list[list[Sentence | Part | int]] = [[Aside(heading) for heading in headings]]
    for context in contexts:
        _, ids = context.trace.tokens_at(step)
        difference = _how_merges_differ(tokenizer, context, is_first=context is contexts[0])
        rows.append([Aside(context.title), naming.split(tokenizer, ids.tolist()), len(ids), difference])
    return ProseTable(rows)


def _sentence_on_spellings(tokenizer: Tokenizer, spellings: list[int], step: int) -> Block:
    """Name the spellings that are tokens by this step, with their ids and a link that copies those."""
    ids = [token for token in spellings if tokenizer.step_that_made(token) <= step]
    if not spellings:
        return Aside("No spelling of this word is one token.")
    if not ids:
        return Aside("No spelling of this word is one token yet.")
    named = [Sentence((naming.quote(tokenizer, token), Aside(f"\xa0{token}"))) for token in ids]
    return Sentence.of(
        "The spellings that are one token, with their ids: {named}. {copy}",
        named=Sentence.listing(named),
        copy=Link("Copy the ids", partial(QGuiApplication.clipboard().setText, str(ids))),
    )


def _fires_merges(tokenizer: Tokenizer) -> bool:
    return tokenizer.model.replays_merges and tokenizer.last_step > 0


def _how_merges_differ(tokenizer: Tokenizer, context: Context, *, is_first: bool) -> Sentence:
    """Name the first merge that fires otherwise than in the first row, and any step that makes it whole."""
    clauses: list[Sentence] = []
    if context.parts_at is not None:
        if context.fires_here:
            template = "{merge} applies here, but not in the first row"
        else:
            template = "{merge} applies in the first row, but not here"
        clauses.append(Sentence.of(template, merge=naming.merge_at(tokenizer, context.parts_at)))
    elif _fires_merges(tokenizer) and not is_first:
        clauses.append(Sentence((Aside("none: the same merges apply"),)))
    if context.whole_from:
        clauses.append(Sentence.of("it is one token from {step}", step=StepLink(context.whole_from)))
    return Sentence.listing(clauses, "; ")
