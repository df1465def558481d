"""This is the row under the editor: the text's counts, its switches, and a menu that copies its tokens."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QMenu, QPushButton, QWidget

from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.containers import Holder
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_tooltip

_SPACING = 10  # pixels


class TextControls(QWidget):
    """The row. Two of its check boxes are hidden until a tokenizer has a use for them."""

    def __init__(self, workspace: Workspace, text: UserText, token_actions: list[QAction]) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self.counts = ElidedLabel()
        self.trap = QPushButton(flat=True)
        self.trap.setProperty("warning", True)
        self.trap.setToolTip(
            "The text that usually comes next would change the last tokens. Click to see how."
        )
        self.trap.setMinimumWidth(1)  # It must never widen the window.
        self.trap_slot = Holder()
        self.trap_slot.rows.addWidget(self.trap)
        self.specials = _switch(
            "Special tokens",
            "Tick this to read a name such as <|endoftext|> as its special token, and not as plain text",
        )
        self.template = _switch(
            "Template", "Include the tokens that this tokenizer puts around every text, such as [CLS]"
        )
        self.show_ids = _switch("Show ids", "Show each token above its id. Untick this to type again.")
        self.clipboard_button = _menu_button(token_actions)

        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(_SPACING)
        row.addWidget(self.counts, stretch=1)
        for control in (self.trap_slot, self.specials, self.template, self.show_ids, self.clipboard_button):
            row.addWidget(control)
        self.specials.setChecked(True)
        self.specials.hide()
        self.template.hide()
        self.trap.hide()

        self.trap.clicked.connect(self.show_ids.click)
        self.specials.toggled.connect(text.recognise_specials)
        self.template.toggled.connect(text.add_template)
        for signal in (text.encoded, text.template_toggled, workspace.step_changed):
            signal.connect(self._refresh)

    def show_trap(self, trap: str) -> None:
        """Name the trap at the end of the text, such as "in a space". With "", say nothing."""
        self.trap.setText(f"Ends {trap}")
        self.trap.setVisible(bool(trap))

    def _refresh(self) -> None:
        project = self._workspace.project
        if not project:
            return
        self.specials.setVisible(any(token.special for token in project.tokenizer.pipeline.added))
        self.template.setVisible(bool(project.tokenizer.template))
        # While a newer encoding is on its way, the old counts stay.
        encoding = self._text.current
        if encoding:
            token_count = int(encoding.trace.token_counts(self._workspace.step)) + len(self._text.template)
            self.counts.set_choices(_count_lines(self._text, token_count, encoding.unknown_count))
        elif not self._text.encoding:
            self.counts.setText("")


def _switch(title: str, tip: str) -> QCheckBox:
    box = QCheckBox(title)
    box.setToolTip(as_tooltip(tip))
    return box


def _menu_button(token_actions: list[QAction]) -> QPushButton:
    button = QPushButton("Copy", flat=True)
    button.setToolTip("Copy the ids or the tokens, or paste ids as text")
    menu = QMenu(button, toolTipsVisible=True)
    menu.addActions(token_actions)
    button.setMenu(menu)
    return button


def _count_lines(text: UserText, token_count: int, unknown_count: int) -> list[str]:
    """Return the line of counts in full, and then ever shorter ones for a narrow window."""
    tokens = counted(token_count, "token")
    if unknown_count > 0:
        tokens += f" ({unknown_count:,} unknown)"
    characters = counted(len(text.text), "character")
    size = counted(len(text.data), "byte")
    rate = ""
    if token_count:
        rate = f" · {len(text.data) / token_count:.2f} bytes/token"
    return [
        f"{tokens} · {characters} · {size}{rate}",
        f"{tokens} · {characters}{rate}",
        f"{tokens} · {characters}",
        tokens,
        counted(token_count, "token"),
    ]
