"""This is the panel in the middle of the window, which holds the editor and the view of its ids.

The "Show ids" switch says which of the two is on show. Above them are the tabs, and a caption that names the
current merge. Below them are any findings on the text (findings.py), any notes on the tokenizer, and the row
of controls (text_controls.py).
"""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QAction, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QStackedWidget, QVBoxLayout, QWidget

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.figures.coloured_text import text_figure
from bpe_explorer.figures.figure import Figure
from bpe_explorer.project.project import Project
from bpe_explorer.ui.editor.ids_view import IdsView
from bpe_explorer.ui.editor.text_controls import TextControls
from bpe_explorer.ui.editor.token_clipboard import TokenClipboard
from bpe_explorer.ui.editor.token_editor import TokenEditor
from bpe_explorer.ui.editor.tokenizer_note import TokenizerNote
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure, name_in_caption
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.panel_tabs import PanelTabs
from bpe_explorer.ui.widgets.text_direction import isolated
from bpe_explorer.ui.widgets.token_tooltip import token_facts

if TYPE_CHECKING:
    from bpe_explorer.analysis.text.given_ids import GivenIds
    from bpe_explorer.ui.editor.findings import Findings

_LONGEST_LABEL_IN_CAPTION = 16
# In a new text, the cursor goes to the longest of this many words within this many bytes of the start.
_OPENING_WORDS = 3
_OPENING_BYTES = 40


class TextPanel(QWidget):
    """The editor and the view of ids, with their controls. It is empty until `lay_out_around` is called."""

    said = Signal(object)  # It carries a message for the status bar.
    editor_menu_opening = Signal(object)  # It carries the editor's context menu, so others can add to it.
    height_needed_changed = Signal()

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self.editor = TokenEditor(workspace, text)
        self.editor_slot = Holder()  # This is the editor's usual place.
        self.ids_view = IdsView(workspace, text)
        self.views = QStackedWidget()  # This is the Text tab's page.
        self.views.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # One line will do.
        self.views.addWidget(self.editor_slot)
        self.views.addWidget(self.ids_view)
        self.caption = ElidedLabel(muted=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

        self.token_actions = self._make_token_actions()
        self.word_actions: list[QAction] = []  # The window adds the questions to ask about a word.
        self.note = TokenizerNote(workspace)
        self._findings: Findings | None = None
        self._findings_slot = Holder()
        self._note_slot = Holder()
        self._note_slot.rows.addWidget(self.note)
        self.controls = TextControls(workspace, text, self.token_actions)
        self.counts = self.controls.counts
        self.specials = self.controls.specials
        self.template = self.controls.template
        self.show_ids = self.controls.show_ids

        self.take_editor_back()
        self._connect()

    def lay_out_around(self, tabs: PanelTabs, fill_button: QWidget) -> None:
        """Lay the panel out. `tabs` has every panel of the window's middle, the editor's among them."""
        header = QHBoxLayout()
        header.setSpacing(10)
        header.setContentsMargins(0, 0, 6, 0)
        header.addWidget(tabs)
        header.addWidget(self.caption, stretch=1)
        for control in tabs.controls.values():
            header.addWidget(control)
        header.addWidget(fill_button)

        tabs.panel_changed.connect(lambda: self._show_controls_for(tabs.current))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(header)
        layout.addWidget(tabs.stack, stretch=1)
        layout.addWidget(self._findings_slot)
        layout.addWidget(self._note_slot)
        layout.addWidget(self.controls)

    @property
    def shows_pasted_ids(self) -> bool:
        return self._findings is not None and self._findings.has_pasted_ids

    def height_needed(self, most: int) -> int:
        """Return the height at which this panel shows the whole text or all its ids, but at most `most`.

        It is meant for when the Text tab is on show. `height_needed_changed` says when to ask again.
        """
        around_view = self.height() - self.views.height()
        if self.show_ids.isChecked():
            return min(most, around_view + self.ids_view.height_needed())
        return around_view + self.editor.height_needed(most - around_view)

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
        """Put the cursor in the word that starts at this byte offset, after its leading space if any."""
        if self._text.data.startswith(b" ", offset):
            offset += 1
        self._text.quoted.drop()
        self.editor.place_cursor(offset)

    def append_word(self, word: str) -> None:
        """Add a word at the end of the text. It gets a new line if it would run into the last word."""
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        text = self._text.text
        if text and not text[-1].isspace() and not word[0].isspace():
            word = "\n" + word
        self.editor.insert(word)

    def describe_token(self) -> None:
        """Select the token at the cursor and say its facts. This is the keyboard's click and hover."""
        encoding = self._text.current
        if not encoding or not self._workspace.shows(encoding.tokenizer):
            return
        trace = encoding.trace
        if len(trace.symbols) == 0:
            return
        token = trace.token_at(trace.symbol_at(self._text.cursor), self._workspace.step)
        self._workspace.select(token)
        self.said.emit(" · ".join(token_facts(encoding.tokenizer, token)))

    def take_editor_back(self) -> None:
        """Put the editor in its usual place. The Compare tab borrows it while that is on show."""
        if self.editor.parentWidget() is not self.editor_slot:
            self.editor_slot.rows.addWidget(self.editor)
            self.editor.show()  # Qt would show it only later, and until then it could not take the focus.

    def findings(self) -> "Findings":
        """Return the strip under the editor. It is built at the first call, so that the launch need not."""
        if self._findings is None:
            from bpe_explorer.ui.editor.findings import Findings

            self._findings = Findings(self._workspace, self._text, self.show_ids)
            self._findings_slot.rows.addWidget(self._findings)
            self._findings.changed.connect(self._make_room_for_findings, Qt.ConnectionType.QueuedConnection)
            self._findings.offset_clicked.connect(self.editor.place_cursor)
            self._findings.trap_found.connect(self.controls.show_trap)
            self._findings.start()
        return self._findings

    def _make_room_for_findings(self) -> None:
        """Lay the panel out at once, as `height_needed` goes by the heights that its parts have."""
        for layout in (self._findings_slot.rows, self.layout()):
            if layout is not None:
                layout.activate()
        self.height_needed_changed.emit()

    def _watch_users_text(self) -> None:
        if self._findings is None and self._text.is_users_own:
            self.findings()

    def _show_pasted(self, pasted: "GivenIds") -> None:
        self.findings().show_pasted(pasted)

    def _make_token_actions(self) -> list[QAction]:
        clipboard = TokenClipboard(
            self._workspace, self._text, self.editor, say=self.said.emit, show_pasted=self._show_pasted
        )
        copy_ids = action(self, "Copy &Ids", clipboard.copy_ids, "Ctrl+Shift+C")
        copy_ids.setToolTip("Copy the ids of the selection, or of the whole text")
        copy_tokens = action(self, "Copy T&okens", clipboard.copy_tokens)
        copy_tokens.setToolTip("Copy the tokens of the selection, or of the whole text, as a JSON list")
        paste_ids = action(self, "Paste I&ds", clipboard.paste_ids, "Ctrl+Shift+V")
        paste_ids.setToolTip("Replace the text with that of the copied ids, and show them as they were given")
        return [copy_ids, copy_tokens, paste_ids]

    def _connect(self) -> None:
        self.editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.editor.customContextMenuRequested.connect(self._show_menu)
        self.editor.refused.connect(self._workspace.worker.failed)
        self.ids_view.offset_clicked.connect(self.editor.place_cursor)
        self.show_ids.toggled.connect(self._switch_view)
        self._text.encoded.connect(self._watch_users_text)
        self._text.replacement_wanted.connect(self._replace_text)
        self._workspace.step_changed.connect(self._update_caption)
        self.editor.height_needed_changed.connect(self.height_needed_changed)
        self.ids_view.height_needed_changed.connect(self.height_needed_changed)
        # The note's height is known only once the panel has been laid out again.
        self.note.changed.connect(self.height_needed_changed, Qt.ConnectionType.QueuedConnection)

    def _switch_view(self, shows_ids: bool) -> None:
        self.findings()  # This builds the strip, which has more to say under "Show ids".
        self.views.setCurrentWidget(self.ids_view if shows_ids else self.editor_slot)
        self.height_needed_changed.emit()

    def _show_controls_for(self, tab: PanelId) -> None:
        """Show the row of controls under the text. Compare also encodes the text, so it gets the switches."""
        is_text = tab is PanelId.TEXT
        has_switch_for_compare = tab is PanelId.COMPARE and not self.specials.isHidden()
        self.controls.setVisible(is_text or has_switch_for_compare)
        self.show_ids.setVisible(is_text)
        self.controls.trap_slot.setVisible(is_text)
        self._findings_slot.setVisible(is_text)
        self._note_slot.setVisible(tab is not PanelId.COMPARE)  # Compare gives each row's notes by name.

    def _replace_text(self, text: str) -> None:
        """Put a new text in the editor, with the cursor in a word, so that there is something to explain."""
        is_first_text = not self._text.text and not self.editor.document().isUndoAvailable()
        self.editor.replace_all(text)
        if is_first_text:  # Undo could only empty the editor.
            self.editor.document().clearUndoRedoStacks()
        self.editor.moveCursor(QTextCursor.MoveOperation.Start)
        opening = self._text.data[:_OPENING_BYTES]
        longest_word = max(opening.split()[:_OPENING_WORDS], key=len, default=b"")
        self.editor.place_cursor(opening.find(longest_word))

    def _update_caption(self) -> None:
        project = self._workspace.project
        if project:
            self.caption.set_choices(_merge_captions(project.tokenizer, self._workspace.step))

    def _show_menu(self, point: QPoint) -> None:
        self.editor.point_at(QPointF(point))
        menu = self.editor.createStandardContextMenu()
        first_entry = menu.actions()[0]
        menu.insertActions(first_entry, self.word_actions)
        menu.insertSeparator(first_entry)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        menu.addActions(self.token_actions)
        self.editor_menu_opening.emit(menu)
        menu.popup(self.editor.viewport().mapToGlobal(point))


def _merge_captions(tokenizer: Tokenizer, step: int) -> list[str]:
    """Say what this step merges, in full and then ever shorter. A model with no steps gets ""."""
    if not tokenizer.model.has_steps:
        return [""]
    merges = tokenizer.model.merges
    if step == 0:
        alphabet_size = tokenizer.size - int(merges.adds_token.sum())
        alphabet = f"Step 0: the alphabet of {counted(alphabet_size, 'token')}, with nothing merged"
        return [alphabet, "Step 0: nothing is merged", "Step 0"]

    def shown(token: int) -> str:
        return isolated(label(tokenizer.token(token), _LONGEST_LABEL_IN_CAPTION))

    left, right = tokenizer.merges[step - 1]
    made = tokenizer.id_made_at(step)
    verb = "joins the words" if merges.crosses[step - 1] else "joins"
    pair = f"{shown(left)} + {shown(right)}"
    caption = f"Step {step:,} {verb}  {pair}  →  {shown(made)}"
    if not merges.adds_token[step - 1]:  # An earlier step has made the same token.
        caption += " (again)"
    return [caption, f"Step {step:,} {verb}  {pair}", pair, f"Step {step:,}"]
