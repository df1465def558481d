"""Panels explain things in these views of text, where steps, tokens and things to do are links.

A panel gives `Prose.say` some *blocks*: sentences, headings, small tables and so on. A sentence is made of
*parts*: plain words, a quoted token, a step, a link. This file writes them as HTML, and follows the links.
The first use on a page of a term such as "piece" is underlined with dots, and has its meaning as a tooltip.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import regex
from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from bpe_explorer.analysis.sentence import Aside, Code, Link, Part, Quote, Sentence, StepLink, Tokens
from bpe_explorer.core.tokens.display import LINE_FEED
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import as_wrapped_tooltip
from bpe_explorer.ui.widgets.terms import terms_in
from bpe_explorer.ui.widgets.text_direction import isolated

_MARGIN = 10  # pixels
_LEAD_SCALE = 1.15
_LONGEST_PATTERN_SHOWN = 16  # A longer regular expression is hidden behind a link until that is clicked.
# A row of tokens is kept on one line if it is below both of these.
_MANY_TOKENS = 8
_MANY_CHARACTERS = 30
_LEADING_VOWEL_SIGN = regex.compile(r"◌\p{Mc}\p{M}*(?P<letter>\p{Lo})")
_PAD = "<span class='pad'>&nbsp;</span>"  # Qt's HTML has no padding for a span, so a tiny space stands in.
_MAY_WRAP_HERE = "&#8203;"  # This is a space of no width.
_UNBROKEN_WORD_END = "&lt;/&#8288;w&gt;"  # Without this word joiner, a line may end after the slash of </w>.


@dataclass(frozen=True)
class ProseEntry:
    """A sentence under the places that it is about, and a note beside those."""

    places: tuple[tuple[str, ...], ...]  # Each is the labels of some neighbouring tokens.
    note: str
    sentence: Sentence


@dataclass(frozen=True)
class Lead:
    """The answer with which a panel opens, in larger letters than the evidence under it."""

    sentence: Sentence


@dataclass(frozen=True)
class Heading:
    """A line in bold, above the blocks that it names."""

    text: str


@dataclass(frozen=True)
class ProseTable:
    """A small table without borders. A whole number stands at the right of its cell."""

    rows: Sequence[Sequence[Sentence | Part | int]]


@dataclass(frozen=True)
class Problem:
    """A message on the colour of an error."""

    text: str


@dataclass(frozen=True)
class Coloured:
    """A text's tokens, coloured in turn as in the editor."""

    labels: tuple[str, ...]
    quiet: frozenset[int] = frozenset()  # The labels with these indexes are grey.
    marked: frozenset[int] = frozenset()  # Those with these are bold and underlined.
    has_bars: bool = False  # whether a bar stands between each two, so that colour is not the only sign


Block = Sentence | Aside | ProseEntry | Lead | Heading | ProseTable | Problem | Coloured


class Prose(QTextBrowser):
    """A view of some blocks, which scrolls by itself. `name` is for a screen reader."""

    followed = Signal(object)  # It carries a clicked link's target. A function is called instead.

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(openLinks=False)
        self._blocks: Sequence[Block] = ()
        self._workspace = workspace
        self._linked_parts: list[Part] = []  # A link's address is an index into this list.
        self._shows_long_patterns = False
        self.setAccessibleName(name)
        self.setProperty("card", True)
        self.document().setDocumentMargin(_MARGIN)
        self.anchorClicked.connect(self._follow)
        theme.on_change(self._restyle)

    def say(self, *blocks: Block) -> None:
        """Show these blocks in place of the earlier ones."""
        if blocks != self._blocks:
            self._blocks = blocks
            self._draw()

    def _restyle(self) -> None:
        if self._blocks:
            self._draw()

    def _follow(self, link: QUrl) -> None:
        match self._linked_parts[int(link.toString())]:
            case StepLink(number=number):
                self._workspace.go_to_merge(number)
            case Quote(token=token):
                self._workspace.select(token)
            case Link(target=target) if callable(target):
                target()
            case Link(target=target):
                self.followed.emit(target)
            case Code():
                self._shows_long_patterns = True
                self._draw()

    def _draw(self) -> None:
        writer = _HtmlWriter(self._shows_long_patterns)
        page = "".join(writer.block(block) for block in self._blocks)
        page = page.replace(html.escape("</w>"), _UNBROKEN_WORD_END)
        self._linked_parts = writer.linked_parts
        scrolled_to = self.verticalScrollBar().value()
        self.document().setDefaultStyleSheet(_style_sheet())
        self.setHtml(page)
        self.verticalScrollBar().setValue(scrolled_to)


class TallProse(Prose):
    """A view that is as tall as its text, so that it scrolls together with what stands beside it."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, workspace)
        self.setProperty("card", False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        # The call is queued. A new height inside a resize starts another, and Qt can recurse and crash.
        self.document().documentLayout().documentSizeChanged.connect(
            self._fit_height, Qt.ConnectionType.QueuedConnection
        )

    def say(self, *blocks: Block) -> None:
        super().say(*blocks)
        self._fit_height()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The page that holds this view scrolls instead.

    def _fit_height(self) -> None:
        self.setFixedHeight(round(self.document().size().height()))


class _HtmlWriter:
    """A writer of one page of HTML, which collects the parts that it turns into links."""

    def __init__(self, shows_long_patterns: bool) -> None:
        self._shows_long_patterns = shows_long_patterns
        self._meanings_given: set[str] = set()
        self.linked_parts: list[Part] = []

    def block(self, block: Block) -> str:
        match block:
            case ProseEntry():
                return self._entry(block)
            case Lead(sentence):
                return f"<p class='lead'>{self._part(sentence)}</p>"
            case Heading(text):
                return f"<p class='heading'>{html.escape(text)}</p>"
            case Problem(text):
                cell = f"<td style='padding: 7px'>{html.escape(text)}</td>"
                return f"<table width=100% bgcolor={theme.current().alarm.name()}><tr>{cell}</tr></table>"
            case Coloured():
                return _coloured_html(block)
            case ProseTable():
                return self._table(block)
        return f"<p>{self._part(block)}</p>"

    def _entry(self, entry: ProseEntry) -> str:
        title = self._part(Aside(entry.note))
        if entry.places:
            places = ["<span class='cut'>|</span>".join(map(_token_html, place)) for place in entry.places]
            listed = "<span class='muted'>,</span>&nbsp; ".join(f"<b>{place}</b>" for place in places)
            title = f"{listed}&nbsp; {title}"
        return f"<p>{title}<br>{self._part(entry.sentence)}</p>"

    def _table(self, table: ProseTable) -> str:
        if not table.rows:
            return ""
        rows = ""
        for row in table.rows:
            cells = "".join(map(self._cell, row))
            rows += f"<tr>{cells}</tr>"
        return f"<table cellspacing=0>{rows}</table>"

    def _cell(self, content: Sentence | Part | int) -> str:
        if isinstance(content, int):
            return f"<td align=right>{content:,}</td>"
        if isinstance(content, Aside | Link | StepLink):
            return f"<td style='white-space: nowrap'>{self._part(content)}</td>"
        return f"<td>{self._part(content)}</td>"

    def _part(self, part: Sentence | Part) -> str:
        match part:
            case Sentence(parts):
                return "".join(map(self._part, parts))
            case Quote(text, token=None):
                return _quote_html(text)
            case Quote(text):
                return self._link(part, _quote_html(text), css_class="token")
            case Tokens(labels):
                return _split_html(labels)
            case StepLink():
                return self._link(part, str(part).replace(" ", "&nbsp;"))
            case Link(text):
                return self._link(part, html.escape(text).replace(" ", "&nbsp;"))
            case Aside(text):
                return f"<span class='muted'>{self._words(text)}</span>"
            case Code(source) if len(source) > _LONGEST_PATTERN_SHOWN and not self._shows_long_patterns:
                return self._link(part, "show the rule")
            case Code():
                return f"<span class='code'>{html.escape(str(part))}</span>"
            case " + ":  # The two tokens of a pair stay on one line.
                return "&nbsp;+&nbsp;"
        return self._words(str(part)).replace("\n", "<br>")

    def _words(self, text: str) -> str:
        """Write plain words. A term that is new on this page gets its meaning as a tooltip."""
        written = ""
        done = 0
        for start, end, meaning in terms_in(text):
            if meaning in self._meanings_given:
                continue
            self._meanings_given.add(meaning)
            tooltip = html.escape(as_wrapped_tooltip(meaning))
            written += html.escape(text[done:start])
            # Qt undoes the escaping only between double quotes.
            written += f'<span class="term" title="{tooltip}">{html.escape(text[start:end])}</span>'
            done = end
        return written + html.escape(text[done:])

    def _link(self, part: Part, content: str, css_class: str = "") -> str:
        address = len(self.linked_parts)
        self.linked_parts.append(part)
        return f"<a class='{css_class}' href='{address}'>{content}</a>"


def _token_html(label: str) -> str:
    return html.escape(isolated(label))


def _quote_html(text: str) -> str:
    return f"<span class='quote'>{_PAD}{_script_lead_in(text)}{_token_html(text)}{_PAD}</span>"


def _script_lead_in(text: str) -> str:
    """Return an unseen letter to go before a token that starts with a vowel sign, or else "".

    Qt shapes the sign's dotted circle in the script of the words before it. After English, it would draw a
    Hindi sign on the wrong side of the circle.
    """
    match = _LEADING_VOWEL_SIGN.match(text)
    return f"<span class='unseen'>{match['letter']}</span>" if match else ""


def _split_html(labels: tuple[str, ...]) -> str:
    """Write some tokens with a bar between each two."""
    bar = "<b class='cut'>|</b>"
    quotes = [_quote_html(label) for label in labels]
    is_short = len(labels) < _MANY_TOKENS and sum(map(len, labels)) < _MANY_CHARACTERS
    if is_short:
        return f"<span style='white-space: pre'>{bar.join(quotes)}</span>"
    return (bar + _MAY_WRAP_HERE).join(quotes)


def _coloured_html(block: Coloured) -> str:
    colours = theme.current()
    greys = (colours.chip, colours.line)
    chips = ""
    for index, label in enumerate(block.labels):
        fills = greys if index in block.quiet else colours.tokens
        fill = fills[index % len(fills)]
        shown = f"<b><u>{_token_html(label)}</u></b>" if index in block.marked else _token_html(label)
        chips += f"<span class='code' style='background: {fill.name()}'>{shown}</span>"
        if block.has_bars and index < len(block.labels) - 1:
            chips += "<span class='cut'>|</span>"
        chips += "<br>" if label.endswith(LINE_FEED) else _MAY_WRAP_HERE
    return f"<p style='font-size: large; line-height: 125%'>{chips}</p>"


def _style_sheet() -> str:
    colours = theme.current()
    return f"""
        p, table {{ margin: 0 0 9px 0 }}
        td {{ padding: 1px 10px 3px 0 }}
        a, .cut {{ color: {colours.accent.name()} }}
        a.token {{ color: {colours.ink.name()}; text-decoration: none }}
        .muted {{ color: {colours.muted.name()} }}
        .term {{ text-underline-style: dotted; text-decoration-color: {colours.muted.name()} }}
        .lead {{ font-size: {theme.window_font().pointSizeF() * _LEAD_SCALE:.1f}pt; margin: 0 }}
        .heading {{ font-weight: 600; margin: 3px 0 3px 0 }}
        b, .quote, .code {{ font-family: '{theme.token_font().family()}' }}
        .quote, .code {{ background: {colours.chip.name()} }}
        .quote {{ white-space: pre }}
        .pad {{ font-size: 4px }}
        .unseen {{ font-size: 1px; color: transparent }}
    """
