"""The two dialogs that change a fork's special tokens: one adds some, and the other renames one."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.formats.special_tokens import renamable_tokens
from bpe_explorer.project.edits import AddSpecials, RenameSpecial, SpecialsEdit
from bpe_explorer.project.forking.rebuild import with_specials_edited
from bpe_explorer.project.forking.specials import describe_change
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import named, plain_label

_WIDTH = 480
_LINES_OF_NAMES = 7
_LONGEST_LISTED_NAME = 40  # characters


class AddSpecialsDialog(CheckedDialog):
    """The choice is an `AddSpecials`. Spaces around a name, and empty lines, are passed over."""

    def __init__(self, parent: QWidget, worker: Worker, tokenizer: Tokenizer) -> None:
        super().__init__(parent, worker, "Add Special Tokens", "Add")
        self._tokenizer = tokenizer
        self.names = named(QPlainTextEdit(), "The new special tokens")
        self.names.setPlaceholderText("<|user|>")
        self.names.setFont(theme.token_font())
        self.names.setTabChangesFocus(True)
        self.names.setFixedHeight(_LINES_OF_NAMES * self.names.fontMetrics().lineSpacing())
        about = "A fork gets these special tokens, with ids after the highest. Every old id is kept."
        content = QVBoxLayout()
        content.addWidget(plain_label(about, wraps=True))
        content.addWidget(self.names)
        self.lay_out(content)
        self.setMinimumWidth(theme.scaled(_WIDTH))
        self.names.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        lines = [line.strip() for line in self.names.toPlainText().split("\n")]
        change = AddSpecials(tuple(line for line in lines if line))
        if change.names:
            self.check(_describe_edit(self._tokenizer, change), lambda message: self.offer(change, message))
        else:
            self.offer(None, "Type one name on each line.")


class RenameSpecialDialog(CheckedDialog):
    """The choice is a `RenameSpecial`. The list starts at the `selected` token, if that can be renamed."""

    def __init__(self, parent: QWidget, worker: Worker, tokenizer: Tokenizer, selected: int | None) -> None:
        super().__init__(parent, worker, "Rename a Special Token", "Rename")
        self._tokenizer = tokenizer
        self._tokens = renamable_tokens(tokenizer)
        self.token = QComboBox()
        self.token.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.token.addItems(
            [f"{visible(each.content.encode(), _LONGEST_LISTED_NAME)}  ({each.id})" for each in self._tokens]
        )
        ids = [each.id for each in self._tokens]
        if selected in ids:
            self.token.setCurrentIndex(ids.index(selected))
        self.name = QLineEdit()
        form = QFormLayout()
        for title, field in (("Token", self.token), ("New name", self.name)):
            field.setFont(theme.token_font())
            form.addRow(title, field)
        self.lay_out(form)
        self.setMinimumWidth(theme.scaled(_WIDTH))
        self.name.setFocus()
        self.token.currentIndexChanged.connect(self._check)
        self.name.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        new = self.name.text().strip()
        if not self._tokens:
            self.offer(None, "No token can be renamed: each added one is also in the alphabet or in a merge.")
        elif not new:
            self.offer(None, "Type the new name. The token keeps its id, in a fork.")
        else:
            change = RenameSpecial(self._tokens[self.token.currentIndex()].content, new)
            self.check(_describe_edit(self._tokenizer, change), lambda message: self.offer(change, message))


def _describe_edit(tokenizer: Tokenizer, change: SpecialsEdit) -> Job[str]:
    """Say what the edit would do, or raise a UserError that says why it cannot be made."""
    yield None
    changed = with_specials_edited(tokenizer, change)
    return " ".join(describe_change(tokenizer, changed, change))
