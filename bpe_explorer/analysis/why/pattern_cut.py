"""Says which stage made a cut, and which part of its pattern."""

from contextlib import suppress
from functools import lru_cache

import regex

from bpe_explorer.analysis.sentence import Code, Quote, Sentence
from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.patterns import alternatives_of, compile_pattern
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.trace import Trace

_CONTEXT_BYTES = 2000


def explain_cut(trace: Trace, gap: int, has_merges: bool) -> Sentence:
    left, right = (trace.prepared(*trace.piece_around(symbol)) for symbol in (gap - 1, gap))
    pieces = Sentence.of(
        "The pre-tokenizer cut {left} from {right}{when}",
        left=Quote(visible(left, 24)),
        right=Quote(visible(right, 24)),
        when=" before any merge" * has_merges,
    )
    if trace.text[trace.ends[gap - 1] : trace.starts[gap]].isspace():
        return Sentence.of("{pieces}: a word ends at whitespace.", pieces=pieces)
    before = None
    for stage, after in trace.history:
        sides = _pieces_around(trace, gap, after)
        if sides[0] == sides[1]:
            before = after
            continue
        match stage:
            case Splitter(Pattern(pattern, meaning=""), keep, inverted) if keep is Keep.APART or inverted:
                return _by_pattern(pieces, pattern, before, after, sides)
        return Sentence.of("{pieces}, by the rule: {rule}.", pieces=pieces, rule=visible_rule(stage.rule))
    return Sentence.of("{pieces}.", pieces=pieces)


def visible_rule(rule: str) -> str:
    """A rule quotes its file, which may hold anything."""
    return " ".join(visible(word.encode()) for word in rule[:300].split(" "))


def _pieces_around(trace: Trace, gap: int, earlier: Pieces) -> list[int]:
    starts, ends = trace.places[gap - 1 : gap + 1].T
    # An end-of-word marker has no bytes, and belongs to the piece before it.
    starts = starts - (starts == ends)
    return list(map(earlier.index_at, trace.pieces.spans_in(earlier, starts, ends)[0]))


def _by_pattern(
    pieces: Sentence, pattern: str, before: Pieces | None, after: Pieces, cut: list[int]
) -> Sentence:
    sides = [
        (side, int(after.starts[at]), int(after.ends[at]))
        for side, at in zip(("first", "second"), cut, strict=True)
    ]
    whole = slice(0, len(after.data))
    if before:
        owner = before.index_at(sides[0][1])
        whole = slice(before.starts[owner], before.ends[owner])
    # A lone space is cut off because of what follows it, so that piece's rule says more.
    if after.data[sides[0][1] : sides[0][2]] == b" ":
        sides.reverse()
    for side, start, end in sides:
        spans = (
            (max(whole.start, start - _CONTEXT_BYTES), start),
            (start, end),
            (end, min(whole.stop, end + _CONTEXT_BYTES)),
        )
        lead, piece, rest = (utf8.to_text(after.data[low:high]) for low, high in spans)
        if source := alternative_at(pattern, lead + piece + rest, len(lead), len(lead + piece)):
            meaning = alternatives_of(pattern)[source]
            template = (
                "{pieces}: {meaning} ({source})." if meaning else "{pieces}: {source} matched the {side}."
            )
            return Sentence.of(template, pieces=pieces, meaning=meaning, source=Code(source), side=side)
    return Sentence.of("{pieces}, by the pattern {source}.", pieces=pieces, source=Code(pattern))


def alternative_at(pattern: str, text: str, start: int, end: int) -> str | None:
    """The first of a pattern's alternatives that matches just this stretch."""
    for source, alone in _standing_alone(pattern):
        with suppress(TimeoutError):
            match = alone.match(text, start, concurrent=True, timeout=0.1)
            if match and match.end() == end:
                return source
    return None


@lru_cache(maxsize=16)
def _standing_alone(pattern: str) -> list[tuple[str, regex.Pattern[str]]]:
    """An alternative may not, as when it refers to a group in another."""
    flags, compiled = compile_pattern(pattern).flags, []
    for source in alternatives_of(pattern):
        with suppress(regex.error):
            compiled.append((source, regex.compile(source, flags)))
    return compiled
