"""Labels and tooltips in which the user's text stays text."""

import html
import textwrap
from typing import TypeVar

import regex
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip, QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.ui.error_guard import guarded, guarded_returning

Widget = TypeVar("Widget", bound=QWidget)

LEFT_TO_RIGHT = "\u200e"
_WHOLLY_RIGHT_TO_LEFT = regex.compile(r"(?=.*[\p{Bidi_Class=R}\p{Bidi_Class=AL}])\P{Bidi_Class=L}+")
_ORIGINS = {
    TokenKind.ORDINARY: "in the vocabulary",
    TokenKind.UNKNOWN: "the unknown token",
    TokenKind.SPECIAL: "a special token",
    TokenKind.ADDED: "an added token, taken whole wherever it occurs",
    TokenKind.UNUSED: "marked as unused",
    TokenKind.BYTE: "a fallback byte, for a character outside the alphabet",
}


def named(widget: Widget, name: str) -> Widget:
    """For a screen reader."""
    widget.setAccessibleName(name)
    return widget


def plain_label(text: str = "", *, muted: bool = False, wraps: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    widget.setProperty("muted", muted)
    return widget


def heading(text: str) -> QLabel:
    widget = plain_label(text)
    widget.setProperty("heading", True)
    return widget


class Notice(QLabel):
    """A dialog's message. It keeps room for some lines, so that the dialog does not jump."""

    def __init__(self, lines: int) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=8)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumHeight(lines * self.fontMetrics().lineSpacing() + 18)

    def say(self, message: str, error: bool = False) -> None:
        self.setText(message)
        self.setProperty("error", error)
        self.style().unpolish(self)
        self.style().polish(self)


class ElidedLabel(QLabel):
    """One line that never asks for room, so that changing it never lays the window out again."""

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
        """The whole text, then ever shorter ones for when it does not fit."""
        if choices != self._choices:
            self._choices = choices
            self.setAccessibleName(self.text())
            self.setToolTip(as_tooltip(self.text()))
            self.update()

    @property
    def shown(self) -> str:
        metrics = self.fontMetrics()
        fitting = (text for text in self._choices if metrics.horizontalAdvance(text) < self.width())
        return metrics.elidedText(next(fitting, self._choices[-1]), Qt.TextElideMode.ElideRight, self.width())

    @property
    def width_needed(self) -> int:
        return self.fontMetrics().horizontalAdvance(self.text()) + 4

    @guarded_returning(QSize())
    def sizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height() + 4)

    @guarded_returning(QSize())
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), LEFT_TO_RIGHT + self.shown)


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_WHOLLY_RIGHT_TO_LEFT.fullmatch(text))


def isolated(text: str) -> str:
    """Keeps right-to-left text from reordering what stands around it, and its leading space on its right."""
    inner = f"\u200f{text}\u200f" if is_right_to_left(text) else text
    return f"{LEFT_TO_RIGHT}{inner}{LEFT_TO_RIGHT}"


def as_tooltip(*lines: str) -> str:
    """Qt guesses whether a tooltip is HTML, so it is always given HTML, escaped."""
    return f"<p style='white-space:pre'>{'<br>'.join(map(html.escape, lines))}</p>"


def as_wrapped_tooltip(text: str) -> str:
    return as_tooltip(*textwrap.wrap(text, 70))


def show_token_tip(
    event: QHelpEvent, widget: QWidget, tokenizer: Tokenizer | None, token: int | None
) -> None:
    """Without a token, any tip on show is hidden."""
    tip = as_tooltip(*token_facts(tokenizer, token)) if tokenizer and token is not None else ""
    QToolTip.showText(event.globalPos(), tip, widget)


def token_facts(tokenizer: Tokenizer, token_id: int) -> list[str]:
    token, vocabulary, model = tokenizer.token(token_id), tokenizer.vocabulary, tokenizer.model
    kind = TokenKind.UNKNOWN if token_id == model.unknown else TokenKind(vocabulary.kinds[token_id])
    origin = _ORIGINS[kind]
    if step := tokenizer.step_that_made(token_id):
        left, right = (isolated(label(tokenizer.token(part))) for part in tokenizer.merges[step - 1])
        origin = f"made at step {step:,}: {left} + {right}" + ", a supermerge" * tokenizer.is_superword(
            token_id
        )
    elif kind is TokenKind.UNKNOWN:
        origin += f", for {model.unknown_stands_for}"
    elif kind is TokenKind.ORDINARY:
        origin = model.origin_of(token) or origin
    name = vocabulary.names[token_id] if vocabulary.names else token.text.encode()
    in_file = [f"spelled {isolated(visible(name, 40))} in the file"] * (name != token.text.encode())
    spelled = token.data[:24].hex(" ").upper() + " …" * (len(token.data) > 24)
    marker = ", then the end-of-word marker" * token.ends_word
    contents = f"bytes {spelled}{marker}" if token.data else "the end-of-word marker"
    return [isolated(label(token)), f"id {token_id}", contents, *in_file, origin]
