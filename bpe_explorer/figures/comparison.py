"""One text under several rows as a figure, line by line like the parts of a score."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from bpe_explorer.compare.alignment import Alignment
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.figures.aligned_layout import Layout, is_unknown, lay_out
from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.direction import joined_up, starts_leftward, visual_order
from bpe_explorer.figures.figure import Figure
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Rect

_TOKENS, _NAMES = Font(13, is_fixed=True), Font(11.5)
_PADDING, _GAP, _ROW, _LINE_GAP = 6, 4, 24, 12
_SWATCH = 10
_WIDEST_NAME = 200


@dataclass(frozen=True)
class _Stretch:
    """Of the layout's one long line. No token of any row leaves it, so it can be moved and mirrored."""

    low: int
    high: int
    text: str


def comparison_figure(alignment: Alignment, start: int, stop: int, colours: Mapping[str, int]) -> Figure:
    """Of the bytes from `start` to `stop`."""
    layout = lay_out(alignment, start, stop, lambda label: round(_TOKENS.width_of(label)) + _PADDING + _GAP)
    size, disputes = len(alignment.text), len(alignment.disputes)
    marks = f" A bar marks a boundary that some row lacks: {counted(disputes, 'place')}." * bool(disputes)
    return Figure(
        f"“{visible(alignment.text[start:stop], 80)}” under {counted(len(alignment.splits), 'tokenizer')}",
        _Score(alignment, layout, colours).draw,
        "Each name has its count of tokens." + marks,
        f"Cut short, to bytes {start:,} to {stop:,} of {size:,}. The counts are of all."
        * (stop - start < size),
    )


@dataclass(frozen=True)
class _Score:
    alignment: Alignment
    layout: Layout
    colours: Mapping[str, int]

    def draw(self, canvas: Canvas) -> None:
        splits = self.alignment.splits
        names = min(_WIDEST_NAME, max(_NAMES.width_of(split.row.name) for split in splits))
        left = (
            round(names + max(_NAMES.width_of(f"{len(split.tokens):,}") for split in splits)) + _SWATCH + 24
        )
        stretches, leftward = self._stretches(), None
        for number, (low, high) in enumerate(self.layout.lines(self.alignment.text, WIDTH - left)):
            line = [
                _Stretch(max(low, each.low), min(high, each.high), each.text * (each.low >= low))
                for each in stretches
                if each.low < high and each.high > low
            ]
            texts = [each.text for each in line]
            leftward = starts_leftward(texts) if leftward is None else leftward
            top = number * (_ROW * (len(splits) + 1) + _LINE_GAP)
            canvas.origin = 0, top
            self._draw_names(canvas, names, left - 10)
            shaped = joined_up(texts)
            for at, is_turned in visual_order(texts, leftward):
                canvas.origin = canvas.origin[0] or left, top
                self._draw_stretch(canvas, line[at], shaped[at], is_turned)
                canvas.origin = canvas.origin[0] + line[at].high - line[at].low, top
            if "".join(texts).endswith(visible(b"\n")):
                leftward = None

    def _stretches(self) -> list[_Stretch]:
        """Cut wherever every row cuts between two characters."""
        layout, text = self.layout, self.alignment.text
        edges = list(layout.x_of)
        if not edges:
            return []
        start, stop = edges[0][0], edges[-1][0]
        characters = regex.findall(r"\X", utf8.to_text(text[start:stop]))
        between = set(accumulate((len(utf8.to_bytes(each)) for each in characters), initial=start))
        cuts = [edge for edge in edges[1:-1] if edge not in layout.crossed and edge[0] in between]
        return [
            _Stretch(layout.x_of[one], layout.x_of[other], visible(text[one[0] : other[0]]))
            for one, other in pairwise([edges[0], *cuts, edges[-1]])
        ]

    def _draw_names(self, canvas: Canvas, room: float, right: float) -> None:
        for at, split in enumerate(self.alignment.splits):
            y, name = (at + 1.5) * _ROW - 1.5, split.row.name
            colour = canvas.colours.of_series(self.colours.get(name, at))
            canvas.box(Rect(0, y - _SWATCH / 2, _SWATCH, _SWATCH), colour, radius=2)
            canvas.text((_SWATCH + 6, y), _NAMES.elided(name, room), _NAMES, anchor="start", leftward=False)
            canvas.text((right, y), f"{len(split.tokens):,}", _NAMES, canvas.colours.muted, "end")

    def _draw_stretch(self, canvas: Canvas, stretch: _Stretch, heading: str, leftward: bool) -> None:
        colours, x_of, width = canvas.colours, self.layout.x_of, stretch.high - stretch.low
        if heading:  # the text itself, which tokens of single bytes would not show
            heading = _TOKENS.elided(heading, width + _GAP)
            canvas.text(((width - _GAP) / 2, _ROW / 2), heading, _TOKENS, colours.muted, leftward=leftward)
        for box in self.layout.boxes:
            low, high = max(stretch.low, x_of[box.left]), min(stretch.high, x_of[box.right])
            if low >= high:
                continue
            left = stretch.high - high if leftward else low - stretch.low
            area = Rect(left, (box.row + 1) * _ROW, max(1, high - low - _GAP), _ROW - 3)
            canvas.box(area, colours.chip)
            if is_unknown(self.alignment, box):
                canvas.hatch(area)
            if (
                low <= (x_of[box.left] + x_of[box.right]) / 2 < high
            ):  # of a token on two lines, the larger part
                canvas.text(
                    area.centre, _TOKENS.elided(box.label, area.width), _TOKENS, leftward=leftward or None
                )
            if self.alignment.disputed[box.row][box.index] and low == x_of[box.left]:
                x = area.right + 1 if leftward else area.left - _GAP + 1
                canvas.box(Rect(x, area.top, _GAP - 2, area.height), colours.selected, radius=0)
