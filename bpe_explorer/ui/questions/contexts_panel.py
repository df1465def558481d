"""The word under the cursor, in other surroundings and spellings."""

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Aside, Part, Sentence, Step
from bpe_explorer.analysis.text.contexts import Context, contexts_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.state.asker import Asker
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.prose import Prose, ProseTable

_HEADER = tuple(map(Aside, ("", "Tokens", "", "The first merge that differs")))


class ContextsPanel(Prose):
    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__("The word in other contexts", workspace)
        self._text = text
        self._asker = Asker(self, workspace.worker, self._ask)
        self._shown: tuple[Tokenizer, list[Context]] | None = None
        for signal in (text.encoded, text.cursor_moved):
            signal.connect(self._ask)
        workspace.step_changed.connect(self._show_step)

    def _ask(self) -> None:
        if self._text.is_encoding or not self.isVisible():
            return
        if word := self._text.word:
            at = None if word.tokenizer.model.replays_merges else self._workspace.step
            self._asker.ask(
                contexts_of, (word.tokenizer, word.text, at), lambda found: self._show(word.tokenizer, found)
            )
            self._show_step()
        else:
            self._asker.forget()
            self._shown = None
            self.say(Aside(self._text.why_no_word))

    def _show(self, tokenizer: Tokenizer, contexts: list[Context]) -> None:
        self._shown = tokenizer, contexts
        self._show_step()

    def _show_step(self) -> None:
        if not self._shown or not self.isVisible():
            return
        (tokenizer, contexts), rows = self._shown, []
        for context in contexts:
            ids = context.trace.tokens_at(self._workspace.step)[1].tolist()
            parting = _parting(tokenizer, context, context is contexts[0])
            rows.append((Aside(context.title), naming.split(tokenizer, ids), len(ids), parting))
        header = _HEADER if tokenizer.model.replays_merges and tokenizer.last_step else _HEADER[:2]
        self.say(ProseTable([header, *rows]) if rows else Aside("Click a word: this is only whitespace."))


def _parting(tokenizer: Tokenizer, context: Context, is_first: bool) -> Sentence | Part:
    parts: list[Sentence] = []
    if context.parts_at is not None:
        template = "{merge} fires only here" if context.fires_here else "{merge} does not fire"
        parts.append(Sentence.of(template, merge=naming.merge_at(tokenizer, context.parts_at)))
    elif tokenizer.model.replays_merges and tokenizer.last_step and not is_first:
        parts.append(Sentence((Aside("none: the same merges fire"),)))
    if context.whole_from:
        parts.append(Sentence.of("whole from {step}", step=Step(context.whole_from)))
    return Sentence.listing(parts, "; ")
