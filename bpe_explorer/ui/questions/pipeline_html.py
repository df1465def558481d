"""Writes the page of the Pipeline tab, in the small part of HTML that Qt can show.

The page is a table, with a stage's name on the left and the text as that stage left it on the right. The
tokens come last, each above its id. Each token is a link, whose address is its id.
"""

import html
from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtGui import QColor, QFontMetrics

from bpe_explorer.analysis.text.stages import MOST_BYTES, Marked, Stages
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import in_a_line, label, visible
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.text_direction import LEFT_TO_RIGHT, isolated

EMPTY_PAGE = "<span class='muted'>Type in the editor, and select some text to follow it through.</span>"

_PAD = "<span class='pad'>&nbsp;</span>"  # Qt gives a span no padding of its own.
# These two are in characters.
_LONGEST_RULE = 90
_LONGEST_FILE_SPELLING = 40
_LONGEST_UNBROKEN_PIECE = 40  # This is in bytes.
_CHIP_MARGIN = 10  # This is in pixels.


class ShownToken(NamedTuple):
    """A token's id, and the colour behind it."""

    id: int
    fill: QColor


def style_sheet() -> str:
    colours = theme.current()
    return f"""
        .cell, .name {{ padding: 0 8px 8px 0 }}
        .muted, .name, .rule {{ color: {colours.muted.name()} }}
        .text, .piece, a {{ font-family: '{theme.token_font().family()}' }}
        .chip {{ padding: 0 3px; white-space: pre }}
        .piece {{ white-space: pre; background: {colours.chip.name()} }}
        a {{ color: {colours.ink.name()}; text-decoration: none }}
        .changed {{ background: {colours.tokens[1].name()}; font-weight: bold }}
        .pad {{ font-size: 4px }}
    """


def page(
    tokenizer: Tokenizer, stages: Stages, tokens: list[ShownToken], *, selected: int | None, room: int
) -> str:
    """Return the page. The tokens are broken into lines of `room` pixels."""
    rows = [
        _row("Original", LEFT_TO_RIGHT + _original(stages)),
        _row("Normalised", LEFT_TO_RIGHT + _normalised(tokenizer, stages)),
        _row("Pieces", LEFT_TO_RIGHT + _pieces(stages)),
    ]
    spellings = _spellings(tokenizer, [token.id for token in tokens])
    names = "".join(f"<p style='margin: 2px 0'>{name}</p>" for name in spellings)
    for line in _lines(spellings, room):
        rows.append(_row(names, _table_of_chips(tokens, spellings, line, selected)))
    return f"<table cellspacing='0'>{''.join(rows)}</table>"


def _row(name: str, content: str) -> str:
    name_cell = f"<td class='name' style='white-space: pre'>{name}</td>"
    return f"<tr>{name_cell}<td class='cell' width='100%'>{content}</td></tr>"


def _original(stages: Stages) -> str:
    text = _wrapping_text(stages.original)
    if stages.is_cut_short:
        text += _small_print([f"the first {MOST_BYTES} bytes of the selection"])
    return text


def _normalised(tokenizer: Tokenizer, stages: Stages) -> str:
    if stages.normaliser_rules:
        return _wrapping_text(stages.normalised) + _small_print(stages.normaliser_rules)
    if tokenizer.pipeline.normalisers:
        return "<span class='muted'>unchanged</span>"
    return "<span class='muted'>unchanged: this tokenizer has no normaliser</span>"


def _pieces(stages: Stages) -> str:
    spans = []
    for piece in stages.pieces:
        text = _with_changes_marked(piece)
        first_run, _ = piece[0]
        if len(first_run) > _LONGEST_UNBROKEN_PIECE:
            text = _breakable(text)
        spans.append(f"<span class='piece'>{_PAD}{text}{_PAD}</span>")
    return " ".join(spans) + _small_print(stages.pre_tokenizer_rules or ["not cut here"])


def _wrapping_text(runs: Marked) -> str:
    return f"<span class='text'>{_breakable(_with_changes_marked(runs))}</span>"


def _with_changes_marked(runs: Marked) -> str:
    parts = []
    for data, is_changed in runs:
        text = html.escape(visible(data))
        parts.append(f"<span class='changed'>{text}</span>" if is_changed else text)
    return "".join(parts)


def _breakable(text: str) -> str:
    """Let a line break before each dot that stands for a space."""
    return text.replace("·", "\N{ZERO WIDTH SPACE}·")


def _small_print(rules: Iterable[str]) -> str:
    line = in_a_line(rules, _LONGEST_RULE)
    return f"<br><span class='rule'>{html.escape(line)}</span>" if line else ""


def _spellings(tokenizer: Tokenizer, ids: list[int]) -> dict[str, list[str]]:
    """Return the ways to write these tokens. Each has a name, and a text for every token."""
    spellings = {
        "Tokens": [label(tokenizer.token(token)) for token in ids],
        "Ids": [str(token) for token in ids],
    }
    # A tokenizer's file may spell a token in a way of its own, such as with Ġ for a space.
    names = tokenizer.vocabulary.names
    if names and any(names[token] != tokenizer.token(token).text.encode() for token in ids):
        spellings["In the file"] = [visible(names[token], _LONGEST_FILE_SPELLING) for token in ids]
    return spellings


def _lines(spellings: dict[str, list[str]], room: int) -> list[list[int]]:
    """Return the indices of the tokens on each line. A token is as wide as its widest spelling."""
    metrics = QFontMetrics(theme.token_font())
    lines: list[list[int]] = [[]]
    used = 0
    for index, texts in enumerate(zip(*spellings.values(), strict=True)):
        width = max(metrics.horizontalAdvance(text) for text in texts) + _CHIP_MARGIN
        if used > 0 and used + width > room:
            lines.append([])
            used = 0
        lines[-1].append(index)
        used += width
    return lines


def _table_of_chips(
    tokens: list[ShownToken], spellings: dict[str, list[str]], line: list[int], selected: int | None
) -> str:
    """Return a table with a column for each token on the line, and a row for each way to write it."""
    rows = []
    for texts in spellings.values():
        chips = "".join(_chip(tokens[index], texts[index], selected) for index in line)
        rows.append(f"<tr>{chips}</tr>")
    return f"<table cellspacing='2'>{''.join(rows)}</table>"


def _chip(token: ShownToken, text: str, selected: int | None) -> str:
    style = "font-weight: bold; text-decoration: underline" if token.id == selected else ""
    link = f"<a href='{token.id}' style='{style}'>{html.escape(isolated(text))}</a>"
    return f"<td class='chip' align='center' bgcolor='{token.fill.name()}'>{link}</td>"
