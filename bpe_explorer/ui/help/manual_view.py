"""Shows one page of the manual, from its Markdown file, in the window's colours."""

from collections.abc import Iterator
from pathlib import Path

import regex
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.platform_keys import with_platform_keys

_MARGIN = 20
_SCROLL_BAR_WIDTH = 20
_SPACE_ABOVE_HEADING = 18
_NARROWEST_PICTURE = 100
_WIDEST_PICTURE = 900
_PICTURE_PATTERN = r"!\[[^]]*\]\((.*?)\)"  # It finds "window.png" in "![The window](window.png)".


class ManualView(QTextBrowser):
    def __init__(self, folder: Path) -> None:
        super().__init__(openLinks=False)
        self.page = ""  # This is the name of the file on show.
        self._folder = folder
        self._markdown = ""
        self._fitted_width = 0  # The pictures were last scaled for this width.
        self.setAccessibleName("The manual's page")
        self.setProperty("card", True)
        theme.on_change(self._restyle)

    def show_page(self, page: str, anchor: str = "") -> None:
        """Show a file of the folder. With an anchor, such as "keys", scroll to that heading."""
        self.page = page
        self._markdown = with_platform_keys((self._folder / page).read_text("utf-8"))
        self._draw()
        for block in self._blocks():
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == anchor:
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top) - _MARGIN)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._fitted_width:
            self._fit_pictures()

    def _restyle(self) -> None:
        if self.page:
            place = self.verticalScrollBar().value()
            self._draw()
            self.verticalScrollBar().setValue(place)

    def _draw(self) -> None:
        document = self.document()
        features = QTextDocument.MarkdownFeature
        document.setMarkdown(self._markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        document.setDocumentMargin(_MARGIN)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()  # Otherwise the page would be laid out again after each change.
        for block in self._blocks():
            _style_block(block)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        cursor.endEditBlock()
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _fit_pictures(self) -> None:
        """Scale the pictures to the view's width. Qt itself would shrink them without smoothing."""
        self._fitted_width = self.width()
        room = self.width() - 2 * _MARGIN - _SCROLL_BAR_WIDTH
        room = max(_NARROWEST_PICTURE, min(room, _WIDEST_PICTURE))
        pixel_ratio = self.devicePixelRatio()
        document = self.document()
        for name in regex.findall(_PICTURE_PATTERN, self._markdown):
            picture = QImage(self._folder / name)
            width = round(min(room, picture.width()) * pixel_ratio)
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(pixel_ratio)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)
        document.markContentsDirty(0, document.characterCount())

    def _blocks(self) -> Iterator[QTextBlock]:
        """Yield the page's paragraphs, headings and lines of code."""
        for number in range(self.document().blockCount()):
            yield self.document().findBlockByNumber(number)


def anchor_of(heading: str) -> str:
    """Return a heading's anchor as GitHub makes it, such as "qts-traps" for "Qt's traps"."""
    return regex.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _style_block(block: QTextBlock) -> None:
    style = block.blockFormat()
    if style.headingLevel():
        is_page_title = block.position() == 0
        style.setTopMargin(0 if is_page_title else _SPACE_ABOVE_HEADING)
    if style.hasProperty(QTextFormat.Property.BlockCodeLanguage):
        style.setBackground(theme.current().chip)
        style.setNonBreakableLines(False)
    QTextCursor(block).setBlockFormat(style)


def _style_table(table: QTextTable) -> None:
    style = table.format()
    style.setBorderCollapse(True)
    style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    style.setBorder(1)
    style.setBorderBrush(theme.current().line)
    style.setCellPadding(5)
    style.setCellSpacing(0)
    style.setBottomMargin(10)
    table.setFormat(style)
