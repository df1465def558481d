"""This file decides when a paragraph of a view is laid out by its tokens, in place of Qt's own wrapping.

Only the paragraphs in view are, so a long text costs no more than a short one. Qt wraps a paragraph afresh
after each edit, a moment before the new tokens come. So that the text does not jump to and fro, the old
breaks and labels are put back at once, moved along by the edit.

Qt calls a paragraph a *block*. Its *positions* count UTF-16 units, and our *offsets* count UTF-8 bytes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QFontMetricsF, QTextBlock

from bpe_explorer.core.base import utf8
from bpe_explorer.ui.editor import paragraph_layout
from bpe_explorer.ui.editor.end_labels import label_width
from bpe_explorer.ui.editor.paragraph_layout import ParagraphLayout, Widths
from bpe_explorer.ui.editor.paragraph_plan import ParagraphPlan, plan_from_breaks, plan_from_trace
from bpe_explorer.ui.editor.text_tokens import TextTokens
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

# A paragraph is laid out whole at each key. One of more positions than this is left to Qt, which is quicker.
LONGEST_PARAGRAPH = 10_000


class _Edit(NamedTuple):
    """From the position `start`, so many positions were removed and so many added."""

    start: int
    removed: int
    added: int


class Typesetter(QObject):
    """Lays out the paragraphs of one view, and remembers how."""

    def __init__(self, view: TrueTextEdit) -> None:
        super().__init__(view)
        self._view = view
        self._paragraphs: dict[int, ParagraphLayout] = {}  # The keys are the numbers of blocks.
        self._block_count = view.blockCount()
        self._edit: _Edit | None = None
        # Qt tells of an edit twice: before it wraps the block again, and after.
        view.document().contentsChange.connect(self._note_edit)
        view.document().contentsChanged.connect(self._follow_edit)

    def layout_of(self, block: QTextBlock) -> ParagraphLayout | None:
        """Return how this block was laid out, or None if Qt wrapped it."""
        if paragraph_layout.is_laid_out_here(block):
            return self._paragraphs.get(block.blockNumber())
        return None

    def lay_out_view(self, tokens: TextTokens) -> bool:
        """Lay out the paragraphs in view by these tokens, and return whether anything may have moved."""
        widths = self._widths(tokens)
        has_moved = False
        in_view = set()
        for block in self._blocks_in_view():
            in_view.add(block.blockNumber())
            before = self.layout_of(block)
            self._lay_out_if_needed(block, tokens, widths)
            if self.layout_of(block) != before:
                has_moved = True
        self._paragraphs = {number: kept for number, kept in self._paragraphs.items() if number in in_view}
        if has_moved:
            self._update_scroll_bar()
        return has_moved

    def _blocks_in_view(self) -> Iterator[QTextBlock]:
        """Yield them from the top. Each may be laid out anew before the place of the next is worked out."""
        view = self._view
        block = view.firstVisibleBlock()
        bottom = 0.0
        while block.isValid():
            view.blockBoundingRect(block)  # Asking makes Qt wrap the block, if it has no lines yet.
            yield block
            bottom += view.blockBoundingRect(block).height()
            if bottom + view.contentOffset().y() >= view.viewport().height():
                return
            block = block.next()

    def _lay_out_if_needed(self, block: QTextBlock, tokens: TextTokens, widths: Widths) -> None:
        layout = block.layout()
        if layout.preeditAreaText():  # An input method's unfinished text is Qt's to lay out.
            return
        needs_nothing = layout.lineCount() == 1 and not widths.label
        if needs_nothing or block.length() > LONGEST_PARAGRAPH:
            self._leave_to_qt(block)
            return
        text = self._view.true_text(block.position(), block.position() + block.length() - 1)
        offset = self._view.offset_of(block.position())
        if not tokens.cover(offset, offset + len(utf8.to_bytes(text))):
            return
        plan = plan_from_trace(text, offset, tokens.tokenizer, tokens.trace)
        current = self.layout_of(block)
        if current and current.widths == widths and current.suits(plan):
            return
        self._lay_out(block, plan, widths)

    def _lay_out(self, block: QTextBlock, plan: ParagraphPlan, widths: Widths) -> None:
        self._paragraphs[block.blockNumber()] = paragraph_layout.lay_out(block, plan, widths)

    def _leave_to_qt(self, block: QTextBlock) -> None:
        self._paragraphs.pop(block.blockNumber(), None)
        if block.layout().formats():
            paragraph_layout.widen_for_labels(block, labels={}, width=0)

    def _widths(self, tokens: TextTokens) -> Widths:
        view = self._view
        has_markers = tokens.tokenizer.vocabulary.ends_word.any()
        return Widths(
            line=view.viewport().width() - 2 * view.document().documentMargin(),
            space=QFontMetricsF(view.font()).horizontalAdvance(" "),
            label=label_width(view.font()) if has_markers else 0,
        )

    def _update_scroll_bar(self) -> None:
        document_layout = self._view.document().documentLayout()
        document_layout.documentSizeChanged.emit(document_layout.documentSize())

    def _note_edit(self, start: int, removed: int, added: int) -> None:
        self._edit = _Edit(start, removed, added)

    def _follow_edit(self) -> None:
        """Give the block in which the edit began its old breaks and labels again."""
        edit = self._edit
        self._edit = None
        if not edit:
            return
        block = self._view.document().findBlock(edit.start)
        old = self._paragraphs.pop(block.blockNumber(), None)
        if self._block_count != self._view.blockCount():  # The later blocks have new numbers.
            self._block_count = self._view.blockCount()
            self._paragraphs.clear()
        if not old or block.length() > LONGEST_PARAGRAPH or block.layout().preeditAreaText():
            return

        edit = edit._replace(start=edit.start - block.position())
        length = block.length() - 1
        # A letter that is typed at a line's start goes after the break, but at a word's end before the label.
        breaks = _after_edit(old.breaks[1:-1], edit, length, moves_at_start=False)
        word_ends = _after_edit(old.word_ends, edit, length, moves_at_start=True)
        self._lay_out(block, plan_from_breaks(block.text(), breaks, word_ends), old.widths)
        self._update_scroll_bar()


def _after_edit(positions: Iterable[int], edit: _Edit, length: int, *, moves_at_start: bool) -> list[int]:
    """Return where these positions are after the edit, less any that have left a block of this length."""
    moved = []
    for position in positions:
        if position < edit.start or (position == edit.start and not moves_at_start):
            moved.append(position)
        elif position >= edit.start + edit.removed:
            moved.append(position - edit.removed + edit.added)
    return [position for position in moved if 0 < position <= length]
