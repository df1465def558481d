"""The selection at each stage: original, normalised, pieces, tokens, ids."""

import html
from collections.abc import Iterable, Iterator
from itertools import pairwise

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFontMetrics, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.analysis.text.stages import MOST_BYTES, Marked, Stages, stages_of
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import in_a_line, label, visible
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.text_encoding import Encoding
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import LEFT_TO_RIGHT, isolated

_PAD = "<span class='pad'>&nbsp;</span>"
_LONGEST_RULE = 90
_CHIP_MARGIN = 10


class PipelineView(QTextBrowser):
    def __init__(self, workspace: Workspace, text: UserText) -> None:
        self._shown: tuple[Encoding, Stages] | None = None
        self._drawn_width = 0
        super().__init__(openLinks=False)
        self._workspace = workspace
        self._text = text
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self.setProperty("card", True)
        self.setAccessibleName("The pipeline's stages")
        self.document().setDocumentMargin(8)
        self.anchorClicked.connect(self._select)
        for signal in (text.encoded, text.cursor_moved):
            signal.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed, text.template_toggled):
            signal.connect(self._draw)
        theme.on_change(self._restyle)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._ask()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._drawn_width:
            self._draw()

    def _restyle(self) -> None:
        if self._shown:
            self._draw()

    def _ask(self) -> None:
        encoding = self._text.current
        if not self.isVisible() or (not encoding and self._text.encoding):
            return
        self._channel.cancel()
        if encoding and self._text.data:
            start, end = (
                min(at, len(self._text.data)) for at in sorted((self._text.anchor, self._text.cursor))
            )
            job = at_once(stages_of, encoding.tokenizer, encoding.trace, start, end)
            self._channel.submit(job, lambda stages: self._show((encoding, stages)))
        else:
            self._show(None)

    def _show(self, shown: tuple[Encoding, Stages] | None) -> None:
        self._shown = shown
        self._draw()

    def _select(self, link: QUrl) -> None:
        if (
            self._shown
            and self._workspace.project
            and self._shown[0].tokenizer is self._workspace.project.tokenizer
        ):
            self._workspace.select(int(link.toString()))

    def _draw(self) -> None:
        if not self.isVisible():
            return
        self._drawn_width = self.width()
        colours, place = theme.current(), self.verticalScrollBar().value()
        self.document().setDefaultStyleSheet(
            f""".cell, .name {{ padding: 0 8px 8px 0 }}
            .muted, .name, .rule {{ color: {colours.muted.name()} }}
            .text, .piece, a {{ font-family: '{theme.token_font().family()}' }}
            .chip {{ padding: 0 3px; white-space: pre }}
            .piece {{ white-space: pre; background: {colours.chip.name()} }}
            a {{ color: {colours.ink.name()}; text-decoration: none }}
            .changed {{ background: {colours.tokens[1].name()}; font-weight: bold }}
            .pad {{ font-size: 4px }}"""
        )
        if not self._shown:
            self.setHtml(
                "<span class='muted'>Type in the editor, and select some text to follow it through.</span>"
            )
            return
        row = (
            "<tr><td class='name' style='white-space: pre'>{}</td><td class='cell' width='100%'>{}</td></tr>"
        )
        rows = "".join(
            row.format(name, LEFT_TO_RIGHT * ("<table" not in cell) + cell)
            for name, cell in self._rows(*self._shown)
        )
        self.setHtml(f"<table cellspacing='0'>{rows}</table>")
        self.verticalScrollBar().setValue(place)

    def _rows(self, encoding: Encoding, stages: Stages) -> list[tuple[str, str]]:
        tokenizer, tokens = encoding.tokenizer, self._tokens(encoding, stages)
        original = f"<span class='text'>{_marked(stages.original, breaks=True)}</span>"
        normalised = f"<span class='text'>{_marked(stages.normalised, breaks=True)}</span>"
        unchanged = (
            "unchanged" if tokenizer.pipeline.normalisers else "unchanged: this tokenizer has no normaliser"
        )
        pieces = " ".join(
            f"<span class='piece'>{_PAD}{_marked(each, len(each[0][0]) > 40)}{_PAD}</span>"
            for each in stages.pieces
        )
        rows = {
            "Original": original
            + _said([f"the first {MOST_BYTES} bytes of the selection"] * stages.is_cut_short),
            "Normalised": normalised + _said(stages.normaliser_rules)
            if stages.normaliser_rules
            else f"<span class='muted'>{unchanged}</span>",
            "Pieces": pieces + _said(stages.pre_tokenizer_rules or ["not cut here"]),
        }
        spellings = {
            "Tokens": [label(tokenizer.token(token)) for token, _ in tokens],
            "Ids": [str(token) for token, _ in tokens],
        }
        names = tokenizer.vocabulary.names
        if names and any(names[token] != tokenizer.token(token).text.encode() for token, _ in tokens):
            spellings["In the file"] = [visible(names[token], 40) for token, _ in tokens]
        return [*rows.items(), *self._chip_rows(spellings, tokens)]

    def _tokens(self, encoding: Encoding, stages: Stages) -> list[tuple[int, int | None]]:
        """Each with the number of its colour. The template's have none."""
        tokens: list[tuple[int, int | None]] = []
        if stages.stop > stages.first:
            firsts, ids = encoding.trace.tokens_at(self._workspace.step, stages.first, stages.stop)
            numbers = colours_of(encoding.trace, stages.first, stages.stop)[firsts - stages.first]
            tokens += zip(ids.tolist(), numbers.tolist(), strict=True)
        template = self._text.template_of(encoding.tokenizer)
        before = [(token, None) for token in template.before * stages.opens_text]
        return [*before, *tokens, *((token, None) for token in template.after * stages.closes_text)]

    def _chip_rows(
        self, spellings: dict[str, list[str]], tokens: list[tuple[int, int | None]]
    ) -> Iterator[tuple[str, str]]:
        """Lines of as many tokens as fit, each standing over its id."""
        advance = QFontMetrics(theme.token_font()).horizontalAdvance
        widths = [
            max(map(advance, column)) + _CHIP_MARGIN for column in zip(*spellings.values(), strict=True)
        ]
        room = self.width() - self.fontMetrics().horizontalAdvance("Normalised") - 50
        firsts, used = [0], 0
        for at, width in enumerate(widths):
            if used and used + width > room:
                firsts, used = [*firsts, at], 0
            used += width
        for first, stop in pairwise([*firsts, len(tokens)]):
            lines = (
                "".join(map(self._chip, texts[first:stop], tokens[first:stop]))
                for texts in spellings.values()
            )
            table = "".join(f"<tr>{line}</tr>" for line in lines)
            names = "".join(f"<p style='margin: 2px 0'>{name}</p>" for name in spellings)
            yield names, f"<table cellspacing='2'>{table}</table>"

    def _chip(self, text: str, token: tuple[int, int | None]) -> str:
        colours, (token_id, number) = theme.current(), token
        fill = colours.chip if number is None else colours.tokens[number]
        style = "font-weight: bold; text-decoration: underline" * (token_id == self._workspace.selected)
        link = f"<a href='{token_id}' style='{style}'>{html.escape(isolated(text))}</a>"
        return f"<td class='chip' align='center' bgcolor='{fill.name()}'>{link}</td>"


def _marked(runs: Marked, breaks: bool) -> str:
    shown = ((html.escape(visible(text)), changed) for text, changed in runs)
    whole = "".join(f"<span class='changed'>{text}</span>" if changed else text for text, changed in shown)
    return whole.replace("·", "\u200b·") if breaks else whole


def _said(rules: Iterable[str]) -> str:
    said = in_a_line(rules, _LONGEST_RULE)
    return f"<br><span class='rule'>{html.escape(said)}</span>" if said else ""
