"""One sentence for each boundary of a word, with its steps as links."""

import html

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from bpe_explorer.analysis.boundaries import Boundary, Reason
from bpe_explorer.analysis.explanation import Explanation
from bpe_explorer.analysis.sentence import Code, Part, Quote, Sentence, Step, Tokens
from bpe_explorer.core.display import label
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import isolated

_SHORT_PATTERN = 16
_PAD = "<span class='pad'>&nbsp;</span>"


class BoundaryList(QTextBrowser):
    """As tall as its text, so that it scrolls together with the diagram."""

    step_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("The word's boundaries")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.document().setDocumentMargin(10)
        self._shown: object = None
        self._said: list[tuple[str, Sentence]] = []  # each sentence under its heading, which is HTML
        self._shows_patterns = False
        self.anchorClicked.connect(self._follow)
        self.document().documentLayout().documentSizeChanged.connect(
            lambda size: self.setMinimumHeight(round(size.height()))
        )

    def show_hint(self, hint: str) -> None:
        self._shown = None
        self._say([(f"<span class='muted'>{hint}</span>", Sentence(()))])

    def show_word(self, word: Explanation, step: int, awaits_corpus: bool) -> None:
        boundaries, remarks = word.boundaries_at(step), word.remarks_at(step)
        if (shown := (word, len(boundaries), len(remarks), awaits_corpus, theme.current())) == self._shown:
            return
        self._shown = shown
        ids = word.trace.tokens_at(step, word.first, word.stop)[1].tolist()
        labels = [html.escape(isolated(label(word.tokenizer.token(token), 14))) for token in ids]
        said = [_entry(*sides, awaits_corpus) for sides in zip(labels, boundaries, labels[1:], strict=False)]
        heading = "<span class='muted'>{}</span><br>"
        titled = [
            (heading.format(html.escape(each.title)) * bool(each.title), each.sentence) for each in remarks
        ]
        self._say(titled + said)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _follow(self, link: QUrl) -> None:
        if link.toString() == "pattern":
            self._shows_patterns = True
            self._say(self._said)
        else:
            self.step_clicked.emit(int(link.toString()))

    def _say(self, said: list[tuple[str, Sentence]]) -> None:
        self._said, colours, family = said, theme.current(), theme.token_font().family()
        self.document().setDefaultStyleSheet(
            f"""p {{ margin: 0 0 9px 0 }}
            a, .cut {{ color: {colours.accent.name()} }}
            .muted {{ color: {colours.muted.name()} }}
            b, .quote, .code {{ font-family: '{family}' }}
            .quote, .code {{ background: {colours.chip.name()} }}
            .quote {{ white-space: pre }}
            .pad {{ font-size: 4px }}"""
        )
        self.setHtml(
            "".join(
                f"<p>{heading}{''.join(map(self._html, sentence.parts))}</p>" for heading, sentence in said
            )
        )

    def _html(self, part: Part) -> str:
        match part:
            case Quote(text):
                return f"<span class='quote'>{_PAD}{html.escape(isolated(text))}{_PAD}</span>"
            case Tokens(labels):
                chips = "<b class='cut'>|</b>".join(self._html(Quote(each)) for each in labels)
                return f"<span style='white-space: pre'>{chips}</span>" if len(labels) < 8 else chips
            case Step(number):
                return f"<a href='{number}'>step&nbsp;{number:,}</a>"
            case Code(source) if len(source) > _SHORT_PATTERN and not self._shows_patterns:
                return "<a href='pattern'>show the rule</a>"
            case Code(source):
                return f"<span class='code'>{html.escape(source)}</span>"
        return html.escape(str(part)).replace("\n", "<br>")


def _entry(left: str, boundary: Boundary, right: str, awaits_corpus: bool) -> tuple[str, Sentence]:
    reason, sentence = boundary.reason.value, boundary.sentence
    if boundary.reason is Reason.NO_RULE and awaits_corpus:
        reason, sentence = "", Sentence(("Waiting while the corpus is merged, to count this pair in it…",))
    return (
        f"<b>{left}<span class='cut'>|</span>{right}</b><span class='muted'>&nbsp; {reason}</span><br>",
        sentence,
    )
