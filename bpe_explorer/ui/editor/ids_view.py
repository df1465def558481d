"""This view takes the editor's place under "Show ids". It is a grid of tiles, each a token above its id.

Only the rows in view are worked out. If the user asks for the *template*, the grid also has the tokens that
the tokenizer puts around every text, such as [CLS] and [SEP].
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractScrollArea

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.trace import Trace
from bpe_explorer.figures.token_colours import colours_of
from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.state.text_encoding import Encoding
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chips import draw_box, draw_centred, draw_outline, fitted, outline_of
from bpe_explorer.ui.widgets.token_tooltip import show_token_tip

# These are in pixels, before the zoom.
_MARGIN = 12
_GAP = 4  # between two tiles
_EXTRA_WIDTH = 10  # of a column, beyond its letters
_EXTRA_HEIGHT = 8  # of a tile, beyond its two lines

_LETTERS_IN_TILE = 11


class Tile(NamedTuple):
    """One token in view."""

    box: QRectF  # It is before the zoom.
    first_symbol: int | None  # This is an index in the trace. A token of the template has none.
    token: int


class _TileGrid(NamedTuple):
    """How the tiles are laid out. The sizes are before the zoom, and include the gap between tiles."""

    columns: int
    whole_rows: int
    column_width: int
    row_height: int

    def box_of(self, index: int) -> QRectF:
        """Return the box of a tile, counted from the first in view."""
        row, column = divmod(index, self.columns)
        left = _MARGIN + column * self.column_width
        top = _MARGIN + row * self.row_height
        return QRectF(left, top, self.column_width - _GAP, self.row_height - _GAP)


class IdsView(QAbstractScrollArea):
    """The grid of tiles, which scrolls by whole rows."""

    offset_clicked = Signal(object)  # It carries the byte offset at which the clicked token starts.
    height_needed_changed = Signal()

    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__()
        self._workspace = workspace
        self._text = text
        self._first_symbols: Ints = np.zeros(0, np.intp)  # There is one for each token of the text.
        self._row_count = 0
        self.setAccessibleName("Token ids")
        self.setProperty("card", True)
        for signal in (text.encoded, text.template_toggled, workspace.step_changed):
            signal.connect(self._refresh)
        workspace.selection_changed.connect(self.viewport().update)
        theme.on_change(self._restyle)

    def height_needed(self) -> int:
        """Return the height at which all the tiles are in view."""
        rows_height = max(1, self._row_count) * self._grid().row_height - _GAP
        return ceil((rows_height + 2 * _MARGIN) * theme.zoom()) + 2 * self.frameWidth()

    def shown(self) -> list[Tile]:
        """Return the tiles in view, with those of the row that the bottom edge cuts."""
        grid = self._grid()
        start = self.verticalScrollBar().value() * grid.columns
        stop = start + grid.columns * (grid.whole_rows + 1)

        def in_view(tiles_before: int) -> slice:
            """Return the part in view of a run of tokens that comes after so many tiles."""
            return slice(max(0, start - tiles_before), max(0, stop - tiles_before))

        template = self._text.template
        text_start = len(template.before)
        text_end = text_start + len(self._first_symbols)
        tokens: list[tuple[int | None, int]] = []
        tokens += [(None, token) for token in template.before[in_view(0)]]
        tokens += self._with_ids(self._first_symbols[in_view(text_start)])
        tokens += [(None, token) for token in template.after[in_view(text_end)]]
        return [
            Tile(grid.box_of(index), first_symbol, token)
            for index, (first_symbol, token) in enumerate(tokens)
        ]

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        encoding = self._text.encoding
        tiles = self.shown()
        with QPainter(self.viewport()) as painter:
            if encoding and tiles:
                self._paint_tiles(painter, tiles, encoding)
            else:
                hint = "There is no text. Untick Show ids, and type some."
                painter.setPen(theme.current().muted)
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, hint)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        tile = self._tile_at(event.position())
        encoding = self._text.current
        if tile and encoding:
            self._workspace.select(tile.token)
            if tile.first_symbol is not None:
                self.offset_clicked.emit(int(encoding.trace.starts[tile.first_symbol]))

    @guarded_returning(False)
    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        tile = self._tile_at(QPointF(event.pos()))
        token = tile.token if tile else None
        tokenizer = self._text.encoding.tokenizer if self._text.encoding else None
        show_token_tip(event, self, tokenizer, token)
        return True

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _with_ids(self, first_symbols: Ints) -> list[tuple[int, int]]:
        """Pair the first symbols of a run of tokens with the ids of those tokens."""
        if not self._text.encoding or len(first_symbols) == 0:
            return []
        trace = self._text.encoding.trace
        step = self._workspace.step
        _, stop = trace.token_around(int(first_symbols[-1]), step)
        _, ids = trace.tokens_at(step, int(first_symbols[0]), stop)
        return list(zip(first_symbols.tolist(), ids.tolist(), strict=True))

    def _paint_tiles(self, painter: QPainter, tiles: list[Tile], encoding: Encoding) -> None:
        colours = theme.current()
        highlights = self._workspace.highlights
        painter.scale(theme.zoom(), theme.zoom())
        painter.setFont(theme.token_font(zoomed=False))
        painter.setPen(colours.ink)
        for tile, fill in zip(tiles, _fills_of(tiles, encoding.trace), strict=True):
            half_height = tile.box.height() // 2
            upper_half = tile.box.adjusted(0, 0, 0, -half_height)
            lower_half = upper_half.translated(0, half_height)
            draw_box(painter, tile.box, colours.chip)
            draw_box(painter, upper_half, fill)
            draw_centred(painter, upper_half, label(encoding.tokenizer.token(tile.token)), zoomed=False)
            draw_centred(painter, lower_half, str(tile.token), zoomed=False)
            outline = outline_of(tile.token, highlights, colours)
            if outline:
                draw_outline(painter, tile.box, outline)

    def _tile_at(self, point: QPointF) -> Tile | None:
        unzoomed = point / theme.zoom()
        for tile in self.shown():
            if tile.box.contains(unzoomed):
                return tile
        return None

    def _grid(self) -> _TileGrid:
        view = self.viewport().size() / theme.zoom()
        sample = fitted("n" * _LETTERS_IN_TILE, zoomed=False)
        room = view.width() - 2 * _MARGIN + _GAP  # The last column needs no gap after it.
        columns = max(1, room // (sample.width + _EXTRA_WIDTH))
        row_height = 2 * round(sample.height) + _EXTRA_HEIGHT + _GAP
        whole_rows = max(1, (view.height() - _MARGIN) // row_height)
        return _TileGrid(columns, whole_rows, column_width=room // columns, row_height=row_height)

    def _restyle(self) -> None:
        if self.isVisible():
            self._refresh()

    def _refresh(self) -> None:
        """Find the tokens at the current step, and fit the scroll bar to them. A hidden view has none."""
        encoding = self._text.encoding
        if encoding and self.isVisible():
            # A token starts at each symbol that is not yet joined to the one before it.
            self._first_symbols = np.flatnonzero(encoding.trace.closes > self._workspace.step)
        else:
            self._first_symbols = np.zeros(0, np.intp)
        grid = self._grid()
        tile_count = len(self._first_symbols) + len(self._text.template)
        row_count = ceil(tile_count / grid.columns)
        self.verticalScrollBar().setRange(0, max(0, row_count - grid.whole_rows))
        self.verticalScrollBar().setPageStep(grid.whole_rows)
        self.viewport().update()
        if row_count != self._row_count:
            self._row_count = row_count
            self.height_needed_changed.emit()


def _fills_of(tiles: list[Tile], trace: Trace) -> list[QColor]:
    """Return the colour that each tile's token has in the editor, or grey for a token of the template."""
    colours = theme.current()
    symbols = [tile.first_symbol for tile in tiles if tile.first_symbol is not None]
    if not symbols:
        return [colours.line for _ in tiles]
    colour_numbers = colours_of(trace, symbols[0], symbols[-1] + 1).tolist()
    fills = []
    for tile in tiles:
        if tile.first_symbol is None:
            fills.append(colours.line)
        else:
            number = colour_numbers[tile.first_symbol - symbols[0]]
            fills.append(colours.tokens[number])
    return fills
