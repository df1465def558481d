"""Edits a pattern, and shows the pieces that it cuts, each with the alternative that matched it."""

import html
from collections import Counter

from PySide6.QtWidgets import QComboBox, QGridLayout, QHBoxLayout, QPlainTextEdit, QTextBrowser, QWidget

from bpe_explorer.analysis.text.workbench import MOST_CHARACTERS, Cutting, cutting_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, name_of, source_of
from bpe_explorer.core.settings import DEFAULT_PRESET
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.formats.pattern_change import pattern_of
from bpe_explorer.project.project import Project
from bpe_explorer.ui.dialogs.checked import CheckedDialog
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import isolated, named, plain_label
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

_OWN = "Your own"
_SAMPLE = "I'LL pay 12345 for   it's camelCase.\n"


class Workbench(CheckedDialog):
    def __init__(self, parent: QWidget, worker: Worker, project: Project, text: str) -> None:
        super().__init__(parent, worker, "Pattern Workbench", "Use in a Fork")
        self._project = project
        self._in_use = pattern_of(project.tokenizer)
        self.presets = named(QComboBox(), "A named pattern")
        self.pattern = named(QPlainTextEdit(tabChangesFocus=True), "The pattern")
        self.sample = TrueTextEdit()
        self.pieces = named(QTextBrowser(), "The pieces")
        self.alternatives = named(QTextBrowser(), "The alternatives")
        self._lay_out()
        self.sample.replace_all(text[:MOST_CHARACTERS] or _SAMPLE)
        self.presets.textActivated.connect(self._start_from)
        self.pattern.textChanged.connect(self._cut)
        self.sample.true_text_changed.connect(self._cut)
        self._start_from(self._in_use or DEFAULT_PRESET)
        self.pattern.setFocus()

    def _lay_out(self) -> None:
        self.presets.addItems([*ALTERNATIVES, _OWN])
        self.sample.setAccessibleName("A text to cut")
        self.sample.setTabChangesFocus(True)
        for field in (self.pattern, self.sample):
            field.setFont(theme.token_font(1))
            field.setFixedHeight(field.fontMetrics().lineSpacing() * 5 + 12)
        for view in (self.pattern, self.sample, self.pieces, self.alternatives):
            view.setProperty("card", True)
        header, grid = QHBoxLayout(), QGridLayout()
        header.addWidget(plain_label("Pattern", muted=True), 1)
        header.addWidget(self.presets)
        grid.addLayout(header, 0, 0)
        for title, row, column in (("Text", 0, 1), ("Its alternatives", 2, 0), ("Pieces", 2, 1)):
            grid.addWidget(plain_label(title, muted=True), row, column)
        for view, row, column in (
            (self.pattern, 1, 0),
            (self.sample, 1, 1),
            (self.alternatives, 3, 0),
            (self.pieces, 3, 1),
        ):
            grid.addWidget(view, row, column)
            grid.setColumnStretch(column, 1)
        self.lay_out(grid)
        self.resize(1000, 640)

    def _start_from(self, name: str) -> None:
        if name != _OWN:
            self.pattern.setPlainText(source_of(name))

    def _cut(self) -> None:
        pattern = name_of(self.pattern.toPlainText().strip("\n"))
        self.presets.setCurrentText(pattern if pattern in ALTERNATIVES else _OWN)
        job = cutting_of(pattern, self.sample.true_text()[:MOST_CHARACTERS])
        self.check(job, lambda cutting: self._show(pattern, cutting))

    def _show(self, pattern: str, cutting: Cutting) -> None:
        uses = Counter(piece.alternative for piece in cutting.pieces)
        _fill(self.pieces, _pieces(cutting))
        _fill(self.alternatives, _alternatives(cutting, uses))
        said = f"{counted(len(cutting.pieces), 'piece')}."
        if len(self.sample.true_text()) >= MOST_CHARACTERS:
            said = f"{said[:-1]} in the first {MOST_CHARACTERS:,} characters."
        if self._in_use is None:
            self.offer(
                None, f"{said} {self._project.name} is not cut by one pattern, so it cannot take this one."
            )
        elif pattern == self._in_use:
            self.offer(None, f"{said} This is the tokenizer's own pattern. Edit it, or choose another.")
        else:
            then = (
                "trains again with this pattern"
                if self._project.training
                else "keeps its merges, and is cut by this"
            )
            self.offer(pattern, f"{said} A fork {then}.")


def _colour(alternative: int | None) -> str:
    colours = theme.current()
    return (colours.chip if alternative is None else colours.tokens[alternative % len(colours.tokens)]).name()


def _number(alternative: int | None) -> str:
    return "–" if alternative is None else str(alternative + 1)


def _pieces(cutting: Cutting) -> str:
    chips = (
        f"<span class='piece' style='background: {_colour(piece.alternative)}'>"
        f"{html.escape(isolated(visible(utf8.to_bytes(piece.text), 200)))}</span>"
        f"<sub class='muted'>&#8288;({_number(piece.alternative)})</sub>"
        + ("<br>" if piece.text.endswith("\n") else " ")
        for piece in cutting.pieces
    )
    return f"<p style='line-height: 135%'>{''.join(chips)}</p>"


def _alternatives(cutting: Cutting, uses: Counter[int | None]) -> str:
    listed: dict[int | None, tuple[str, str]] = dict(enumerate(cutting.alternatives.items()))
    if uses[None]:
        listed[None] = "", "what no alternative matches is a piece too"
    rows = (
        f"<tr><td align=center width=22 style='background: {_colour(place)}'>{_number(place)}</td>"
        f"<td width=100%><span class='code'>{html.escape(source)}</span>{'<br>' * bool(source and meaning)}"
        f"<span class='muted'>{html.escape(meaning)}</span></td><td align=right>{uses[place]:,}</td></tr>"
        for place, (source, meaning) in listed.items()
    )
    return f"<table cellspacing=3 cellpadding=2 width=100%>{''.join(rows)}</table>"


def _fill(view: QTextBrowser, content: str) -> None:
    font, scrolled = theme.token_font(), view.verticalScrollBar().value()
    view.document().setDefaultStyleSheet(
        f""".muted {{ color: {theme.current().muted.name()} }}
        .piece, .code {{ font-family: '{font.family()}'; white-space: pre-wrap }}
        .piece {{ font-size: {font.pointSize() + 3}pt }}
        sub {{ font-size: {font.pointSize() + 4}pt }}"""
    )
    view.setHtml(content)
    view.verticalScrollBar().setValue(scrolled)
