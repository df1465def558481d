"""The tooltip of a token, which is the same in the editor, the tables and the diagrams."""

from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QToolTip, QWidget

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.tokens.vocabulary import Token, TokenKind
from bpe_explorer.ui.widgets.labels import as_tooltip
from bpe_explorer.ui.widgets.text_direction import isolated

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
    facts.append(describe_origin(tokenizer, token_id))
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


def describe_origin(tokenizer: Tokenizer, token_id: int) -> str:
    """Return a phrase that says where the token came from, such as "a special token"."""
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
