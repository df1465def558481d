"""A text as wrapped lines of coloured tokens, with their ids if those are wanted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import LINE_FEED, SPACE, counted, visible
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import Trace
from bpe_explorer.figures.canvas import WIDTH, Canvas
from bpe_explorer.figures.direction import joined_up, starts_leftward, visual_order
from bpe_explorer.figures.figure import Figure, at_step
from bpe_explorer.figures.fonts import Font
from bpe_explorer.figures.geometry import Rect
from bpe_explorer.figures.text_cells import TextCell, cells_of
from bpe_explorer.figures.token_colours import colours_of

MOST_TOKENS = 1000
MOST_BYTES = 5000
_LETTERS, _PARTS, _IDS = Font(17, is_fixed=True), Font(9, is_fixed=True), Font(9.5, is_fixed=True)
_PADDING = 6  # of a cell, both sides together
_GAP = 2  # between two tokens
_WORD_GAP = 8  # where the tokenizer dropped whitespace
_LETTER_ROW, _SMALL_ROW, _LINE_GAP = 28, 13, 7


@dataclass(frozen=True)
class _Sized:
    """A cell, with a column for each of its tokens. One without a cell is a gap."""

    cell: TextCell
    widths: tuple[float, ...]

    @property
    def width(self) -> float:
        return sum(self.widths)


_NO_TOKEN = -1
_SPACE = _Sized(TextCell(" ", (_NO_TOKEN,)), (_WORD_GAP,))


def text_figure(
    name: str, tokenizer: Tokenizer, trace: Trace, step: int, span: tuple[int, int] | None = None
) -> Figure:
    """Of the tokens that touch a span of bytes, or of all."""
    first, stop = 0, len(trace.symbols)
    if span and stop:
        first = trace.token_around(trace.symbol_at(span[0]), step)[0]
        stop = trace.token_around(trace.symbol_at(span[1] - 1), step)[1]
    firsts, ids = trace.tokens_at(step, first, stop)
    edges = [*firsts[: MOST_TOKENS + 1].tolist(), stop]
    tokens, dropped, room = [], [], MOST_BYTES
    for token_id, (low, high) in zip(ids[:MOST_TOKENS].tolist(), pairwise(edges), strict=False):
        if room <= 0:
            break
        token = tokenizer.token(token_id)
        if token_id == tokenizer.model.unknown:
            token = Token(token_id, trace.prepared(low, high) or token.data, False)
        tokens.append(replace(token, data=token.data[:room]))
        dropped.append(trace.text[trace.ends[low - 1] : trace.starts[low]] if low > first else b"")
        room -= len(token.data)
    colours = colours_of(trace, first, edges[len(tokens) - 1] + 1).tolist() if tokens else []
    tints = [colours[low - first] for low in edges[: len(tokens)]]
    text = trace.text[trace.starts[first] : trace.ends[stop - 1]] if tokens else b""
    warning = (
        f"Cut short, in token {len(tokens):,} of {len(ids):,}: "
        f"a figure holds {MOST_TOKENS:,} tokens, or {MOST_BYTES:,} bytes."
    )
    return Figure(
        f"“{visible(text, 80)}” in {counted(len(ids), 'token')}",
        _Text(tokens, dropped, tints, tokenizer.model.unknown).draw,
        f"{counted(len(ids), 'token')} · {at_step(name, tokenizer, step)}",
        warning * (len(tokens) < len(ids) or room < 0),
    )


@dataclass(frozen=True)
class _Text:
    tokens: list[Token]
    dropped: list[bytes]  # before each
    tints: list[int]
    unknown: int | None

    def draw(self, canvas: Canvas) -> None:
        lines = []
        for paragraph in self._paragraphs(canvas.look.has_ids):
            leftward = starts_leftward([each.cell.text for each in paragraph])
            lines += [(self._rejoined(line, canvas.look.has_ids), leftward) for line in _wrapped(paragraph)]
        widest = max((sum(each.width for each in line) for line, _ in lines), default=0)
        top, numbered = 0.0, set[int]()
        for line, leftward in lines:
            canvas.origin = (widest - sum(each.width for each in line)) * leftward, top
            top += self._draw_line(canvas, line, leftward, numbered) + _LINE_GAP

    def _paragraphs(self, has_ids: bool) -> Iterator[list[_Sized]]:
        paragraph: list[_Sized] = []
        words = [at for at, between in enumerate(self.dropped) if between or not at]
        for first, stop in pairwise([*words, len(self.tokens)]):
            if paragraph and b"\n" in self.dropped[first]:
                yield paragraph
                paragraph = []
            paragraph += [_SPACE] * bool(paragraph)
            for cell in cells_of(self.tokens[first:stop], first):
                paragraph.append(self._sized(cell, has_ids))
                if LINE_FEED in cell.text:
                    yield paragraph
                    paragraph = []
        yield from [paragraph] * bool(paragraph)

    def _sized(self, cell: TextCell, has_ids: bool) -> _Sized:
        share = (_LETTERS.width_of(cell.text) + _PADDING + _GAP) / len(cell.tokens)
        widths = (
            max(
                share,
                _PARTS.width_of(part) + 2 * _GAP,
                has_ids * (_IDS.width_of(str(self.tokens[at].id)) + 6),
            )
            for at, part in zip(cell.tokens, cell.parts or [""], strict=True)
        )
        return _Sized(cell, tuple(widths))

    def _rejoined(self, line: list[_Sized], has_ids: bool) -> list[_Sized]:
        """A long token came in parts, in case it had to wrap."""
        whole: list[_Sized] = []
        for each in line:
            if whole and not each.cell.parts and whole[-1].cell.tokens == each.cell.tokens:
                each = self._sized(replace(each.cell, text=whole.pop().cell.text + each.cell.text), has_ids)
            whole.append(each)
        return whole

    def _draw_line(self, canvas: Canvas, line: list[_Sized], leftward: bool, numbered: set[int]) -> float:
        """Gives its height. `numbered` are the tokens whose ids have been written."""
        height = _LETTER_ROW + (_SMALL_ROW - 1) * any(each.cell.parts for each in line)
        texts = [each.cell.text for each in line]
        x, cells, columns = 0.0, [], []
        for at, is_turned in visual_order(texts, leftward):
            cell, widths = line[at].cell, line[at].widths
            cells.append((at, is_turned, x + (line[at].width - _GAP) / 2))
            own = list(zip(cell.tokens, widths, cell.parts or [""], strict=True))
            for token, width, part in own[:: -1 if is_turned else 1]:
                columns.append((token, x, x + width - _GAP, part))
                x += width
        for token, group in groupby(columns, lambda column: column[0]):
            if token == _NO_TOKEN:
                continue
            spanned = list(group)
            box = Rect(spanned[0][1], 0, spanned[-1][2] - spanned[0][1], height)
            canvas.box(box, canvas.colours.tokens[self.tints[token]])
            if self.tokens[token].id == self.unknown:
                canvas.hatch(box)
            if canvas.look.has_ids and token not in numbered:
                numbered.add(token)
                place = box.centre[0], height + _SMALL_ROW / 2 + 1
                canvas.text(place, str(self.tokens[token].id), _IDS, canvas.colours.muted)
        shaped = joined_up(texts)
        for at, is_turned, middle in sorted(cells):  # in reading order, for whoever selects or hears it
            if line[at] is not _SPACE:
                canvas.text((middle, _LETTER_ROW / 2), shaped[at], _LETTERS, leftward=is_turned)
            if line[at].cell.parts:  # shows how far the character reaches, over its parts
                reach, y = line[at].width / 2 - 4, _LETTER_ROW - 2
                canvas.line([(middle - reach, y), (middle + reach, y)], canvas.colours.ink, 0.6)
        for _, left, right, part in columns:
            if part:
                canvas.text(((left + right) / 2, height - _SMALL_ROW / 2 - 1), part, _PARTS)
        return height + _SMALL_ROW * canvas.look.has_ids


def _wrapped(paragraph: list[_Sized]) -> Iterator[list[_Sized]]:
    """Before a space if there is one in the line's second half; or else between two tokens; or anywhere."""
    first = 0
    while first < len(paragraph):
        stop, width, at_space, at_token = first, 0.0, 0, 0
        for each in islice(paragraph, first, None):
            if width > WIDTH / 2 and each.cell.tokens[0] != paragraph[stop - 1].cell.tokens[-1]:
                at_token, at_space = stop, stop if each.cell.text.startswith((SPACE, " ")) else at_space
            if (width := width + each.width) > WIDTH and stop > first:
                stop = at_space or at_token or stop
                break
            stop += 1
        yield paragraph[first:stop]
        first = stop + (paragraph[stop : stop + 1] == [_SPACE])
