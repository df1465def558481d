"""Why the word under the cursor splits where it does."""

import html

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QScrollArea, QWidget

from bpe_explorer.analysis.boundaries import Boundary, Explainer, Reason
from bpe_explorer.analysis.display import counted, label, visible
from bpe_explorer.analysis.explanation import Explanation, explain, word_at
from bpe_explorer.analysis.sentence import Code, Part, Quote, Sentence, Step
from bpe_explorer.ui.panels.bracket_diagram import BracketDiagram
from bpe_explorer.ui.state.corpus_facts import CorpusFacts
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import isolated

MOST_SYMBOLS = 300
_SENTENCE_WIDTH = 300  # narrower than this, the sentences go under the diagram
_SHORT_PATTERN = 16


class WhyPanel(QScrollArea):
    title_changed = Signal(object)

    def __init__(self, workspace: Workspace, text: UserText, facts: CorpusFacts) -> None:
        super().__init__(widgetResizable=True, accessibleName="Why it splits")
        self._workspace = workspace
        self._text = text
        self._facts = facts
        self._channel = Channel(workspace.worker, Priority.TYPING)
        self._asked: object = None
        self._shows_patterns = False
        self._nothing_to_show = ""
        self.explanation: Explanation | None = None
        self.diagram = BracketDiagram()
        self.sentences = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, margin=10)
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
        self._lay_out()
        self.diagram.step_clicked.connect(workspace.go_to_merge)
        self.diagram.token_clicked.connect(workspace.select)
        self.sentences.linkActivated.connect(self._follow)
        for signal in (text.encoded, text.cursor_moved, facts.changed):
            signal.connect(self._ask)
        for signal in (workspace.step_changed, workspace.selection_changed):
            signal.connect(self.show_step)

    def show_step(self) -> None:
        step, word = self._workspace.step, self.explanation
        self.diagram.show_step(step, self._workspace.highlights)
        if not word:
            self.title_changed.emit("Why it splits")
            self.sentences.setText(
                f"<span style='color:{theme.current().muted.name()}'>{self._nothing_to_show}</span>"
            )
            return
        boundaries = word.boundaries_at(step)
        spelled = visible(word.trace.text[word.trace.starts[word.first] : word.trace.ends[word.stop - 1]], 30)
        outcome = f"is {counted(len(boundaries) + 1, 'token')}" if boundaries else "is one token"
        self.title_changed.emit(f"Why “{isolated(spelled)}” {outcome}")
        paragraphs = [self._paragraph(word, boundary) for boundary in boundaries]
        self.sentences.setText("".join(paragraphs) or self._html(_whole(word)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _lay_out(self) -> None:
        self.setProperty("card", True)
        self.sentences.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentences.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self._layout.addWidget(self.diagram, 0, Qt.AlignmentFlag.AlignTop)
        self._layout.addWidget(self.sentences, 1)
        page = QWidget()
        page.setLayout(self._layout)
        self.setWidget(page)
        page.setAutoFillBackground(False)

    def _ask(self) -> None:
        encoding, evidence = self._text.current, self._facts.evidence
        if not encoding and self._text.encoding:
            return  # a newer trace is on its way
        span = (
            word_at(encoding.trace, self._text.cursor) if encoding and len(encoding.trace.symbols) else None
        )
        if (encoding, span, evidence) == self._asked:
            return
        self._asked = encoding, span, evidence
        self._channel.cancel()
        if not encoding or not span:
            self._nothing_to_show = (
                "Type in the editor and click a word, to see its merges and why it splits."
            )
            self._show(None)
        elif span[1] - span[0] > MOST_SYMBOLS:
            self._nothing_to_show = f"The tokens here hold over {MOST_SYMBOLS} symbols, too many to draw."
            self._show(None)
        else:
            matching = (
                evidence if evidence and evidence.corpus.training.tokenizer is encoding.tokenizer else None
            )
            self._channel.submit(
                explain(Explainer(encoding.tokenizer, encoding.trace, matching), *span, 0), self._show
            )

    def _show(self, explanation: Explanation | None) -> None:
        self.explanation = explanation
        self._arrange()
        self.show_step()

    def _arrange(self) -> None:
        room = self.width() - 14
        self.diagram.show_word(self.explanation, room - _SENTENCE_WIDTH, self.height() - 4)
        beside = self.diagram.width() <= room - _SENTENCE_WIDTH
        if not beside:
            self.diagram.show_word(self.explanation, room, self.height() // 2)
        self._layout.setDirection(
            QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom
        )
        self.sentences.setMaximumWidth(room)

    def _follow(self, link: str) -> None:
        if link == "pattern":
            self._shows_patterns = True
            self.show_step()
        else:
            self._workspace.go_to_merge(int(link))

    def _paragraph(self, word: Explanation, boundary: Boundary) -> str:
        colours, trace, project = theme.current(), word.trace, self._workspace.project
        left, right = (
            html.escape(
                isolated(
                    label(
                        word.tokenizer.token(trace.id_of(*trace.token_around(at, self._workspace.step))), 14
                    )
                )
            )
            for at in (boundary.gap - 1, boundary.gap)
        )
        reason, sentence = boundary.reason.replace("-", " "), self._html(boundary.sentence)
        if boundary.reason is Reason.NO_RULE and project and project.training:
            reason, sentence = "", "Waiting for the corpus's counts…"
        return (
            f"<p style='margin:0 0 9px 0'><b style='font-family:\"{theme.token_font().family()}\"'>{left}"
            f"<span style='color:{colours.accent.name()}'>|</span>{right}</b>"
            f"<span style='color:{colours.muted.name()}'>&nbsp; {reason}</span><br>{sentence}</p>"
        )

    def _html(self, sentence: Sentence) -> str:
        return "".join(map(self._part_html, sentence.parts))

    def _part_html(self, part: Part) -> str:
        colours = theme.current()
        code = f'font-family:"{theme.token_font().family()}"; background:{colours.chip.name()}'
        link = f"color:{colours.accent.name()}"
        match part:
            case Quote(text):
                return (
                    f"<span style='{code}; white-space:pre'>\u200a{html.escape(isolated(text))}\u200a</span>"
                )
            case Step(number):
                return f"<a href='{number}' style='{link}'>step&nbsp;{number:,}</a>"
            case Code(source) if len(source) > _SHORT_PATTERN and not self._shows_patterns:
                return f"<a href='pattern' style='{link}'>show the rule</a>"
            case Code(source):
                # A pattern has no spaces to wrap at, so it is given places that take no room.
                breakable = html.escape(source).replace("\\", "\u200b\\")
                return f"<span style='{code}'>{breakable}</span>"
        return html.escape(str(part))


def _whole(word: Explanation) -> Sentence:
    token = Quote(label(word.tokenizer.token(word.trace.id_of(word.first, word.stop))))
    if word.joins:
        merges = counted(len(word.joins), "merge")
        return Sentence.of(
            "{token} is whole from {step} on, after {merges}.",
            token=token,
            step=Step(word.joins[-1].step),
            merges=merges,
        )
    return Sentence.of("{token} is a token from step 0, and needs no merge.", token=token)
