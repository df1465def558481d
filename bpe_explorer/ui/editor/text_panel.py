"""The middle of the window: the editor or its ids, with counts, and ways to copy and paste tokens."""

import json
from collections.abc import Callable

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QTextCursor
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, at_once
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.core.tokens.display import counted, label, parse_ids
from bpe_explorer.figures.coloured_text import text_figure
from bpe_explorer.figures.figure import Figure
from bpe_explorer.project.project import Project
from bpe_explorer.ui.editor.ids_view import IdsView
from bpe_explorer.ui.editor.token_editor import TokenEditor
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.card import Slot
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_tooltip, isolated, token_facts
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs


class TextPanel(QWidget):
    said = Signal(object)
    editor_menu_opening = Signal(object)

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._clipboard_jobs = Channel(workspace.worker, Priority.TYPING)
        self.editor = TokenEditor(workspace, text)
        self.editor_slot = Slot()  # the editor's usual place
        self.ids_view = IdsView(workspace, text)
        self.caption = ElidedLabel(muted=True)
        self.counts = ElidedLabel()
        self.specials = QCheckBox("Special tokens")
        self.template = QCheckBox("Template")
        self.copy_ids = action(self, "Copy &Ids", lambda: self._copy(_as_ids), "Ctrl+Shift+C")
        self.copy_tokens = action(self, "Copy T&okens", lambda: self._copy(_as_tokens))
        self.paste_ids = action(self, "Paste I&ds", self._paste_ids, "Ctrl+Shift+V")
        self.token_actions = [self.copy_ids, self.copy_tokens, self.paste_ids]
        self.word_actions: list[QAction] = []  # the questions on the word under the pointer
        self._set_up_controls()
        self.editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.editor.customContextMenuRequested.connect(self._show_menu)
        self.editor.refused.connect(workspace.worker.failed)
        self.ids_view.offset_clicked.connect(self.editor.place_cursor)
        self.specials.toggled.connect(text.recognise_specials)
        self.template.toggled.connect(text.add_template)
        text.replacement_wanted.connect(self._replace)
        for signal in (text.encoded, text.template_toggled, workspace.step_changed):
            signal.connect(self._describe)

    def lay_out_around(self, tabs: PanelTabs) -> None:
        """Lay the panel out. `tabs` has every panel of the window's middle, the editor's among them."""
        header = QHBoxLayout()
        header.setSpacing(10)
        header.setContentsMargins(0, 0, 8, 0)
        for widget in (tabs, self.specials, self.template):
            header.addWidget(widget)
        header.addWidget(self.caption, stretch=1)
        for control in tabs.controls.values():
            header.addWidget(control)

        footer = QWidget()
        footer_row = QHBoxLayout(footer)
        footer_row.setContentsMargins(0, 0, 0, 0)
        footer_row.addWidget(self.counts, stretch=1)
        for each in self.token_actions:
            footer_row.addWidget(button_for(each))
        tabs.panel_changed.connect(lambda: footer.setVisible(tabs.current in (PanelId.TEXT, PanelId.IDS)))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(header)
        layout.addWidget(tabs.stack, stretch=1)
        layout.addWidget(footer)

    def offer_figure(self, project: Project) -> FigureOffer:
        """Offer the selection, or else the whole text, in its colours at the current step."""
        text = self._text
        encoding = text.current
        if not text.data or (encoding and len(encoding.trace.symbols) == 0):
            raise NoFigure("type some text first")
        data = text.data
        specials = text.recognises_specials
        step = self._workspace.step
        selection = None
        if text.cursor != text.anchor:
            selection = (min(text.cursor, text.anchor), max(text.cursor, text.anchor))

        def making() -> Job[Figure]:
            # The editor's trace may lag behind the text, the tokenizer or, for WordPiece, the step.
            if encoding and encoding.tokenizer is project.tokenizer and not encoding.history:
                trace = encoding.trace
            else:
                trace = yield from project.tokenizer.trace(data, specials, step)
            return text_figure(name_in_caption(project), project.tokenizer, trace, step, selection)

        return FigureOffer(making(), shows_ids=self.ids_view.isVisible())

    def show_word(self, offset: int) -> None:
        self.editor.place_cursor(offset + (self._text.data[offset : offset + 1] == b" "))

    def append_word(self, word: str) -> None:
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        apart = not self._text.text or self._text.text[-1].isspace() or word[0].isspace()
        self.editor.insert(word if apart else f"\n{word}")

    def describe_token(self) -> None:
        """For the keyboard, what a click and a hover do."""
        encoding, project = self._text.current, self._workspace.project
        if encoding and project and encoding.tokenizer is project.tokenizer and len(encoding.trace.symbols):
            token = encoding.trace.token_at(encoding.trace.symbol_at(self._text.cursor), self._workspace.step)
            self._workspace.select(token)
            self.said.emit(" · ".join(token_facts(encoding.tokenizer, token)))

    def take_editor_back(self) -> None:
        """From the Compare tab, which borrows it."""
        self.editor_slot.rows.addWidget(self.editor)

    def _set_up_controls(self) -> None:
        self.take_editor_back()
        self.caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for label_ in (self.caption, self.counts):
            label_.setProperty("zooms_less", True)
        self.specials.setToolTip(
            as_tooltip(
                "On, the likes of <|endoftext|> in your text are special tokens. Off, they are plain text."
            )
        )
        self.specials.setChecked(True)
        self.specials.hide()
        self.template.setToolTip(
            "Add the tokens that this tokenizer puts around every text, to the ids and the count"
        )
        self.template.hide()
        self.copy_ids.setToolTip("Copy the ids of the selection, or of the whole text")
        self.copy_tokens.setToolTip("Copy the tokens of the selection, or of the whole text, as a JSON list")
        self.paste_ids.setToolTip("Decode the ids on the clipboard, and insert their text")
        for each in self.token_actions:
            each.setIconText(each.iconText().capitalize())

    def _replace(self, text: str) -> None:
        """The cursor is left in the longest of the first few words, so that there is something to explain."""
        is_first = not self._text.text and not self.editor.document().isUndoAvailable()
        self.editor.replace_all(text)
        if is_first:  # Undo could only empty the editor
            self.editor.document().clearUndoRedoStacks()
        self.editor.moveCursor(QTextCursor.MoveOperation.Start)
        opening = self._text.data[:40]
        self.editor.place_cursor(opening.find(max(opening.split()[:3], key=len, default=b"")))

    def _describe(self) -> None:
        project, step = self._workspace.project, self._workspace.step
        if not project:
            return
        self.specials.setVisible(any(token.special for token in project.tokenizer.pipeline.added))
        self.template.setVisible(bool(project.tokenizer.template))
        self.caption.setText(_merge_caption(project.tokenizer, step))
        if encoding := self._text.current:
            tokens = int(encoding.trace.token_counts(step)) + len(self._text.template)
            self.counts.set_choices(_counts(self._text, tokens, encoding.unknown_count))
        elif not self._text.encoding:
            self.counts.setText("")

    def _show_menu(self, point: QPoint) -> None:
        self.editor.point_at(QPointF(point))
        menu = self.editor.createStandardContextMenu()
        menu.insertActions(first := menu.actions()[0], self.word_actions)
        menu.insertSeparator(first)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        menu.addActions(self.token_actions)
        self.editor_menu_opening.emit(menu)
        menu.popup(self.editor.viewport().mapToGlobal(point))

    def _copy(self, spell: Callable[[Tokenizer, list[int]], str]) -> None:
        """The tokens that the selection touches, as they are in the whole text."""
        project, cursor, data = self._workspace.project, self.editor.textCursor(), self._text.data
        step, specials = self._workspace.step, self._text.recognises_specials
        low, high = map(self.editor.offset_of, (cursor.selectionStart(), cursor.selectionEnd()))

        def spelled(tokenizer: Tokenizer, template: Template) -> Job[tuple[int, str]]:
            ids, starts, ends = (yield from tokenizer.trace(data, specials, step)).spans_at(step)
            if low < high:
                chosen = ids[(ends > low) & ((starts < high) | (ends == high))].tolist()
            else:
                chosen = [*template.before, *ids.tolist(), *template.after]
            return len(chosen), spell(tokenizer, chosen)

        def copied(result: tuple[int, str]) -> None:
            QGuiApplication.clipboard().setText(result[1])
            self.said.emit(f"Copied {counted(result[0], 'id' if spell is _as_ids else 'token')}.")

        if project:
            self._clipboard_jobs.submit(
                spelled(project.tokenizer, self._text.template_of(project.tokenizer)), copied
            )

    def _paste_ids(self) -> None:
        if project := self._workspace.project:
            job = at_once(_decoded, project.tokenizer, QGuiApplication.clipboard().text())
            self._clipboard_jobs.submit(job, self.editor.insert)


def _counts(text: UserText, tokens: int, unknown: int) -> list[str]:
    """In full, then with less and less."""
    first = counted(tokens, "token") + f" ({unknown:,} unknown)" * (unknown > 0)
    sizes = [counted(len(text.text), "character"), counted(len(text.data), "byte")]
    rate = [f"{len(text.data) / tokens:.2f} bytes/token"] if tokens else []
    return [" · ".join([first, *rest]) for rest in (sizes + rate, sizes[:1] + rate, sizes[:1], [])]


def _merge_caption(tokenizer: Tokenizer, step: int) -> str:
    if not tokenizer.model.has_steps:
        return ""
    if not step:
        unmade = tokenizer.size - int(tokenizer.model.merges.adds_token.sum())
        return f"Step 0: the alphabet of {counted(unmade, 'token')}, with nothing merged"
    tokens = (*tokenizer.merges[step - 1], tokenizer.id_made_at(step))
    left, right, made = (isolated(label(tokenizer.token(token), 16)) for token in tokens)
    verb = "joins the words" if tokenizer.model.merges.crosses[step - 1] else "joins"
    return f"Step {step:,} {verb}  {left} + {right}  →  {made}" + " (again)" * (
        not tokenizer.model.merges.adds_token[step - 1]
    )


def _as_ids(tokenizer: Tokenizer, ids: list[int]) -> str:
    return " ".join(map(str, ids))


def _as_tokens(tokenizer: Tokenizer, ids: list[int]) -> str:
    texts = {token: tokenizer.token(token).text for token in set(ids)}
    return json.dumps([texts[token] for token in ids], ensure_ascii=False)


def _decoded(tokenizer: Tokenizer, listed: str) -> str:
    if not (ids := list(parse_ids(listed))):
        raise UserError("The clipboard holds no ids. Copy some first, such as 72 101 108.")
    return utf8.to_text(tokenizer.decode(ids))
