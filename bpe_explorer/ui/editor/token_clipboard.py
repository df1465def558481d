"""This file copies the editor's text to the clipboard as ids or tokens, and pastes ids back as text.

The text panel's buttons and menu entries call it. The encoding and decoding run in the background.
"""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

if TYPE_CHECKING:  # The launch does not wait for it.
    from bpe_explorer.analysis.text.given_ids import GivenIds


class TokenClipboard:
    """The three commands. After each, `say` is called with a message for the user.

    After a paste, `show_pasted` is called with the ids as they were given.
    """

    def __init__(
        self,
        workspace: Workspace,
        text: UserText,
        editor: TrueTextEdit,
        say: Callable[[str], None],
        show_pasted: Callable[["GivenIds"], None],
    ) -> None:
        self._workspace = workspace
        self._text = text
        self._editor = editor
        self._last_problem = ""  # This was wrong with the ids that were pasted last.
        self._say = say
        self._show_pasted = show_pasted
        self._channel = Channel(workspace.worker, Priority.TYPING)

    def copy_ids(self) -> None:
        self._copy(_as_numbers, noun="id")

    def copy_tokens(self) -> None:
        self._copy(_as_json_list, noun="token")

    def paste_ids(self) -> None:
        project = self._workspace.project
        if project:
            job = _check_pasted(project.tokenizer, QGuiApplication.clipboard().text())
            self._channel.submit(job, self._on_checked)

    def _on_checked(self, pasted: "GivenIds") -> None:
        self._workspace.worker.mended.emit(self._last_problem)
        self._last_problem = pasted.problem or ""
        if pasted.problem:  # The ids may be another tokenizer's, so their text replaces nothing.
            self._workspace.worker.failed.emit(UserError(pasted.problem))
        elif pasted.text:
            self._text.replacement_wanted.emit(utf8.to_text(pasted.text))
            self._say("The ids have replaced the text. Undo brings it back.")
        self._show_pasted(pasted)

    def _copy(self, write: Callable[[Tokenizer, list[int]], str], noun: str) -> None:
        """Copy the tokens that the selection touches, as they are in the whole text, or else all of them."""
        project = self._workspace.project
        if not project:
            return
        # The job runs on another thread, so all that it needs is read now.
        tokenizer = project.tokenizer
        template = self._text.template_of(tokenizer)
        data = self._text.data
        specials = self._text.recognises_specials
        step = self._workspace.step
        cursor = self._editor.textCursor()
        selection_start = self._editor.offset_of(cursor.selectionStart())
        selection_end = self._editor.offset_of(cursor.selectionEnd())

        def encode_and_write() -> Job[tuple[int, str]]:
            trace = yield from tokenizer.trace(data, specials, step)
            ids, starts, ends = trace.spans_at(step)
            if selection_start < selection_end:
                # An end-of-word marker has no bytes, so one at the end of the selection needs its own test.
                is_touched = (ends > selection_start) & ((starts < selection_end) | (ends == selection_end))
                chosen = ids[is_touched].tolist()
            else:
                chosen = [*template.before, *ids.tolist(), *template.after]
            return len(chosen), write(tokenizer, chosen)

        def on_written(result: tuple[int, str]) -> None:
            count, written = result
            QGuiApplication.clipboard().setText(written)
            self._say(f"Copied {counted(count, noun)}.")

        self._channel.submit(encode_and_write(), on_written)


def _as_numbers(tokenizer: Tokenizer, ids: list[int]) -> str:
    return " ".join(map(str, ids))


def _as_json_list(tokenizer: Tokenizer, ids: list[int]) -> str:
    text_of = {token: tokenizer.token(token).text for token in set(ids)}
    return json.dumps([text_of[token] for token in ids], ensure_ascii=False)


def _check_pasted(tokenizer: Tokenizer, clipboard_text: str) -> Job["GivenIds"]:
    from bpe_explorer.analysis.text.given_ids import check_ids
    from bpe_explorer.analysis.text.written_ids import read_ids

    written = read_ids(clipboard_text)
    if not any(written.rows):
        raise UserError("The clipboard holds no ids. Copy some first, such as 72 101 108.")
    return (yield from check_ids(tokenizer, written))
