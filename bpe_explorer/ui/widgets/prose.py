"""Sentences and small tables, in which steps, tokens and things to do are links."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from bpe_explorer.analysis.sentence import Aside, Code, Link, Part, Quote, Sentence, Step, Tokens
from bpe_explorer.core.tokens.display import LINE_FEED
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import isolated

_SHORT_PATTERN = 16
_PAD = "<span class='pad'>&nbsp;</span>"


@dataclass(frozen=True)
class ProseEntry:
    """A sentence under the tokens that it is about, and a word for its kind."""

    labels: tuple[str, ...]
    kind: str
    sentence: Sentence


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class ProseTable:
    """A whole number stands on the right of its cell."""

    rows: Sequence[Sequence[Sentence | Part | int]]


@dataclass(frozen=True)
class Problem:
    text: str


@dataclass(frozen=True)
class Coloured:
    """A text's tokens, as in the editor."""

    labels: tuple[str, ...]
    quiet: frozenset[int] = frozenset()  # the places of those that get no colour


Block = Sentence | Aside | ProseEntry | Heading | ProseTable | Problem | Coloured


class Prose(QTextBrowser):
    followed = Signal(object)  # the target of a link, unless that is a function, which is called

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(openLinks=False)
        self._blocks: Sequence[Block] = ()
        self._workspace = workspace
        self._targets: list[Part] = []
        self._shows_patterns = False
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.document().setDocumentMargin(10)
        self.anchorClicked.connect(self._follow)
        theme.on_change(self._restyle)

    def say(self, *blocks: Block) -> None:
        if blocks != self._blocks:
            self._blocks = blocks
            self._draw()

    def _restyle(self) -> None:
        if self._blocks:
            self._draw()

    def _follow(self, link: QUrl) -> None:
        match self._targets[int(link.toString())]:
            case Step(number):
                self._workspace.go_to_merge(number)
            case Quote(_, token):
                self._workspace.select(token)
            case Link(_, target) if callable(target):
                target()
            case Link(_, target):
                self.followed.emit(target)
            case _:
                self._shows_patterns = True
                self._draw()

    def _draw(self) -> None:
        colours, family, scrolled = (
            theme.current(),
            theme.token_font().family(),
            self.verticalScrollBar().value(),
        )
        self._targets = []
        self.document().setDefaultStyleSheet(
            f"""p, table {{ margin: 0 0 9px 0 }}
            td {{ padding: 1px 10px 3px 0 }}
            a, .cut {{ color: {colours.accent.name()} }}
            a.token {{ color: {colours.ink.name()}; text-decoration: none }}
            .muted {{ color: {colours.muted.name()} }}
            .heading {{ font-weight: 600; margin: 3px 0 3px 0 }}
            b, .quote, .code {{ font-family: '{family}' }}
            .quote, .code {{ background: {colours.chip.name()} }}
            .quote {{ white-space: pre }}
            .pad {{ font-size: 4px }}"""
        )
        self.setHtml("".join(map(self._block, self._blocks)))
        self.verticalScrollBar().setValue(scrolled)

    def _block(self, block: Block) -> str:
        match block:
            case ProseEntry(labels, kind, sentence):
                tokens = "<span class='cut'>|</span>".join(html.escape(isolated(each)) for each in labels)
                named = f"<b>{tokens}</b>&nbsp; " * bool(labels)
                return f"<p>{named}{self._html(Aside(kind))}<br>{self._html(sentence)}</p>"
            case Heading(text):
                return f"<p class='heading'>{html.escape(text)}</p>"
            case Problem(text):
                cell = f"<td style='padding: 7px'>{html.escape(text)}</td>"
                return f"<table width=100% bgcolor={theme.current().alarm.name()}><tr>{cell}</tr></table>"
            case Coloured(labels, quiet):
                fills = (
                    (theme.current().chip, theme.current().line)[at % 2] if at in quiet else colour
                    for at, colour in enumerate(cycle(theme.current().tokens))
                )
                chips = (
                    f"<span class='code' style='background: {colour.name()}'>"
                    f"{html.escape(isolated(each))}</span>"
                    + ("<br>" if each.endswith(LINE_FEED) else "&#8203;")
                    for each, colour in zip(labels, fills, strict=False)
                )
                return f"<p style='font-size: large; line-height: 125%'>{''.join(chips)}</p>"
            case ProseTable(rows):
                lines = "".join(f"<tr>{''.join(map(self._cell, row))}</tr>" for row in rows)
                return f"<table cellspacing=0>{lines}</table>" * bool(rows)
        return f"<p>{self._html(block)}</p>"

    def _cell(self, content: Sentence | Part | int) -> str:
        if isinstance(content, int):
            return f"<td align=right>{content:,}</td>"
        wrapping = " style='white-space: nowrap'" * isinstance(content, Aside | Link | Step)
        return f"<td{wrapping}>{self._html(content)}</td>"

    def _html(self, part: Sentence | Part) -> str:
        match part:
            case Sentence(parts):
                return "".join(map(self._html, parts))
            case Quote(text, token):
                chip = f"<span class='quote'>{_PAD}{html.escape(isolated(text))}{_PAD}</span>"
                return chip if token is None else self._link(part, chip, "token")
            case Tokens(labels):
                is_short = len(labels) < 8 and sum(map(len, labels)) < 30
                cut = "<b class='cut'>|</b>" + "&#8203;" * (not is_short)
                chips = cut.join(self._html(Quote(each)) for each in labels)
                return f"<span style='white-space: pre'>{chips}</span>" if is_short else chips
            case Step(number):
                return self._link(part, f"step&nbsp;{number:,}")
            case Link(text):
                return self._link(part, html.escape(text).replace(" ", "&nbsp;"))
            case Aside(text):
                return f"<span class='muted'>{html.escape(text)}</span>"
            case Code(source) if len(source) > _SHORT_PATTERN and not self._shows_patterns:
                return self._link(part, "show the rule")
            case Code(source):
                return f"<span class='code'>{html.escape(source)}</span>"
        return html.escape(str(part)).replace("\n", "<br>")

    def _link(self, part: Part, content: str, kind: str = "") -> str:
        self._targets.append(part)
        return f"<a class='{kind}' href='{len(self._targets) - 1}'>{content}</a>"


class TallProse(Prose):
    """As tall as its text, so that it scrolls together with what stands beside it."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, workspace)
        self.setProperty("card", False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        # Not at once: a new height inside a resize starts another, and Qt can recurse until it crashes.
        self.document().documentLayout().documentSizeChanged.connect(
            self._fit, Qt.ConnectionType.QueuedConnection
        )

    def say(self, *blocks: Block) -> None:
        super().say(*blocks)
        self._fit()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _fit(self) -> None:
        self.setFixedHeight(round(self.document().size().height()))
