"""This is the strip under the editor with the notes on the tokenizer, such as why its ids may be wrong."""

import textwrap
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QSizePolicy

from bpe_explorer.core.tokens.display import counted
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.labels import as_wrapped_tooltip

_MARGIN = 4  # pixels
_MOST_CHARACTERS = 320  # The first note is shown even if it is longer.
_LONGEST_NOTE = 300


class TokenizerNote(QLabel):
    """The strip shows whenever the tokenizer on show has notes, and cannot be dismissed."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=_MARGIN)
        self._workspace = workspace
        self._notes: tuple[str, ...] = ()
        self.setAccessibleName("Notes on this tokenizer")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()
        workspace.project_changed.connect(self._refresh)

    def _refresh(self) -> None:
        project = self._workspace.project
        notes = project.tokenizer.details.notes if project else ()
        if notes == self._notes:
            return
        self._notes = notes
        self.setText(_as_many_as_fit(notes))
        self.setToolTip(as_wrapped_tooltip(" ".join(notes)))
        self.setVisible(bool(notes))
        self.changed.emit()


def _as_many_as_fit(notes: Sequence[str]) -> str:
    """Join the first notes, and say where the others are."""
    shown: list[str] = []
    for note in notes:
        if shown and len(" ".join([*shown, note])) > _MOST_CHARACTERS:
            break
        shown.append(textwrap.shorten(note, _LONGEST_NOTE, placeholder="…"))
    left_out = len(notes) - len(shown)
    if left_out > 0:
        shown.append(f"The Tokenizer panel has {counted(left_out, 'more note')}.")
    return " ".join(shown)
