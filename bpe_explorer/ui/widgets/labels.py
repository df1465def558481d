"""These labels and tooltips show the user's text as it is. Every panel uses them.

Two things could change such text. Qt reads it as HTML if it looks like HTML, and a word in a right-to-left
script, such as Arabic, can reorder what stands around it.

The properties that are set here ("muted", "heading" and "error") pick rules in the window's style sheet.
"""

import html
import textwrap
from typing import TypeVar

import regex
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip, QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import Token, TokenKind
from bpe_explorer.ui.error_guard import guarded, guarded_returning

Widget = TypeVar("Widget", bound=QWidget)

# These two marks are invisible. Each counts as a letter that is written in its direction.
LEFT_TO_RIGHT = "\u200e"
_RIGHT_TO_LEFT = "\u200f"
_WHOLLY_RIGHT_TO_LEFT = regex.compile(
    r"(?=.*[\p{Bidi_Class=R}\p{Bidi_Class=AL}])"  # The text has a right-to-left letter,
    r"\P{Bidi_Class=L}+"  # and no left-to-right letter.
)

# These are in pixels.
_NOTICE_MARGIN = 8
_ELIDED_LABEL_WIDTH = 40
_ELIDED_LABEL_SLACK = 4

_TOOLTIP_COLUMNS = 70
_MOST_BYTES_SHOWN = 24
_LONGEST_FILE_SPELLING = 40
_ORIGIN_OF_KIND = {
    TokenKind.ORDINARY: "in the vocabulary",
    TokenKind.UNKNOWN: "the unknown token",
    TokenKind.SPECIAL: "a special token",
    TokenKind.ADDED: "an added token, taken whole wherever it occurs",
    TokenKind.UNUSED: "marked as unused",
    TokenKind.BYTE: "a fallback byte, for a character outside the alphabet",
}


def named(widget: Widget, name: str) -> Widget:
    """Give the widget a name for a screen reader, and return the widget."""
    widget.setAccessibleName(name)
    return widget


def plain_label(text: str = "", *, muted: bool = False, wraps: bool = False) -> QLabel:
    """Return a label that never reads its text as HTML."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    widget.setProperty("muted", muted)
    return widget


def heading(text: str) -> QLabel:
    widget = plain_label(text)
    widget.setProperty("heading", True)
    return widget


def style_as_error(widget: QWidget, is_error: bool) -> None:
    """Give a banner or a notice the colour of an error, or its usual colour."""
    widget.setProperty("error", is_error)
    # Qt does not read the style sheet again by itself when a property changes.
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class Notice(QLabel):
    """A dialog's message. It keeps room for some lines, so that the dialog does not jump."""

    def __init__(self, lines: int) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=_NOTICE_MARGIN)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text_height = lines * self.fontMetrics().lineSpacing()
        self.setMinimumHeight(text_height + 2 * (_NOTICE_MARGIN + 1))

    def say(self, message: str, error: bool = False) -> None:
        self.setText(message)
        style_as_error(self, error)


class ElidedLabel(QLabel):
    """One line of text, which is cut short with "…" if it does not fit. Its tooltip has the whole text.

    It never asks for more room, so changing the text never lays the window out again. For the same reason
    it keeps and paints the text itself, and QLabel's own text stays empty.
    """

    def __init__(self, *, muted: bool = False, heading: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("muted", muted)
        self.setProperty("heading", heading)
        self._choices = [""]

    def text(self) -> str:
        return self._choices[0]

    def setText(self, text: str) -> None:
        self.set_choices([text])

    def set_choices(self, choices: list[str]) -> None:
        """Take the whole text, followed by ever shorter ones. The first that fits is shown."""
        if choices != self._choices:
            self._choices = choices
            self.setAccessibleName(self.text())
            self.setToolTip(as_tooltip(self.text()))
            self.update()

    @property
    def shown(self) -> str:
        """The text that is painted at the label's present width."""
        metrics = self.fontMetrics()
        chosen = self._choices[-1]
        for choice in self._choices:
            if metrics.horizontalAdvance(choice) < self.width():
                chosen = choice
                break
        return metrics.elidedText(chosen, Qt.TextElideMode.ElideRight, self.width())

    @property
    def width_needed(self) -> int:
        """The width at which the whole text is shown."""
        return self.fontMetrics().horizontalAdvance(self.text()) + _ELIDED_LABEL_SLACK

    @guarded_returning(QSize())
    def sizeHint(self) -> QSize:
        return QSize(_ELIDED_LABEL_WIDTH, self.fontMetrics().height() + _ELIDED_LABEL_SLACK)

    @guarded_returning(QSize())
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), LEFT_TO_RIGHT + self.shown)


def is_right_to_left(text: str) -> bool:
    """Return whether the text has letters, and all of them are written from right to left."""
    return not text.isascii() and bool(_WHOLLY_RIGHT_TO_LEFT.fullmatch(text))


def isolated(text: str) -> str:
    """Put direction marks around the text, so that it cannot reorder what stands around it."""
    if is_right_to_left(text):
        # These inner marks keep a leading space on the right, where such a word begins.
        text = f"{_RIGHT_TO_LEFT}{text}{_RIGHT_TO_LEFT}"
    return f"{LEFT_TO_RIGHT}{text}{LEFT_TO_RIGHT}"


def as_tooltip(*lines: str) -> str:
    """Return the lines as escaped HTML. Given plain text, Qt would guess whether it is HTML."""
    escaped = "<br>".join(map(html.escape, lines))
    return f"<p style='white-space:pre'>{escaped}</p>"


def as_wrapped_tooltip(text: str) -> str:
    return as_tooltip(*textwrap.wrap(text, _TOOLTIP_COLUMNS))


def show_token_tip(
    event: QHelpEvent, widget: QWidget, tokenizer: Tokenizer | None, token: int | None
) -> None:
    """Show the token's facts at the pointer. If there is no token, hide any tooltip that is on show."""
    tip = ""
    if tokenizer and token is not None:
        tip = as_tooltip(*token_facts(tokenizer, token))
    QToolTip.showText(event.globalPos(), tip, widget)


def token_facts(tokenizer: Tokenizer, token_id: int) -> list[str]:
    """Return the lines of a token's tooltip: its text, its id, its bytes and where it came from."""
    token = tokenizer.token(token_id)
    facts = [isolated(label(token)), f"id {token_id}", _describe_bytes(token)]
    if tokenizer.vocabulary.names:
        in_file = tokenizer.vocabulary.names[token_id]
        if in_file != token.text.encode():
            facts.append(f"spelled {isolated(visible(in_file, _LONGEST_FILE_SPELLING))} in the file")
    facts.append(_describe_origin(tokenizer, token_id))
    return facts


def _describe_bytes(token: Token) -> str:
    if not token.data:
        return "the end-of-word marker"
    description = "bytes " + token.data[:_MOST_BYTES_SHOWN].hex(" ").upper()
    if len(token.data) > _MOST_BYTES_SHOWN:
        description += " …"
    if token.ends_word:
        description += ", then the end-of-word marker"
    return description


def _describe_origin(tokenizer: Tokenizer, token_id: int) -> str:
    step = tokenizer.step_that_made(token_id)
    if step:
        left, right = (isolated(label(tokenizer.token(part))) for part in tokenizer.merges[step - 1])
        origin = f"made at step {step:,}: {left} + {right}"
        if tokenizer.is_superword(token_id):
            origin += ", a supermerge"
        return origin

    model = tokenizer.model
    kind = TokenKind(tokenizer.vocabulary.kinds[token_id])
    if token_id == model.unknown or kind is TokenKind.UNKNOWN:
        return f"{_ORIGIN_OF_KIND[TokenKind.UNKNOWN]}, for {model.unknown_stands_for}"
    if kind is TokenKind.ORDINARY:
        return model.origin_of(tokenizer.token(token_id)) or _ORIGIN_OF_KIND[kind]
    return _ORIGIN_OF_KIND[kind]
