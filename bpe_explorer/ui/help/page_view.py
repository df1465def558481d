"""One page of the manual, from its Markdown."""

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

_MARGIN = 20
_WIDEST_PICTURE = 900


class PageView(QTextBrowser):
    def __init__(self, folder: Path) -> None:
        self.page = ""
        super().__init__(openLinks=False)
        self._folder = folder
        self._drawn_width = 0
        self.setAccessibleName("The manual's page")
        self.setProperty("card", True)
        theme.on_change(self._restyle)

    def show_page(self, page: str, anchor: str = "") -> None:
        self.page = page
        self._draw()
        for block in self._blocks():
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == anchor:
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top) - _MARGIN)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._drawn_width:
            self._fit_pictures()

    def _restyle(self) -> None:
        if self.page:
            place = self.verticalScrollBar().value()
            self._draw()
            self.verticalScrollBar().setValue(place)

    def _draw(self) -> None:
        document, colours = self.document(), theme.current()
        features = QTextDocument.MarkdownFeature
        document.setMarkdown(
            (self._folder / self.page).read_text("utf-8"),
            features.MarkdownDialectGitHub | features.MarkdownNoHTML,
        )
        document.setDocumentMargin(_MARGIN)
        for block in self._blocks():
            shape = block.blockFormat()
            if shape.headingLevel():
                shape.setTopMargin(18 * bool(block.position()))
            if shape.hasProperty(QTextFormat.Property.BlockCodeLanguage):
                shape.setBackground(colours.chip)
                shape.setNonBreakableLines(False)
            QTextCursor(block).setBlockFormat(shape)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setBorderCollapse(True)
                grid.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                grid.setBorder(1)
                grid.setBorderBrush(colours.line)
                grid.setCellPadding(5)
                grid.setCellSpacing(0)
                grid.setBottomMargin(10)
                table.setFormat(grid)
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _fit_pictures(self) -> None:
        """Qt would shrink them without smoothing."""
        self._drawn_width, ratio = self.width(), self.devicePixelRatio()
        room = max(100, min(_WIDEST_PICTURE, self.width() - 2 * _MARGIN - 20))
        for name in (
            regex.findall(r"!\[[^]]*\]\((.*?)\)", (self._folder / self.page).read_text("utf-8"))
            if self.page
            else ()
        ):
            picture = QImage(self._folder / name)
            width = round(min(room, picture.width()) * ratio)
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)
        self.document().markContentsDirty(0, self.document().characterCount())

    def _blocks(self) -> Iterator[QTextBlock]:
        return map(self.document().findBlockByNumber, range(self.document().blockCount()))


def anchor_of(heading: str) -> str:
    """As GitHub makes it."""
    return regex.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
