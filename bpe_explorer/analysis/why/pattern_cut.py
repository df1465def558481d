"""Says which stage of the pipeline cut a text into two pieces, and which part of its pattern did it."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
import regex

from bpe_explorer.analysis.sentence import Code, Quote, Sentence
from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.patterns import alternatives_of, compile_pattern
from bpe_explorer.core.pipeline.pieces import Pieces, Stage
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.trace import Trace

_LONGEST_PIECE = 24  # characters that are quoted
_LONGEST_RULE = 300  # characters
_CONTEXT_BYTES = 2000  # on each side of a piece, for a pattern that looks ahead or behind
_MATCH_SECONDS = 0.1


def explain_cut(trace: Trace, gap: int, has_merges: bool) -> Sentence:
    """Say why one piece ends and the next begins just before the symbol number `gap`."""
    opening = Sentence.of(
        "The pre-tokenizer cut {left} from {right}{when}",
        left=_quoted_piece(trace, gap - 1),
        right=_quoted_piece(trace, gap),
        when=" before any merge" if has_merges else "",
    )
    dropped_text = trace.text[trace.ends[gap - 1] : trace.starts[gap]]
    if dropped_text.isspace():
        return Sentence.of("{opening}: a word ends at whitespace.", opening=opening)

    # The stage to blame is the first after which the two symbols are in different pieces.
    before = None
    for stage, after in trace.history:
        left_piece, right_piece = _pieces_beside(trace, gap, after)
        if left_piece == right_piece:
            before = after
            continue
        if pattern := _pattern_of(stage):
            return _by_pattern(opening, pattern, before, after, left_piece, right_piece)
        return Sentence.of("{opening}, by the rule: {rule}.", opening=opening, rule=visible_rule(stage.rule))
    return Sentence.of("{opening}.", opening=opening)


def visible_rule(rule: str) -> str:
    """Return a stage's rule as one safe line. A rule quotes its tokenizer's file, which may hold anything."""
    return " ".join(visible(word.encode()) for word in rule[:_LONGEST_RULE].split(" "))


def alternative_at(pattern: str, text: str, start: int, end: int) -> str | None:
    """Return the first of a pattern's alternatives that matches exactly `text[start:end]`, if any does."""
    for source, compiled in _compiled_alternatives(pattern):
        with suppress(TimeoutError):
            match = compiled.match(text, start, concurrent=True, timeout=_MATCH_SECONDS)
            if match and match.end() == end:
                return source
    return None


def _quoted_piece(trace: Trace, symbol: int) -> Quote:
    first, stop = trace.piece_around(symbol)
    return Quote(visible(trace.prepared(first, stop), _LONGEST_PIECE))


def _pieces_beside(trace: Trace, gap: int, earlier: Pieces) -> tuple[int, int]:
    """Return the numbers of the pieces that held the two symbols beside a gap, at an earlier stage."""
    starts, ends = trace.places[gap - 1 : gap + 1].T
    # An end-of-word marker has no bytes, and belongs to the piece before it.
    starts = np.where(starts == ends, starts - 1, starts)
    (left_start, right_start), _ = trace.pieces.spans_in(earlier, starts, ends)
    return earlier.index_at(left_start), earlier.index_at(right_start)


def _pattern_of(stage: Stage) -> str | None:
    """Return the pattern of a stage that makes a piece of each match, if that is what the stage does."""
    if not isinstance(stage, Splitter) or not isinstance(stage.finder, Pattern):
        return None
    if stage.finder.meaning:  # then the stage's rule says it in plainer words
        return None
    return stage.finder.pattern if stage.keep is Keep.APART or stage.inverted else None


def _by_pattern(
    opening: Sentence, pattern: str, before: Pieces | None, after: Pieces, left_piece: int, right_piece: int
) -> Sentence:
    """Name the alternative of the pattern that matched one of the two pieces."""
    # The pattern saw only the piece that it was cutting, or else the whole text.
    seen_start = 0
    seen_end = len(after.data)
    if before:
        uncut = before.index_at(int(after.starts[left_piece]))
        seen_start = before.starts[uncut]
        seen_end = before.ends[uncut]

    sides = [("first", left_piece), ("second", right_piece)]
    # A lone space is cut off because of what follows it, so that piece's alternative says more.
    if after.data[after.starts[left_piece] : after.ends[left_piece]] == b" ":
        sides.reverse()
    for side, piece in sides:
        start = int(after.starts[piece])
        end = int(after.ends[piece])
        lead = utf8.to_text(after.data[max(seen_start, start - _CONTEXT_BYTES) : start])
        text = utf8.to_text(after.data[start:end])
        rest = utf8.to_text(after.data[end : min(seen_end, end + _CONTEXT_BYTES)])
        source = alternative_at(pattern, lead + text + rest, len(lead), len(lead) + len(text))
        if not source:
            continue
        if meaning := alternatives_of(pattern)[source]:
            return Sentence.of(
                "{opening}: {meaning} ({source}).", opening=opening, meaning=meaning, source=Code(source)
            )
        return Sentence.of(
            "{opening}: {source} matched the {side}.", opening=opening, source=Code(source), side=side
        )
    return Sentence.of("{opening}, by the pattern {source}.", opening=opening, source=Code(pattern))


@lru_cache(maxsize=16)
def _compiled_alternatives(pattern: str) -> list[tuple[str, regex.Pattern[str]]]:
    """Compile each alternative by itself.

    One that cannot stand alone, as with a backreference, is left out.
    """
    flags = compile_pattern(pattern).flags
    compiled = []
    for source in alternatives_of(pattern):
        with suppress(regex.error):
            compiled.append((source, regex.compile(source, flags)))
    return compiled
